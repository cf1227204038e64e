//! Whether a run is in plan mode, and the plan that its turn has produced.

const INSTRUCTION: &str = "Plan mode is on. Read and search only: every edit and command will be denied. \
    End your turn with a plan, which the user will approve or send back.";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Planning {
    #[default]
    Off,
    /// The agent holds itself back, and brings its plan to [`Run::ask_plan`] or [`Run::propose_plan`].
    Native,
    /// The agent holds itself back. If it brings no plan, a turn's last reply is taken for one.
    NativeWithReply,
    /// `live` denies edits and commands, and takes a turn's last reply for the plan.
    Emulated,
}

#[derive(Default)]
pub(super) struct PlanState {
    pub mode: Planning,
    pub proposed: Option<String>,
    pub last_reply: Option<String>,
    pub asked: bool,
}

impl PlanState {
    pub fn saw_reply(&mut self, text: &str) {
        if matches!(self.mode, Planning::NativeWithReply | Planning::Emulated) {
            self.last_reply = Some(text.into());
        }
    }

    pub fn was_asked(&mut self) {
        self.asked = true;
    }

    /// What a command prints is no plan.
    pub fn expects_none(&mut self) {
        self.asked = true;
    }

    /// What goes in front of each turn.
    pub fn instruction(&self) -> Option<String> {
        (self.mode == Planning::Emulated).then(|| INSTRUCTION.into())
    }
}
