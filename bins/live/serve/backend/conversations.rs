//! Picking up, from the page, a conversation that an agent has saved.

use std::path::{Path, PathBuf};

use anyhow::Result;
use live_agents::conversations;
use live_model::conversation::Conversation;
use live_model::refusal::Refusal;
use live_model::session::Session;
use live_os::config::Config;
use live_os::{accounts, paths};

use super::start;
use crate::serve::app::App;
use crate::serve::pool;

/// Those of all the agent's accounts that run already, or that a headless run can carry on.
pub fn list(app: &App, name: &str, folder: &Path) -> Result<Vec<Conversation>> {
    let config = Config::load(&app.home)?;
    let agent = start::agent(app, &config, name, None)?.agent;
    let folder = allowed(app, folder)?;
    // Asking an agent can take seconds, so this does not use one of the pool's few connections.
    let store = pool::open(&app.home)?;
    let mut all = conversations::list(&store, agent, &folder, None)?;
    for account in accounts::names(&app.home, &config, agent.profile().name) {
        all.extend(conversations::list(&store, agent, &folder, Some(&account))?);
    }
    all.retain(|found| found.is_running || agent.resumes_headless(&found.id));
    all.sort_by_key(|conversation| -conversation.updated_at);
    Ok(all)
}

pub fn pick_up(app: &App, agent: &str, folder: &Path, id: &str) -> Result<Session> {
    // Looking it up in the list keeps it within the folders that the daemon was given.
    let found = list(app, agent, folder)?.into_iter().find(|found| found.id == id);
    let found = found.ok_or_else(|| Refusal::Unknown(format!("{agent} has no such conversation in that folder")))?;
    // Its session may have moved to another folder since.
    if let Some(session) = &found.session {
        let session = app.store()?.session(session)?;
        start::folder_of(app, &session)?;
    }
    let session = match found.session.filter(|_| found.is_running) {
        Some(running) => running,
        None => {
            let args = ["resume", "--for-server", "--headless", id].map(String::from);
            start::launch(app, &allowed(app, folder)?, args.into())?
        }
    };
    app.store()?.session(&session)
}

fn allowed(app: &App, folder: &Path) -> Result<PathBuf> {
    start::allowed_folder(app, paths::expand_home(&folder.to_string_lossy()).as_ref())
}
