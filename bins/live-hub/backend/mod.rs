//! The API's [`Server`] for a hub: its members, and its copies of their sessions.

mod accounts;
mod sessions;

use anyhow::{Context, Result};
use live_api::Server;
use live_model::access::Access;
use live_model::person::Person;
use live_model::session::Session;
use live_os::program;

use crate::hub::Hub;
use crate::store::machines::{self, Machine};

/// The member who holds this access. For a guest's link, the member who made it.
pub fn member_of(caller: &Access) -> Result<&Person> {
    caller.member.as_ref().context("the caller is no member")
}

/// The origin for the links that this caller makes.
pub fn address_for<'a>(hub: &'a Hub, caller: &'a Access) -> &'a str {
    caller.address.as_deref().filter(|_| !hub.settings.url_is_given).unwrap_or(&hub.settings.url)
}

impl Server for Hub {
    const IS_HUB: bool = true;

    fn can_start(&self, caller: &Access) -> Result<bool> {
        Ok(machines::list(&self.db.read()?, Some(&member_of(caller)?.id))?.iter().any(Machine::starts_sessions))
    }

    fn can_start_in(&self, session: &Session) -> bool {
        session.origin.as_ref().is_some_and(|origin| origin.can_start)
    }

    fn public_origin(&self) -> Option<String> {
        Some(self.settings.url.clone())
    }

    fn agent_labels(&self) -> Vec<(&str, &str)> {
        live_agents::labels()
    }

    fn log_failure(&self, message: &str) {
        self.metrics.failures.add(1);
        program::say(message);
    }
}
