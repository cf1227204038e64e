//! Running Pi on a scripted model.

use serde_json::json;

use crate::{Rehearsal, Stage};

pub fn on(stage: &Stage) -> Rehearsal {
    let url = format!("{}/v1", stage.url);
    let provider = json!({"baseUrl": url, "api": "openai-completions", "apiKey": "none", "models": [{"id": "one"}]});
    Rehearsal {
        files: vec![
            (".pi/agent/models.json", json!({"providers": {"scripted": provider}}).to_string()),
            (".pi/agent/settings.json", json!({"defaultProvider": "scripted", "defaultModel": "one"}).to_string()),
        ],
        env: vec![("PI_OFFLINE", "1".into())],
        shell_tools: &[("bash", |command| json!({"command": command}))],
        ..Rehearsal::default()
    }
}
