//! Working out what the hub lacks. Each link starts from what the hub says it holds, so nothing is kept on disk.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use live_link::Membership;
use live_link::protocol::{Held, MAX_BATCH, Mirrored, Up};
use live_model::access::Role;
use live_model::clock::{self, Millis};
use live_model::event::Page;
use live_model::session::{Session, State};
use live_store::Store;

use super::calls;
use super::masked::{self, Room};
use crate::serve::app::App;
use crate::serve::changes;

const MESSAGE_BYTES: usize = 256 << 10;
const MESSAGE_SESSIONS: usize = 50;
/// Sessions that run are looked at on every change, and the whole list no more often than this.
const SCAN_PAUSE: Duration = Duration::from_millis(500);
const IDLE_PAUSE: Duration = Duration::from_secs(60);

pub struct Mirror {
    membership: Arc<Membership>,
    retention: Option<Millis>,
    known: HashMap<String, Known>,
    /// The sessions that were running at the last look.
    running: HashSet<String>,
    /// Ended or deleted sessions that may differ from the hub's copy, the newest first.
    backlog: VecDeque<String>,
    /// Whether the last message had no room for all that the running sessions have.
    was_full: bool,
    refused: HashSet<String>,
    newest: i64,
    /// When the whole list was last read, and the server's count of changes before that.
    scanned: Option<(Instant, u64)>,
    needs_scan: bool,
}

#[derive(Default)]
struct Known {
    /// The last event that the hub has. `None` if it has no copy.
    seq: Option<i64>,
    /// That event's time by the hub's word, until it has been compared with the log.
    unchecked_at: Option<Millis>,
    /// Set while there is nothing to do for an ended session.
    stamp: Option<String>,
    /// The version of a running session that has been sent whole.
    version: Option<u64>,
}

#[derive(Default)]
struct Message {
    sessions: Vec<Mirrored>,
    deleted: Vec<String>,
}

impl Mirror {
    pub fn new(app: &App, membership: &Arc<Membership>, held: Vec<Held>, retention: Option<Millis>) -> Result<Self> {
        let known = |Held { id, last_seq, last_at, stamp }| {
            (id, Known { seq: Some(last_seq.max(0)), unchecked_at: Some(last_at), stamp, version: None })
        };
        let (running, backlog, refused, was_full, scanned, needs_scan) = Default::default();
        let (membership, known) = (Arc::clone(membership), held.into_iter().map(known).collect());
        let newest = app.store()?.newest_session_number()?;
        Ok(Self { membership, retention, known, running, backlog, was_full, refused, newest, scanned, needs_scan })
    }

    /// Whether there is more to send now, and otherwise how soon to look again if nothing changes.
    pub fn outlook(&self) -> (bool, Duration) {
        let has_backlog = self.was_full || !self.backlog.is_empty();
        (
            has_backlog,
            if has_backlog {
                Duration::ZERO
            } else if self.needs_scan {
                SCAN_PAUSE
            } else {
                IDLE_PAUSE
            },
        )
    }

    /// Sends no more of a session that the hub has refused. False if that was known.
    pub fn give_up(&mut self, session: &str) -> bool {
        self.known.contains_key(session) && self.refused.insert(session.into())
    }

    /// The next message, if the hub lacks anything. The caller must send it, or end the link.
    pub fn next(&mut self, app: &App, first: Option<&str>) -> Result<Option<Up>> {
        let (mut message, mut room) = (Message::default(), Room { events: MAX_BATCH, bytes: MESSAGE_BYTES });
        let changes = app.changes.version();
        app.store()?.snapshot(|store| {
            let newest = store.newest_session_number()?;
            let last_running = Vec::from_iter(self.running.iter().map(String::as_str));
            let mut sessions = store.sessions_running_or_newer(self.newest, &last_running)?;
            // A session with little to send goes before one that fills every message.
            sessions.sort_by_key(|session| {
                session.last_seq - self.known.get(&session.id).and_then(|known| known.seq).unwrap_or(0)
            });
            (self.newest, self.was_full) = (newest, false);
            self.running.clear();
            if let Some(id) = first.filter(|id| !sessions.iter().any(|session| session.id == *id)) {
                self.backlog.push_front(id.into());
            }
            for session in &sessions {
                let is_done = message.has_room(&room) && self.visit(app, store, session, &mut message, &mut room)?;
                self.was_full |= !is_done;
                self.running.extend((!is_done || session.state != State::Ended).then(|| session.id.clone()));
            }
            self.needs_scan = self.scanned.is_none_or(|(_, seen)| seen != changes);
            if self.needs_scan
                && self.backlog.is_empty()
                && self.scanned.is_none_or(|(at, _)| at.elapsed() >= SCAN_PAUSE)
            {
                self.scan(store)?;
                (self.scanned, self.needs_scan) = (Some((Instant::now(), changes)), false);
            }
            // Bounded, since sessions that are left out fill no message.
            for _ in 0..MAX_BATCH {
                let Some(id) = self.backlog.pop_front_if(|_| message.has_room(&room)) else { break };
                if store.session_stamp(&id)?.is_none() {
                    message.deleted.extend(self.known.remove(&id).and_then(|known| known.seq).map(|_| id));
                } else if !self.running.contains(&id)
                    && !self.visit(app, store, &store.session(&id)?, &mut message, &mut room)?
                {
                    self.backlog.push_front(id);
                    break;
                }
            }
            Ok(())
        })?;
        let Message { sessions, deleted } = message;
        Ok((sessions.len() + deleted.len() > 0).then_some(Up::Mirror { sessions, deleted }))
    }

    /// Finds the sessions that have changed since their end, or have been deleted.
    fn scan(&mut self, store: &Store) -> Result<()> {
        let stamps = store.session_stamps()?;
        let present: HashSet<&String> = stamps.iter().map(|(id, _)| id).collect();
        self.backlog.extend(self.known.keys().filter(|id| !present.contains(id)).cloned());
        for (id, stamp) in &stamps {
            // Before the first look at it, the settings may have changed for a session that has not.
            let is_same = self
                .known
                .get(id)
                .is_some_and(|known| known.unchecked_at.is_none() && known.stamp.as_ref() == Some(stamp));
            self.backlog.extend((!is_same && !self.running.contains(id)).then(|| id.clone()));
        }
        Ok(())
    }

    /// Adds to the message what the hub lacks of one session. False if there was no room for all of it.
    fn visit(
        &mut self,
        app: &App,
        store: &Store,
        session: &Session,
        message: &mut Message,
        room: &mut Room,
    ) -> Result<bool> {
        let (id, has_ended) = (&session.id, session.state == State::Ended);
        let has_expired = session.ended_at.zip(self.retention).is_some_and(|(end, kept)| clock::now() - end > kept);
        let can_start = || live_api::Server::can_start_in(app, session);
        let stamp = if has_ended { store.session_stamp(id)? } else { None };
        let known = self.known.entry(id.clone()).or_default();
        let unchecked_at = known.unchecked_at.take();
        if has_expired || !self.membership.sends(session) {
            message.deleted.extend(known.seq.map(|_| id.clone()));
            *known = Known { stamp, ..Known::default() };
            return Ok(true);
        }
        if let Some((seq, at)) = known.seq.zip(unchecked_at).filter(|(seq, _)| *seq > 0) {
            let last = store.events(id, Page::Before { seq: seq.saturating_add(1), count: 1 })?.pop();
            // The log has been put back from a backup, or lost its last writes in a power cut.
            if last.is_none_or(|last| (last.seq, last.at) != (seq, at)) {
                message.deleted.push(id.clone());
                *known = Known::default();
            }
        }
        // The hub's stamp also says whether the session could be resumed, which depends on how the server was started.
        let hubs_stamp = stamp.as_ref().map(|stamp| format!("{stamp} {}", can_start()));
        let version = if has_ended { None } else { Some(changes::session_version(store, &app.presence, id)?) };
        let is_same =
            if has_ended { known.stamp == stamp || known.stamp == hubs_stamp } else { known.version == version };
        if !(is_same && known.seq.is_some() || self.refused.contains(id)) {
            let (seq, hub) = (known.seq.unwrap_or(0), calls::caller(&self.membership, "owner", "", Role::Owner, None));
            let mut mirrored = masked::session(app, store, &hub, session, seq, room)?;
            *known = Known { seq: Some(seq + mirrored.events.len() as i64), ..Known::default() };
            let is_whole = known.seq == Some(session.last_seq);
            mirrored.stamp = hubs_stamp.filter(|_| is_whole);
            message.sessions.push(mirrored);
            if !is_whole {
                return Ok(false);
            }
        }
        (known.stamp, known.version) = (stamp, version);
        Ok(true)
    }
}

impl Message {
    fn has_room(&self, room: &Room) -> bool {
        room.events > 0 && room.bytes > 0 && self.sessions.len() + self.deleted.len() < MESSAGE_SESSIONS
    }
}
