//! `hub.json`, which `live hub` writes and the server follows, and `hub-status.json`, which goes the other way.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use live_model::clock::Millis;
use live_model::hub::Allow;
use live_model::session::Session;
use live_model::text;
use live_os::doorbell;
use live_os::home::{self, Home};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::endpoint::Endpoint;

const FILE: &str = "hub.json";
const STATUS_FILE: &str = "hub-status.json";

/// This machine's place on a hub, and what its owner lets the hub see and do.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Membership {
    #[serde(flatten)]
    pub hub: Endpoint,
    pub member: String,
    pub machine: String,
    pub machine_id: String,
    pub secret: String,
    pub allow: Allow,
    /// Sessions in these folders are not sent.
    pub excluded: Vec<PathBuf>,
    /// Sessions that ended before this time are not sent.
    pub since: Option<Millis>,
}

impl Membership {
    pub fn path(home: &Home) -> PathBuf {
        home.join(FILE)
    }

    pub fn load(home: &Home) -> Result<Option<Self>> {
        let path = Self::path(home);
        let parsed = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(anyhow::Error::from).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)),
        };
        parsed.with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        home::replace_file(&Self::path(home), &serde_json::to_vec_pretty(self)?)?;
        doorbell::ring(home, []);
        Ok(())
    }

    pub fn forget(home: &Home) -> Result<()> {
        std::fs::remove_file(Self::path(home))?;
        let _ = std::fs::remove_file(home.join(STATUS_FILE));
        doorbell::ring(home, []);
        Ok(())
    }

    /// Whether the session may leave this machine.
    pub fn sends(&self, session: &Session) -> bool {
        let folders = [Some(session.cwd.as_str()), session.project.as_deref(), session.main_project()];
        let is_excluded = |folder: &str| self.excluded.iter().any(|excluded| Path::new(folder).starts_with(excluded));
        !folders.into_iter().flatten().any(is_excluded)
            && session.ended_at.zip(self.since).is_none_or(|(end, since)| end >= since)
    }

    /// Calls the hub's HTTP API as this machine's member.
    pub fn call(&self, method: &str, path: &str, body: &Value) -> Result<Value> {
        self.hub.call(method, path, Some(&self.secret), body)
    }

    fn digest(&self) -> String {
        text::digest(serde_json::to_vec(self).unwrap_or_default())
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub online: bool,
    /// Whether the hub has been sent all that there was when the link opened.
    pub caught_up: bool,
    /// Why the link is down, or why the hub has refused a session.
    pub problem: Option<String>,
}

impl Status {
    /// What the server last reported, if that was under these settings.
    pub fn load(home: &Home, membership: &Membership) -> Option<Self> {
        let (digest, status): (String, Self) =
            serde_json::from_slice(&std::fs::read(home.join(STATUS_FILE)).ok()?).ok()?;
        (digest == membership.digest()).then_some(status)
    }

    pub fn save(&self, home: &Home, membership: &Membership) -> Result<()> {
        home::replace_file(&home.join(STATUS_FILE), &serde_json::to_vec(&(membership.digest(), self))?)
    }
}
