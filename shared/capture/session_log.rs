//! Reading one session's state from a hook.

use serde::de::DeserializeOwned;

use live_store::{Session, Store};

/// Recording must go on when the log cannot be read, so a failed read counts as finding nothing.
#[derive(Clone, Copy)]
pub struct SessionLog<'a> {
    pub store: Option<&'a Store>,
    pub session: &'a str,
}

impl<'a> SessionLog<'a> {
    pub fn new(store: &'a Store, session: &'a str) -> Self {
        Self { store: Some(store), session }
    }

    pub fn note(self, name: &str) -> Option<String> {
        self.store?.note(self.session, name).ok()?
    }

    /// The names and values of the notes whose name starts with `prefix`.
    pub fn notes(self, prefix: &str) -> Vec<(String, String)> {
        self.store.and_then(|store| store.notes(self.session, prefix).ok()).unwrap_or_default()
    }

    pub fn json_notes<T: DeserializeOwned>(self, prefix: &str) -> Vec<T> {
        self.notes(prefix).iter().filter_map(|(_, json)| serde_json::from_str(json).ok()).collect()
    }

    /// Whether an event with this key is stored.
    pub fn has_key(self, key: &str) -> bool {
        self.store.is_some_and(|store| store.has_key(self.session, key).unwrap_or(false))
    }

    pub fn is_in_turn(self) -> bool {
        self.summary().is_some_and(|found| found.is_in_turn())
    }

    /// The ids of the subagents that work.
    pub fn subagents(self) -> Vec<String> {
        self.summary().map(|found| found.subagents).unwrap_or_default()
    }

    fn summary(self) -> Option<Session> {
        self.store?.session(self.session).ok()
    }
}
