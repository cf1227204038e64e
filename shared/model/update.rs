//! The `update` field of an event: changes to the session that the event's kind does not imply.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};

use crate::meter::{ContextUse, Cost, Quota};
use crate::need::Need;
use crate::session::{GateDoubt, Gating, Worktree, WorktreeStatus};
use crate::task::Task;
use crate::trust::Trust;

/// Declares the attributes once, for both the struct of values and the struct of changes.
macro_rules! attributes {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)*) => {
        /// The parts of a session's summary that an [`Update`] can set. Storage keeps those that are
        /// skipped in JSON apart, since it searches by them.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default)]
        pub struct Attributes {
            $($(#[$doc])* pub $name: $type,)*
        }

        /// New values for some [`Attributes`]. In JSON an absent field is unchanged, and `null` clears one.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        pub struct Update {
            $(
                #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
                pub $name: Option<$type>,
            )*
        }

        impl Attributes {
            pub fn apply(&mut self, update: &Update) {
                $(if let Some(value) = &update.$name {
                    self.$name.clone_from(value);
                })*
            }

            /// The update that turns these attributes into `wanted`. `None` if they are equal.
            pub fn update_to(&self, wanted: &Self) -> Option<Update> {
                (self != wanted).then(|| Update {
                    $($name: (self.$name != wanted.$name).then(|| wanted.$name.to_owned()),)*
                })
            }
        }
    };
}

attributes! {
    /// `None` until it is given, or taken from the first prompt.
    #[serde(skip)]
    title: Option<String>,
    #[serde(skip)]
    project: Option<String>,
    worktree: Option<Worktree>,
    worktree_status: Option<WorktreeStatus>,
    branch: Option<String>,
    /// The folder that the agent has moved to since the session started.
    cwd: Option<String>,
    /// Whether a turn is under way.
    working: bool,
    /// The task of each subagent that works, by its id. Only their starts and ends change it.
    subagents: BTreeMap<String, Option<String>>,
    /// Whether a person ended the session: through `live`, with Ctrl-C, or by closing its terminal.
    stopped: bool,
    /// The gate that was put in place, whether or not it holds.
    wired_gating: Gating,
    gate_doubt: Option<GateDoubt>,
    permission_mode: Option<String>,
    needs: Option<Need>,
    #[serde(skip)]
    handoff_from: Option<String>,
    /// Whether a message is a prompt to the agent. For a plain command it is only input.
    takes_prompts: bool,
    /// Whether the agent has a conversation that can be continued.
    resumable: bool,
    /// Whether the session runs on with nobody at its terminal.
    detached: bool,
    /// Why `live` itself ended the session.
    end_reason: Option<String>,
    headless: bool,
    /// Whether this run takes the orders to switch model, and to enter and leave plan mode.
    can_switch_model: bool,
    can_plan: bool,
    context: Option<ContextUse>,
    quotas: Vec<Quota>,
    cost: Option<Cost>,
    tasks: Vec<Task>,
    /// Grows whenever the checkpoints record a change to the files, or an undo.
    checkpoint: u64,
    trust: Trust,
    /// The tool calls that a level or rule allowed, and those that were left to a person.
    passed: i64,
    asked: i64,
}

impl Update {
    /// Removes what is not for a guest or an export. A title may cut a secret so that masking no longer finds it,
    /// a handoff names another session, and quota and cost are about the owner's account.
    pub fn hide_private(&mut self) {
        (self.title, self.project, self.handoff_from) = (None, None, None);
        (self.worktree, self.branch, self.cwd) = (None, None, None);
        (self.quotas, self.cost, self.tasks) = (None, None, None);
    }
}

/// Keeps a field that is `null` apart from one that is absent.
fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}
