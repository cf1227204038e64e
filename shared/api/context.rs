//! One request, as a handler sees it: who is calling, and with what.

use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use http::request::Parts;
use live_model::access::{Access, Role};
use live_model::clock;
use live_model::json;
use live_model::refusal::Refusal;
use live_model::session::Session;
use serde::de::DeserializeOwned;

use crate::backend::{Server, Snapshot};
use crate::limits::Limits;
use crate::reply::Step;

/// Under the 60 s after which nginx gives up on a reply.
const MAX_WAIT: Duration = Duration::from_secs(55);

/// The value in the path for each `{name}` of the route.
pub type Params = Vec<(String, String)>;

pub struct Context<B> {
    pub backend: Arc<B>,
    pub(crate) limits: Arc<Limits>,
    pub head: Parts,
    pub body: Vec<u8>,
    pub params: Params,
    /// `None` on a route that is open to anyone.
    pub access: Option<Access>,
    /// The session that the path names, or whose request it names. The caller may see it.
    pub session: Option<Session>,
    /// False when a long poll's handler runs again after a wait.
    pub is_first_step: bool,
    received_at: Instant,
}

impl<B: Server> Context<B> {
    pub(crate) fn new(backend: Arc<B>, limits: Arc<Limits>, head: Parts) -> Self {
        let (body, params, access, session) = Default::default();
        Self { backend, limits, head, body, params, access, session, is_first_step: true, received_at: Instant::now() }
    }

    pub fn caller(&self) -> Result<&Access> {
        self.access.as_ref().context("this route has no caller")
    }

    pub fn session(&self) -> Result<&Session> {
        self.session.as_ref().context("this route names no session")
    }

    pub fn is_owner(&self) -> bool {
        self.access.as_ref().is_some_and(|access| access.role == Role::Owner)
    }

    pub fn sees_secrets(&self) -> bool {
        self.access.as_ref().is_some_and(Access::sees_secrets)
    }

    /// Runs several reads against one state of the log.
    pub fn read<T>(&self, read: impl FnOnce(&dyn Snapshot) -> Result<T>) -> Result<T> {
        self.backend.read(self.caller()?, read)
    }

    /// The one session that the caller sees, if the caller is a guest.
    pub fn guest_session(&self) -> Option<&str> {
        self.access.as_ref()?.session.as_deref()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        // A value that is not text still counts as present, so a check of it fails.
        self.head.headers.get(name).map(|value| value.to_str().unwrap_or_default())
    }

    pub fn param(&self, name: &str) -> Result<&str> {
        let found = self.params.iter().find(|(found, _)| found == name);
        found.map(|(_, value)| value.as_str()).with_context(|| format!("this route has no {{{name}}}"))
    }

    /// A parameter of the query. An empty one counts as missing.
    pub fn query<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let mut pairs = form_urlencoded::parse(self.head.uri.query().unwrap_or_default().as_bytes());
        let parsed = pairs.find(|(found, value)| found == name && !value.is_empty()).map(|(_, value)| value.parse());
        Ok(parsed.transpose().map_err(|_| Refusal::Invalid(format!("`{name}` in the query is not valid")))?)
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        ensure!(
            !json::is_crowded(&self.body),
            Refusal::TooLarge("the request's JSON has too many small values".into())
        );
        let parsed = serde_json::from_slice(&self.body);
        Ok(parsed.map_err(|error| Refusal::Invalid(format!("the request's JSON is not valid: {error}")))?)
    }

    /// How long the caller is willing to wait.
    pub fn wait(&self) -> Result<Duration> {
        bounded_wait(self.query("wait")?.unwrap_or(0.0))
    }

    /// Fails once the caller's access has been revoked or has expired.
    pub fn recheck_access(&self) -> Result<()> {
        let is_valid = self.access.as_ref().map_or(Ok(true), |access| self.backend.is_valid(access))?;
        ensure!(is_valid, Refusal::Unauthenticated("this access has ended".into()));
        Ok(())
    }

    /// For a long poll: the step that waits for a change of `session`, or of anything.
    /// `None` when it is time to respond, because `has_news` is true or the caller's `wait` is over.
    pub fn wait_unless(
        &self,
        session: Option<&str>,
        has_news: impl FnOnce(&dyn Snapshot) -> Result<bool>,
    ) -> Result<Option<Step>> {
        let mut timeout = self.wait()?.saturating_sub(self.received_at.elapsed());
        if timeout.is_zero() || self.read(has_news)? {
            return Ok(None);
        }
        if let Some(expires_at) = self.caller()?.expires_at {
            timeout = timeout.min(Duration::from_millis((expires_at + 1 - clock::now()).max(0) as u64));
        }
        Ok(Some(Step::Wait { session: session.map(Into::into), timeout }))
    }
}

fn bounded_wait(seconds: f64) -> Result<Duration> {
    ensure!(seconds >= 0.0, Refusal::Invalid("`wait` is a number of seconds".into()));
    Ok(Duration::from_secs_f64(seconds.min(MAX_WAIT.as_secs_f64())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_of_over_55_seconds_is_shortened() {
        let waits = [0.5, 55.0, 56.0, f64::INFINITY, -1.0, f64::NAN].map(|asked| bounded_wait(asked).ok());
        let longest = Some(Duration::from_secs(55));
        assert_eq!(waits, [Some(Duration::from_millis(500)), longest, longest, longest, None, None]);
    }
}
