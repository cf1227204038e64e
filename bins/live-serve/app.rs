//! What all of the server's threads share.

use std::path::PathBuf;

use anyhow::Result;
use live_os::home::Home;
use live_session::server::Server;

use crate::catalog::Catalog;
use crate::hub::Hub;
use crate::limits::Limits;
use crate::passes::Passes;
use crate::presence::Presence;
use crate::stores::{LentStore, Pool};

pub struct App {
    pub home: Home,
    pub server: Server,
    /// Where the page may start sessions: the resolved folders of `live daemon --dir`.
    pub folders: Vec<PathBuf>,
    pub catalog: Catalog,
    pub hub: Hub,
    pub presence: Presence,
    pub limits: Limits,
    pub passes: Passes,
    stores: Pool,
}

impl App {
    pub fn new(home: &Home, server: Server, folders: Vec<PathBuf>) -> Self {
        let (hub, presence, limits, passes, stores) = Default::default();
        Self { home: home.clone(), server, folders, catalog: Catalog::default(), hub, presence, limits, passes, stores }
    }

    /// A connection to the log, until it is dropped.
    pub fn store(&self) -> Result<LentStore<'_>> {
        self.stores.lend(&self.home)
    }
}
