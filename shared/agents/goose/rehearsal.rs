//! Goose on a scripted model.

use serde_json::json;

use crate::{Rehearsal, Stage};

pub fn on(stage: &Stage) -> Rehearsal {
    let settings = format!(
        "GOOSE_PROVIDER: openai\nGOOSE_MODEL: scripted\nGOOSE_MODE: auto\nGOOSE_TELEMETRY_ENABLED: false\nOPENAI_HOST: {}\n",
        stage.url
    );
    let rules = "user:\n  always_allow: [shell]\n  ask_before: []\n  never_allow: []\n";
    Rehearsal {
        files: vec![(".config/goose/config.yaml", settings), (".config/goose/permission.yaml", rules.into())],
        env: vec![("OPENAI_API_KEY", "scripted".into()), ("GOOSE_DISABLE_KEYRING", "1".into())],
        shell_tools: &[
            ("shell", |command| json!({"command": command})),
            ("developer__shell", |command| json!({"command": command})),
        ],
        headless: true,
    }
}
