//! A session as people and scripts see it.

use serde::{Deserialize, Serialize};

use crate::access::Role;
use crate::clock::Millis;
use crate::meter::{ContextUse, Cost, Quota};
use crate::need::Need;
use crate::origin::Origin;
use crate::task::Task;
use crate::trust::Trust;

/// The note that holds the reply so far. Viewers see it until the whole `reply` is stored.
pub const STREAMING: &str = "streaming";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Working,
    Idle,
    Blocked,
    Ended,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Session {
    pub id: String,
    pub title: String,
    pub agent: String,
    pub command: Vec<String>,
    pub cwd: String,
    /// The root of the checkout that the agent works in, and so the boundary of what can pass unasked.
    /// Null for a session in the home folder.
    pub project: Option<String>,
    /// Set when `project` is a linked git worktree.
    #[serde(default)]
    pub worktree: Option<Worktree>,
    /// Null unless the worktree was made for this session, or the agent moved into it.
    #[serde(default)]
    pub worktree_status: Option<WorktreeStatus>,
    /// The branch that `project` is on. Null on a detached HEAD, and outside a repository.
    #[serde(default)]
    pub branch: Option<String>,
    pub state: State,
    /// Whether the main agent is in a turn.
    #[serde(default)]
    pub working: bool,
    /// The ids of the subagents that work.
    #[serde(default)]
    pub subagents: Vec<String>,
    /// Whether a person ended it, so that its exit code is no sign of a failure.
    #[serde(default)]
    pub stopped: bool,
    /// Whether events cannot be stored just now, as on a full disk.
    #[serde(default)]
    pub losing_events: bool,
    /// Why it cannot go on without a person, apart from open requests.
    #[serde(default)]
    pub needs: Option<Need>,
    pub gated: bool,
    /// `Off` until the gate has been seen to work, and after a call has got past it.
    pub gating: Gating,
    /// The gate that was put in place, whether or not it holds.
    #[serde(skip)]
    pub wired_gating: Gating,
    /// The level in force.
    #[serde(default)]
    pub trust: Trust,
    /// How many tool calls a level or rule has allowed.
    #[serde(default)]
    pub passed: i64,
    /// How many were left to a person.
    #[serde(default)]
    pub asked: i64,
    pub started_at: Millis,
    pub updated_at: Millis,
    pub ended_at: Option<Millis>,
    pub exit_code: Option<i32>,
    pub last_seq: i64,
    /// How far the owner has read.
    pub seen_seq: i64,
    pub archived: bool,
    pub model: Option<String>,
    /// The agent's own name for its mode, such as `plan`.
    pub permission_mode: Option<String>,
    pub input_tokens: i64,
    pub output_tokens: i64,
    /// Context, quotas and cost are as the agent last reported them.
    #[serde(default)]
    pub context: Option<ContextUse>,
    #[serde(default)]
    pub quotas: Vec<Quota>,
    #[serde(default)]
    pub cost: Option<Cost>,
    /// The agent's own task list.
    #[serde(default)]
    pub tasks: Vec<Task>,
    /// Whether it takes the orders to switch model, and to enter and leave plan mode.
    #[serde(default)]
    pub can_switch_model: bool,
    #[serde(default)]
    pub can_plan: bool,
    /// The session whose work this one took over, and those that took over from this one.
    pub handoff_from: Option<String>,
    pub handoff_to: Vec<String>,
    /// Whether the agent has a conversation that `live resume` can continue, once the session has ended.
    pub resumable: bool,
    /// Whether it runs on with nobody at its terminal.
    #[serde(default)]
    pub detached: bool,
    /// Why `live` itself ended it.
    pub end_reason: Option<String>,
    /// Whether a message is a prompt to an agent. For a plain command it is only input.
    #[serde(default)]
    pub takes_prompts: bool,
    /// Whether the agent runs with no terminal.
    pub headless: bool,
    /// Grows whenever the checkpoints record a change to the files, or an undo.
    #[serde(default)]
    pub checkpoint: u64,
    /// Set on a hub only.
    #[serde(flatten)]
    pub origin: Option<Origin>,
    #[serde(skip)]
    pub agent_pid: Option<i32>,
}

/// A linked git worktree's place in its repository.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worktree {
    /// The repository's main checkout. For a bare repository, its own folder.
    pub main: String,
}

/// What has become of a session's own worktree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorktreeStatus {
    /// Nobody has chosen yet whether to keep it.
    Undecided,
    Kept,
    Removed,
}

impl Session {
    /// Whether the main agent works, or a request waits. Subagents may work on outside a turn.
    pub fn is_in_turn(&self) -> bool {
        self.working || self.state == State::Blocked
    }

    pub fn counts(&self) -> Option<String> {
        crate::trust::counts(self.passed, self.asked)
    }

    /// The project whose rules and level hold. All worktrees of a repository share it.
    pub fn main_project(&self) -> Option<&str> {
        self.worktree.as_ref().map(|worktree| worktree.main.as_str()).or(self.project.as_deref())
    }

    /// Whether it needs a person and has no open request. After its end, only until the owner has seen that.
    pub fn is_in_need(&self) -> bool {
        self.needs.is_some()
            && match self.state {
                State::Blocked => false,
                State::Ended => self.seen_seq < self.last_seq && !self.archived,
                _ => true,
            }
    }

    /// On a hub, the role in it of the person who asks.
    pub fn hub_role(&self) -> Option<Role> {
        self.origin.as_ref().map(|origin| origin.role)
    }

    pub fn is_planning(&self) -> bool {
        self.permission_mode.as_deref().is_some_and(|mode| mode.starts_with("plan"))
    }
}

/// Which tool calls wait for an answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gating {
    Every,
    /// Those that the agent would have asked about itself.
    AgentRules,
    #[default]
    Off,
}

/// Why a gate that was put in place does not count as holding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GateDoubt {
    /// The agent has not yet shown that it runs the gate.
    Unproven,
    /// A call ran without asking.
    Bypassed,
}

impl Gating {
    /// What `--no-permissions` and `--agent-rules` ask for.
    pub fn chosen(no_permissions: bool, agent_rules: bool) -> Self {
        match (no_permissions, agent_rules) {
            (true, _) => Self::Off,
            (false, true) => Self::AgentRules,
            (false, false) => Self::Every,
        }
    }
}
