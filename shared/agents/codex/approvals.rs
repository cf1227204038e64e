//! The requests of a headless Codex: its questions, and its own approvals where no hook has answered them.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::protocol;
use super::protocol::{COMMAND, ELICITATION};
use crate::headless::{Run, Verdict};
use live_capture::codex::{patch, rollout, tools};
use live_model::call::{self, Action, Call, Effect, FileEdit};
use live_model::event::NewEvent;
use live_model::json::{items_of, text_of};
use live_model::text;

const FILES: &str = "item/fileChange/requestApproval";
const PERMISSIONS: &str = "item/permissions/requestApproval";

/// The file changes and MCP calls that have started. A request to approve one says less than its item.
#[derive(Default)]
pub struct Approvals(HashMap<String, Value>);

impl Approvals {
    pub fn started(&mut self, item: &Value) {
        if item["type"] == "fileChange" || item["type"] == "mcpToolCall" {
            self.0.insert(text_of(&item["id"]).into(), item.clone());
        }
    }

    pub fn completed(&mut self, item: &Value) {
        self.0.remove(text_of(&item["id"]));
    }

    pub fn ask(&self, run: &mut Run, request: Value, is_main: bool) -> Result<()> {
        let (method, params) = (text_of(&request["method"]), &request["params"]);
        if ![COMMAND, FILES, PERMISSIONS, ELICITATION, protocol::QUESTIONS].contains(&method) {
            return run.peer.refuse(&request);
        }
        let cwd = params["cwd"].as_str().map_or(run.launch.cwd.as_path(), Path::new);
        let subagent = (!is_main).then(|| text_of(&params["threadId"]).into());
        if let Some(form) = protocol::form(&request) {
            run.ask_questions(form.call(cwd, subagent), form.questions(), request);
            return Ok(());
        }
        let Some(mut call) = self.call(method, params, cwd) else {
            run.notice(format!("Codex asked for something that live cannot show, so it was declined ({method})"));
            return run.peer.respond(&request, response(&request, &Verdict::Withdrawn));
        };
        call.subagent = subagent;
        if method == protocol::QUESTIONS {
            run.ask_questions(call, tools::questions(params), request);
        } else {
            run.ask(call, request);
        }
        Ok(())
    }

    fn call(&self, method: &str, params: &Value, cwd: &Path) -> Option<Call> {
        let id = params["itemId"].as_str().map_or_else(text::new_id, Into::into);
        let with = |tool: &str, input: Value, action| Call { action, ..tools::call(&id, tool, input, cwd) };
        match method {
            protocol::QUESTIONS => Some(protocol::question_call(params, cwd)),
            COMMAND => command(&id, params, cwd),
            FILES => {
                let changes = &self.0.get(&id)?["changes"];
                let files = items_of(changes).iter().flat_map(edits).collect();
                Some(with(tools::PATCH, json!({"changes": changes}), Action::Edit { files }))
            }
            PERMISSIONS => {
                let subject = params["permissions"].to_string();
                Some(with("request_permissions", params.clone(), Action::Other { subject }))
            }
            _ if params["_meta"]["codex_approval_kind"] == "mcp_tool_call" => self.mcp_call(params, cwd),
            _ => None,
        }
    }

    /// The request has no id, and that of an older Codex does not name its tool.
    fn mcp_call(&self, params: &Value, cwd: &Path) -> Option<Call> {
        let fits = |item: &Value, field: &str, asked: &Value| asked.is_null() || item[field] == *asked;
        let started = self.0.values().filter(|item| {
            item["server"] == params["serverName"]
                && fits(item, "tool", &params["_meta"]["tool_name"])
                && fits(item, "arguments", &params["_meta"]["tool_params"])
        });
        let mut calls = started
            .map(|item| tools::call(text_of(&item["id"]), &tools::mcp_name(item), item["arguments"].clone(), cwd));
        let call = calls.next()?;
        calls.all(|other| other.tool == call.tool && other.input == call.input).then_some(call)
    }
}

/// The call in a [`COMMAND`] request: a command, or a connection that a running command wants to make.
pub fn command(id: &str, params: &Value, cwd: &Path) -> Option<Call> {
    let connection = &params["networkApprovalContext"];
    if let Some(host) = connection["host"].as_str() {
        // With the host in the tool's name, no rule covers another host.
        let call = tools::call(id, &format!("network:{host}"), connection.clone(), cwd);
        let subject = format!("connect to {host} ({})", text_of(&connection["protocol"]));
        return Some(Call { action: Action::Other { subject }, ..call });
    }
    let line = params["command"].as_str()?;
    let argv = shlex::split(line).unwrap_or_default();
    let command = match argv.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        wrapped @ [_, "-c" | "-lc", _] => tools::script(wrapped),
        _ => line.into(),
    };
    let call = tools::call(id, tools::SHELL, json!({"command": command, "description": params["reason"]}), cwd);
    // Codex does not say why it asks, and an allow takes a command out of the sandbox if it wants that.
    Some(Call { action: Action::Command { command, unsandboxed: true }, ..call })
}

/// The result of a request that is no item of the rollout, such as a connection.
pub fn result(call: &Call, verdict: &Verdict) -> NewEvent {
    let text = match verdict {
        Verdict::Allowed { .. } => "Allowed",
        Verdict::Denied { why, .. } => why,
        Verdict::Withdrawn => "The request was withdrawn",
    };
    call::result(&call.id, verdict.allows(), text).subagent(call.subagent.clone())
}

/// A move names both of its files.
fn edits(change: &Value) -> Vec<FileEdit> {
    let (path, kind) = (text_of(&change["path"]), &change["kind"]);
    let body = &change["diff"];
    let diff = rollout::diff(
        path,
        &json!({"type": kind["type"], "move_path": kind["move_path"], "content": body, "unified_diff": body}),
    );
    let effect = (kind["type"] == "delete").then_some(Effect::Delete);
    let moved = kind["move_path"].as_str().map(|target| patch::moved(path, target));
    [FileEdit { diff: Some(diff), effect, ..FileEdit::new(path) }].into_iter().chain(moved).collect()
}

/// Never Codex's own "always": later calls would not be asked about.
pub fn response(request: &Value, verdict: &Verdict) -> Value {
    let (params, decision) = (&request["params"], if verdict.allows() { "accept" } else { "decline" });
    match (text_of(&request["method"]), verdict) {
        (protocol::QUESTIONS, Verdict::Allowed { answers, .. }) => protocol::answers(params, answers, ""),
        (protocol::QUESTIONS, Verdict::Denied { why, .. }) => protocol::answers(params, &[], why),
        (protocol::QUESTIONS, Verdict::Withdrawn) => json!({"answers": {}}),
        (PERMISSIONS, Verdict::Allowed { .. }) => json!({"permissions": params["permissions"], "scope": "turn"}),
        (PERMISSIONS, _) => json!({"permissions": {}}),
        (ELICITATION, _) => json!({"action": decision, "content": {}}),
        _ => json!({"decision": decision}),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_real_servers_requests_are_shown_whole_and_answered_as_it_took_them() {
        let capture = include_str!("../../../tests/captures/codex/app-server.jsonl");
        let messages: Vec<Value> =
            capture.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["msg"].take()).collect();
        let (mut approvals, mut shown) = (Approvals::default(), Vec::new());
        let allowed = Verdict::Allowed { always: true, answers: vec!["SQLite".into()] };
        for pair in messages.windows(2) {
            let (request, params) = (&pair[0], &pair[0]["params"]);
            approvals.started(&params["item"]);
            if params["itemId"].is_string() && pair[1].get("result").is_some() {
                let call = approvals.call(text_of(&request["method"]), params, Path::new("/")).unwrap();
                let verdict = if call.summary() == "touch no" { &Verdict::Withdrawn } else { &allowed };
                assert_eq!(response(request, verdict), pair[1]["result"]);
                shown.push(json!(call.action));
            }
        }
        let path = "/home/user/project/b.txt";
        let golden = json!([
            {"type": "command", "command": "ls", "unsandboxed": true},
            {"type": "edit", "files": [{"path": path, "diff": format!("--- /dev/null\n+++ {path}\n@@ -0,0 +1 @@\n+hello\n")}]},
            {"type": "command", "command": "touch no", "unsandboxed": true},
            {"type": "other", "subject": "Which database?"},
        ]);
        assert_eq!(json!(shown), golden);
    }

    #[test]
    fn a_rule_for_a_connection_covers_that_host_alone() {
        let connect = |id: &str, host: &str| {
            let params = json!({"itemId": id, "networkApprovalContext": {"host": host, "protocol": "https"}});
            Approvals::default().call(COMMAND, &params, Path::new("/p")).unwrap()
        };
        let escalation = command("4", &json!({"command": "curl a.test"}), Path::new("/p")).unwrap();
        let calls = [connect("2", "a.test"), connect("3", "b.test"), escalation];
        let first = connect("1", "a.test");
        let rules = [live_policy::rules::narrowest(&first).rule, live_model::rule::Rule::AnyInput { tool: first.tool }];
        let covered = |call| rules.iter().filter(|rule| live_policy::rules::covers_whole(rule, call, false)).count();
        assert_eq!(calls.each_ref().map(covered), [2, 0, 0]);
    }

    #[test]
    fn an_mcp_call_is_named_by_its_tool_or_declined() {
        let mut approvals = Approvals::default();
        for tool in ["look", "erase"] {
            approvals.started(
                &json!({"type": "mcpToolCall", "id": tool, "server": "db", "tool": tool, "arguments": {"a": 1}}),
            );
        }
        let named = |approvals: &Approvals, tool: Option<&str>| {
            let meta = json!({"codex_approval_kind": "mcp_tool_call", "tool_name": tool, "tool_params": {"a": 1}});
            approvals
                .call(ELICITATION, &json!({"serverName": "db", "_meta": meta}), Path::new("/p"))
                .map(|call| call.tool)
        };
        assert_eq!((named(&approvals, Some("look")).unwrap(), named(&approvals, None)), ("mcp__db__look".into(), None));
        approvals.completed(&json!({"id": "look"}));
        assert_eq!(named(&approvals, None).unwrap(), "mcp__db__erase");
    }
}
