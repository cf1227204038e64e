//! An agent's open requests, and their verdicts.

use std::sync::mpsc::{self, Receiver, Sender};

use anyhow::Result;
use serde_json::Value;

use crate::gate::{self, BackgroundAsk};
use live_model::call::Call;
use live_model::event::{Answer, PermissionAnswer};
use live_model::form::Ending;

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

    /// What it means for a form.
    pub fn ending(&self) -> Ending<'_> {
        match self {
            Self::Allowed { answers, .. } => Ending::Answered(answers),
            Self::Denied { .. } => Ending::Declined,
            Self::Withdrawn => Ending::Withdrawn,
        }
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

pub(super) struct Open {
    pub number: u64,
    pub kind: Kind,
    pub asked: Asked,
    /// The thread that waits for the answer. Dropping it withdraws the request.
    pub waiting: Option<BackgroundAsk>,
    pub withdrawn: bool,
}

pub(super) struct Asking {
    pub open: Vec<Open>,
    pub count: u64,
    pub decide: Sender<(u64, Verdict)>,
    pub decided: Receiver<(u64, Verdict)>,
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
