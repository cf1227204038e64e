//! Goose: over ACP when headless, and otherwise a recorded terminal.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::acp::{self, Dialect};
use super::headless::{Conversation, Harness, HarnessProfile};
use super::{Agent, Launch, Profile, Purpose, Support, plain};
use crate::endpoints::{Api, Endpoint};
use crate::json::{items_of, text_of};
use crate::keeper::Driver;
use crate::{call, env, lines};

/// The tool that starts a subagent, which always runs in the mode `auto`.
const DELEGATE: &str = "delegate";
/// How the result of each call starts in the mode `chat`, where it counts as completed.
const SKIPPED: &str = "Let the user know the tool call was skipped in goose chat mode.";

pub struct Goose;

impl Agent for Goose {
    fn profile(&self) -> &'static Profile {
        &Profile { name: "goose", label: "Goose", commands: &["goose"], ..acp::IN_TERMINAL }
    }

    fn purpose(&self, args: &[String]) -> Purpose {
        acp::purpose(
            args,
            &["completion", "configure", "doctor", "help", "info", "plugin", "recipe", "skills", "update"],
        )
    }

    fn wire(&self, launch: &mut Launch) -> Result<Box<dyn Driver>> {
        ensure!(!launch.plan, "goose has no plan mode in its terminal; run `live --headless --plan goose`");
        choose_model(launch);
        plain::Plain.wire(launch)
    }

    fn headless(&self) -> Option<&'static dyn Harness> {
        Some(&Goose)
    }

    fn account_variable(&self) -> Option<&'static str> {
        Some("GOOSE_PATH_ROOT")
    }
}

impl Harness for Goose {
    fn profile(&self) -> &'static HarnessProfile {
        &HarnessProfile {
            tested_on: Some("1.50.0"),
            approvals: Support::Partly("all but the tools that its own settings always allow"),
            model_switch: Support::Yes(""),
            resume: Support::Yes(""),
            endpoints: &[Api::Chat],
            gaps: &["subagents are denied, since they never ask", "usage counts a turn's last step only"],
            ..acp::PROFILE
        }
    }

    fn prepare(&self, launch: &mut Launch) -> Result<Box<dyn Conversation>> {
        let mode = if only_chats(launch)? { "chat" } else { "approve" };
        if acp::must_ask(launch) {
            launch.set_env("GOOSE_MODE", mode);
        }
        choose_model(launch);
        acp::enter_with(launch, &["acp"]);
        let dialect = Dialect {
            // A loaded session has the mode that it was saved with, whatever the variable says.
            asking_mode: Some(mode),
            complete,
            escapes_gate: |call| (call.tool == DELEGATE).then_some("a subagent of Goose runs its tools without asking"),
            sign_in: Some("goose configure"),
            ..Dialect::KNOWN
        };
        Ok(dialect.conversation())
    }

    fn use_endpoint(&self, launch: &mut Launch, endpoint: &Endpoint) -> Result<()> {
        let address = format!("{}/chat/completions", endpoint.openai_base());
        let (end_of_host, _) = address.match_indices('/').nth(2).context("the endpoint's url has no host")?;
        launch.set_env("GOOSE_PROVIDER", "openai");
        launch.set_env("OPENAI_HOST", &address[..end_of_host]);
        launch.set_env("OPENAI_BASE_PATH", &address[end_of_host + 1..]);
        launch.set_env("OPENAI_API_KEY", endpoint.key()?);
        Ok(())
    }
}

/// Whether the user has chosen the mode `chat`, which runs no tools and so is more guarded than asking.
fn only_chats(launch: &Launch) -> Result<bool> {
    if let Some(mode) = launch.var("GOOSE_MODE") {
        return Ok(mode == "chat");
    }
    let folder = match (launch.var("GOOSE_PATH_ROOT"), launch.var("XDG_CONFIG_HOME")) {
        (Some(root), _) => PathBuf::from(root).join("config"),
        (None, Some(config)) => PathBuf::from(config).join("goose"),
        (None, None) => env::user_home()?.join(".config/goose"),
    };
    let settings = lines::read_file(folder.join("config.yaml")).unwrap_or_default();
    let mode = settings.lines().find_map(|line| line.strip_prefix("GOOSE_MODE:")?.split_whitespace().next());
    Ok(mode.is_some_and(|mode| mode.trim_matches(['"', '\'']) == "chat"))
}

fn choose_model(launch: &mut Launch) {
    if let Some(model) = launch.model.take() {
        launch.set_env("GOOSE_MODEL", model);
    }
}

/// Goose calls every tool's kind `other`, and sends no diffs.
fn complete(fields: &Value, cwd: &Path) -> Option<Value> {
    let (input, status) = (&fields["rawInput"], &fields["status"]);
    let tool = fields["_meta"]["goose"]["toolCall"]["toolName"].as_str().or(fields["name"].as_str())?;
    let name = tool.strip_prefix("developer__").unwrap_or(tool);
    let kind = match name {
        "shell" | "execute_typescript" | DELEGATE => "execute",
        "write" | "edit" => "edit",
        "read" | "tree" => "read",
        _ => "other",
    };
    let mut missing = json!({"kind": kind, "name": tool});
    if fields["rawOutput"].is_null() && text_of(&fields["content"][0]["content"]["text"]).starts_with(SKIPPED) {
        missing["status"] = "failed".into();
    }
    if kind == "edit" && (status.is_null() || status == "pending") {
        let path = input["path"].as_str()?;
        // Only a request says `pending`. Without one, the file may have changed already.
        let file = if status.is_null() { None } else { call::preview_file(&cwd.join(path)) };
        let (old, new) = (text_of(&input["before"]), text_of(&input["after"]));
        let (before, after) = match file {
            file if name == "write" => (file, text_of(&input["content"]).to_owned()),
            Some(file) if file.contains(old) => (Some(file.clone()), file.replacen(old, new, 1)),
            _ => (Some(old.into()), new.into()),
        };
        let diff = json!({"type": "diff", "path": path, "oldText": before, "newText": after});
        let said = items_of(&fields["content"]).iter().filter(|block| block["type"] != "diff").cloned();
        missing["content"] = said.chain([diff]).collect();
    }
    Some(missing)
}
