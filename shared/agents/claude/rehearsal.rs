//! Claude Code on a scripted model.

use serde_json::json;

use crate::{Rehearsal, Stage};

const KEY: &str = "scripted";

pub fn on(stage: &Stage) -> Rehearsal {
    let state = json!({
        "hasCompletedOnboarding": true,
        "customApiKeyResponses": {"approved": [KEY], "rejected": []},
        "projects": {stage.project.to_string_lossy(): {"hasTrustDialogAccepted": true}},
    });
    let settings = json!({"permissions": {"allow": ["Bash"], "defaultMode": "acceptEdits"}});
    Rehearsal {
        files: vec![(".claude/.claude.json", state.to_string()), (".claude/settings.json", settings.to_string())],
        env: vec![
            // On macOS this also gives it a keychain entry other than the user's.
            ("CLAUDE_CONFIG_DIR", stage.home.join(".claude").to_string_lossy().into()),
            ("ANTHROPIC_BASE_URL", stage.url.into()),
            ("ANTHROPIC_API_KEY", KEY.into()),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1".into()),
            // Its terminal would fetch a plugin marketplace from GitHub into a new home.
            ("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1".into()),
        ],
        shell_tools: &[("Bash", |command| json!({"command": command}))],
        ..Rehearsal::default()
    }
}
