//! How a session was started, and how the launcher tells a server that started it.

use std::io::Write;

use anyhow::Result;
use live_model::update::Update;
use serde::{Deserialize, Serialize};

use crate::{Change, Store};

const NOTE: &str = "start";

/// The launch options that `live resume` reuses.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Choices {
    pub headless: bool,
    pub acp: bool,
    pub account: Option<String>,
    /// The model, if it is an endpoint's: `MODEL@ENDPOINT`.
    pub endpoint_model: Option<String>,
}

impl Choices {
    pub fn of(store: &Store, session: &str) -> Result<Self> {
        Ok(store.note(session, NOTE)?.map(|json| serde_json::from_str(&json)).transpose()?.unwrap_or_default())
    }

    pub fn changes(&self) -> [Change; 2] {
        [Change::json_note(NOTE, self), Update { headless: Some(self.headless), ..Update::default() }.into()]
    }
}

/// The one line that `live --for-server` prints.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Announcement {
    Session(String),
    Error(String),
}

impl Announcement {
    pub fn print(&self) {
        let _ = writeln!(std::io::stdout(), "{}", serde_json::json!(self));
    }
}
