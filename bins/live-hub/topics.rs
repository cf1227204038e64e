//! Waking the tasks that a change concerns. A wake-up carries nothing: the database is the truth.

use std::collections::{HashMap, VecDeque};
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

/// How many of the latest wake-ups are remembered.
const REMEMBERED: usize = 256;

#[derive(Clone, Default)]
pub struct Topics(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    bells: HashMap<String, Vec<Arc<Notify>>>,
    /// How many topics have been woken, and the latest of them, the newest first.
    count: usize,
    latest: VecDeque<String>,
}

/// A point in the order of wake-ups.
#[derive(Clone, Copy)]
pub struct Mark(usize);

pub struct Subscription {
    topics: Topics,
    names: Vec<String>,
    bell: Arc<Notify>,
}

impl Topics {
    /// Subscribe first, then read, then wait. In that order no change is missed.
    pub fn subscribe(&self, names: Vec<String>) -> Subscription {
        self.subscribe_since(self.mark(), names)
    }

    pub fn mark(&self) -> Mark {
        Mark(locked(&self.0).count)
    }

    /// For one who learns the topics only by reading: take a mark, read, subscribe since the mark, and wait.
    pub fn subscribe_since(&self, Mark(since): Mark, names: Vec<String>) -> Subscription {
        let (bell, mut state) = (Arc::new(Notify::new()), locked(&self.0));
        names.iter().for_each(|name| state.bells.entry(name.clone()).or_default().push(Arc::clone(&bell)));
        let missed = state.count - since;
        if missed > state.latest.len() || state.latest.iter().take(missed).any(|name| names.contains(name)) {
            bell.notify_one();
        }
        Subscription { topics: self.clone(), names, bell }
    }

    pub fn wake<'a>(&self, names: impl IntoIterator<Item = &'a str>) {
        let mut state = locked(&self.0);
        for name in names {
            state.bells.get(name).into_iter().flatten().for_each(|bell| bell.notify_one());
            state.count += 1;
            state.latest.truncate(REMEMBERED - 1);
            state.latest.push_front(name.into());
        }
    }

    pub fn wake_all(&self) {
        let mut state = locked(&self.0);
        state.bells.values().flatten().for_each(|bell| bell.notify_one());
        state.count += 1;
        state.latest.clear();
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
        let all = &mut locked(&self.topics.0).bells;
        for name in &self.names {
            let Some(bells) = all.get_mut(name) else { continue };
            bells.retain(|bell| !Arc::ptr_eq(bell, &self.bell));
            if bells.is_empty() {
                all.remove(name);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn no_wake_up_since_a_mark_is_missed() {
        let topics = Topics::default();
        let is_woken = |meanwhile: &dyn Fn()| {
            let mark = topics.mark();
            meanwhile();
            topics.subscribe_since(mark, vec!["ours".into()]).changed().now_or_never().is_some()
        };
        assert!(is_woken(&|| topics.wake(["ours", "other"])));
        assert!(!is_woken(&|| topics.wake(["other"])));
        assert!(is_woken(&|| topics.wake(["ours"].into_iter().chain(["other"; REMEMBERED]))));
        assert!(is_woken(&|| topics.wake_all()));
        assert!(locked(&topics.0).bells.is_empty());
    }
}
