//! Qwen Code on a scripted model.

use serde_json::json;

use crate::{Rehearsal, Stage};
use live_capture::qwen::tools::SHELL;

pub fn on(stage: &Stage) -> Rehearsal {
    let settings = json!({
        "$version": 4,
        "security": {"auth": {"selectedType": "openai"}},
        "tools": {"approvalMode": "yolo"},
        "general": {"enableAutoUpdate": false},
        "privacy": {"usageStatisticsEnabled": false},
        "memory": {"enableManagedAutoMemory": false},
    });
    Rehearsal {
        files: vec![(".qwen/settings.json", settings.to_string())],
        env: vec![
            ("OPENAI_API_KEY", "scripted".into()),
            ("OPENAI_BASE_URL", format!("{}/v1", stage.url)),
            ("OPENAI_MODEL", "scripted".into()),
        ],
        shell_tools: &[(SHELL, |command| json!({"command": command}))],
        ..Rehearsal::default()
    }
}
