//! Reading this machine's log. It has one owner, who sees all of it.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use live_api::backend::{SessionQuery, Sessions, Snapshot};
use live_model::access::Access;
use live_model::event::Event;
use live_model::history::History;
use live_model::search::Hit;
use live_model::session::Session;
use live_session::keeper;
use live_store::Store;

use crate::serve::app::App;
use crate::serve::changes;

impl Sessions for App {
    fn read<T>(&self, _: &Access, read: impl FnOnce(&dyn Snapshot) -> Result<T>) -> Result<T> {
        self.store()?.snapshot(|store| read(&LocalSnapshot { app: self, store }))
    }

    fn list_sessions(&self, _: &Access, query: &SessionQuery) -> Result<Vec<(Session, Option<Hit>)>> {
        self.store()?.list_sessions(query.archived, query.before.as_deref(), query.search.as_deref(), query.limit)
    }

    fn note_reading(&self, caller: &Access, session: &str, wait: Duration) {
        self.presence.note_reading(caller, session, wait);
    }

    fn note_visible(&self, caller: &Access, session: &str, visible: bool) {
        self.presence.note_visible(caller, session, visible);
    }
}

struct LocalSnapshot<'a> {
    app: &'a App,
    store: &'a Store,
}

impl Snapshot for LocalSnapshot<'_> {
    fn history(&self) -> &dyn History {
        self.store
    }

    fn find_session(&self, id_prefix: &str) -> Result<Session> {
        self.store.find_session(id_prefix)
    }

    fn open_requests(&self, _: &Access) -> Result<Vec<Event>> {
        self.store.open_requests()
    }

    fn sessions_in_need(&self, _: &Access) -> Result<Vec<Session>> {
        self.store.sessions_in_need()
    }

    fn open_requests_of(&self, session: &str) -> Result<Vec<Event>> {
        self.store.open_requests_of(session)
    }

    fn sent_message_ids(&self, session: &str) -> Result<Vec<String>> {
        changes::sent_message_ids(self.store, session)
    }

    fn hold_reason(&self, session: &str) -> Result<Option<String>> {
        keeper::hold_reason(self.store, session)
    }

    fn watching(&self, session: &str) -> Result<BTreeSet<String>> {
        Ok(self.app.presence.watching(session))
    }

    fn session_version(&self, session: &str) -> Result<u64> {
        changes::session_version(self.store, &self.app.presence, session)
    }

    fn version(&self, _: &Access) -> Result<u64> {
        Ok(self.app.changes.version())
    }
}
