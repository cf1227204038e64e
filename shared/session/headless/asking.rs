//! Putting an agent's requests to the gate, on a thread each. Whatever goes wrong is a denial.

use anyhow::anyhow;
use live_model::call::Call;
use live_model::event::Question;
use serde_json::Value;

use super::plan_state::Planning;
use super::requests::{Asked, Kind, Open, Verdict};
use super::run::Run;
use crate::gate::{Ask, BackgroundAsk, Facts, PlanMode};

/// Each open request holds a thread and a few descriptors.
const MAX_OPEN: usize = 128;

/// Each of these returns at once. The verdict comes to [`super::Conversation::answer`], with `request`.
impl Run {
    pub fn ask(&mut self, call: Call, request: Value) {
        self.ask_with_facts(call, Facts::default(), request);
    }

    /// For a conversation that knows more than the call says. The run adds its own plan mode and switches.
    pub fn ask_with_facts(&mut self, call: Call, facts: Facts, request: Value) {
        let plan_mode = Some(match self.planning() {
            Planning::Off => PlanMode::Off,
            Planning::Native | Planning::NativeWithReply => PlanMode::Native,
            Planning::Emulated => PlanMode::Emulated,
        });
        let facts = Facts { plan_mode, skips_prompts: self.launch.skip_permissions, ..facts };
        self.put_to_gate(Kind::Call, Asked { call, request }, Ask::Permission(facts));
    }

    pub fn ask_questions(&mut self, call: Call, questions: Vec<Question>, request: Value) {
        self.put_to_gate(Kind::Questions, Asked { call, request }, Ask::Questions(questions));
    }

    /// For an agent that waits, within its turn, for its plan to be approved. An allow ends plan mode.
    pub fn ask_plan(&mut self, call: Call, plan: String, request: Value) {
        self.plan.was_asked();
        self.put_to_gate(Kind::Plan, Asked { call, request }, Ask::Plan(plan));
    }

    /// Withdraws the open requests that the agent has given up.
    pub fn withdraw(&mut self, which: impl Fn(&Asked) -> bool) {
        self.withdraw_where(|_, asked| which(asked));
    }

    pub(super) fn withdraw_calls(&mut self) {
        self.withdraw_where(|kind, asked| kind == Kind::Call && asked.call.subagent.is_none());
    }

    pub(super) fn withdraw_where(&mut self, which: impl Fn(Kind, &Asked) -> bool) {
        for open in self.asking.open.iter_mut().filter(|open| which(open.kind, &open.asked)) {
            (open.waiting, open.withdrawn) = (None, true);
        }
    }

    pub(super) fn put_to_gate(&mut self, kind: Kind, asked: Asked, ask: Ask) {
        self.record_call(&asked.call);
        // What led up to the request is stored before it.
        self.save();
        self.asking.count += 1;
        let (number, withdrawn) = (self.asking.count, self.in_turn && self.interrupted);
        let (decide, stopper) = (self.asking.decide.clone(), self.peer.stopper());
        let done = move |answer| {
            let _ = decide.send((number, Verdict::of(answer)));
            stopper.wake();
        };
        let started = if withdrawn {
            Err(anyhow!("the turn was interrupted"))
        } else if self.asking.open.len() >= MAX_OPEN {
            Err(anyhow!("{MAX_OPEN} requests are open already"))
        } else {
            BackgroundAsk::start(&self.launch.home, &self.launch.session, asked.call.clone(), ask, done)
        };
        let waiting = started.map_err(|error| self.asking.decide.send((number, Verdict::of(Err(error))))).ok();
        self.asking.open.push(Open { number, kind, asked, waiting, withdrawn });
    }
}
