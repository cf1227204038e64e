//! A run of calls that a level or rule passed, folded into one row.

use live_model::call::Action;
use live_model::clock::Millis;

use super::counted;

const KINDS: [&str; 4] = ["read", "edit", "command", "other"];

#[derive(Default)]
pub struct Run {
    pub started: Millis,
    /// How many calls there were of each of [`KINDS`].
    kinds: [usize; 4],
    failed: usize,
    last: String,
    /// The calls whose failure is counted here.
    calls: Vec<String>,
    /// It has changed since it was printed.
    pub changed: bool,
    pub printed: bool,
}

impl Run {
    pub fn add(&mut self, at: Millis, call: &str, action: &Action, headline: String) {
        if self.calls.is_empty() {
            self.started = at;
        }
        self.kinds[match action {
            Action::Read { .. } | Action::Search { .. } => 0,
            Action::Edit { .. } => 1,
            Action::Command { .. } => 2,
            _ => 3,
        }] += 1;
        self.calls.push(call.into());
        (self.last, self.changed) = (headline, true);
    }

    /// Counts a call's failure, and returns whether the call is of this run.
    pub fn fail(&mut self, call: &str) -> bool {
        let is_ours = self.calls.iter().rev().any(|ours| ours == call);
        self.failed += usize::from(is_ours);
        self.changed |= is_ours;
        is_ours
    }

    pub fn text(&self) -> String {
        if self.calls.len() == 1 {
            return format!("{}{}", if self.failed > 0 { "(failed) " } else { "" }, self.last);
        }
        let kinds = KINDS.iter().zip(self.kinds).filter(|(_, count)| *count > 0);
        let mut parts: Vec<_> = kinds.map(|(kind, count)| counted(count, kind)).collect();
        parts.extend((self.failed > 0).then(|| format!("{} failed", self.failed)));
        format!("{} calls: {} · last: {}", self.calls.len(), parts.join(", "), self.last)
    }
}
