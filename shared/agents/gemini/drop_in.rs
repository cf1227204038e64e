//! Our hooks in Gemini's `settings.json`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::Value;

use super::{extension, settings};
use crate::drop_in::{DropIn, Settings};
use live_store::Gating;

pub struct Hooks;

impl DropIn for Hooks {
    fn file(&self, account: Option<&Path>) -> Result<PathBuf> {
        Ok(settings::user_dir(account)?.join("settings.json"))
    }

    fn additions(&self, gating: Gating, _file: &Path, _present: &Value) -> Result<Value> {
        Ok(serde_json::from_str(&extension::drop_in_settings(gating)?)?)
    }

    fn check(&self, settings: &Settings) -> Result<()> {
        match settings::disabled_hooks(settings.value()) {
            Some(what) => bail!("{what} there, so nothing would be recorded or gated"),
            None => Ok(()),
        }
    }
}
