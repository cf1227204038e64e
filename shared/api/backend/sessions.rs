//! Reading sessions, and tracking who is watching them.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use live_model::access::Access;
use live_model::event::Event;
use live_model::history::History;
use live_model::search::Hit;
use live_model::session::Session;

pub trait Sessions {
    /// Runs several reads against one state of the log. On a hub it holds only the sessions that `caller` may see.
    fn read<T>(&self, caller: &Access, read: impl FnOnce(&dyn Snapshot) -> Result<T>) -> Result<T>;

    /// An owner's sessions, each with the place where the search matched. Those that wait for a person come
    /// first, then the others that run, and then the rest, the last to end first.
    fn list_sessions(&self, caller: &Access, query: &SessionQuery) -> Result<Vec<(Session, Option<Hit>)>>;

    /// Notes that the caller is reading a session, in a long poll that lasts up to `wait`.
    fn note_reading(&self, caller: &Access, session: &str, wait: Duration);

    /// Notes whether the caller's page has a session on screen.
    fn note_visible(&self, caller: &Access, session: &str, visible: bool);
}

/// The log at one moment. Nothing here is masked: the API does that for guests.
pub trait Snapshot {
    fn history(&self) -> &dyn History;

    fn find_session(&self, id_prefix: &str) -> Result<Session>;

    /// The open requests of all of an owner's sessions, oldest first.
    fn open_requests(&self, caller: &Access) -> Result<Vec<Event>>;

    fn open_requests_of(&self, session: &str) -> Result<Vec<Event>>;

    /// The caller's sessions that need a person for something other than a request.
    fn sessions_in_need(&self, caller: &Access) -> Result<Vec<Session>>;

    /// The ids of the messages that have left the queue, and have no receipt from the agent yet.
    fn sent_message_ids(&self, session: &str) -> Result<Vec<String>>;

    /// Why the oldest waiting message has not reached the agent. It is a fixed sentence, so it is not masked.
    fn hold_reason(&self, session: &str) -> Result<Option<String>>;

    /// The names of those who are watching a session.
    fn watching(&self, session: &str) -> Result<BTreeSet<String>>;

    /// A number below 2^53 that changes with anything that a session's viewers see. It must not reveal masked text.
    fn session_version(&self, session: &str) -> Result<u64>;

    /// A number below 2^53 that changes with anything that an owner sees.
    fn version(&self, caller: &Access) -> Result<u64>;
}

pub struct SessionQuery {
    /// Words to search for.
    pub search: Option<String>,
    /// True gives only archived sessions. False leaves them out, except from a search.
    pub archived: bool,
    /// Only the sessions that are listed after the one with this id.
    pub before: Option<String>,
    pub limit: usize,
}
