//! Whether levels and rules cover a call, and which rules a request offers.

mod offers;
mod parts;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use live_model::call::{Action, Call};
use live_model::rule::Rule;
use live_model::text;
use live_os::paths::resolve;
pub use offers::narrowest;
pub(crate) use offers::offers;
pub(crate) use parts::{Cover, Grants};

use crate::spelling;

/// Whether a rule covers the call as a whole. A High risk call is covered only by a rule for exactly that call.
pub fn covers_whole(rule: &Rule, call: &Call, high_risk: bool) -> bool {
    match (rule, &call.action) {
        (Rule::Command { .. }, Action::Command { .. }) | (Rule::SameInput { .. }, _) => *rule == exact(call),
        (Rule::EditFiles { paths }, Action::Edit { files }) => {
            let paths: HashSet<_> = paths.iter().collect();
            !files.is_empty()
                && spelling::doubt(call).is_none()
                && files.iter().all(|file| paths.contains(&resolve(&call.cwd, &file.path)))
        }
        _ if high_risk => false,
        (Rule::AnyInput { tool }, action) => action.is_opaque() && *tool == call.tool,
        _ => false,
    }
}

/// The rule for this call and no other.
fn exact(call: &Call) -> Rule {
    let cwd = resolve(&call.cwd, ".");
    match &call.action {
        Action::Command { command, unsandboxed } => {
            Rule::Command { command: command.clone(), cwd, unsandboxed: *unsandboxed }
        }
        action => {
            // A link can be pointed elsewhere while the input stays the same.
            let target = action.read_path().map(|path| resolve(&call.cwd, path)).unwrap_or_default();
            let digest = text::digest(format!("{}{}", call.input, target.display()));
            Rule::SameInput { tool: call.tool.clone(), digest, cwd }
        }
    }
}
