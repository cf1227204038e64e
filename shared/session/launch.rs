//! A run about to start, as the launcher hands it to an agent's module.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use live_os::config::AgentEntry;
use live_os::home::Home;
use live_store::Gating;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Interactive,
    /// Answers one prompt and exits: recorded, and left to the agent's own permissions.
    OneShot,
    /// `--version`, `login` and the like: run as they are, with no session.
    PassThrough,
}

pub struct Launch {
    pub home: Home,
    pub session: String,
    /// A private folder for the run's temporary files, removed afterwards.
    pub dir: PathBuf,
    pub cwd: PathBuf,
    pub program: PathBuf,
    pub args: Vec<OsString>,
    /// Added to the user's environment. It starts with `LIVE_SESSION` and `LIVE_HOME`.
    pub env: Vec<(OsString, OsString)>,
    /// The command's entry in `agents.json`, whose `command` and `args` are applied already.
    pub entry: Option<AgentEntry>,
    pub purpose: Purpose,
    /// What the user asked for, until the agent's module lowers it to what holds.
    pub gating: Gating,
    /// Whether ask and deny patterns are in force. A module takes this if it lets the gate see even the
    /// calls that would not ask.
    pub has_restrictions: bool,
    /// Whether `live-pty` stores what the terminal shows as `output` events.
    pub record_rows: bool,
    /// Start in plan mode.
    pub plan: bool,
    pub model: Option<String>,
    /// How hard the model thinks, in the agent's own words. Headless only.
    pub effort: Option<String>,
    /// Run everything without asking, by the agent's own flag for that. Headless only; `gating` is then off.
    pub skip_permissions: bool,
    /// The agent's own id of a conversation to carry on.
    pub resume: Option<String>,
    /// A handoff briefing. A module that can give it to its agent takes it; otherwise it is printed.
    pub briefing: Option<String>,
    /// Things that the user should know, shown in the terminal and in the session.
    pub notices: Vec<String>,
}

impl Launch {
    /// The arguments as text, to look through. Indexes match `args`.
    pub fn words(&self) -> Vec<String> {
        self.args.iter().map(|arg| arg.to_string_lossy().into_owned()).collect()
    }

    /// Puts arguments in front of the user's.
    pub fn prepend<T: Into<OsString>>(&mut self, args: impl IntoIterator<Item = T>) {
        self.args.splice(0..0, args.into_iter().map(Into::into));
    }

    pub fn set_env(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.push((name.into(), value.into()));
    }

    /// A variable as the agent will see it, which `--account` may have changed.
    pub fn var(&self, name: &str) -> Option<OsString> {
        let set = self.env.iter().rev().find(|(set, _)| set == name).map(|(_, value)| value.clone());
        set.or_else(|| std::env::var_os(name)).filter(|value| !value.is_empty())
    }

    /// Whether `live` itself sets a variable for this run, as it does for an endpoint.
    pub fn sets_var(&self, name: &str) -> bool {
        self.env.iter().any(|(set, _)| set == name)
    }

    /// Whether a gate that does not ask about every call must still see each, for the sake of the patterns.
    /// Under the agent's own rules it always must, since a deny can be added at any time.
    pub fn needs_pattern_gate(&self) -> bool {
        self.gating == Gating::AgentRules || (self.gating == Gating::Off && self.has_restrictions)
    }

    /// Leaves the agent's own prompts in charge, and says why if a gate was wanted.
    pub fn leave_ungated(&mut self, notice: impl Into<String>) {
        if self.gating != Gating::Off {
            self.gating = Gating::Off;
            self.notices.push(notice.into());
        }
    }

    /// The agent's program with this run's environment and folder, and no arguments yet.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.envs(self.env.iter().cloned()).current_dir(&self.cwd);
        command
    }
}
