//! What only the machine that runs the agents can do. These are all for the owner.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use live_model::access::Access;
use live_model::conversation::Conversation;
use live_model::pattern::Overview;
use live_model::session::Session;
use live_model::slash::SlashCommand;
use live_model::trust::{Levels, Trust};
use serde::{Deserialize, Serialize};

pub trait Machine {
    /// An entry in the page's list of models.
    type Model: Serialize;
    /// What a terminal shows.
    type Screen: Serialize;
    /// What a worktree holds, and what removing it would do.
    type WorktreeReport: Serialize;

    fn start_options(&self) -> Result<StartOptions>;

    fn start_session(&self, caller: &Access, request: StartRequest) -> Result<Session>;

    fn resume_session(&self, session: &Session) -> Result<Session>;

    /// The conversations that an agent has saved in a folder, newest first.
    fn conversations(&self, agent: &str, folder: &Path) -> Result<Vec<Conversation>>;

    /// Carries one of them on. If a running session has it, that session is given.
    fn pick_up(&self, agent: &str, folder: &Path, conversation: &str) -> Result<Session>;

    /// The slash commands and skills that the session's agent runs now.
    fn commands(&self, session: &Session) -> Result<Vec<SlashCommand>>;

    /// The paths from the session's folder that best match `query`.
    fn project_files(&self, session: &Session, query: &str) -> Result<Vec<String>>;

    /// `None` if the session has no worktree, or its folder is gone.
    fn inspect_worktree(&self, session: &Session) -> Result<Option<Self::WorktreeReport>>;

    fn keep_worktree(&self, session: &Session) -> Result<()>;

    /// A worktree that holds work is removed only if `accepted` is the `version` of its current report.
    fn remove_worktree(&self, session: &Session, accepted: Option<&str>) -> Result<()>;

    /// The models for a new session. Blocks for up to `wait` while they are being fetched.
    fn agent_models(&self, agent: &str, account: Option<&str>, wait: Duration) -> Result<ModelList<Self::Model>>;

    /// The same for a running session.
    fn session_models(&self, session: &Session, wait: Duration) -> Result<ModelList<Self::Model>>;

    /// Blocks for up to `wait` while the screen's version is `after`.
    fn screen(&self, session: &str, after: Option<u64>, wait: Duration) -> Result<Self::Screen>;

    fn levels(&self, session: &str) -> Result<Levels>;

    fn trust_overview(&self) -> Result<Overview>;

    /// Sets or clears the level of a project that the overview lists or, with none, that for everywhere.
    fn set_standing_trust(&self, project: Option<&str>, level: Option<Trust>) -> Result<()>;

    fn type_keys(&self, session: &str, text: &str) -> Result<()>;

    /// Stores a file for a message, and gives the path at which the agent can read it.
    fn attach(&self, session: &str, name: &str, content: &[u8]) -> Result<PathBuf>;

    /// The bytes of the file that a `picture` event names.
    fn picture(&self, session: &str, file: &str) -> Result<Vec<u8>>;
}

#[derive(Serialize)]
pub struct StartOptions {
    pub folders: Vec<String>,
    pub agents: Vec<AgentOption>,
}

#[derive(Serialize)]
pub struct AgentOption {
    pub name: String,
    pub label: String,
    pub accounts: Vec<String>,
    pub headless: bool,
}

/// The page's form for a new session. No optional text is blank.
#[derive(Deserialize)]
pub struct StartRequest {
    pub folder: PathBuf,
    pub agent: String,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub account: Option<String>,
    #[serde(default)]
    pub plan: bool,
    pub prompt: Option<String>,
    #[serde(default)]
    pub skip_permissions: bool,
    /// By default the session gets its project's level.
    pub trust: Option<Trust>,
    /// The session whose work the new one takes over.
    pub handoff: Option<String>,
    /// Run in a new git worktree.
    #[serde(default)]
    pub worktree: bool,
    pub worktree_name: Option<String>,
    /// The request's `Idempotency-Key`. It starts one session, even if the server restarts before the retry.
    pub key: Option<String>,
}

#[derive(Serialize)]
pub struct ModelList<Model> {
    pub models: Vec<Model>,
    /// Whether a newer list is still being fetched.
    pub loading: bool,
    pub error: Option<String>,
}
