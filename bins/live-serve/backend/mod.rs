//! The API's [`Backend`] for this machine: its log, its agents and its terminals.

mod accounts;
mod actions;
mod attachments;
mod changes;
mod machine;
mod models;
mod sessions;
mod start;

use live_api::Backend;
use live_session::server::Route;

use crate::app::App;

impl Backend for App {
    fn public_origin(&self) -> Option<String> {
        Route::recorded(&self.home).map(|route| route.url)
    }

    fn agent_labels(&self) -> Vec<(&str, &str)> {
        let known = live_agents::ALL.iter().map(|agent| agent.profile()).filter(|profile| !profile.commands.is_empty());
        known.map(|profile| (profile.name, profile.label)).collect()
    }

    fn log_failure(&self, message: &str) {
        self.home.log(format_args!("{message}"));
    }
}
