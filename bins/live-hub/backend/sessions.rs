//! Reading the hub's copies, and noting who watches them.

use std::time::Duration;

use anyhow::Result;
use live_api::Server;
use live_api::backend::{SessionQuery, Sessions, Snapshot};
use live_model::access::{Access, AccessKind, Role};
use live_model::clock::{self, Millis};
use live_model::search::Hit;
use live_model::session::Session;
use live_os::sync::locked;

use super::member_of;
use crate::hub::Hub;
use crate::store::sessions::Reader;
use crate::store::watchers;

/// A watcher is dropped this long after its last request. The page sends one every 10 s.
const WATCHER_TIMEOUT: Millis = 25_000;
/// A reader is noted again only when it would outlast its last note by this much.
const PRECISION: Millis = 10_000;

impl Sessions for Hub {
    fn read<T>(&self, caller: &Access, read: impl FnOnce(&dyn Snapshot) -> Result<T>) -> Result<T> {
        read(&Reader::new(self.db.read()?, caller)?)
    }

    fn list_sessions(&self, caller: &Access, query: &SessionQuery) -> Result<Vec<(Session, Option<Hit>)>> {
        Reader::new(self.db.read()?, caller)?.list(query)
    }

    fn note_reading(&self, caller: &Access, session: &str, wait: Duration) {
        let until = clock::now() + wait.as_millis() as Millis + WATCHER_TIMEOUT;
        let noted = locked(&self.watching_until).get(&(session.into(), caller.id.clone())).copied();
        if noted.is_none_or(|noted| until > noted + PRECISION) {
            note(self, caller, session, until, None);
        }
    }

    fn note_visible(&self, caller: &Access, session: &str, visible: bool) {
        let until = clock::now() + if visible { WATCHER_TIMEOUT } else { 0 };
        note(self, caller, session, until, (caller.role == Role::Owner).then_some(visible));
    }
}

fn note(hub: &Hub, caller: &Access, session: &str, until: Millis, on_owners_screen: Option<bool>) {
    locked(&hub.watching_until).insert((session.into(), caller.id.clone()), until);
    let noted = hub.db.write_quickly(|tx| {
        let name = if caller.kind == AccessKind::Share { &caller.name } else { &member_of(caller)?.name };
        watchers::note(tx, session, &caller.id, name, until)?;
        on_owners_screen.map_or(Ok(()), |visible| watchers::set_on_screen(tx, session, &caller.id, visible))
    });
    noted.unwrap_or_else(|error| hub.log_failure(&format!("cannot note a watcher: {error:#}")));
}
