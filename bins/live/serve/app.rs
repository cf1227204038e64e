//! What all of the server's threads share.

use std::path::PathBuf;

use anyhow::Result;
use live_os::home::Home;
use live_session::server::Server;

use super::catalog::Catalog;
use super::changes::Changes;
use super::closed_pushes::ClosedPushes;
use super::hub_line::HubLine;
use super::passes::Passes;
use super::pool::{Pool, PooledStore};
use super::presence::Presence;

pub struct App {
    pub home: Home,
    pub server: Server,
    /// Where the page may start sessions: the resolved folders of `live daemon --dir`.
    pub folders: Vec<PathBuf>,
    pub catalog: Catalog,
    pub changes: Changes,
    pub presence: Presence,
    pub passes: Passes,
    pub closed_pushes: ClosedPushes,
    pub hub: HubLine,
    pool: Pool,
}

impl App {
    pub fn new(home: &Home, server: Server, folders: Vec<PathBuf>) -> Self {
        let (catalog, changes, passes, closed_pushes, hub) = Default::default();
        let (presence, pool) = (Presence::new(home), Pool::new(home));
        Self { home: home.clone(), server, folders, catalog, changes, presence, passes, closed_pushes, hub, pool }
    }

    /// A connection to the log, which goes back to the pool when it is dropped.
    pub fn store(&self) -> Result<PooledStore> {
        self.pool.get()
    }
}
