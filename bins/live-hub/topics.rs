//! Waking the tasks that a change concerns. A wake-up carries nothing: the database is the truth.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use live_os::sync::locked;
use tokio::sync::Notify;

/// Anything that the whole team sees has changed.
pub const TEAM: &str = "team";
/// There are deleted events to erase.
pub const ERASE: &str = "erase";

pub fn session(id: &str) -> String {
    format!("s:{id}")
}

/// Anything in a member's inbox.
pub fn inbox(member: &str) -> String {
    if member.is_empty() { TEAM.into() } else { format!("i:{member}") }
}

/// A member's tokens and links.
pub fn access(member: &str) -> String {
    format!("a:{member}")
}

/// Whether a machine is online.
pub fn machine(id: &str) -> String {
    format!("m:{id}")
}

/// Anything that the task which serves a machine's link must act on.
pub fn link(machine: &str) -> String {
    format!("l:{machine}")
}

/// The reply to a call that another hub relays.
pub fn reply(call: &str) -> String {
    format!("r:{call}")
}

#[derive(Clone, Default)]
pub struct Topics(Arc<Mutex<HashMap<String, Vec<Arc<Notify>>>>>);

/// Subscribe first, then read, then wait. In that order no change is missed.
pub struct Subscription {
    topics: Topics,
    names: Vec<String>,
    bell: Arc<Notify>,
}

impl Topics {
    pub fn subscribe(&self, names: Vec<String>) -> Subscription {
        let (bell, mut all) = (Arc::new(Notify::new()), locked(&self.0));
        names.iter().for_each(|name| all.entry(name.clone()).or_default().push(Arc::clone(&bell)));
        Subscription { topics: self.clone(), names, bell }
    }

    pub fn wake<'a>(&self, names: impl IntoIterator<Item = &'a str>) {
        let all = locked(&self.0);
        names.into_iter().filter_map(|name| all.get(name)).flatten().for_each(|bell| bell.notify_one());
    }

    pub fn wake_all(&self) {
        locked(&self.0).values().flatten().for_each(|bell| bell.notify_one());
    }
}

impl Subscription {
    /// Returns at once if there has been a wake-up since the last wait.
    pub async fn changed(&self) {
        self.bell.notified().await;
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut all = locked(&self.topics.0);
        for name in &self.names {
            let Some(bells) = all.get_mut(name) else { continue };
            bells.retain(|bell| !Arc::ptr_eq(bell, &self.bell));
            if bells.is_empty() {
                all.remove(name);
            }
        }
    }
}
