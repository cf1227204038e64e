//! Our hooks in Claude's `settings.json`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::settings::{self, BACKSTOP};
use crate::drop_in::{Change, DropIn};
use live_model::json::items_of;
use live_store::Gating;

/// The length of the shortest [`BACKSTOP`] that a release has printed.
const SHORTEST_BACKSTOP: usize = 13;

pub struct Hooks;

impl DropIn for Hooks {
    fn file(&self, account: Option<&Path>) -> Result<PathBuf> {
        Ok(account.map_or_else(live_capture::claude::config_dir, |folder| Ok(folder.into()))?.join("settings.json"))
    }

    fn additions(&self, gating: Gating, _file: &Path, _present: &Value) -> Result<Value> {
        settings::drop_in(gating)
    }

    fn ignores(&self, text: &str) -> Option<String> {
        let error = serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}')).err()?;
        Some(format!("it takes no comments or trailing commas (line {})", error.line()))
    }

    fn pasted(&self, present: &Value) -> Vec<Change> {
        let mut changes = vec![
            Change::added("/disableAllHooks", false),
            Change::added("/env/CLAUDE_CODE_SIMPLE", "0"),
            Change::added("/env/CLAUDE_CODE_SAFE_MODE", "0"),
        ];
        let rules = pasted_rules(items_of(&present["permissions"]["ask"]));
        // Beside other sandbox settings it may be the user's own, and removing it would let more run unasked.
        if !rules.is_empty() && present["sandbox"].as_object().is_some_and(|sandbox| sandbox.len() == 1) {
            changes.push(Change::added("/sandbox/autoAllowBashIfSandboxed", false));
        }
        changes.extend(rules.iter().map(|rule| Change::Listed { at: "/permissions/ask".into(), value: rule.clone() }));
        changes
    }
}

/// The longest run of rules that are ours and in our order. A few such rules are more likely the user's own.
fn pasted_rules(asked: &[Value]) -> &[Value] {
    let place = |rule: &Value| BACKSTOP.iter().position(|ours| rule == ours);
    let runs = asked.chunk_by(|one, next| place(one).is_some() && place(one) < place(next));
    runs.max_by_key(|run| run.len()).filter(|run| run.len() > SHORTEST_BACKSTOP / 2).unwrap_or_default()
}
