//! A tool call's time limit: extending it, running out of it, and trying again afterwards.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use live_model::clock::{self, Millis};
use live_model::event::{Answer, Body, Event, NewEvent, PermissionAnswer, PermissionRequest};
use live_model::{call, text};

use super::{Message, Need, Order, Page, Person, Refusal, Store, Tx};

/// The calls that the newest time-out denied, one a line.
const TIMED_OUT_CALLS: &str = "run:timed_out_calls";
/// The `seq` at which a time-out last stopped the turn.
const STOPPED_AT: &str = "run:timed_out_at";
const RETRY_ID: &str = "retry-";
/// The message that asks for a retry names at most this many calls.
const MAX_NAMED_CALLS: usize = 10;
const TOO_OLD: &str = "this request cannot be extended, since its hook would give up first; \
    run `live hooks AGENT --install` again, and restart the agent";

impl Store {
    /// The time to which a request has been extended, if it has.
    pub fn extended_until(&self, request: &str) -> Result<Option<Millis>> {
        Ok(self.one("SELECT expires_at FROM requests WHERE id = ?1", [request], |row| row.get(0))?.flatten())
    }

    pub(super) fn with_extensions(&self, mut requests: Vec<Event>) -> Result<Vec<Event>> {
        for event in &mut requests {
            if let Body::PermissionRequest(asked) = &mut event.content.body {
                asked.expires_at = self.extended_until(&asked.request)?.unwrap_or(asked.expires_at);
            }
        }
        Ok(requests)
    }

    /// The session's open tool calls, each with its subagent.
    fn open_calls(&self, session: &str) -> Result<Vec<(Box<PermissionRequest>, Option<String>)>> {
        let calls = self.open_requests_of(session)?.into_iter().filter_map(|event| match event.content.body {
            Body::PermissionRequest(asked) => Some((asked, event.content.subagent)),
            _ => None,
        });
        Ok(calls.collect())
    }

    /// Lets a tool call wait `time` longer, and returns its new `expires_at`. The session's other open calls
    /// wait as long, since the first time-out would end them all.
    pub fn extend(&self, request: &Event, time: Duration, by: &Person) -> Result<Millis> {
        let Body::PermissionRequest(wanted) = &request.content.body else {
            bail!(Refusal::Invalid("a question or plan has no time limit".into()));
        };
        let session = &request.session;
        let time = Millis::try_from(time.as_millis()).unwrap_or(Millis::MAX);
        ensure!(time > 0, Refusal::Invalid("extend it by more than 0 seconds".into()));
        ensure!(self.is_awaited(session, &wanted.request), Refusal::TooLate("the request is no longer open".into()));
        self.write(|tx| {
            let open = tx.open_calls(session)?;
            let Some((asked, _)) = open.iter().find(|(asked, _)| asked.request == wanted.request) else {
                bail!(Refusal::TooLate("the request is no longer open".into()));
            };
            let Some(latest) = asked.max_expires_at else { bail!(Refusal::Invalid(TOO_OLD.into())) };
            ensure!(asked.can_extend(), Refusal::Invalid("a request waits for a week at most".into()));
            let until = asked.expires_at.max(clock::now()).saturating_add(time).min(latest);
            let extended = open.into_iter().filter_map(|(asked, subagent)| {
                let expires_at = Some(until.min(asked.max_expires_at?)).filter(|at| *at > asked.expires_at)?;
                let body = Body::RequestExtended { request: asked.request, expires_at, by: by.name.clone() };
                Some(NewEvent::new(body).subagent(subagent))
            });
            tx.append(session, extended).map(|()| until)
        })
    }

    /// Whether the turn that a time-out has stopped is still going.
    pub fn is_past_time_out(&self, session: &str) -> Result<bool> {
        let Some(seq) = self.note(session, STOPPED_AT)?.and_then(|seq| seq.parse().ok()) else { return Ok(false) };
        let attributes = self.summary(session)?.attributes;
        if attributes.needs != Some(Need::TimedOut) || !attributes.working {
            return Ok(false);
        }
        let ends = self.events_of_kind(session, Page::After(seq), Some("turn_end"))?;
        Ok(ends.iter().all(|end| end.content.subagent.is_some()))
    }

    /// Tells the agent to try again after a time-out or a failed turn. While that message waits, no second one is sent.
    pub fn retry(&self, session: &str, by: &Person) -> Result<()> {
        let summary = self.running_session(session).and_then(|_| self.summary(session))?;
        let short = text::short_id(session);
        let Some(need) = summary.attributes.needs.filter(|need| need.can_retry()) else {
            bail!(Refusal::TooLate(format!("session {short} has nothing to try again")));
        };
        ensure!(
            summary.attributes.takes_prompts,
            Refusal::Invalid(format!("session {short} runs a command, not an agent; run the command again"))
        );
        let waiting = [self.queued_messages(session)?, self.sent_messages(session)?].concat();
        if waiting.iter().any(|message| message.id.starts_with(RETRY_ID)) {
            return Ok(());
        }
        let text = match need {
            Need::TimedOut => format!(
                "I was away, so this timed out. I did not refuse it. Please try it again, and then carry on.\n{}",
                self.note(session, TIMED_OUT_CALLS)?.unwrap_or_default()
            ),
            _ => "Your last turn failed. Please try again, and carry on from where you were.".into(),
        };
        self.send(session, Message { id: format!("{RETRY_ID}{}", summary.last_seq), from: by.clone(), text })
    }
}

impl Tx<'_> {
    /// Denies a request whose time is up. In an agent's session that stops the turn, so the other open calls
    /// time out with it, and each gets `denial` as its result. `hook_stops_turn` says that the reply to the
    /// main agent's call will stop it, so that the keeper need not.
    pub fn time_out(&self, session: &str, request: &str, denial: &str, hook_stops_turn: bool) -> Result<()> {
        let is_agent = self.summary(session)?.attributes.takes_prompts;
        let mut open = self.open_calls(session)?;
        if !open.iter().any(|(asked, _)| asked.request == request) {
            return Ok(());
        }
        open.retain(|(asked, _)| is_agent || asked.request == request);
        for (asked, subagent) in &open {
            let answer = Body::PermissionAnswer(PermissionAnswer::new(&asked.request, Answer::Timeout, "live"));
            let result = is_agent.then(|| call::result(&asked.call, false, denial));
            let events = [NewEvent::new(answer).needs(Need::TimedOut)].into_iter().chain(result);
            self.append(session, events.map(|event| event.subagent(subagent.clone())))?;
        }
        if !is_agent {
            return Ok(());
        }
        let calls = open.iter().take(MAX_NAMED_CALLS).map(|(asked, _)| format!("{}: {}", asked.tool, asked.summary));
        self.set_note(session, TIMED_OUT_CALLS, Some(&calls.collect::<Vec<_>>().join("\n")))?;
        self.set_note(session, STOPPED_AT, Some(&self.summary(session)?.last_seq.to_string()))?;
        if !hook_stops_turn || open.iter().any(|(_, subagent)| subagent.is_some()) {
            self.queue_order(session, &Order::Interrupt)?;
        }
        Ok(())
    }
}
