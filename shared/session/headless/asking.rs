//! Putting an agent's requests to the gate, on a thread each. Whatever goes wrong is a denial.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};

use anyhow::{Result, anyhow};
use serde_json::Value;

use super::{Planning, Run};
use crate::gate::{self, Gate};
use live_model::call::{Action, Call};
use live_model::event::{Answer, PermissionAnswer, Question};
use live_os::doorbell;
use live_store::Store;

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
            Ok(given) => Self::Denied { why: gate::denial(&given), explained: given.reason.is_some() },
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
    abandoned: Arc<AtomicBool>,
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
    fn add(&mut self, kind: Kind, asked: Asked) -> (u64, Arc<AtomicBool>) {
        let abandoned = Arc::<AtomicBool>::default();
        self.count += 1;
        self.open.push(Open { number: self.count, kind, asked, abandoned: Arc::clone(&abandoned) });
        (self.count, abandoned)
    }

    pub fn has_open(&self, which: impl Fn(Kind) -> bool) -> bool {
        self.open.iter().any(|open| which(open.kind))
    }

    pub fn next_decided(&mut self) -> Option<(Kind, Asked, Verdict)> {
        let (number, verdict) = self.decided.try_recv().ok()?;
        let open = self.open.remove(self.open.iter().position(|open| open.number == number)?);
        // An allow that races an interrupt must not start the tool.
        let verdict = if open.abandoned.load(Ordering::Relaxed) { Verdict::Withdrawn } else { verdict };
        Some((open.kind, open.asked, verdict))
    }
}

/// Each of these returns at once. The verdict comes to [`super::Conversation::answer`], with `request`.
impl Run {
    pub fn ask(&mut self, call: Call, request: Value) {
        let acts = matches!(call.action, Action::Command { .. } | Action::Edit { .. });
        // Skipping the prompts does not waive plan mode, and any tool but a read may change something.
        let ahead_of_plan = self.planning() != Planning::Off && !matches!(call.action, Action::Read { .. });
        if acts && self.planning() == Planning::Emulated {
            self.deny_for_plan(call, request);
        } else if self.launch.skip_permissions && !ahead_of_plan {
            self.record_call(&call);
            self.decide_here(Kind::Call, Asked { call, request }, Verdict::Allowed { always: false, answers: vec![] });
        } else {
            self.put_to_gate(Kind::Call, Asked { call, request }, |gate, call| gate.ask(call, Vec::new()));
        }
    }

    pub fn ask_questions(&mut self, call: Call, questions: Vec<Question>, request: Value) {
        self.put_to_gate(Kind::Questions, Asked { call, request }, |gate, call| gate.ask_questions(call, questions));
    }

    /// For an agent that waits, within its turn, for its plan to be approved. An allow ends plan mode.
    pub fn ask_plan(&mut self, call: Call, plan: String, request: Value) {
        self.plan.was_asked();
        self.put_to_gate(Kind::Plan, Asked { call, request }, |gate, call| gate.ask_plan(call, plan));
    }

    /// Withdraws the open requests that the agent has given up.
    pub fn withdraw(&mut self, which: impl Fn(&Asked) -> bool) {
        self.withdraw_where(|_, asked| which(asked));
    }

    pub(super) fn withdraw_calls(&mut self) {
        self.withdraw_where(|kind, asked| kind == Kind::Call && asked.call.subagent.is_none());
    }

    pub(super) fn withdraw_where(&mut self, which: impl Fn(Kind, &Asked) -> bool) {
        let picked = self.asking.open.iter().filter(|open| which(open.kind, &open.asked));
        if picked.filter(|open| !open.abandoned.swap(true, Ordering::Relaxed)).count() > 0 {
            doorbell::ring(&self.launch.home, [self.launch.session.as_str()]);
        }
    }

    pub(super) fn decide_here(&mut self, kind: Kind, asked: Asked, verdict: Verdict) {
        let (number, _) = self.asking.add(kind, asked);
        let _ = self.asking.decide.send((number, verdict));
    }

    pub(super) fn put_to_gate(
        &mut self,
        kind: Kind,
        asked: Asked,
        ask: impl FnOnce(&Gate, &Call) -> Result<PermissionAnswer> + Send + 'static,
    ) {
        self.record_call(&asked.call);
        if self.in_turn && self.interrupted {
            return self.decide_here(kind, asked, Verdict::Withdrawn);
        }
        if self.asking.open.len() >= MAX_OPEN {
            return self.decide_here(kind, asked, Verdict::of(Err(anyhow!("{MAX_OPEN} requests are open already"))));
        }
        // What led up to the request is stored before it.
        self.save();
        let (call, home, session) = (asked.call.clone(), self.launch.home.clone(), self.launch.session.clone());
        let (number, abandoned) = self.asking.add(kind, asked);
        let (decide, stopper) = (self.asking.decide.clone(), self.peer.stopper());
        let wait = move || {
            let store = Store::open(&home)?;
            let mut gate = Gate::new(&store, &session)?;
            gate.abandoned = abandoned;
            ask(&gate, &call)
        };
        let waiting = std::thread::Builder::new().spawn(move || {
            let answer = catch_unwind(AssertUnwindSafe(wait)).unwrap_or_else(|_| Err(anyhow!("the gate crashed")));
            let _ = decide.send((number, Verdict::of(answer)));
            stopper.wake();
        });
        if let Err(error) = waiting {
            let _ = self.asking.decide.send((number, Verdict::of(Err(error.into()))));
        }
    }
}
