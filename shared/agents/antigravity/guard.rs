//! The plugin's part in a stream-json session, and the files through which it works with the launcher.
//!
//! A rule of agy's covers more than was allowed: any repeat, and any content of a file. So each allow also
//! leaves a pass, and the hook denies what a rule would let through without one. It also hands over each
//! call's arguments, of which the stream has only a few.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};

use live_capture::antigravity::{project, tools};
use live_model::call::Call;
use live_model::json::text_of;
use live_model::text;
use live_os::home;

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

    pub fn issue_pass(&self, call: &Call) -> Result<()> {
        home::replace_file(&self.folder.join("passes").join(text::new_id()), effect(call).to_string().as_bytes())
    }

    /// Takes a `PreToolUse` payload, and says whether agy's rules may decide on its call.
    pub fn admits(&self, payload: &Value, cwd: &Path, project: &project::File) -> Result<bool> {
        let report = self.report(text_of(&payload["conversationId"]), &payload["stepIdx"]);
        home::replace_file(&report, payload["toolCall"].to_string().as_bytes())?;
        let call = tools::hooked_call(payload, cwd);
        Ok(!project.may_cover(&call)? || self.take_pass(&call))
    }

    fn take_pass(&self, call: &Call) -> bool {
        let (wanted, passes) = (Some(effect(call)), std::fs::read_dir(self.folder.join("passes")));
        let mut paths = passes.into_iter().flatten().flatten().map(|entry| entry.path());
        paths.any(|path| read(&path) == wanted && std::fs::remove_file(path).is_ok())
    }

    /// All the arguments of the call in a step of the stream, if its hook has run.
    pub fn arguments(&self, step: &Value) -> Option<Value> {
        let (report, started) = (self.report(text_of(&step["conversation_id"]), &step["step_index"]), Instant::now());
        while !report.exists() && step["state"] == "ACTIVE" && started.elapsed() < HOOK_TIMEOUT {
            std::thread::sleep(POLL_INTERVAL);
        }
        read(&report).filter(|call| call["name"] == step["tool_info"]["name"]).map(|call| call["args"].clone())
    }

    fn report(&self, conversation: &str, step: &Value) -> PathBuf {
        let conversation = conversation.replace(|character: char| !character.is_ascii_alphanumeric(), "");
        self.folder.join(format!("{conversation}-{}", step.as_u64().unwrap_or_default()))
    }

    /// For the end of a turn. Errors are ignored: a leftover pass allows nothing once its rule is revoked.
    pub fn clear(&self) {
        let _ = std::fs::remove_dir_all(&self.folder);
    }
}

fn read(path: &Path) -> Option<Value> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

/// What a call does, which is equal for a call that is made again.
pub fn effect(call: &Call) -> Value {
    let mut input = call.input.as_object().filter(|_| call.action.is_opaque()).cloned();
    // The model words its captions anew each time.
    input.iter_mut().for_each(|input| input.retain(|name, _| name != "toolSummary" && name != "toolAction"));
    json!([call.tool, call.action, PathBuf::from_iter(call.cwd.components()).to_string_lossy(), input])
}
