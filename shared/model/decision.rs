//! A person's answer to a request, before it is recorded.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Deserializer};

use crate::event::{Answer, Body};
use crate::message::MAX_MESSAGE_BYTES;
use crate::refusal::Refusal;
use crate::rule::Scope;
use crate::trust::Trust;

const PERSONS_ANSWERS: &str = "an answer is allow, always or deny";

/// What a person chose for a request.
#[derive(Clone, Debug, Deserialize)]
pub struct Decision {
    #[serde(deserialize_with = "persons_answer")]
    pub answer: Answer,
    /// With a denial, the agent reads it.
    pub reason: Option<String>,
    /// One text for each question.
    #[serde(default)]
    pub answers: Vec<String>,
    /// With Always: which of the request's `offers` becomes a rule, and for how long.
    #[serde(default)]
    pub offer: usize,
    /// With Allow: the level that the request offers. It is set for `scope`.
    pub trust: Option<Trust>,
    #[serde(default)]
    pub scope: Scope,
}

impl Decision {
    pub fn new(answer: Answer) -> Self {
        Self { answer, reason: None, answers: Vec::new(), offer: 0, trust: None, scope: Scope::Session }
    }

    /// Fails if this is not a valid answer to `request`.
    pub fn check(&self, request: &Body) -> Result<()> {
        let size: usize = self.answers.iter().chain(&self.reason).map(String::len).sum();
        ensure!(
            size <= MAX_MESSAGE_BYTES,
            Refusal::TooLarge(format!("an answer holds at most {MAX_MESSAGE_BYTES} bytes"))
        );
        let given = self.answers.len();
        let fault = match (request, self.answer) {
            (_, Answer::Timeout | Answer::Withdrawn) => PERSONS_ANSWERS.into(),
            _ if self.trust.is_some() && !(self.answer.allows() && matches!(request, Body::PermissionRequest(_))) => {
                "a trust level can only be set by allowing a tool call".into()
            }
            (Body::Question { .. } | Body::Plan { .. }, Answer::Always) => {
                "only a tool call can be always allowed".into()
            }
            (Body::Question { questions, .. }, Answer::Allow) if given != questions.len() => {
                format!("this request needs one text for each question: {} expected, {given} given", questions.len())
            }
            (Body::Question { questions, .. }, Answer::Allow) => {
                match questions.iter().zip(&self.answers).try_for_each(|(question, text)| question.check(text)) {
                    Ok(()) => return Ok(()),
                    Err(fault) => fault.to_string(),
                }
            }
            (Body::PermissionRequest(_) | Body::Plan { .. }, _) if given > 0 => {
                "this request is not a question: allow or deny it".into()
            }
            _ => return Ok(()),
        };
        bail!(Refusal::Invalid(fault))
    }
}

/// Serde's own error would offer `timeout` and `withdrawn` too.
fn persons_answer<'de, D: Deserializer<'de>>(from: D) -> Result<Answer, D::Error> {
    Answer::deserialize(from).map_err(|_| serde::de::Error::custom(PERSONS_ANSWERS))
}
