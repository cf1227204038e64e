//! OpenCode and Pi, whose plugins report straight to the keeper. A hook only tells a drop-in plugin where that listens.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::{Capture, Hook, Moment, Recording};
use live_os::home::Home;

/// An agent's names, as for [`Capture::names`].
pub struct Plugin(pub &'static [&'static str]);

pub fn socket(home: &Home, session: &str) -> Result<PathBuf> {
    home.session_socket(session, "plugin")
}

impl Capture for Plugin {
    fn names(&self) -> &'static [&'static str] {
        self.0
    }

    fn record(&self, hook: &Hook) -> Result<Recording> {
        let socket = socket(hook.store.context("the log is not open")?.home(), hook.session)?;
        Ok(Recording { changes: Vec::new(), stdout: socket.to_string_lossy().into() })
    }

    fn moment(&self, _hook: &Hook) -> Option<Moment> {
        None
    }
}
