//! The plugin that a run loads from the session's folder, and the same hooks as a file of the user's.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use super::args::Args;
use super::link::Link;
use super::{Copilot, settings};
use crate::drop_in::DropIn;
use crate::hook_wiring::{gate_command, record_command};
use crate::{GateHook, Launch};
use live_capture::copilot::{NAME, folder};
use live_capture::hook_run::{PATTERNS_ONLY, drop_in_flags};
use live_os::home;
use live_store::Gating;

const MANIFEST: &str = include_str!("../../../plugins/copilot/plugin.json");
const EXTENSION: &str = include_str!("../../../plugins/copilot/extension.js");
const RECORDED: [&str; 3] = ["userPromptSubmitted", "postToolUse", "agentStop"];
/// Far above any `LIVE_APPROVAL_TIMEOUT`. After a hook has timed out, Copilot goes by its own permissions.
const GATE_TIMEOUT_SECONDS: i32 = i32::MAX / 1000;
const FEATURES: &str = "COPILOT_CLI_ENABLED_FEATURE_FLAGS";

/// `gate` has the flags of the `preToolUse` gate, if there is one.
fn hooks(flags: &[&str], gate: Option<&[&str]>, clears_prompts: bool) -> Result<Value> {
    let words = |more: &[&'static str], event| [&[NAME], flags, more, &[event]].concat();
    let record =
        |event| record_command(&words(&[], event)).map(|command| json!([{"type": "command", "command": command}]));
    let ask = |more: &[&str], event: &str| -> Result<Value> {
        let command =
            gate_command(&[&[NAME], flags, more, &[event]].concat(), |why| Copilot.refuse(&Value::Null, why))?;
        Ok(json!([{"type": "command", "command": command, "timeoutSec": GATE_TIMEOUT_SECONDS}]))
    };
    let mut hooks = Map::new();
    for event in RECORDED {
        hooks.insert(event.into(), record(event)?);
    }
    hooks.insert("preToolUse".into(), gate.map_or_else(|| record("preToolUse"), |more| ask(more, "preToolUse"))?);
    if clears_prompts {
        hooks.insert("permissionRequest".into(), ask(&[], "permissionRequest")?);
    }
    Ok(json!({"version": 1, "hooks": hooks}))
}

fn own_folder(launch: &Launch) -> PathBuf {
    launch.dir.join("plugin")
}

/// Has the run load our hooks. `has_prompts` is false where Copilot's prompts come to us over ACP.
pub fn load(launch: &mut Launch, has_prompts: bool) -> Result<()> {
    let is_gated = launch.gating == Gating::Every;
    let gate = if is_gated { Some(&[][..]) } else { launch.needs_pattern_gate().then_some(&[PATTERNS_ONLY][..]) };
    let folder = own_folder(launch);
    home::replace_file(&folder.join("hooks.json"), hooks(&[], gate, is_gated && has_prompts)?.to_string().as_bytes())?;
    home::replace_file(&folder.join("plugin.json"), MANIFEST.as_bytes())?;
    launch.has_restrictions = false;
    // Last, so that our gate sees a call as the hooks of the user's other plugins have changed it.
    let end = Args::parse(&launch.words()).separator.unwrap_or(launch.args.len());
    launch.args.insert(end, format!("--plugin-dir={}", folder.display()).into());
    Ok(())
}

/// Adds the extension, and turns extensions on unless that would start others too.
pub fn add_extension(launch: &mut Launch, args: &Args) -> Result<Link> {
    home::replace_file(&own_folder(launch).join("extensions/live/extension.mjs"), EXTENSION.as_bytes())?;
    let socket = launch.home.session_socket(&launch.session, "ext")?;
    launch.set_env("LIVE_COPILOT_SOCKET", &socket);
    let (user_dir, features) = (settings::user_dir_of(launch)?, launch.var(FEATURES).unwrap_or_default());
    let features = features.to_string_lossy();
    if !settings::loads_extensions(args, &user_dir) && !features.split(',').any(|name| name == "EXTENSIONS") {
        if let Some(others) = settings::dormant_extensions(args, &user_dir, &launch.cwd) {
            launch.notices.push(format!(
                "messages wait for copilot's next step, and its model and mode cannot be switched: \
                live's extension would start those in {} too. Pass --experimental to load them all",
                others.display()
            ));
        } else {
            launch.set_env(FEATURES, format!("{features},EXTENSIONS").trim_start_matches(','));
        }
    }
    Link::listen(&socket)
}

/// The `preToolUse` command of a run, as Copilot would read it.
pub fn wired_gate(launch: &Launch) -> Result<String> {
    let hooks: Value = serde_json::from_slice(&std::fs::read(own_folder(launch).join("hooks.json"))?)?;
    hooks["hooks"]["preToolUse"][0]["command"].as_str().map(Into::into).context("its plugin has no gate")
}

pub fn drop_in(gating: Gating) -> Result<Value> {
    ensure!(
        gating != Gating::AgentRules,
        "no hook runs only where copilot would ask; use `live --agent-rules copilot`"
    );
    let is_gated = gating == Gating::Every;
    hooks(drop_in_flags(gating), is_gated.then_some(&[]), is_gated)
}

impl DropIn for Copilot {
    fn file(&self, account: Option<&Path>) -> Result<PathBuf> {
        Ok(folder(account)?.join("hooks/live.json"))
    }

    fn additions(&self, gating: Gating, _file: &Path, _present: &Value) -> Result<Value> {
        drop_in(gating)
    }
}
