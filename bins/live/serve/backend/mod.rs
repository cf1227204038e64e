//! The API's [`Backend`] for this machine: its log, its agents and its terminals.

mod accounts;
mod actions;
mod attachments;
mod changes;
mod conversations;
mod machine;
mod models;
mod sessions;
mod start;

use anyhow::Result;
use live_api::{Backend, Server};
use live_model::access::Access;
use live_model::session::Session;
use live_session::server::Route;

use crate::serve::app::App;

impl Backend for App {}

impl Server for App {
    fn can_start(&self, _: &Access) -> Result<bool> {
        Ok(!self.folders.is_empty())
    }

    fn can_start_in(&self, session: &Session) -> bool {
        !self.folders.is_empty() && start::folder_of(self, session).is_ok()
    }

    fn public_origin(&self) -> Option<String> {
        Route::recorded(&self.home).map(|route| route.url)
    }

    fn agent_labels(&self) -> Vec<(&str, &str)> {
        live_agents::labels()
    }

    fn log_failure(&self, message: &str) {
        self.home.log(format_args!("{message}"));
    }
}
