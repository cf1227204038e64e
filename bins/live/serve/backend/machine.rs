//! This machine's agents and terminals.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use live_agents::headless::Model;
use live_api::backend::{Machine, ModelList, StartOptions, StartRequest};
use live_model::access::Access;
use live_model::conversation::Conversation;
use live_model::pattern::Overview;
use live_model::refusal::Refusal;
use live_model::session::Session;
use live_model::slash::SlashCommand;
use live_model::trust::{Levels, Trust};
use live_session::worktree;
use live_terminal::{Screen, Terminal};

use super::{attachments, conversations, models, start};
use crate::serve::app::App;

impl Machine for App {
    type Model = Model;
    type Screen = Screen;
    type WorktreeReport = worktree::Report;

    fn start_options(&self) -> Result<StartOptions> {
        start::options(self)
    }

    fn start_session(&self, caller: &Access, request: StartRequest) -> Result<Session> {
        start::start(self, caller, request)
    }

    fn resume_session(&self, session: &Session) -> Result<Session> {
        start::resume(self, session)
    }

    fn conversations(&self, agent: &str, folder: &Path) -> Result<Vec<Conversation>> {
        conversations::list(self, agent, folder)
    }

    fn pick_up(&self, agent: &str, folder: &Path, conversation: &str) -> Result<Session> {
        conversations::pick_up(self, agent, folder, conversation)
    }

    fn commands(&self, session: &Session) -> Result<Vec<SlashCommand>> {
        live_session::keeper::commands(&*self.store()?, &session.id)
    }

    fn project_files(&self, session: &Session, query: &str) -> Result<Vec<String>> {
        live_session::file_names::matching(Path::new(&session.cwd), query)
    }

    fn inspect_worktree(&self, session: &Session) -> Result<Option<worktree::Report>> {
        worktree::inspect(session)
    }

    fn keep_worktree(&self, session: &Session) -> Result<()> {
        worktree::keep(&*self.store()?, session)
    }

    fn remove_worktree(&self, session: &Session, accepted: Option<&str>) -> Result<()> {
        worktree::remove(&*self.store()?, session, accepted).map(drop)
    }

    fn agent_models(&self, agent: &str, account: Option<&str>, wait: Duration) -> Result<ModelList<Model>> {
        models::of_agent(self, agent, account, wait)
    }

    fn session_models(&self, session: &Session, wait: Duration) -> Result<ModelList<Model>> {
        models::of_session(self, session, wait)
    }

    fn screen(&self, session: &str, after: Option<u64>, wait: Duration) -> Result<Screen> {
        terminal(self, session)?.next_screen(after, wait).map_err(terminal_gone)
    }

    fn levels(&self, session: &str) -> Result<Levels> {
        let store = self.store()?;
        Ok(store.in_force(&store.session(session)?)?.1)
    }

    fn trust_overview(&self) -> Result<Overview> {
        self.store()?.trust_overview()
    }

    fn set_standing_trust(&self, project: Option<&str>, level: Option<Trust>) -> Result<()> {
        let store = self.store()?;
        if let Some(project) = project {
            let is_known = store.trust_overview()?.projects.iter().any(|known| known.project == project);
            ensure!(is_known, Refusal::Unknown("no recent session has run in that project".into()));
        }
        store.set_standing_trust(&store.policies(project, None)?, level)
    }

    fn type_keys(&self, session: &str, text: &str) -> Result<()> {
        terminal(self, session)?.type_keys(text).map(drop).map_err(terminal_gone)
    }

    fn attach(&self, session: &str, name: &str, content: &[u8]) -> Result<PathBuf> {
        attachments::add(self, session, name, content)
    }

    fn picture(&self, session: &str, file: &str) -> Result<Vec<u8>> {
        self.store()?.picture(session, file)
    }
}

fn terminal(app: &App, session: &str) -> Result<Terminal> {
    app.store()?.running_session(session)?;
    let terminal = Terminal::of(&app.home, session)?;
    ensure!(terminal.socket.exists(), Refusal::Unknown("this session has no terminal".into()));
    Ok(terminal)
}

fn terminal_gone(error: anyhow::Error) -> anyhow::Error {
    Refusal::TooLate(format!("{error:#}")).into()
}
