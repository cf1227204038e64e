//! Turns the server's one doorbell into wake-ups for just the threads that a change concerns.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::{Arc, Condvar, LazyLock, Mutex, PoisonError, Weak};
use std::time::Duration;

use anyhow::Result;
use live_model::clock;
use live_model::session::STREAMING;
use live_os::sync::locked;
use live_session::keeper;
use live_store::Store;

use super::presence::Presence;

/// Versions stay below this, so that JavaScript's numbers hold them exactly.
const VERSION_LIMIT: u64 = 1 << 53;

pub struct Changes {
    everything: Arc<Topic>,
    sessions: Mutex<HashMap<String, Weak<Topic>>>,
    last_seen: Mutex<Stamps>,
}

/// Values that differ after any change to the log, to who is watching, or to who has access.
#[derive(Clone, Copy, Default, PartialEq)]
struct Stamps {
    log: i64,
    presence: u64,
    access: (i64, i64),
    /// A session that cannot record changes nothing in the log.
    losing_events: usize,
}

/// Counts the changes of one session, or of all.
#[derive(Default)]
struct Topic {
    count: Mutex<u64>,
    changed: Condvar,
    session_version: Mutex<Option<u64>>,
}

impl Topic {
    fn wake(&self) {
        *locked(&self.count) += 1;
        self.changed.notify_all();
    }
}

/// Subscribe first, then read the log, then wait. In that order no change is missed.
pub struct Subscription {
    topic: Arc<Topic>,
    seen: u64,
}

impl Subscription {
    /// Returns at once if there has been a change since the last wait.
    pub fn wait(&mut self, timeout: Duration) {
        let waited =
            self.topic.changed.wait_timeout_while(locked(&self.topic.count), timeout, |count| *count == self.seen);
        self.seen = *waited.unwrap_or_else(PoisonError::into_inner).0;
    }
}

impl Default for Changes {
    fn default() -> Self {
        // The count is also the owner's version, which a restarted server must not repeat.
        let everything = Topic { count: Mutex::new(clock::now() as u64 * 1000), ..Topic::default() };
        Self { everything: everything.into(), sessions: Mutex::default(), last_seen: Mutex::default() }
    }
}

impl Changes {
    /// Subscribes to the changes of one session, or with `None` of all.
    pub fn subscribe(&self, session: Option<&str>) -> Subscription {
        let topic = session.map_or_else(|| Arc::clone(&self.everything), |session| self.topic_of(session));
        let seen = *locked(&topic.count);
        Subscription { topic, seen }
    }

    fn topic_of(&self, session: &str) -> Arc<Topic> {
        let mut sessions = locked(&self.sessions);
        sessions.get(session).and_then(Weak::upgrade).unwrap_or_else(|| {
            let topic = Arc::default();
            sessions.insert(session.into(), Arc::downgrade(&topic));
            topic
        })
    }

    /// A number that grows with every change.
    pub fn version(&self) -> u64 {
        *locked(&self.everything.count)
    }

    /// Wakes those who subscribe to all sessions.
    pub fn wake(&self) {
        self.everything.wake();
    }

    /// Wakes the subscribers for whom something has changed since the last call.
    /// Never write through `store`: SQLite's `data_version` leaves out a connection's own commits.
    pub fn check(&self, store: &Store, presence: &Presence) -> Result<()> {
        let now = Stamps {
            log: store.data_version()?,
            presence: presence.version(),
            access: store.access_stamp()?,
            losing_events: store.count_losing_events(),
        };
        let before = std::mem::replace(&mut *locked(&self.last_seen), now);
        if now == before {
            return Ok(());
        }
        self.wake();
        let mut topics = Vec::new();
        locked(&self.sessions)
            .retain(|id, topic| topic.upgrade().map(|topic| topics.push((id.clone(), topic))).is_some());
        for (session, topic) in topics {
            let version = session_version(store, presence, &session).ok();
            let last_version = std::mem::replace(&mut *locked(&topic.session_version), version);
            // After a change of access, every long poll must check that its caller still has some.
            if version != last_version || version.is_none() || now.access != before.access {
                topic.wake();
            }
        }
        Ok(())
    }
}

/// A number that changes with anything that a session's viewers see.
pub fn session_version(store: &Store, presence: &Presence, id: &str) -> Result<u64> {
    let session = serde_json::to_string(&store.session(id)?)?;
    let (streaming, sent) = (store.note(id, STREAMING)?, sent_message_ids(store, id)?);
    let held = keeper::hold_reason(store, id)?;
    Ok(keyed_hash((session, streaming, sent, held, presence.watching(id))) % VERSION_LIMIT)
}

pub fn sent_message_ids(store: &Store, session: &str) -> Result<Vec<String>> {
    Ok(store.sent_messages(session)?.into_iter().map(|message| message.id).collect())
}

/// Without a secret key, a guest could test guesses of a masked secret against the version.
fn keyed_hash(value: impl Hash) -> u64 {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    KEY.hash_one(value)
}
