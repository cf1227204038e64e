//! Codex on a scripted model.

use serde_json::json;

use super::wiring::quote;
use crate::{Rehearsal, Stage};

pub fn on(stage: &Stage) -> Rehearsal {
    let (url, project) = (quote(&format!("{}/v1", stage.url)), quote(&stage.project.to_string_lossy()));
    // With no sandbox it asks about nothing, and the result does not depend on whether a sandbox works here.
    let config = format!(
        r#"model_provider = "scripted"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
model_providers.scripted = {{ name = "scripted", base_url = {url}, wire_api = "responses" }}
projects.{project}.trust_level = "trusted"
analytics.enabled = false
features = {{ daemon_auto_start = false, plugins = false }}
"#
    );
    Rehearsal {
        files: vec![(".codex/config.toml", config)],
        shell_tools: &[
            // In code mode, tools are reached only from a script.
            ("exec", |command| format!("text(await tools.exec_command({}));", json!({"cmd": command})).into()),
            ("exec_command", |command| json!({"cmd": command})),
            ("shell_command", |command| json!({"command": command})),
        ],
        ..Rehearsal::default()
    }
}
