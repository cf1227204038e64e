//! Answering the requests that a line or key is about.

use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use live_model::event::{Answer, Body};
use live_model::rule::Scope;
use live_store::Decision;

use super::cards;
use super::command::{Which, offer_letter};
use super::open_requests::OpenRequests;
use super::source::Source;
use crate::render::{RED, YELLOW};
use crate::typed;

/// Each method gives what to print.
pub struct Answering<'a> {
    pub source: &'a dyn Source,
    pub requests: &'a mut OpenRequests,
    /// When the line was begun, or the key was pressed.
    pub begun: Instant,
}

impl Answering<'_> {
    pub fn allow(self, which: Which) -> Result<String> {
        self.decide(which, Decision::new(Answer::Allow))
    }

    pub fn deny(self, which: Which, reason: &str) -> Result<String> {
        let refused = if reason.is_empty() { "not answered" } else { "not answered (↑ brings your line back)" };
        self.decide_or(refused, which, Decision { reason: Some(reason.into()), ..Decision::new(Answer::Deny) })
    }

    pub fn always(self, number: Option<usize>, offer: usize, scope: Scope) -> Result<String> {
        let shown = self.requests.target(number, self.begun).context("not answered")?;
        if let Body::PermissionRequest(asked) = &shown.request.content.body {
            ensure!(offer < asked.offers.len(), "not answered: #{} has no rule {}", shown.number, offer_letter(offer));
        }
        let which = Which::Numbers(vec![shown.number]);
        self.decide(which, Decision { offer, scope, ..Decision::new(Answer::Always) })
    }

    /// Allows the call whose level was offered last, and sets that level.
    pub fn take_level(self, scope: Scope) -> Result<String> {
        let (number, level) = self.requests.offered_level(self.begun).context("not answered")?;
        self.decide(
            Which::Numbers(vec![number]),
            Decision { trust: Some(level), scope, ..Decision::new(Answer::Allow) },
        )
    }

    pub fn answer(mut self, number: Option<usize>, text: &str) -> Result<String> {
        let shown = self.requests.target(number, self.begun).context("not answered")?;
        let Some(question) = shown.questions().get(shown.answers.len()) else {
            bail!("#{} is not a question: /allow or /deny it", shown.number)
        };
        let choice = typed::choose(question, text).context("not answered")?;
        if shown.answers.len() + 1 < shown.questions().len() {
            shown.answers.push(choice);
            return Ok(cards::next_question(shown));
        }
        let (number, answers) = (shown.number, [&shown.answers[..], &[choice]].concat());
        self.send(number, Decision { answers, ..Decision::new(Answer::Allow) }).context("not answered")?;
        Ok(String::new())
    }

    pub fn back(self, number: Option<usize>) -> Result<String> {
        let shown = self.requests.target(number, self.begun)?;
        let was = shown.answers.pop().with_context(|| format!("#{} has no earlier question", shown.number))?;
        Ok(cards::next_question(shown) + &cards::note(YELLOW, &format!("your answer was: {was}")))
    }

    fn decide(self, which: Which, decision: Decision) -> Result<String> {
        self.decide_or("not answered", which, decision)
    }

    /// Nothing is answered unless all that the line names can be.
    fn decide_or(mut self, refused: &'static str, which: Which, decision: Decision) -> Result<String> {
        let is_all = which == Which::All;
        let named = match which {
            Which::All => self.requests.together(self.begun).context(refused)?.into_iter().map(Some).collect(),
            Which::Numbers(numbers) if numbers.is_empty() => vec![None],
            Which::Numbers(numbers) => numbers.into_iter().map(Some).collect(),
        };
        let mut numbers = std::collections::BTreeSet::new();
        for number in named {
            let shown = self.requests.target(number, self.begun).context(refused)?;
            let fits = decision.answer == Answer::Deny || shown.questions().is_empty();
            ensure!(fits, "#{} is a question: /answer or /deny it", shown.number);
            numbers.insert(shown.number);
        }
        let mut notes = String::new();
        for number in numbers {
            if let Err(error) = self.send(number, decision.clone()) {
                notes += &cards::note(RED, &format!("#{number} {refused}: {error:#}"));
            }
        }
        if is_all && notes.is_empty() && !self.requests.open.is_empty() {
            notes = cards::note(YELLOW, "all leaves out High risk, questions, plans, and what came while you typed");
        }
        Ok(notes)
    }

    /// Answers are never retried, since the person may have changed their mind by then.
    fn send(&mut self, number: usize, decision: Decision) -> Result<()> {
        self.source.answer(self.requests.target(Some(number), self.begun)?.id(), decision)?;
        self.requests.answered(number);
        Ok(())
    }
}
