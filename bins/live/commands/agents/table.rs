//! The two capability tables, whichever way they are printed.

use live_agents::headless::Harness;
use live_agents::{Agent, Capabilities, Support, acp};

pub const MOST_FEATURES: usize = 7;
const FEATURES: [&str; MOST_FEATURES] = ["Approvals", "Messages", "Interrupt", "Model", "Plan", "Resume", "Handoff"];

pub struct Table {
    pub title: &'static str,
    /// The heading of [`Row::source`].
    pub source: &'static str,
    /// The headings of [`Row::supports`].
    pub features: &'static [&'static str],
    pub rows: Vec<Row>,
}

pub struct Row {
    /// What follows `live`.
    pub name: &'static str,
    pub label: &'static str,
    /// Where its events come from.
    pub source: String,
    pub supports: Vec<Support>,
    pub gaps: &'static [&'static str],
    tested_on: Option<&'static str>,
}

/// Stands for the name in a row that is about no one program.
const ANY: &str = "CMD";

impl Row {
    fn new(agent: &dyn Agent, row: &Capabilities, features: usize) -> Self {
        let supports =
            [row.approvals, row.messages, row.interrupt, row.model_switch, row.plan, row.resume, row.handoff];
        Self {
            name: name(agent),
            label: agent.profile().label,
            source: row.source.into(),
            supports: supports[..features].into(),
            gaps: row.gaps,
            tested_on: row.tested_on,
        }
    }

    /// Whether it is about a program that no test has run in this way.
    pub fn is_untried(&self) -> bool {
        self.tested_on.is_none() && self.name != ANY
    }

    pub fn tested(&self) -> &'static str {
        self.tested_on.unwrap_or(if self.is_untried() { "not run" } else { "-" })
    }
}

fn name(agent: &dyn Agent) -> &'static str {
    agent.profile().commands.first().unwrap_or(&ANY)
}

/// A command that `live` does not know runs headless if it speaks ACP.
pub fn harness(agent: &dyn Agent) -> Option<&'static dyn Harness> {
    agent.headless().or((name(agent) == ANY).then_some(&acp::AnyAgent))
}

pub fn terminal(agents: &[&dyn Agent]) -> Table {
    let rows = agents.iter().map(|agent| Row::new(*agent, &agent.profile().terminal, FEATURES.len())).collect();
    Table { title: "In its own terminal", source: "Record", features: &FEATURES, rows }
}

pub fn headless(agents: &[&dyn Agent]) -> Table {
    // Every harness takes a handoff, so that column is left out.
    let features = &FEATURES[..MOST_FEATURES - 1];
    let row = |agent: &&dyn Agent| {
        let mut row = Row::new(*agent, harness(*agent)?.capabilities(), features.len());
        if row.name == ANY {
            row.label = "Any ACP agent";
            row.source += ", with `LIVE_ACP=1`";
        }
        Some(row)
    };
    Table { title: "Headless", source: "Protocol", features, rows: agents.iter().filter_map(row).collect() }
}
