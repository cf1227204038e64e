//! Notifications of open requests: one for all that wait in a session, a reminder before they time out, and
//! taking each back once its requests are settled.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use live_model::clock::{self, Millis};
use live_model::event::Body;
use live_model::need::REMINDER_LEAD;
use live_store::{Session, State, Store};

use super::attention::{HOLD, Told, is_attended};
use super::channels::{self, Sent};
use super::notice::Notice;
use super::wording;
use crate::serve::app::App;

/// An agent's parallel calls open their requests within this time of each other.
const GATHER: Millis = 600;
/// While a session's notification is showing, the next comes no sooner than this.
const SPACING: Millis = 5000;
/// From this many sessions on, those that are due together share a notification.
const CROWD: usize = 3;
/// A reminder that would come sooner than this after the request is left out.
const MIN_REMINDER_AGE: Millis = 2000;

#[derive(Default)]
pub struct Requests {
    open: HashMap<String, Open>,
    showing: Vec<Showing>,
}

struct Open {
    session: String,
    seq: i64,
    opened_at: Millis,
    /// When the owner is to be told. `None` once they have been.
    due: Option<Millis>,
    expires_at: Option<Millis>,
    /// The `expires_at` of which the owner has been reminded.
    reminded_of: Option<Millis>,
}

struct Showing {
    requests: Vec<String>,
    since: Millis,
    sent: Sent,
}

impl Open {
    fn reminder_at(&self) -> Option<Millis> {
        let expires_at = self.expires_at.filter(|at| self.reminded_of != Some(*at))?;
        Some(expires_at - REMINDER_LEAD.min((expires_at - self.opened_at) / 4))
            .filter(|at| at - self.opened_at >= MIN_REMINDER_AGE)
    }
}

impl Requests {
    /// Sends what is due, and returns when more will be. A request that a rule answers is never open, so it
    /// never comes here.
    pub fn check(&mut self, app: &Arc<App>) -> Result<Option<Millis>> {
        let store = app.store()?;
        let mut sessions = store.running_sessions()?;
        sessions.retain(|session| session.state == State::Blocked);
        self.read(app, &store, &sessions)?;
        let is_settled = |showing: &mut Showing| !showing.requests.iter().any(|id| self.open.contains_key(id));
        self.showing.extract_if(.., is_settled).for_each(|showing| showing.sent.take_back(app));

        let mut due = Vec::new();
        for session in &sessions {
            let has_come = |time: fn(&Open) -> Option<Millis>| {
                self.open
                    .values()
                    .any(|open| open.session == session.id && time(open).is_some_and(|at| at <= clock::now()))
            };
            if has_come(Open::reminder_at) {
                self.remind(app, &store, session)?;
            } else if has_come(|open| open.due) {
                due.push(session);
            }
        }
        let is_gathering = |session: &&Session| {
            let soon = |open: &Open| open.due.is_some_and(|at| at <= clock::now() + GATHER);
            self.open.values().any(|open| open.session == session.id && soon(open))
        };
        let crowd: Vec<_> = sessions.iter().filter(is_gathering).collect();
        if !due.is_empty() && crowd.len() >= CROWD {
            self.announce(app, &store, &crowd, |notice| notice)?;
        } else {
            due.into_iter().try_for_each(|session| self.announce(app, &store, &[session], |notice| notice))?;
        }
        Ok(self.open.values().flat_map(|open| [open.due, open.reminder_at()]).flatten().min())
    }

    /// Brings `self.open` in step with the log.
    fn read(&mut self, app: &App, store: &Store, sessions: &[Session]) -> Result<()> {
        let mut still_open = HashSet::new();
        for session in sessions {
            let mut due = None;
            for id in store.open_request_ids(&session.id)? {
                if !self.open.contains_key(&id) {
                    let due = *due.get_or_insert_with(|| self.next_turn(app, &session.id));
                    self.add(store, &id, due)?;
                }
                if let Some(open) = self.open.get_mut(&id) {
                    open.expires_at = store.extended_until(&id)?.or(open.expires_at);
                }
                still_open.insert(id);
            }
        }
        self.open.retain(|id, _| still_open.contains(id));
        Ok(())
    }

    /// When the owner is to be told of a request that has just opened in this session.
    fn next_turn(&self, app: &App, session: &str) -> Millis {
        let is_here = |id: &String| self.open.get(id).is_some_and(|open| open.session == session);
        let last =
            self.showing.iter().filter(|showing| showing.requests.iter().any(is_here)).map(|showing| showing.since);
        let earliest = clock::now() + if is_attended(app, session) { HOLD } else { GATHER };
        earliest.max(last.max().map_or(0, |since| since + SPACING))
    }

    fn add(&mut self, store: &Store, id: &str, due: Millis) -> Result<()> {
        let event = store.find_request(id)?;
        let (session, seq) = (event.session, event.seq);
        let expires_at = match &event.content.body {
            Body::PermissionRequest(asked) => Some(store.extended_until(id)?.unwrap_or(asked.expires_at)),
            _ => None,
        };
        // An earlier run of the server may have told the owner.
        let was_told = Told::of_event(&session, seq).is_set(store)?;
        if was_told {
            self.showing.push(Showing { requests: vec![id.into()], since: 0, sent: Sent::earlier(store, id)? });
        }
        let was_reminded = expires_at.map_or(Ok(false), |at| Told::of_deadline(&session, seq, at).is_set(store))?;
        let (due, reminded_of) = ((!was_told).then_some(due), expires_at.filter(|_| was_reminded));
        self.open.insert(id.into(), Open { session, seq, opened_at: event.at, due, expires_at, reminded_of });
        Ok(())
    }

    /// One reminder stands for the session's calls that time out at about the same time.
    fn remind(&mut self, app: &Arc<App>, store: &Store, session: &Session) -> Result<()> {
        let horizon = clock::now() + 2 * REMINDER_LEAD;
        let mut marks = Vec::new();
        for open in self.open.values_mut().filter(|open| open.session == session.id) {
            open.reminded_of = open.expires_at.filter(|at| *at <= horizon);
            marks.extend(open.reminded_of.map(|at| Told::of_deadline(&session.id, open.seq, at)));
        }
        Told::set_all(store, marks)?;
        self.announce(app, store, &[session], wording::reminder)
    }

    /// Sends one notification for all that waits in `sessions`, in place of their earlier ones.
    fn announce(
        &mut self,
        app: &Arc<App>,
        store: &Store,
        sessions: &[&Session],
        reword: fn(Notice) -> Notice,
    ) -> Result<()> {
        let mut events = Vec::new();
        for session in sessions {
            events.extend(store.open_requests_of(&session.id)?);
        }
        let requests: Vec<String> =
            events.iter().filter_map(|event| Some(event.content.body.request()?.0.into())).collect();
        for id in &requests {
            if !self.open.contains_key(id) {
                self.add(store, id, 0)?;
            }
        }
        if !events.is_empty() {
            let notice = reword(wording::requests(app, store, &events)?);
            Told::set_all(store, events.iter().map(|event| Told::of_event(&event.session, event.seq)))?;
            let is_covered = |showing: &mut Showing| {
                showing.requests.iter().all(|id| requests.contains(id) || !self.open.contains_key(id))
            };
            let replaced = self.showing.extract_if(.., is_covered).map(|showing| showing.sent).collect();
            let sent = channels::replace(app, replaced, notice);
            self.showing.push(Showing { requests, since: clock::now(), sent });
        }
        let is_told = |open: &&mut Open| sessions.iter().any(|session| session.id == open.session);
        self.open.values_mut().filter(is_told).for_each(|open| open.due = None);
        Ok(())
    }
}
