//! Putting an agent's requests to the gate, on a thread each. Whatever goes wrong is a denial.

use std::sync::mpsc::{self, Receiver, Sender};

use anyhow::{Result, anyhow};
use live_model::call::Call;
use live_model::event::{Answer, PermissionAnswer, Question};
use serde_json::Value;

use super::{Planning, Run};
use crate::gate::{self, Ask, BackgroundAsk, Facts, PlanMode};

/// Each open request holds a thread and a few descriptors.
const MAX_OPEN: usize = 128;

/// A request of the agent, on its way back with its verdict.
pub struct Asked {
    pub call: Call,
    /// Whatever the conversation needs in order to answer, usually the agent's own message.
    pub request: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Allowed {
        /// The person chose Always. The rule is kept by `live`, so most agents need not know.
        always: bool,
        /// One text for each question.
        answers: Vec<String>,
    },
    Denied {
        /// What to tell the agent.
        why: String,
        /// A person gave a reason, which is worth a turn where the protocol cannot carry it.
        explained: bool,
    },
    /// The turn was interrupted, or the agent gave the request up.
    Withdrawn,
}

impl Verdict {
    pub fn allows(&self) -> bool {
        matches!(self, Self::Allowed { .. })
    }

    pub fn of(answer: Result<PermissionAnswer>) -> Self {
        match answer {
            Ok(given) if given.answer.allows() => {
                Self::Allowed { always: given.answer == Answer::Always, answers: given.answers }
            }
            Ok(given) if given.answer == Answer::Withdrawn => Self::Withdrawn,
            Ok(given) => {
                let explained = given.reason.is_some() && !given.request.is_empty();
                Self::Denied { why: gate::denial(&given), explained }
            }
            Err(error) => Self::Denied { why: gate::offline(error), explained: false },
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Call,
    Questions,
    Plan,
    /// A plan that `live` put forward at a turn's end, of which the agent knows nothing.
    OfferedPlan,
}

struct Open {
    number: u64,
    kind: Kind,
    asked: Asked,
    /// The thread that waits for the answer. Dropping it withdraws the request.
    waiting: Option<BackgroundAsk>,
    withdrawn: bool,
}

pub(super) struct Asking {
    open: Vec<Open>,
    count: u64,
    decide: Sender<(u64, Verdict)>,
    decided: Receiver<(u64, Verdict)>,
}

impl Default for Asking {
    fn default() -> Self {
        let (decide, decided) = mpsc::channel();
        Self { open: Vec::new(), count: 0, decide, decided }
    }
}

impl Asking {
    pub fn has_open(&self, which: impl Fn(Kind) -> bool) -> bool {
        self.open.iter().any(|open| which(open.kind))
    }

    pub fn next_decided(&mut self) -> Option<(Kind, Asked, Verdict)> {
        let (number, verdict) = self.decided.try_recv().ok()?;
        let open = self.open.remove(self.open.iter().position(|open| open.number == number)?);
        // An allow that races an interrupt must not start the tool.
        let verdict = if open.withdrawn { Verdict::Withdrawn } else { verdict };
        Some((open.kind, open.asked, verdict))
    }
}

/// Each of these returns at once. The verdict comes to [`super::Conversation::answer`], with `request`.
impl Run {
    pub fn ask(&mut self, call: Call, request: Value) {
        self.ask_knowing(call, Facts::default(), request);
    }

    /// For a conversation that knows more than the call says. The run adds its own plan mode and switches.
    pub fn ask_knowing(&mut self, call: Call, facts: Facts, request: Value) {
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
