//! Plan mode: the agent's own, or one that `live` emulates by denying edits and commands.

use anyhow::Result;
use serde_json::{Value, json};

use super::harness::Conversation;
use super::plan_state::{PlanState, Planning};
use super::requests::{Asked, Kind, Verdict};
use super::run::Run;
use crate::gate::Ask;
use live_model::call::{self, Action, Call};
use live_model::text;
use live_store::{Change, FOR_NEXT_TURN};

/// A session's `permission_mode` while `live` holds its agent back.
pub const EMULATED_PLAN_MODE: &str = "plan (emulated)";
const DEFAULT_MODE: &str = "default";
const APPROVAL: &str = "The plan is approved and plan mode is off. Carry the plan out.";
/// An emulated plan mode is only an instruction in earlier turns, which the model would go on obeying.
const LEFT: &str = "Plan mode is off. You may edit files and run commands again.";

impl Run {
    pub fn planning(&self) -> Planning {
        self.plan.mode
    }

    /// Names the mode that the agent starts in. Call it before the agent is opened, which may name another.
    pub(super) fn name_first_mode(&mut self) {
        self.record(Change::PermissionMode(DEFAULT_MODE.into()));
    }

    pub fn set_planning(&mut self, mode: Planning) {
        if std::mem::replace(&mut self.plan.mode, mode) == mode {
            return;
        }
        let label = match mode {
            Planning::Off => DEFAULT_MODE,
            Planning::Native | Planning::NativeWithReply => "plan",
            Planning::Emulated => EMULATED_PLAN_MODE,
        };
        self.record(Change::PermissionMode(label.into()));
        if mode == Planning::Emulated {
            self.notice("Plan mode (emulated): live denies edits and commands until you approve the plan");
        }
    }

    /// Has this plan put to the user when the turn ends, for an agent that does not wait for an answer.
    /// An approval calls [`Conversation::leave_plan`] and starts a turn.
    pub fn propose_plan(&mut self, text: impl Into<String>) {
        self.plan.proposed = Some(text.into());
    }

    /// Takes the agent out of plan mode, and tells it to go ahead in a turn of its own.
    pub fn carry_out_plan(&mut self, conversation: &mut dyn Conversation) -> Result<()> {
        conversation.leave_plan(self)?;
        self.set_planning(Planning::Off);
        self.follow_up(APPROVAL);
        Ok(())
    }

    /// Carries out the owner's order to enter or leave plan mode.
    pub(super) fn switch_plan(&mut self, conversation: &mut dyn Conversation, on: bool) -> Result<()> {
        let reminder = (!on && self.planning() == Planning::Emulated).then(|| LEFT.into());
        if on {
            conversation.enter_plan(self)?;
        } else {
            conversation.leave_plan(self)?;
            self.set_planning(Planning::Off);
        }
        self.record(Change::Note { name: format!("{FOR_NEXT_TURN}plan"), value: reminder });
        Ok(())
    }

    pub(super) fn offer_plan(&mut self) {
        let mode = self.plan.mode;
        let PlanState { proposed, last_reply, asked, .. } =
            std::mem::replace(&mut self.plan, PlanState { mode, ..PlanState::default() });
        let wanted = mode != Planning::Off && !asked && !self.interrupted && self.follow_ups.is_empty();
        let Some(plan) = proposed.or(last_reply).filter(|_| wanted) else { return };
        let call = Call {
            id: text::new_id(),
            tool: "Plan".into(),
            input: json!({}),
            action: Action::Other { subject: "approve the plan".into() },
            cwd: self.launch.cwd.clone(),
            subagent: None,
        };
        let asked = Asked { call, request: Value::Null };
        self.put_to_gate(Kind::OfferedPlan, asked, Ask::Plan(plan));
    }

    pub(super) fn settle_offered_plan(
        &mut self,
        conversation: &mut dyn Conversation,
        call: &Call,
        verdict: Verdict,
    ) -> Result<()> {
        let outcome = if verdict.allows() { "The plan was approved" } else { "The plan was not approved" };
        self.record(call::result(&call.id, verdict.allows(), outcome));
        match verdict {
            Verdict::Allowed { .. } => self.carry_out_plan(conversation)?,
            Verdict::Denied { why, explained: true } => self.follow_up(format!("Revise the plan. {why}")),
            Verdict::Denied { .. } | Verdict::Withdrawn => {}
        }
        Ok(())
    }
}
