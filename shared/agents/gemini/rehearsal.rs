//! Gemini CLI on a scripted model.

use serde_json::json;

use crate::{Rehearsal, Stage};

const ALLOW_ALL: &str = "[[rule]]\ntoolName = '*'\ndecision = 'allow'\npriority = 10\n";

pub fn on(stage: &Stage) -> Rehearsal {
    let settings = json!({
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        // With no model named, its router asks a model which one to use.
        "model": {"name": "gemini-2.5-flash"},
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "privacy": {"usageStatisticsEnabled": false},
    });
    Rehearsal {
        files: vec![
            (".gemini/settings.json", settings.to_string()),
            (".gemini/trustedFolders.json", json!({stage.project.to_string_lossy(): "TRUST_FOLDER"}).to_string()),
            (".gemini/policies/allow.toml", ALLOW_ALL.into()),
        ],
        env: vec![
            ("GEMINI_API_KEY", "scripted".into()),
            ("GOOGLE_GEMINI_BASE_URL", stage.url.into()),
            // The system's keychain holds the user's own keys, whatever the home is.
            ("GEMINI_FORCE_FILE_STORAGE", "true".into()),
        ],
        shell_tools: &[("run_shell_command", |command| json!({"command": command}))],
        ..Rehearsal::default()
    }
}
