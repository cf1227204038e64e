//! One request, as a handler sees it: who is calling, and with what.

use std::str::FromStr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use live_model::clock;
use live_os::env;
use live_os::http::{Request, refuse};
use live_store::{Access, Role, Session, Store};
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;

use crate::app::App;
use crate::stores::LentStore;

/// Room for the longest message with every character escaped.
const MAX_JSON_BYTES: usize = 8 * live_store::MAX_MESSAGE_BYTES;
/// Under the 60 s after which nginx gives up on a reply.
const MAX_WAIT: Duration = Duration::from_secs(55);

pub struct Call<'a> {
    pub app: &'a App,
    pub request: &'a mut Request,
    /// `None` on a route that is open to anyone.
    pub access: Option<Access>,
    /// What stood in the path for each `{name}` of the route.
    pub params: Vec<(&'static str, String)>,
    /// The session that the path names, or whose request it names. The caller may see it.
    pub session: Option<Session>,
}

impl<'a> Call<'a> {
    pub fn store(&self) -> Result<LentStore<'a>> {
        self.app.store()
    }

    pub fn access(&self) -> Result<&Access> {
        self.access.as_ref().context("this route has no caller")
    }

    pub fn session(&self) -> Result<Session> {
        self.session.clone().context("this route names no session")
    }

    pub fn is_owner(&self) -> bool {
        self.access.as_ref().is_some_and(|access| access.role == Role::Owner)
    }

    /// The one session that the caller sees, if the caller is a guest.
    pub fn guest_session(&self) -> Option<&str> {
        self.access.as_ref()?.session.as_deref()
    }

    /// The name on the caller's answers and messages.
    pub fn name(&self) -> String {
        self.access.as_ref().filter(|_| !self.is_owner()).map_or_else(env::owner_name, |guest| guest.name.clone())
    }

    pub fn person(&self) -> Result<live_store::Person> {
        Ok(self.access()?.person(env::owner_name()))
    }

    /// Empty if the route has no such part.
    pub fn param(&self, name: &str) -> &str {
        self.params.iter().find(|(found, _)| *found == name).map_or("", |(_, value)| value)
    }

    /// A parameter of the query. An empty one counts as missing.
    pub fn query<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let mut pairs = self.request.target().1.split('&').filter_map(|pair| pair.split_once('='));
        let Some((_, value)) = pairs.find(|(found, value)| *found == name && !value.is_empty()) else {
            return Ok(None);
        };
        let parsed = percent_decode_str(&value.replace('+', " ")).decode_utf8_lossy().parse();
        parsed.map(Some).map_err(|_| refuse(400, format!("`{name}` in the query is not valid")))
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.json_up_to(MAX_JSON_BYTES)
    }

    pub fn json_up_to<T: DeserializeOwned>(&mut self, limit: usize) -> Result<T> {
        let body = self.request.body(limit)?;
        serde_json::from_slice(&body).map_err(|error| refuse(400, format!("the request's JSON is not valid: {error}")))
    }

    /// How long the caller is willing to wait.
    pub fn wait(&self) -> Result<Duration> {
        let seconds = self.query::<f64>("wait")?.unwrap_or(0.0);
        let valid = (seconds >= 0.0).then(|| Duration::from_secs_f64(seconds.min(MAX_WAIT.as_secs_f64())));
        valid.ok_or_else(|| refuse(400, "`wait` is a number of seconds"))
    }

    /// Fails once the caller's access has been revoked or has expired.
    pub fn recheck_access(&self, store: &Store) -> Result<()> {
        store.access(&self.access()?.id)?.map(drop).ok_or_else(|| refuse(401, "this access has ended"))
    }

    /// Returns once `ready` is true or the caller's `wait` is over. It looks again at each change of
    /// `session`, or of anything.
    pub fn wait_until(&self, session: Option<&str>, mut ready: impl FnMut(&Store) -> Result<bool>) -> Result<()> {
        let mut wait = self.wait()?;
        if let Some(expires_at) = self.access()?.expires_at {
            wait = wait.min(Duration::from_millis((expires_at + 1 - clock::now()).max(0) as u64));
        }
        let (topic, deadline) = (self.app.hub.topic(session), Instant::now() + wait);
        loop {
            let (seen, store) = (topic.count(), self.store()?);
            self.recheck_access(&store)?;
            if ready(&store)? || Instant::now() >= deadline {
                return Ok(());
            }
            drop(store);
            topic.wait(seen, deadline.saturating_duration_since(Instant::now()));
        }
    }
}
