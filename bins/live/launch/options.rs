//! The launcher's own options.

use std::ffi::OsString;

use anyhow::{Result, ensure};
use live_agents::Purpose;
use live_model::trust::Trust;
use live_os::config::Config;
use live_os::env;
use live_store::{Gating, check_name};

use super::Resume;

#[derive(Default, clap::Args)]
pub struct Options {
    /// Name the session. By default its first prompt does
    #[arg(long, value_name = "T")]
    pub title: Option<String>,
    /// What passes unasked: ask (only what a rule covers), read or edit
    #[arg(long, value_name = "LEVEL", conflicts_with_all = ["no_permissions", "skip_permissions"])]
    pub trust: Option<Trust>,
    /// Record and steer, but leave approvals to the agent
    #[arg(long)]
    pub no_permissions: bool,
    /// Ask only where the agent's own rules would have asked
    #[arg(long, conflicts_with = "no_permissions")]
    pub agent_rules: bool,
    /// Start in the background, and print the session's id; `live attach` brings it here
    #[arg(long)]
    pub detach: bool,
    /// Run the agent with no terminal, steered from the page
    #[arg(long)]
    pub headless: bool,
    /// Let a headless agent run everything without asking
    #[arg(long, conflicts_with = "agent_rules")]
    pub skip_permissions: bool,
    /// Start in plan mode
    #[arg(long)]
    pub plan: bool,
    /// Start with this model; MODEL@ENDPOINT is one of a local or custom server
    #[arg(long, value_name = "M")]
    pub model: Option<String>,
    /// How hard a headless agent's model thinks, such as low or high
    #[arg(long, value_name = "E")]
    pub effort: Option<String>,
    /// Use the agent's sign-in and settings of this name
    #[arg(long, value_name = "A")]
    pub account: Option<String>,
    /// Run in a new git worktree, on a branch of its own
    #[arg(long, value_name = "NAME", require_equals = true)]
    pub worktree: Option<Option<String>>,
    /// Brief the agent on the work of this session
    #[arg(long, value_name = "ID")]
    pub handoff: Option<String>,
    /// For the server: use no terminal, and print the session's id once it has begun
    #[arg(long, hide = true)]
    pub for_server: bool,
    #[arg(skip)]
    pub acp: bool,
    #[arg(skip)]
    pub resume: Option<Resume>,
    /// The agent or command, and its own arguments
    #[arg(value_name = "CMD", required_unless_present = "model", trailing_var_arg = true)]
    pub command: Vec<OsString>,
}

impl Options {
    /// Refuses bad settings before anything is recorded.
    pub(super) fn check(&self, headless: bool) -> Result<()> {
        env::approval_timeout()?;
        env::start_timeout()?;
        ensure!(
            headless || (self.effort.is_none() && !self.skip_permissions),
            "--effort and --skip-permissions are for headless sessions; in a terminal, give the agent its own flag"
        );
        self.effort.as_deref().map_or(Ok(()), |level| check_name(level, "an effort"))
    }

    pub(super) fn gating(&self, config: &Config, purpose: Purpose) -> Gating {
        if self.no_permissions || self.skip_permissions || purpose == Purpose::OneShot {
            Gating::Off
        } else if self.agent_rules || config.agent_rules {
            Gating::AgentRules
        } else {
            Gating::Every
        }
    }
}
