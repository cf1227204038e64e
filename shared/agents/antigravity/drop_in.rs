//! Our hooks in Antigravity's `hooks.json`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::plugin;
use crate::drop_in::DropIn;
use live_capture::antigravity::CONFIG_DIR;
use live_os::env;
use live_store::Gating;

pub struct Hooks;

impl DropIn for Hooks {
    fn file(&self, account: Option<&Path>) -> Result<PathBuf> {
        Ok(account.map_or_else(env::user_home, |home| Ok(home.into()))?.join(CONFIG_DIR).join("hooks.json"))
    }

    fn additions(&self, gating: Gating, _file: &Path, _present: &Value) -> Result<Value> {
        Ok(serde_json::from_str(&plugin::drop_in_settings(gating)?)?)
    }
}
