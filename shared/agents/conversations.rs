//! The conversations that an agent has saved.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::agent::Agent;
use live_model::conversation::Conversation;
use live_os::accounts;
use live_os::config::Config;
use live_os::home::Home;
use live_session::launch::Purpose;
use live_store::{State, Store};

/// The folder of an agent's account, if one is named.
pub fn account_folder(home: &Home, agent: &dyn Agent, account: Option<&str>) -> Result<Option<PathBuf>> {
    account.map(|account| accounts::folder(home, &Config::load(home)?, agent.profile().name, account)).transpose()
}

/// The agent's conversations in `cwd`, newest first, each with the session that has recorded it.
pub fn list(store: &Store, agent: &dyn Agent, cwd: &Path, account: Option<&str>) -> Result<Vec<Conversation>> {
    let mut found = agent.conversations(cwd, account_folder(store.home(), agent, account)?.as_deref())?;
    for conversation in &mut found {
        conversation.account = account.map(Into::into);
        let Some(session) = store.session_of_conversation(&conversation.id)? else { continue };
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
