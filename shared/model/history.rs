//! Read access to recorded sessions, for code that does not know where they are stored.

use anyhow::Result;

use crate::event::{Event, Page};
use crate::session::Session;

pub trait History {
    /// Whether it was masked before it was stored, as a hub's copy is.
    fn is_masked(&self) -> bool {
        false
    }

    fn session(&self, id: &str) -> Result<Session>;

    /// One page of events, oldest first. It is empty only when there are none in that direction.
    fn events(&self, session: &str, page: Page) -> Result<Vec<Event>> {
        self.events_of_kind(session, page, None)
    }

    /// The same, counting only events of one `kind` if it is given.
    fn events_of_kind(&self, session: &str, page: Page, kind: Option<&str>) -> Result<Vec<Event>>;

    /// The event of the request whose id starts with `prefix`.
    fn find_request(&self, prefix: &str) -> Result<Event>;

    /// The requests, open or settled, that were made for a call.
    fn requests_for_call(&self, session: &str, call: &str) -> Result<Vec<Event>>;

    fn note(&self, session: &str, name: &str) -> Result<Option<String>>;

    /// The names and values of the notes whose name starts with `prefix`.
    fn notes(&self, session: &str, prefix: &str) -> Result<Vec<(String, String)>>;
}
