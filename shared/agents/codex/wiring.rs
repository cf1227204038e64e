//! Our hooks as Codex settings. Flags add them and trust them for one run, and touch no file.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

pub use live_capture::codex::{CHANNEL, CHANNEL_SERVER, MESSAGES};
use live_capture::hook_run::{DROP_IN, LONG_TIMEOUT, PATTERNS_ONLY, drop_in_flags};
use live_model::json::{items_of, text_of};
use live_model::text;
use live_os::{env, lines, program};
use live_store::Gating;

pub const HOME_VARIABLE: &str = "CODEX_HOME";
/// With a terminal, one approved `bash` would run whatever the model types into it later.
pub const TTY_FEATURE: &str = "unified_exec_tty";
/// Tells `live-gate` that the keeper receives the app server's requests, so the hook may leave a request to it.
pub const SERVER: &str = "--server";
/// Tells `live-gate` to ask only while the session is in plan mode.
pub const PLAN_ONLY: &str = "--plan-only";

/// How long Codex waits for a script before it returns to the model without the result. Its own is 30 s.
pub const SCRIPT_WAIT: &str = "code_mode.default_exec_yield_time_ms";

const FLAGS_SOURCE: &str = "/<session-flags>/config.toml";
const EVENTS: &[(&str, &str)] = &[
    ("SessionStart", "session_start"),
    ("UserPromptSubmit", "user_prompt_submit"),
    ("PreToolUse", "pre_tool_use"),
    ("PermissionRequest", "permission_request"),
    ("PostToolUse", "post_tool_use"),
    ("SubagentStart", "subagent_start"),
    ("SubagentStop", "subagent_stop"),
    ("Stop", "stop"),
    ("Interrupt", "interrupt"),
];
/// The gate denies by itself, with a reason, well before Codex gives up on it.
const GATE_MARGIN_SECONDS: u64 = 60;
const RECORD_SECONDS: u64 = 30;
/// The longest timeout that Codex allows for this hook.
const INTERRUPT_SECONDS: u64 = 3;

struct Handler {
    event: &'static str,
    snake_case: &'static str,
    command: String,
    timeout: u64,
    gates: bool,
}

impl Handler {
    fn toml(&self) -> String {
        let on_failure = if self.gates { r#", onFailure = "block""# } else { "" };
        format!(r#"{{ type = "command", command = {}, timeout = {}{on_failure} }}"#, quote(&self.command), self.timeout)
    }

    /// Codex hashes only the keys that it knows, so one that lacks `onFailure` does not trust the gate.
    fn hash(&self) -> String {
        let on_failure = if self.gates { r#""onFailure":"block","# } else { "" };
        let (event, command, timeout) = (self.snake_case, json!(self.command), self.timeout);
        let hook = format!(r#"{{"async":false,"command":{command},{on_failure}"timeout":{timeout},"type":"command"}}"#);
        format!("sha256:{}", text::digest(format!(r#"{{"event_name":"{event}","hooks":[{hook}]}}"#)))
    }

    fn key(&self, source: &str, group: usize) -> String {
        format!("{source}:{}:{group}:0", self.snake_case)
    }
}

pub struct Wiring {
    gating: Gating,
    handlers: Vec<Handler>,
}

impl Wiring {
    /// `args` follow the agent's name in each hook's command.
    pub fn new(gating: Gating, args: &[&str]) -> Result<Self> {
        Self::with_patterns(gating, args, gating == Gating::AgentRules)
    }

    /// With `for_patterns`, the gate sees every call even if it does not ask about each.
    pub fn with_patterns(gating: Gating, args: &[&str], for_patterns: bool) -> Result<Self> {
        let command = |name| -> Result<String> {
            Ok([&[program::shell_word(&program::sibling(name)?)?.as_str(), "codex"], args].concat().join(" "))
        };
        let (record, gate) = (command("live-hook")?, format!("{} {LONG_TIMEOUT}", command("live-gate")?));
        let gate_seconds = env::LONGEST_WAIT.as_secs() + GATE_MARGIN_SECONDS;
        let handlers = EVENTS.iter().filter_map(|&(event, snake_case)| {
            let (command, timeout, gates) = match (event, gating) {
                // Codex reads empty output as an allow, so the shell prints nothing only if the gate has allowed the call.
                ("PreToolUse", Gating::Every) => (format!(r#"[ "$({gate})" = allow ] || exit 2"#), gate_seconds, true),
                ("PreToolUse", _) if for_patterns => {
                    (format!(r#"[ "$({gate} {PATTERNS_ONLY})" = allow ] || exit 2"#), gate_seconds, true)
                }
                ("PermissionRequest", Gating::Off) => return None,
                ("PermissionRequest", _) => (format!("{gate} || exit 2"), gate_seconds, true),
                ("Interrupt", _) => (record.clone(), INTERRUPT_SECONDS, false),
                _ => (record.clone(), RECORD_SECONDS, false),
            };
            Some(Handler { event, snake_case, command, timeout, gates })
        });
        Ok(Self { gating, handlers: handlers.collect() })
    }

    /// The hooks of an ungated session that starts in plan mode, which Codex itself only asks the model to respect.
    pub fn for_plan_mode() -> Result<Self> {
        let mut handlers = Self::new(Gating::Every, &[PLAN_ONLY])?.handlers;
        handlers.retain(|hook| hook.event != "PermissionRequest");
        Ok(Self { gating: Gating::Off, handlers })
    }

    /// The setting, without its table, that makes Codex wait for a script as long as a gate holds a call
    /// that is not extended. A longer wait would let a script that hangs hold up the turn for days.
    fn script_wait(&self) -> Option<String> {
        let seconds = self.gate_command().and(env::approval_timeout().ok())?.as_secs() + GATE_MARGIN_SECONDS;
        Some(format!("{SCRIPT_WAIT} = {}", seconds * 1000))
    }

    pub fn flags(&self) -> Vec<String> {
        // `enabled` outranks a hook that was switched off in `/hooks`.
        let trust = |hook: &Handler| {
            format!(r#"{} = {{ enabled = true, trusted_hash = "{}" }}"#, quote(&hook.key(FLAGS_SOURCE, 0)), hook.hash())
        };
        let state = format!("hooks.state={{ {} }}", self.handlers.iter().map(trust).collect::<Vec<_>>().join(", "));
        let hooks = self.handlers.iter().map(|hook| format!("hooks.{}=[{{ hooks = [{}] }}]", hook.event, hook.toml()));
        let mut flags = settings(hooks.chain([state, "features.hooks=true".into()]));
        flags.extend(settings(self.script_wait().map(|wait| format!("features.{wait}"))));
        if self.gating == Gating::Every {
            // `--disable` fails on a Codex that does not know the feature, but another after a subcommand replaces it.
            flags.extend(["--disable".into(), TTY_FEATURE.into()]);
            flags.extend(settings([format!("features.{TTY_FEATURE}=false")]));
        }
        flags
    }

    /// The first gate that a call meets.
    pub fn gate_command(&self) -> Option<&str> {
        self.handlers.iter().find(|hook| hook.gates).map(|hook| hook.command.as_str())
    }

    /// Checks a `hooks/list` result. A hook that is not loaded lets every tool run, with no warning.
    pub fn check(&self, listed: &Value) -> Result<()> {
        let loaded = items_of(&listed["data"][0]["hooks"]);
        for hook in &self.handlers {
            let (event, key) = (hook.event, hook.key(FLAGS_SOURCE, 0));
            let found = loaded.iter().find(|found| found["key"] == key && found["enabled"] == true);
            // An older Codex lacks some events, and the record can do without them.
            if found.is_none() && !hook.gates && event != "SessionStart" {
                continue;
            }
            let found = found.with_context(|| format!("this Codex does not load live's {event} hook"))?;
            ensure!(
                text_of(&found["trustStatus"]) == "trusted" && found["currentHash"] == hook.hash(),
                "this Codex does not trust live's {event} hook as it is written; upgrade Codex"
            );
        }
        Ok(())
    }
}

/// TOML to add to the end of the user's `config.toml`, with the trust that goes with its place there.
pub fn drop_in(gating: Gating, config: &Path, present: &Value) -> Result<String> {
    let mut toml = format!("{} {}\n", crate::drop_in::PASTE_NOTE, config.display());
    // A table cannot be opened twice.
    let (features, mark) = match present.get("features") {
        Some(_) => ("# and put these lines, without the #, in its [features] table:", "# "),
        None => ("\n[features]", ""),
    };
    writeln!(toml, "{features}\n{mark}hooks = true")?;
    writeln!(toml, "{mark}daemon_auto_start = false # a shared server would make one session of all runs")?;
    if gating == Gating::Every {
        writeln!(toml, "{mark}{TTY_FEATURE} = false # no hook sees what is typed into a running command")?;
    }
    let wiring = Wiring::new(gating, &[drop_in_flags(gating), &[MESSAGES]].concat())?;
    if let Some(wait) = wiring.script_wait().filter(|_| present["features"]["code_mode"].is_null()) {
        writeln!(toml, "{mark}{wait} # the model waits for an answer")?;
    }
    for hook in wiring.handlers {
        let groups = items_of(&present["hooks"][hook.event]);
        let ours = groups.iter().position(|group| text_of(&group["hooks"][0]["command"]).contains(DROP_IN));
        let key = quote(&hook.key(&config.to_string_lossy(), ours.unwrap_or(groups.len())));
        writeln!(toml, "\n[[hooks.{}]]\nhooks = [{}]", hook.event, hook.toml())?;
        writeln!(toml, "[hooks.state.{key}]\ntrusted_hash = \"{}\"", hook.hash())?;
    }
    Ok(toml)
}

/// Flags that give Codex `live-channel` as an MCP server.
pub fn channel_flags() -> Result<Vec<String>> {
    let command = quote(&program::sibling("live-channel")?.to_string_lossy());
    let variables = json!([env::SESSION, env::HOME]);
    let server = format!(r#"command = {command}, env_vars = {variables}, default_tools_approval_mode = "approve""#);
    Ok(settings([format!("mcp_servers.{CHANNEL_SERVER}={{ {server} }}")]))
}

pub fn settings(settings: impl IntoIterator<Item = String>) -> Vec<String> {
    settings.into_iter().flat_map(|setting| ["-c".into(), setting]).collect()
}

/// A TOML string.
pub fn quote(text: &str) -> String {
    toml::Value::from(text).to_string()
}

/// The user's `config.toml`. `account` is the `CODEX_HOME` that a launch sets.
pub fn config_file(account: Option<PathBuf>) -> Result<PathBuf> {
    let home = match account.or(env::text(HOME_VARIABLE).map(Into::into)) {
        Some(home) => home.canonicalize().unwrap_or(home),
        None => env::user_home()?.join(".codex"),
    };
    Ok(home.join("config.toml"))
}

/// A missing or broken file reads as null: Codex reports that better itself.
pub fn read_config(path: &Path) -> Value {
    lines::read_file(path).ok().and_then(|text| toml::from_str(&text).ok()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_the_one_that_codex_computes() {
        let hook = Handler { event: "", snake_case: "pre_tool_use", command: "true".into(), timeout: 600, gates: true };
        assert_eq!(hook.hash(), "sha256:65edec614bb680f4f9095946ff934e2e8feb2265525ca2df037a77b579998100");
    }
}
