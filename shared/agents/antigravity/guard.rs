//! The plugin's part in a stream-json session, and the files through which it works with the launcher.
//!
//! A rule of agy's covers more than was allowed: any repeat, and any content of a file. So a call that such a
//! rule might let through goes to the gate, where only the allowed call passes, once. The hook also hands over
//! each call's id and arguments, of which the stream has only a few.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};

use live_capture::antigravity::{project, tools};
use live_capture::{SessionLog, open_calls};
use live_model::call::Call;
use live_model::event::PermissionRequest;
use live_model::json::text_of;
use live_model::text;
use live_os::home;
use live_session::gate::{Ask, Facts, Gate};
use live_store::Store;

/// Worded as agy's own refusals are, so that it becomes a request too.
pub const DENIAL: &str = "live: permission check failed: the allow was for one call, exactly as it was shown. \
    End your turn now, and the user will be asked about this one.";
/// The stream can tell of a call before its hook has run.
const HOOK_TIMEOUT: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

pub struct Guard {
    folder: PathBuf,
}

impl Guard {
    pub fn of(session_dir: &Path) -> Self {
        Self { folder: session_dir.join("agy-guard") }
    }

    /// Takes a `PreToolUse` payload, and says whether agy's rules may decide on its call.
    pub fn admits(&self, payload: &Value, store: &Store, gate: &Gate, project: &project::File) -> Result<bool> {
        let mut call = tools::hooked_call(payload, gate.session().cwd.as_ref());
        let is_covered = project.may_cover(&call)?;
        let granted = if is_covered { claim_grant(store, &gate.session().id, &call)? } else { None };
        call.id = granted.unwrap_or_else(text::new_id);
        let report = json!({"id": call.id, "name": payload["toolCall"]["name"], "args": call.input});
        let path = self.report(text_of(&payload["conversationId"]), &payload["stepIdx"]);
        home::replace_file(&path, report.to_string().as_bytes())?;
        let facts = Facts { is_repeat_of: Some(was_shown), forbidden: Some(DENIAL), ..Facts::default() };
        Ok(!is_covered || gate.ask(&call, Ask::Permission(facts), Vec::new())?.answer.allows())
    }

    /// The id and all the arguments of the call in a step of the stream, if its hook has run.
    pub fn hooked(&self, step: &Value) -> Option<(String, Value)> {
        let (report, started) = (self.report(text_of(&step["conversation_id"]), &step["step_index"]), Instant::now());
        while !report.exists() && step["state"] == "ACTIVE" && started.elapsed() < HOOK_TIMEOUT {
            std::thread::sleep(POLL_INTERVAL);
        }
        let call: Value = serde_json::from_slice(&std::fs::read(report).ok()?).ok()?;
        (call["name"] == step["tool_info"]["name"]).then(|| (text_of(&call["id"]).into(), call["args"].clone()))
    }

    fn report(&self, conversation: &str, step: &Value) -> PathBuf {
        let conversation = conversation.replace(|character: char| !character.is_ascii_alphanumeric(), "");
        self.folder.join(format!("{conversation}-{}", step.as_u64().unwrap_or_default()))
    }

    /// For the end of a turn. Errors are ignored, since the session's folder goes when it ends.
    pub fn clear(&self) {
        let _ = std::fs::remove_dir_all(&self.folder);
    }
}

/// Opens an allowed call again, so that the hook knows it when agy makes it anew. Call this before writing its rule.
pub fn grant(store: &Store, session: &str, call: &Call) -> Result<()> {
    let open = open_calls::OpenCall::new(call, open_calls::input_digest(&effect(call)));
    store.write(|tx| tx.apply(session, [open.save()]))
}

/// The id of the granted call that `call` repeats. Only one hook gets it.
fn claim_grant(store: &Store, session: &str, call: &Call) -> Result<Option<String>> {
    let digest = open_calls::input_digest(&effect(call));
    store.write(|tx| {
        let granted = open_calls::all::<String>(SessionLog::new(tx, session));
        let found = granted.into_iter().find(|open| open.detail == digest);
        found.map(|open| tx.apply(session, [open_calls::close(&open.id)]).map(|()| open.id)).transpose()
    })
}

/// The request's own `action` will not do, since the gate adds to it what an edit would overwrite.
fn was_shown(call: &Call, asked: &PermissionRequest) -> bool {
    let tool = if asked.tool.starts_with("mcp__") { "call_mcp_tool" } else { &asked.tool };
    let shown = tools::call(String::new(), tool, &asked.input, asked.cwd.as_ref(), None);
    effect(&Call { cwd: asked.cwd.clone().into(), ..shown }) == effect(call)
}

/// What a call does, which is equal for a call that is made again.
pub fn effect(call: &Call) -> Value {
    let mut input = call.input.as_object().filter(|_| call.action.is_opaque()).cloned();
    // The model words its captions anew each time.
    input.iter_mut().for_each(|input| input.retain(|name, _| name != "toolSummary" && name != "toolAction"));
    json!([call.tool, call.action, PathBuf::from_iter(call.cwd.components()).to_string_lossy(), input])
}
