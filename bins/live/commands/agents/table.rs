//! The two capability tables, whichever way they are printed.

use live_agents::headless::HarnessProfile;
use live_agents::{Agent, Support, acp};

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
pub fn harness(agent: &dyn Agent) -> Option<&'static HarnessProfile> {
    agent.headless().map(|harness| harness.profile()).or((name(agent) == ANY).then_some(&acp::PROFILE))
}

pub fn terminal(agents: &[&dyn Agent]) -> Table {
    let row = |agent: &&dyn Agent| {
        let it = agent.profile();
        Row {
            name: name(*agent),
            label: it.label,
            source: it.capture.into(),
            supports: vec![it.approvals, it.messages, it.interrupt, it.model_switch, it.plan, it.resume, it.handoff],
            gaps: it.gaps,
            tested_on: it.tested_on,
        }
    };
    Table {
        title: "In its own terminal",
        source: "Record",
        features: &FEATURES,
        rows: agents.iter().map(row).collect(),
    }
}

pub fn headless(agents: &[&dyn Agent]) -> Table {
    let row = |agent: &&dyn Agent| {
        let (it, name) = (harness(*agent)?, name(*agent));
        Some(Row {
            name,
            label: if name == ANY { "Any ACP agent" } else { agent.profile().label },
            source: format!("{}{}", it.protocol, if name == ANY { ", with `LIVE_ACP=1`" } else { "" }),
            supports: vec![it.approvals, it.messages, it.interrupt, it.model_switch, it.plan, it.resume],
            gaps: it.gaps,
            tested_on: it.tested_on,
        })
    };
    // Every harness takes a handoff.
    let features = &FEATURES[..MOST_FEATURES - 1];
    Table { title: "Headless", source: "Protocol", features, rows: agents.iter().filter_map(row).collect() }
}
