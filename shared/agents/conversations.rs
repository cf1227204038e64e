//! The conversations that an agent has saved.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::agent::Agent;
use live_model::clock::Millis;
use live_model::conversation::Conversation;
use live_os::accounts;
use live_os::config::Config;
use live_os::home::Home;
use live_session::launch::Purpose;
use live_store::{Session, State, Store};

/// The folder of an agent's account, if one is named.
pub fn account_folder(home: &Home, agent: &dyn Agent, account: Option<&str>) -> Result<Option<PathBuf>> {
    account.map(|account| accounts::folder(home, &Config::load(home)?, agent.profile().name, account)).transpose()
}

/// The agent's conversations in `cwd`, newest first, each with the session that has recorded it.
pub fn list(store: &Store, agent: &dyn Agent, cwd: &Path, account: Option<&str>) -> Result<Vec<Conversation>> {
    let mut found = agent.conversations(cwd, account_folder(store.home(), agent, account)?.as_deref())?;
    let recorded = store.sessions_by_conversation()?;
    for conversation in &mut found {
        conversation.account = account.map(Into::into);
        let Some(session) = recorded.get(&conversation.id).and_then(|id| store.session(id).ok()) else { continue };
        // To the agent, a conversation that was begun headless looks like a script's for ever.
        conversation.is_scripted &= agent.purpose(session.command.get(1..).unwrap_or_default()) == Purpose::OneShot;
        conversation.is_running = session.state != State::Ended;
        // The title of a session with several conversations is about its first.
        if !store.has_left_a_conversation(&session.id)? && session.takes_prompts {
            conversation.title = session.title;
        }
        conversation.session = Some(session.id);
    }
    Ok(found)
}

/// The session in whose terminal the conversation `id` was last used. A session that records only rows never learns its
/// conversation, so it is told by its time. Where two such sessions overlap, neither is chosen.
pub fn watching_session(
    store: &Store,
    agent: &dyn Agent,
    cwd: &Path,
    id: &str,
    saved: impl FnOnce() -> Result<Vec<Conversation>>,
) -> Result<Option<Session>> {
    /// Agents may keep only whole seconds.
    const SLACK_MS: Millis = 1000;
    let mut sessions = store.all_sessions()?;
    sessions.retain(|found| {
        found.agent == agent.profile().name && *cwd == *found.cwd && !found.takes_prompts && !found.resumable
    });
    if sessions.is_empty() {
        return Ok(None);
    }
    let Some(used_at) = saved()?.into_iter().find(|found| found.id == id).map(|found| found.updated_at) else {
        return Ok(None);
    };
    sessions.retain(|found| (found.started_at - SLACK_MS..=found.ended_at.unwrap_or(Millis::MAX)).contains(&used_at));
    Ok(sessions.pop().filter(|_| sessions.is_empty()))
}
