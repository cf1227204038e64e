//! Our hooks as Qwen's settings: for one run, or as drop-in hooks in the user's own file.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};

use super::gate::CHECK;
use super::{Qwen, settings};
use crate::drop_in::{DropIn, Settings};
use crate::hook_wiring::{gate_command, record_command};
use crate::{GateHook, Launch};
use live_capture::hook_run::{AGENT_RULES, PATTERNS_ONLY, drop_in_flags};
use live_capture::qwen::NAME;
use live_os::home;
use live_store::Gating;

const RECORDED: &str =
    "SessionStart UserPromptSubmit PostToolUse PostToolUseFailure SubagentStart SubagentStop Stop Notification";
/// In milliseconds, and the longest that Qwen takes. A hook that times out lets the tool run.
const GATE_TIMEOUT: i32 = i32::MAX;
const PRELOAD: &str =
    concat!(include_str!("../../../plugins/qwen/patience.js"), include_str!("../../../plugins/qwen/stopping.js"));

/// `has_patterns` keeps a gate for the ask and deny patterns in a run that is otherwise not gated.
fn table(gating: Gating, has_patterns: bool, flags: &[&str]) -> Result<Value> {
    let words = [&[NAME], flags].concat();
    let hook = |command: &str| json!({"type": "command", "name": "live", "command": command});
    let gate = |more: &[&str]| -> Result<Value> {
        let mut gate = hook(&gate_command(&[&words, more].concat(), |why| Qwen.refuse(&Value::Null, why))?);
        gate["timeout"] = GATE_TIMEOUT.into();
        // Of two hooks with one name, Qwen drops the second.
        gate["name"] = if more == [CHECK] { "live-check" } else { "live" }.into();
        Ok(gate)
    };
    let record = json!([{"hooks": [hook(&record_command(&words)?)]}]);
    let mut hooks = Map::from_iter(RECORDED.split(' ').map(|event| (event.to_owned(), record.clone())));
    let before_tool = match gating {
        Gating::Every => json!([{"sequential": true, "hooks": [gate(&[])?, gate(&[CHECK])?]}]),
        Gating::Off if !has_patterns => record,
        _ => json!([{"hooks": [gate(&[PATTERNS_ONLY])?]}]),
    };
    hooks.insert("PreToolUse".into(), before_tool);
    if gating != Gating::Off {
        hooks.insert("PermissionRequest".into(), json!([{"hooks": [gate(&[])?]}]));
    }
    Ok(hooks.into())
}

/// The hooks of a launched run. It also has Node load `plugins/qwen` into Qwen.
pub fn for_run(launch: &mut Launch) -> Result<Value> {
    let flags = Vec::from_iter((launch.gating == Gating::AgentRules).then_some(AGENT_RULES));
    let hooks = table(launch.gating, launch.needs_pattern_gate(), &flags)?;
    let script = launch.dir.join("live-preload.cjs");
    home::replace_file(&script, PRELOAD.as_bytes())?;
    let mut options = launch.var("NODE_OPTIONS").unwrap_or_default();
    options.push(format!(" --require {}", json!(script.to_string_lossy())));
    launch.set_env("NODE_OPTIONS", options);
    launch.has_restrictions = false;
    Ok(hooks)
}

pub fn drop_in(gating: Gating) -> Result<Value> {
    Ok(json!({"hooks": table(gating, false, drop_in_flags(gating))?}))
}

impl DropIn for Qwen {
    fn file(&self, account: Option<&Path>) -> Result<PathBuf> {
        Ok(settings::user_dir(account)?.join("settings.json"))
    }

    fn additions(&self, gating: Gating, _file: &Path, _present: &Value) -> Result<Value> {
        drop_in(gating)
    }

    fn check(&self, settings: &Settings) -> Result<()> {
        ensure!(
            settings.value()["disableAllHooks"] != true,
            "disableAllHooks is set there, so nothing would be recorded or gated"
        );
        Ok(())
    }
}
