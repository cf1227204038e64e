//! The hooks that decide on a call of Copilot's.
//!
//! `preToolUse` asks, and Copilot denies the call if that hook fails. It never replies with an allow, which would
//! outrank the user's own deny rules. `permissionRequest` then skips Copilot's prompt, if there are no such rules.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::Copilot;
use crate::{GateHook, Reply, own_files, step_gate};
use live_capture::Hook;
use live_capture::copilot::{self, FORMAT, NAME, tools};
use live_capture::hook_run::PATTERNS_ONLY;
use live_capture::open_calls::OpenCall;
use live_capture::steps::is_same;
use live_model::call::{Action, Call};
use live_model::json::text_of;
use live_model::text::{self, is_listed};
use live_os::paths::resolve;
use live_session::gate::{self, Facts, Gate};

/// A note that the user has no deny rules in this run.
pub const NO_DENIALS: &str = "run:copilot.no_denials";

impl GateHook for Copilot {
    fn agent(&self) -> &'static str {
        NAME
    }

    fn gate(&self, hook: &Hook, gate: &Gate) -> Result<Reply> {
        ensure!(!hook.text("toolName").is_empty(), "the payload names no tool call");
        match copilot::event(hook) {
            "preToolUse" => {}
            "permissionRequest" if is_allowed(hook)? => return Ok(json!({"behavior": "allow"}).into()),
            "permissionRequest" => return Ok(self.abstain(hook.payload)),
            other => bail!("{other:?} is not an event that asks for a decision"),
        }
        let call = identify(hook)?;
        if tools::is_dialog(&call.tool) {
            return Ok(self.abstain(hook.payload));
        }
        let facts = Facts { exempt: hook.has_arg(PATTERNS_ONLY), ..facts(&call) };
        let answer = step_gate::ask(gate, FORMAT.steps(hook.log()), &call, facts)?;
        Ok(if answer.answer.allows() {
            self.abstain(hook.payload)
        } else {
            self.refuse(hook.payload, &gate::denial(&answer))
        })
    }

    /// `permissionRequest` finds no decision in it, and leaves the call to Copilot's own prompt.
    fn refuse(&self, payload: &Value, reason: &str) -> Reply {
        if tools::is_dialog(text_of(&payload["toolName"])) {
            return self.abstain(payload);
        }
        json!({"permissionDecision": "deny", "permissionDecisionReason": reason}).into()
    }

    fn abstain(&self, _payload: &Value) -> Reply {
        json!({}).into()
    }
}

/// No payload has a call's id, so that comes from the transcript.
fn identify(hook: &Hook) -> Result<Call> {
    let (tool, input) = (hook.text("toolName"), &hook.payload["toolArgs"]);
    // Without a prompt's hook there is no transcript to follow, as in `live doctor`.
    if hook.note(copilot::STARTED).is_none() {
        return Ok(Call { id: text::new_id(), ..tools::call(tool, input, hook.text("cwd").as_ref()) });
    }
    // Copilot shortens and mends the names of MCP tools.
    let is_tool = |open: &OpenCall<Value>| {
        names(&open.tool, tool)
            || (open.tool.starts_with("mcp__") && tool.contains('-') && is_same(&open.detail, input))
    };
    FORMAT.identify(hook, input, &|open| open.subagent.as_deref() == hook.payload["agentId"].as_str() && is_tool(open))
}

/// Whether a hook's `name` is that of `tool`. Hooks give an MCP tool as `SERVER-TOOL` or `SERVER/TOOL`.
fn names(tool: &str, name: &str) -> bool {
    let as_mcp = |mark| tool.strip_prefix("mcp__").is_some_and(|rest| rest.replacen("__", mark, 1) == name);
    tool == name || as_mcp("-") || as_mcp("/")
}

/// Whether Copilot is about to ask about a call that has its allow.
fn is_allowed(hook: &Hook) -> Result<bool> {
    let (store, steps) = (hook.store.context("the log is not open")?, FORMAT.begin(hook));
    let (tool, asked) = (hook.text("toolName"), &hook.payload["toolInput"]);
    if hook.note(NO_DENIALS).is_none() || asked["requestSandboxBypass"] == true {
        return Ok(false);
    }
    for call in steps.open.iter().filter_map(|open| steps.open_call(&open.id)) {
        let is_it = match &call.action {
            Action::Command { command, .. } => asked["command"] == **command,
            Action::Edit { files } => {
                let wanted = asked["file_path"].as_str().map(|path| resolve(&call.cwd, path));
                tool == "edit" && files.iter().any(|file| Some(resolve(&call.cwd, &file.path)) == wanted)
            }
            _ => names(&call.tool, tool),
        };
        if is_it && store.allow_of(hook.session, &call.id)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// What the gate must know about Copilot's tools beyond their actions.
pub fn facts(call: &Call) -> Facts {
    // The database is the session's own, unless a statement names another file.
    let query = text_of(&call.input["query"]).to_ascii_lowercase();
    let is_own_sql = call.tool == "sql"
        && call.input["database"].as_str().is_none_or(|name| name == "session")
        && !["attach", "vacuum", "file", "extension"].iter().any(|word| query.contains(word));
    Facts {
        bookkeeping: is_listed(tools::BOOKKEEPING, &call.tool) || is_own_sql || writes_plan(call),
        is_own_file: Some(is_own_file),
        unprovable: match call.tool.as_str() {
            "powershell" => Some("PowerShell commands cannot be proven"),
            tools::SHELL if !call.input["shellId"].is_null() => Some("a shell that is used again keeps its own folder"),
            _ => None,
        },
        known_as: match call.tool.as_str() {
            "task" => Some(("Agent", "agent_type")),
            "skill" => Some(("Skill", "skill")),
            "web_search" => Some(("WebSearch", "")),
            "glob" | "grep" | "rg" => Some(("Read", "")),
            _ => None,
        },
        preview: Some(tools::with_preview),
        ..Facts::default()
    }
}

fn writes_plan(call: &Call) -> bool {
    matches!(&call.action, Action::Edit { files } if files.len() == 1 && is_plan(&resolve(&call.cwd, &files[0].path)))
}

fn is_own_file(real: &Path, _cwd: &Path) -> bool {
    is_plan(real) || copilot::folder(None).is_ok_and(|own| own_files::is_skill(real, &own))
}

/// A conversation's plan is `session-state/ID/plan.md` in Copilot's folder.
fn is_plan(real: &Path) -> bool {
    let is_inside = |own: &Path| real.ancestors().nth(2) == Some(&resolve(own, ".").join("session-state"));
    real.ends_with("plan.md") && copilot::folder(None).is_ok_and(|own| is_inside(&own))
}
