//! The requests of a headless Codex: its questions, and its own approvals where no hook has answered them.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::{patch, protocol, rollout, tools};
use crate::agents::headless::{Run, Verdict};
use crate::call::{Action, Call, Effect, FileEdit};
use crate::json::{items_of, text_of};
use crate::text;

const COMMAND: &str = "item/commandExecution/requestApproval";
const FILES: &str = "item/fileChange/requestApproval";
const PERMISSIONS: &str = "item/permissions/requestApproval";
const ELICITATION: &str = "mcpServer/elicitation/request";

/// The file changes that have started. A request to approve one holds only its id.
#[derive(Default)]
pub struct Approvals(HashMap<String, Value>);

impl Approvals {
    pub fn started(&mut self, item: &Value) {
        if item["type"] == "fileChange" {
            self.0.insert(text_of(&item["id"]).into(), item["changes"].clone());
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
        let Some(mut call) = self.call(method, params, cwd) else {
            run.notice(format!("Codex asked for something that live cannot show, so it was declined ({method})"));
            return run.peer.respond(&request, response(&request, &Verdict::Withdrawn));
        };
        call.subagent = (!is_main).then(|| text_of(&params["threadId"]).into());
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
        let other = |tool: &str, subject: &Value| {
            with(tool, params.clone(), Action::Other { subject: text_of(subject).into() })
        };
        match method {
            protocol::QUESTIONS => Some(protocol::question_call(params, cwd)),
            COMMAND if params["networkApprovalContext"].is_object() => {
                Some(other("network_access", &params["networkApprovalContext"]["host"]))
            }
            COMMAND => {
                let line = params["command"].as_str()?;
                let argv = shlex::split(line).unwrap_or_default();
                let command = match argv.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
                    wrapped @ [_, "-c" | "-lc", _] => tools::script(wrapped),
                    _ => line.into(),
                };
                let input = json!({"command": command, "description": params["reason"]});
                // Codex does not say why it asks, and an allow takes a command out of the sandbox if it wants that.
                Some(with(tools::SHELL, input, Action::Command { command, unsandboxed: true }))
            }
            FILES => {
                let changes = self.0.get(&id)?;
                let files = items_of(changes).iter().flat_map(edits).collect();
                Some(with(tools::PATCH, json!({"changes": changes}), Action::Edit { files }))
            }
            PERMISSIONS => Some(other("request_permissions", &json!(params["permissions"].to_string()))),
            _ => (params["_meta"]["codex_approval_kind"] == "mcp_tool_call").then(|| {
                let input = json!({"request": params["message"], "arguments": params["_meta"]["tool_params"]});
                let tool = format!("mcp__{}", text_of(&params["serverName"]));
                with(&tool, input, Action::Other { subject: text_of(&params["message"]).into() })
            }),
        }
    }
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
}
