//! Goose: over ACP when headless, and otherwise a recorded terminal. Written from its source.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::acp::{self, Dialect};
use super::headless::{Conversation, Harness, HarnessProfile};
use super::{Agent, Launch, Profile, Purpose, Support, plain};
use crate::call;
use crate::endpoints::{Api, Endpoint};
use crate::json::{items_of, text_of};
use crate::keeper::Driver;

pub struct Goose;

impl Agent for Goose {
    fn profile(&self) -> &'static Profile {
        &Profile { name: "goose", label: "Goose", commands: &["goose"], ..acp::IN_TERMINAL }
    }

    fn purpose(&self, args: &[String]) -> Purpose {
        acp::purpose(args, &["configure", "info", "update"])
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
            approvals: Support::Partly("all but the tools that its own settings always allow"),
            endpoints: &[Api::Chat],
            ..acp::PROFILE
        }
    }

    fn prepare(&self, launch: &mut Launch) -> Result<Box<dyn Conversation>> {
        // In `chat` it has no tools, which is more guarded still.
        let mode = if launch.var("GOOSE_MODE").is_some_and(|mode| mode == "chat") { "chat" } else { "approve" };
        if acp::must_ask(launch) {
            launch.set_env("GOOSE_MODE", mode);
        }
        choose_model(launch);
        acp::enter_with(launch, &["acp"]);
        // A loaded session has the mode that it was saved with, whatever the variable says.
        let dialect = Dialect { asking_mode: Some(mode), complete, sign_in: Some("goose configure"), ..Dialect::KNOWN };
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

fn choose_model(launch: &mut Launch) {
    if let Some(model) = launch.model.take() {
        launch.set_env("GOOSE_MODEL", model);
    }
}

/// Goose calls every tool's kind `other`, and sends no diffs.
fn complete(fields: &Value, cwd: &Path) -> Option<Value> {
    let (meta, input) = (&fields["_meta"], &fields["rawInput"]);
    let tool = meta["goose"]["toolCall"]["toolName"].as_str().or(meta["toolName"].as_str())?;
    let name = tool.strip_prefix("developer__").unwrap_or(tool);
    let kind = match name {
        "shell" => "execute",
        "write" | "edit" => "edit",
        "read" | "tree" => "read",
        _ => "other",
    };
    let mut missing = json!({"kind": kind, "_meta": {"toolName": tool}});
    // Later the file has changed already.
    if kind == "edit" && fields["status"] == "pending" {
        let path = input["path"].as_str()?;
        let file = call::preview_file(&cwd.join(path));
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
