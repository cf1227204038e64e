//! Making one file of a plugin's modules: for one run, or as a drop-in.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::gate::SKIP_PROMPTS;
use crate::Launch;
use live_capture::hook_run::{self, PATTERNS_ONLY};
use live_os::{home, lines, program};
use live_store::Gating;

const COMMON: [&str; 4] = [
    include_str!("../../../plugins/common/system.js"),
    include_str!("../../../plugins/common/link.js"),
    include_str!("../../../plugins/common/gate.js"),
    include_str!("../../../plugins/common/models.js"),
];
const READ_SETTINGS: &str = r#"import { readFileSync } from "node:fs";
const launch = JSON.parse(readFileSync(process.env.LIVE_PLUGIN, "utf8"));"#;
/// How a drop-in starts, by which it is told from a file of the user's.
const DROP_IN_HEADING: &str = "// Written by `live hooks`.";

pub struct Source {
    pub agent: &'static str,
    /// Its own modules, each after those that it imports. No two may declare the same name.
    pub modules: &'static [&'static str],
}

impl Source {
    /// Gives the plugin's file. Its path and text are the same for each run, since Pi takes over half a second to
    /// compile a file that is new to it. `environment` is as in `launch.d.ts`.
    pub fn install(&self, launch: &mut Launch, headless: bool, environment: Map<String, Value>) -> Result<PathBuf> {
        // An emulated plan mode holds only if the gate sees every call.
        let asks_always = launch.gating == Gating::Every || (headless && launch.plan);
        let gates_calls = asks_always || launch.needs_pattern_gate();
        launch.has_restrictions = false;
        let flags = [(!asks_always).then_some(PATTERNS_ONLY), launch.skip_permissions.then_some(SKIP_PROMPTS)];
        let file = launch.home.join(format!("{}-plugin.js", self.agent));
        let settings = json!({
            "socket": live_capture::plugin::socket(&launch.home, &launch.session)?.to_string_lossy(),
            "hook": null,
            "gate": self.command("live-gate", flags.into_iter().flatten())?,
            "gatesCalls": gates_calls,
            "answersPrompts": headless || launch.gating != Gating::Off,
            "headless": headless,
            "file": file.to_string_lossy(),
            "environment": environment,
        });
        let settings_file = launch.dir.join("plugin.json");
        home::replace_file(&settings_file, settings.to_string().as_bytes())?;
        launch.set_env("LIVE_PLUGIN", settings_file);
        let text = self.joined(READ_SETTINGS);
        if !lines::read_file(&file).is_ok_and(|present| present == text) {
            home::replace_file(&file, text.as_bytes())?;
        }
        Ok(file)
    }

    /// The text of a plugin that the agent loads by itself.
    pub fn drop_in(&self, gating: Gating) -> Result<String> {
        let flags = hook_run::drop_in_flags(gating).iter().copied();
        let settings = json!({
            "socket": null,
            "hook": self.command("live-hook", flags.clone())?,
            "gate": self.command("live-gate", flags.chain((gating != Gating::Every).then_some(PATTERNS_ONLY)))?,
            "gatesCalls": gating != Gating::Off,
            "answersPrompts": gating != Gating::Off,
            "headless": false,
            "file": "",
            "environment": {},
        });
        let agent = self.agent;
        Ok(format!(
            "{DROP_IN_HEADING} It calls live-hook {agent} and live-gate {agent}.\n{}",
            self.joined(&format!("const launch = {settings};"))
        ))
    }

    fn command<'a>(&self, name: &str, flags: impl Iterator<Item = &'a str>) -> Result<Vec<String>> {
        let program = program::sibling(name)?.to_string_lossy().into_owned();
        Ok([program, self.agent.into()].into_iter().chain(flags.map(Into::into)).collect())
    }

    /// The modules without what links them to each other. Each such import is on one line.
    fn joined(&self, opening: &str) -> String {
        let is_link =
            |line: &str| (line.starts_with("import ") && line.contains(" from \".")) || line.starts_with("export {");
        let lines = COMMON.iter().chain(self.modules).flat_map(|module| module.lines()).filter(|line| !is_link(line));
        let private =
            lines.map(|line| line.strip_prefix("export ").filter(|rest| !rest.starts_with("default")).unwrap_or(line));
        format!("{opening}\n{}\n", private.collect::<Vec<_>>().join("\n"))
    }
}

pub fn is_drop_in(file: &Path) -> bool {
    lines::read_file(file).is_ok_and(|text| text.starts_with(DROP_IN_HEADING))
}

/// Removes a drop-in plugin, but never a file of the user's. Returns whether there was one.
pub fn remove_drop_in(file: &Path) -> Result<bool> {
    let is_ours = is_drop_in(file);
    if is_ours {
        std::fs::remove_file(file)?;
    }
    Ok(is_ours)
}
