//! Copilot CLI on a scripted model.

use serde_json::json;

use crate::{Rehearsal, Stage};
use live_capture::copilot::tools::SHELL;
use live_os::env;

/// Where Copilot keeps itself unpacked, and the updates that it has fetched.
const PACKAGES: &str = "COPILOT_PKG_CACHE_HOME";
/// Says whether Copilot runs those updates.
const UPDATES: &str = "COPILOT_AUTO_UPDATE";

pub fn on(stage: &Stage) -> Rehearsal {
    let mut env = vec![
        ("COPILOT_PROVIDER_BASE_URL", format!("{}/v1", stage.url)),
        ("COPILOT_MODEL", "scripted".into()),
        ("COPILOT_OFFLINE", "true".into()),
        // With exactly this value it trusts the folder too.
        ("COPILOT_ALLOW_ALL", "true".into()),
    ];
    // Without the user's own, Copilot would run the version that it was installed as.
    env.extend(packages().map(|folder| (PACKAGES, folder)));
    env.extend(env::text(UPDATES).map(|value| (UPDATES, value)));
    Rehearsal {
        files: vec![(".copilot/settings.json", json!({"banner": "never"}).to_string())],
        env,
        shell_tools: &[(SHELL, |command| json!({"command": command, "description": "scripted"}))],
        ..Rehearsal::default()
    }
}

fn packages() -> Option<String> {
    let usual = || {
        let caches = match env::text("XDG_CACHE_HOME") {
            _ if cfg!(target_os = "macos") => env::user_home().ok()?.join("Library/Caches"),
            Some(moved) => moved.into(),
            None => env::user_home().ok()?.join(".cache"),
        };
        Some(caches.join("copilot")).filter(|folder| folder.is_dir())?.to_str().map(Into::into)
    };
    env::text(PACKAGES).or_else(|| env::text("COPILOT_CACHE_HOME")).or_else(usual)
}
