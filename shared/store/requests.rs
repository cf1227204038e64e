//! Requests (tool calls, questions and plans) and their answers. The first answer wins.

use anyhow::{Context, Result, ensure};
use rusqlite::params;

use super::writer::Writer;
use super::{Decision, Person, Refusal, Store, Tx};
use live_model::event::{Answer, Body, Event, NewEvent, PermissionAnswer};
use live_os::lock;

/// The answer that a request ended up with.
pub struct Settled {
    pub answer: PermissionAnswer,
    /// False if another answer came first.
    pub won: bool,
}

const OPEN: &str = "SELECT event FROM requests INDEXED BY open_requests WHERE answer_event IS NULL";

impl Store {
    /// The event of the request whose id starts with `prefix`.
    pub fn find_request(&self, prefix: &str) -> Result<Event> {
        let id = self.complete_id("requests", "request", prefix)?;
        self.events_in("SELECT event FROM requests WHERE id = ?1", [id])?.pop().context("the request has no event")
    }

    /// The open requests of all sessions, oldest first. Each has its current `expires_at`.
    pub fn open_requests(&self) -> Result<Vec<Event>> {
        self.with_extensions(self.events_in(OPEN, [])?)
    }

    pub fn open_requests_of(&self, session: &str) -> Result<Vec<Event>> {
        self.with_extensions(self.events_in(&format!("{OPEN} AND session = ?1"), [self.session_number(session)?])?)
    }

    pub fn open_request_ids(&self, session: &str) -> Result<Vec<String>> {
        let sql = "SELECT id FROM requests INDEXED BY open_requests WHERE answer_event IS NULL AND session = ?1";
        self.all(sql, [self.session_number(session)?], |row| row.get(0))
    }

    /// The requests, open or settled, that were made for a call.
    pub fn requests_for_call(&self, session: &str, call: &str) -> Result<Vec<Event>> {
        let number = self.session_number(session)?;
        self.events_in("SELECT event FROM requests WHERE session = ?1 AND call = ?2", params![number, call])
    }

    /// Each request that was made for a call, oldest first, with its answer unless it is still open.
    pub fn asked_about(&self, session: &str, call: &str) -> Result<Vec<(Body, Option<PermissionAnswer>)>> {
        let with_answer = |Event { content, .. }| {
            let answer = content.body.request().map_or(Ok(None), |(id, _)| self.answer_to(id))?;
            Ok((content.body, answer))
        };
        self.requests_for_call(session, call)?.into_iter().map(with_answer).collect()
    }

    /// The newest allow of a call. A later denial does not undo it: a command may have run, and then been
    /// denied a way out of its sandbox.
    pub fn allow_of(&self, session: &str, call: &str) -> Result<Option<PermissionAnswer>> {
        let mut answers = self.asked_about(session, call)?.into_iter().filter_map(|(_, answer)| answer);
        Ok(answers.rfind(|given| given.answer.allows()))
    }

    pub fn answer_to(&self, request: &str) -> Result<Option<PermissionAnswer>> {
        let event = self.events_in("SELECT answer_event FROM requests WHERE id = ?1", [request])?.pop();
        Ok(event.and_then(|event| match event.content.body {
            Body::PermissionAnswer(answer) => Some(answer),
            _ => None,
        }))
    }

    /// Whether the keeper and the request's gate are both alive to act on an answer.
    pub(super) fn is_awaited(&self, session: &str, request: &str) -> bool {
        self.keeper_alive(session) && lock::is_held(&self.home.request_lock(session, request))
    }

    /// Answers a request in a person's name. Fails with [`Refusal::TooLate`] if it was settled already.
    pub fn answer(&self, request: &Event, decision: Decision, by: &Person) -> Result<PermissionAnswer> {
        let (id, _) = request.content.body.request().context("that event is not a request")?;
        let session = &request.session;
        let awaited = self.is_awaited(session, id);
        let level = decision.trust.map(|level| self.level_change(&self.session(session)?, level, decision.scope, by));
        let level = level.transpose()?;
        let settled = self.write(|tx| {
            if !awaited || tx.answer_to(id)?.is_some() {
                return tx
                    .settle(PermissionAnswer::withdrawn(id, "nothing waits for it"))
                    .map(|found| Settled { won: false, ..found });
            }
            decision.check(&request.content.body)?;
            let mut answer = PermissionAnswer::given_by(id, decision.answer, by);
            answer.reason = decision.reason.filter(|reason| !reason.trim().is_empty());
            answer.answers = decision.answers;
            if let (Body::PermissionRequest(asked), Answer::Always) = (&request.content.body, decision.answer) {
                let offer = asked
                    .offers
                    .get(decision.offer)
                    .ok_or(Refusal::Invalid("the request offers no such rule".into()))?;
                // A link can end while its answer is on the way, and nothing would ever remove that rule.
                let may_make_rules = by.is_owner() || tx.is_commenter(session, &by.id)?;
                ensure!(may_make_rules, Refusal::TooLate("this access has ended".into()));
                tx.add_rule(session, offer, decision.scope, by)?;
                answer.rule = Some(offer.label.clone());
            }
            (answer.trust, answer.scope) = decision.trust.map(|level| (level, decision.scope)).unzip();
            let settled = tx.settle(answer)?;
            level.as_ref().map_or(Ok(()), |change| tx.change_level(session, change, by))?;
            Ok(settled)
        })?;
        level.map_or(Ok(()), |_| self.refresh_levels())?;
        let PermissionAnswer { answer, by, .. } = &settled.answer;
        ensure!(
            settled.won,
            Refusal::TooLate(format!("the request was settled already: {} by {by}", answer.past_tense()))
        );
        Ok(settled.answer)
    }
}

impl Tx<'_> {
    /// Gives a request this answer, unless it has one.
    pub fn settle(&self, answer: PermissionAnswer) -> Result<Settled> {
        if let Some(first) = self.answer_to(&answer.request)? {
            return Ok(Settled { answer: first, won: false });
        }
        let request = self.find_request(&answer.request)?;
        let event = NewEvent::new(Body::PermissionAnswer(answer.clone())).subagent(request.content.subagent);
        self.append(&request.session, [event])?;
        Ok(Settled { answer, won: true })
    }

    /// Withdraws the session's open requests that match `which`.
    pub fn withdraw_requests(&self, session: &str, reason: &str, which: impl Fn(&Event) -> bool) -> Result<()> {
        self.write_to(session, |writer| writer.withdraw_requests(reason, which))
    }
}

impl Writer<'_> {
    pub fn withdraw_requests(&mut self, reason: &str, which: impl Fn(&Event) -> bool) -> Result<()> {
        self.answer_requests(which, |request| PermissionAnswer::withdrawn(request, reason))
    }

    /// Answers the open requests that `which` picks. `answer` gets a request's id.
    pub fn answer_requests(
        &mut self,
        which: impl Fn(&Event) -> bool,
        answer: impl Fn(&str) -> PermissionAnswer,
    ) -> Result<()> {
        if !self.has_open_requests() {
            return Ok(());
        }
        for event in self.tx.open_requests_of(self.session)?.into_iter().filter(which) {
            if let Some((request, _)) = event.content.body.request() {
                self.append(&NewEvent::new(Body::PermissionAnswer(answer(request))).subagent(event.content.subagent))?;
            }
        }
        Ok(())
    }
}
