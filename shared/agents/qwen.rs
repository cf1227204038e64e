//! Qwen Code: over ACP when headless, and otherwise a recorded terminal.

use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::acp::{self, Dialect};
use super::headless::{Conversation, Harness, HarnessProfile};
use super::{Agent, Launch, Profile, Purpose, Support};
use crate::endpoints::{Api, Endpoint};
use crate::event::Question;
use crate::keeper::Driver;
use crate::store::Gating;
use crate::{home, lines};

/// Names the settings file of the lowest rank. Lists of rules are joined across all ranks.
const DEFAULTS: &str = "QWEN_CODE_SYSTEM_DEFAULTS_PATH";
const SYSTEM_SETTINGS: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/QwenCode/settings.json"
} else {
    "/etc/qwen-code/settings.json"
};
/// An `ask` rule outranks the user's `allow` rules, and yields to their `deny` rules.
const ASK: [&str; 7] = ["Bash", "Edit", "Write", "NotebookEdit", "Monitor", "WebFetch", "mcp__*"];

pub struct Qwen;

impl Agent for Qwen {
    fn profile(&self) -> &'static Profile {
        &Profile {
            name: "qwen",
            label: "Qwen Code",
            commands: &["qwen"],
            plan: Support::Yes(""),
            resume: Support::Partly("recorded as a terminal"),
            ..acp::IN_TERMINAL
        }
    }

    fn purpose(&self, args: &[String]) -> Purpose {
        acp::purpose(args, &["auth", "mcp", "extensions", "hooks", "sessions", "update"])
    }

    fn wire(&self, launch: &mut Launch) -> Result<Box<dyn Driver>> {
        acp::wire_terminal(launch, "--resume", "--approval-mode=plan")
    }

    fn headless(&self) -> Option<&'static dyn Harness> {
        Some(&Qwen)
    }

    fn account_variable(&self) -> Option<&'static str> {
        Some("QWEN_HOME")
    }
}

impl Harness for Qwen {
    fn profile(&self) -> &'static HarnessProfile {
        &HarnessProfile {
            tested_on: Some("0.24.4"),
            approvals: Support::Yes("all but read-only tools, questions and plans"),
            model_switch: Support::Yes(""),
            plan: Support::Yes(""),
            resume: Support::Yes(""),
            endpoints: &[Api::Chat],
            families: &["qwen", "qwq"],
            gaps: &["a denial ends the turn"],
            ..acp::PROFILE
        }
    }

    fn prepare(&self, launch: &mut Launch) -> Result<Box<dyn Conversation>> {
        if launch.gating == Gating::Every {
            make_it_ask(launch)?;
        }
        // Over ACP it takes only the models of its settings.
        launch.prepend(launch.model.clone().map(|model| format!("--model={model}")));
        acp::enter_with(launch, &["--acp", "--experimental-acp"]);
        let dialect = Dialect {
            asking_mode: Some("default"),
            plan_mode: Some("plan"),
            in_progress_means_running: true,
            model_name,
            questions,
            sign_in: Some("qwen"),
            ..Dialect::KNOWN
        };
        Ok(dialect.conversation())
    }

    fn use_endpoint(&self, launch: &mut Launch, endpoint: &Endpoint) -> Result<()> {
        launch.set_env("OPENAI_API_KEY", endpoint.key()?);
        launch.set_env("OPENAI_MODEL", launch.model.clone().unwrap_or_default());
        launch.prepend(["--auth-type=openai".into(), format!("--openai-base-url={}", endpoint.openai_base())]);
        Ok(())
    }
}

/// Gives Qwen a copy of the machine's defaults with our `ask` rules added.
fn make_it_ask(launch: &mut Launch) -> Result<()> {
    let system = PathBuf::from(launch.var("QWEN_CODE_SYSTEM_SETTINGS_PATH").unwrap_or(SYSTEM_SETTINGS.into()));
    let original = launch.var(DEFAULTS).map_or_else(|| system.with_file_name("system-defaults.json"), PathBuf::from);
    let extend = || -> Result<Value> {
        let mut settings: Value = match lines::read_file(&original) {
            Err(error) if error.kind() == ErrorKind::NotFound => json!({}),
            text => jsonc_parser::parse_to_serde_value(&text?, &Default::default())?,
        };
        let permissions =
            settings.as_object_mut().context("it is not an object")?.entry("permissions").or_insert(json!({}));
        let rules = permissions.as_object_mut().map(|permissions| permissions.entry("ask").or_insert(json!([])));
        rules.and_then(Value::as_array_mut).context("permissions.ask is not a list")?.extend(ASK.map(Value::from));
        Ok(settings)
    };
    let settings = extend().with_context(|| format!("cannot read {}", original.display()))?;
    let copy = launch.dir.join("qwen-defaults.json");
    home::replace_file(&copy, settings.to_string().as_bytes())?;
    launch.set_env(DEFAULTS, copy);
    Ok(())
}

/// Qwen lists `coder(openai)` or `$runtime|openai|coder(openai)` for what `--model` calls `coder`.
fn model_name(listed: &str) -> &str {
    let name = listed.rsplit('|').next().unwrap_or(listed);
    name.rsplit_once('(').filter(|_| name.ends_with(')')).map_or(name, |(name, _)| name)
}

fn questions(call: &Value) -> Option<Vec<Question>> {
    let question = |asked: &Value| {
        Some(Question { multiple: asked["multiSelect"] == true, ..serde_json::from_value(asked.clone()).ok()? })
    };
    call["_meta"]["qwenQuestions"].as_array()?.iter().map(question).collect()
}
