//! Notifications of what has just happened in a session: an alert, a need for a person, or a turn's end.
//! One cause makes one notification, and history makes none.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use live_model::clock::{self, Millis};
use live_model::event::{Body, Event, Outcome};
use live_store::{Gating, Need, Page, Session, State, Store};

use super::attention::{HOLD, Told, is_attended};
use super::notice::Notice;
use super::{channels, wording};
use crate::serve::app::App;

/// What happened longer ago than this is history: an import, a replay or a backlog.
const MAX_AGE: Millis = 60_000;
/// Unless the session's summary shows that there is more to find, only this many of its newest events are read.
const WINDOW: i64 = 200;
/// Within this time of a failure or time-out, the end of the turn or of the session has the same cause.
const SAME_CAUSE: Millis = 10_000;
/// A subagent's report may start another turn just after the one in which it came. This long is waited for that.
const REPORT_DELAY: Millis = 2000;
/// A session that failed at once may have ended before the server was up. It is among this many newest.
const NEWEST_SESSIONS: i64 = 20;

pub struct News {
    started_at: Millis,
    newest_session: i64,
    sessions: HashMap<String, Followed>,
}

#[derive(Default)]
struct Followed {
    read_to: i64,
    last_need_at: Millis,
    /// A need that arose with the owner there, and when to tell them if it still holds.
    held: Option<(Event, Millis)>,
    /// The end of the newest work, and when to tell of it if no more has begun.
    finished: Option<(Event, Millis)>,
    /// A subagent has ended since the session last finished.
    had_subagents: bool,
}

impl News {
    pub fn new(store: &Store) -> Result<Self> {
        let newest_session = store.newest_session_number()?;
        let followed =
            store.sessions_running_or_newer(newest_session - NEWEST_SESSIONS, &[])?.into_iter().map(|session| {
                // A need that still holds may never have been told.
                let read_to =
                    if session.needs.is_some() { (session.last_seq - WINDOW).max(0) } else { session.last_seq };
                (session.id, Followed { read_to, ..Followed::default() })
            });
        Ok(Self { started_at: clock::now(), newest_session, sessions: followed.collect() })
    }

    /// Sends what is new, and returns when something that is held back is due.
    pub fn check(&mut self, app: &Arc<App>) -> Result<Option<Millis>> {
        let store = app.store()?;
        let (known, newest) =
            (Vec::from_iter(self.sessions.keys().map(String::as_str)), store.newest_session_number()?);
        // A one-shot run ends with its turn, and may have come and gone since the last check.
        let sessions = store.sessions_running_or_newer(self.newest_session, &known)?;
        for session in &sessions {
            let followed = self.sessions.entry(session.id.clone()).or_default();
            let teller = Teller { app, store: &store, session, server_started_at: self.started_at };
            teller.catch_up(followed)?;
        }
        self.newest_session = newest;
        self.sessions.retain(|id, _| sessions.iter().any(|session| session.id == *id && session.state != State::Ended));
        let held = self.sessions.values().flat_map(|followed| followed.held.iter().chain(&followed.finished));
        Ok(held.map(|(_, due)| *due).min())
    }
}

/// Work ends with the main agent's turn, or with a subagent that outlasts it.
fn note_end_of_work(events: &[Event], followed: &mut Followed) {
    for event in events {
        let is_end = match event.content.body {
            Body::TurnEnd => event.content.subagent.is_none(),
            Body::SubagentEnd { outcome, .. } => outcome != Outcome::Stopped,
            _ => false,
        };
        if is_end {
            followed.had_subagents |= event.content.subagent.is_some();
            let delay = if followed.had_subagents { REPORT_DELAY } else { 0 };
            followed.finished = Some((event.clone(), clock::now() + delay));
        }
    }
}

struct Teller<'a> {
    app: &'a Arc<App>,
    store: &'a Store,
    session: &'a Session,
    server_started_at: Millis,
}

impl Teller<'_> {
    fn catch_up(&self, followed: &mut Followed) -> Result<()> {
        let session = self.session;
        if followed.read_to < session.last_seq {
            let events = self.fresh_events(followed.read_to)?;
            for alert in events.iter().filter(|event| event.content.alert) {
                self.tell(&[alert], wording::alert(self.app, self.store, alert)?)?;
            }
            self.tell_need(&events, followed)?;
            note_end_of_work(&events, followed);
            followed.read_to = session.last_seq;
        }
        self.tell_finished(followed)?;
        followed.held.take_if(|(event, _)| event.content.needs != session.needs);
        match followed.held.take_if(|(_, due)| *due <= clock::now()) {
            Some((event, _)) => self.tell(&[&event], wording::need(self.app, self.store, &[&event])?),
            None => Ok(()),
        }
    }

    fn fresh_events(&self, read_to: i64) -> Result<Vec<Event>> {
        let session = self.session;
        let gate_failed = !session.gated && session.wired_gating != Gating::Off;
        let from =
            if gate_failed || session.needs.is_some() { read_to } else { read_to.max(session.last_seq - WINDOW) };
        let mut events = self.store.news(&session.id, from)?;
        events.retain(|event| event.seq <= session.last_seq && clock::now() - event.at < MAX_AGE);
        let imported_at = self.store.imported_at(&session.id)?;
        events.retain(|event| event.at >= imported_at);
        // A session that has been resumed is read from its start.
        if read_to == 0 && !events.is_empty() {
            let starts = self.store.events_of_kind(&session.id, Page::After(from), Some("session_start"))?;
            events.retain(|event| starts.last().is_none_or(|start| event.seq > start.seq));
        }
        Ok(events)
    }

    fn tell_need(&self, events: &[Event], followed: &mut Followed) -> Result<()> {
        let needing = |need| events.iter().filter(move |event| event.content.needs == Some(need));
        let timed_out: Vec<_> = needing(Need::TimedOut).collect();
        let is_obstacle = |event: &&Event| {
            event.content.subagent.is_none()
                && !matches!(event.content.needs, None | Some(Need::TimedOut | Need::Crash))
        };
        if let Some(last) = timed_out.last() {
            followed.last_need_at = last.at;
            self.tell(&timed_out, wording::need(self.app, self.store, &timed_out)?)?;
        } else if let Some(event) = events.iter().rfind(is_obstacle) {
            followed.last_need_at = event.at;
            let has_ended = self.session.state == State::Ended;
            let due = clock::now() + if !has_ended && self.is_attended() { HOLD } else { 0 };
            followed.held = Some((event.clone(), due));
            if has_ended && event.content.needs != Some(Need::Dialog) {
                self.tell(&[event], wording::need(self.app, self.store, &[event])?)?;
            }
        }
        match needing(Need::Crash).next_back() {
            Some(end) if !self.is_explained(end, followed)? => {
                self.tell(&[end], wording::need(self.app, self.store, &[end])?)
            }
            _ => Ok(()),
        }
    }

    /// Whoever has just started an agent in a terminal is still there.
    fn is_attended(&self) -> bool {
        let has_just_started = !self.session.headless && clock::now() - self.session.started_at < HOLD;
        is_attended(self.app, &self.session.id) || (has_just_started && self.session.needs == Some(Need::Dialog))
    }

    /// Whether a crash needs no notification of its own.
    fn is_explained(&self, end: &Event, followed: &Followed) -> Result<bool> {
        let (session, age) = (self.session, end.at - self.session.started_at);
        // A session that died while no server ran, as in a restart of the machine, is closed only now.
        let is_history = end.at <= self.server_started_at && (age > MAX_AGE || session.exit_code.is_none());
        let has_exited = matches!(session.exit_code, Some(..128));
        let is_usage_error = has_exited
            && !session.headless
            && age < HOLD
            && self.store.events_of_kind(&session.id, Page::After(0), Some("prompt"))?.is_empty();
        // A failure that was held back is not told once its session has ended.
        let was_held = followed.held.as_ref().is_some_and(|(_, due)| *due > clock::now());
        let follows_failure = has_exited && end.at - followed.last_need_at < SAME_CAUSE && !was_held;
        Ok(is_history || is_usage_error || follows_failure)
    }

    fn tell_finished(&self, followed: &mut Followed) -> Result<()> {
        let session = self.session;
        followed.finished.take_if(|_| session.working || !session.subagents.is_empty() || session.needs.is_some());
        let due = followed.finished.take_if(|(_, due)| *due <= clock::now() || session.state == State::Ended);
        let Some((end, _)) = &due else { return Ok(()) };
        followed.had_subagents = false;
        let ended_in_failure = session.state == State::Ended && end.at - followed.last_need_at < SAME_CAUSE;
        if ended_in_failure || is_attended(self.app, &session.id) {
            return Ok(());
        }
        self.tell(&[end], wording::turn_end(self.app, self.store, end)?)
    }

    /// Sends `notice`, unless the owner has been told of all of `events`.
    fn tell(&self, events: &[&Event], notice: Notice) -> Result<()> {
        let marks = || events.iter().map(|event| Told::of_event(&event.session, event.seq));
        if marks().map(|mark| mark.is_set(self.store)).collect::<Result<Vec<_>>>()?.contains(&false) {
            Told::set_all(self.store, marks())?;
            channels::send(self.app, notice);
        }
        Ok(())
    }
}
