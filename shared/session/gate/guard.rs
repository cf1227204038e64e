//! Keeps a gated agent from answering its own requests.

use anyhow::{Result, bail};

use live_model::text;
use live_os::{env, process};
use live_store::{GATED_BY_DROP_IN, Gating, Session, Store};

/// Refuses inside a gated session. Call it first in whatever answers a request or hands out access.
/// `what` completes "… cannot be run inside a gated session".
pub fn require_outside_gated_session(store: &Store, what: &str) -> Result<()> {
    match enclosing_session(store)? {
        Some(session) => {
            bail!("{what} cannot be run inside a gated session ({}); use another terminal", text::short_id(&session.id))
        }
        None => Ok(()),
    }
}

/// The gated session whose agent has started this process.
pub fn enclosing_session(store: &Store) -> Result<Option<Session>> {
    let named = env::session();
    let mut ancestors = None;
    for session in store.running_sessions()? {
        if session.wired_gating == Gating::Off && store.note(&session.id, GATED_BY_DROP_IN)?.is_none() {
            continue;
        }
        // The variable alone would miss drop-in hooks, `env -u` and a nested `live`.
        let descends = session.agent_pid.into_iter().chain(store.tool_host(&session.id)?).any(|agent| {
            ancestors
                .get_or_insert_with(|| process::ancestors().map(|found| found.id).collect::<Vec<_>>())
                .contains(&agent)
        });
        if (descends || named.as_ref() == Some(&session.id)) && store.keeper_alive(&session.id) {
            return Ok(Some(session));
        }
    }
    Ok(None)
}
