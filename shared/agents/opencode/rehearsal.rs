//! Running OpenCode on a scripted model.

use serde_json::json;

use crate::{Rehearsal, Stage};

pub fn on(stage: &Stage) -> Rehearsal {
    let options = json!({"baseURL": format!("{}/v1", stage.url), "apiKey": "none"});
    let settings = json!({
        "model": "scripted/one",
        "enabled_providers": ["scripted"],
        "provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"one": {}}}},
        "permission": "allow",
        "autoupdate": false,
        "share": "disabled",
    });
    let off = ["OPENCODE_DISABLE_MODELS_FETCH", "OPENCODE_DISABLE_DEFAULT_PLUGINS", "OPENCODE_DISABLE_LSP_DOWNLOAD"];
    // In a new home, OpenCode would first install a package, which now and then stalls it for a minute.
    let installed = json!({"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}});
    let env = off.map(|name| (name, "1".into())).into_iter().chain([("npm_config_offline", "true".into())]);
    Rehearsal {
        files: vec![
            (".config/opencode/opencode.json", settings.to_string()),
            (".config/opencode/package-lock.json", installed.to_string()),
            (".config/opencode/node_modules/.keep", String::new()),
        ],
        env: env.collect(),
        shell_tools: &[("bash", |command| json!({"command": command}))],
        ..Rehearsal::default()
    }
}
