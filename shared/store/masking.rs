//! What masking reads from the log, and what it needs stored there.

use std::ffi::OsString;

use anyhow::Result;
use live_model::event::{Event, Page};
use live_model::history::History;
use live_model::session::Session;

use super::{Change, Store};

/// The notes that let masking recognise the secrets among a session's environment variables.
pub fn secret_notes(session: &str, variables: impl IntoIterator<Item = (OsString, OsString)>) -> Vec<Change> {
    live_mask::fingerprints(session, variables).into_iter().map(|(name, value)| Change::note(name, value)).collect()
}

impl History for Store {
    fn session(&self, id: &str) -> Result<Session> {
        Store::session(self, id)
    }

    fn events_of_kind(&self, session: &str, page: Page, kind: Option<&str>) -> Result<Vec<Event>> {
        Store::events_of_kind(self, session, page, kind)
    }

    fn find_request(&self, prefix: &str) -> Result<Event> {
        Store::find_request(self, prefix)
    }

    fn requests_for_call(&self, session: &str, call: &str) -> Result<Vec<Event>> {
        Store::requests_for_call(self, session, call)
    }

    fn note(&self, session: &str, name: &str) -> Result<Option<String>> {
        Store::note(self, session, name)
    }

    fn notes(&self, session: &str, prefix: &str) -> Result<Vec<(String, String)>> {
        Store::notes(self, session, prefix)
    }
}
