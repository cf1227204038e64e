//! What each of Gemini's hooks records, and the messages that it hands on.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::tools::{self, ASK_USER, ENTER_PLAN, EXIT_PLAN, INVOKE_AGENT, SOME_SUBAGENT, ToolUse};
use super::transcript::{self, Progress};
use super::turn::{self, Dialog, TURN};
use super::{IN_SHELL, SESSION, STAMP, STARTED, conversations};
use crate::hook::{TRIPPED, contains_typed};
use crate::open_calls::{self, OpenCall, input_digest};
use crate::{Hook, Recording, saved};
use live_model::event::{Answer, Body, NewEvent, Outcome};
use live_model::{call, clock, subagent, text};
use live_os::lock::Lock;
use live_os::{env, paths};
use live_store::{CONVERSATION, Change, Store};

/// What Gemini adds to a prompt that mentions files.
pub(crate) const REFERENCED_FILES: &str = "\n--- Content from referenced files ---";
/// The messages with which `AfterAgent` has started another turn. They come back as its prompt.
const CONTINUATION: &str = "gemini:continuation";
/// How the result of a command that Esc stopped begins.
const CANCELLED: &str = "Command was cancelled by user";
const LOCK_TIMEOUT: Duration = Duration::from_secs(5);

pub fn record(hook: &Hook) -> Result<Recording> {
    let run = Run::new(hook);
    match hook.text("hook_event_name") {
        "BeforeTool" => {
            let tool_use = run.claim_call();
            Ok([turn::call_opened(hook.log(), &tool_use), vec![tool_use.call().event().into()]].concat().into())
        }
        "AfterTool" => Ok(run.after_tool()),
        _ if run.nested => Ok(Recording::default()),
        "SessionStart" if hook.text("source") == "clear" => {
            Ok([Change::conversation_cleared().into(), run.attach()].concat().into())
        }
        "SessionStart" => Ok([run.attach(), crate::worktree::follow_start(hook)].concat().into()),
        "BeforeAgent" => Ok(run.before_agent()),
        "Notification" if hook.text("notification_type") == "ToolPermission" => Ok(vec![run.dialog().opened()].into()),
        "AfterAgent" => Ok(run.after_agent()),
        _ => Ok(Recording::default()),
    }
}

/// Records the transcript up to now, and returns the call in a `BeforeTool` payload.
pub fn new_call(hook: &Hook) -> ToolUse {
    Run::new(hook).claim_call()
}

/// The result of `invoke_agent` says why its subagent ended, and holds the report.
fn subagent_ends(invoked: &ToolUse, ok: bool, output: &str) -> Vec<Change> {
    let (head, report) = output.split_once("\nResult:\n").unwrap_or(("", output));
    let is_done = ok && head.split_once("Termination Reason: ").is_none_or(|(_, why)| why.starts_with("GOAL"));
    // The built-in generalist wraps its words in JSON.
    let wrapped = live_model::json::parse(report.as_bytes()).unwrap_or_default();
    let only_field = wrapped.as_object().filter(|fields| fields.len() == 1).and_then(|fields| fields.values().next());
    let report = only_field.and_then(Value::as_str).unwrap_or(report);
    let reply = NewEvent::new(Body::Reply { text: report.trim().into() }).subagent(Some(invoked.id.clone()));
    let ending = match is_done {
        true => vec![reply, subagent::end(&invoked.id, Outcome::Done, None)],
        false => vec![subagent::end(&invoked.id, Outcome::Failed, Some(output))],
    };
    [invoked.subagent_start()].into_iter().chain(ending).map(Into::into).collect()
}

struct Run<'a> {
    hook: &'a Hook<'a>,
    progress: Option<Progress>,
    /// Started by `live gemini`, and not by drop-in hooks.
    launched: bool,
    /// The session's Gemini ran this one as a shell command, so it inherited the session's variables.
    nested: bool,
}

impl<'a> Run<'a> {
    fn new(hook: &'a Hook<'a>) -> Self {
        let launched = env::text(SESSION).as_deref() == Some(hook.session);
        let progress = hook.store.and_then(|store| {
            let caught_up = transcript::catch_up(store, hook.session);
            caught_up.inspect_err(|error| store.home().log(format_args!("gemini's transcript: {error:#}"))).ok()?
        });
        Self { hook, progress, launched, nested: launched && env::text(IN_SHELL).is_some() }
    }

    fn attach(&self) -> Vec<Change> {
        let (hook, mut changes) = (self.hook, vec![Change::note(CONVERSATION, self.hook.text("session_id"))]);
        // The gate is in the same extension, or the same settings, as this hook.
        changes.push(Change::GateWorks);
        changes.extend(hook.note(STARTED).is_none().then(|| Change::note(STARTED, clock::now().to_string())));
        let named = Path::new(hook.text("transcript_path"));
        // The transcript is `tmp/PROJECT/chats/FILE` in Gemini's folder.
        changes.extend(saved::earlier_turns(hook, |id| conversations::import(named.ancestors().nth(4)?, id)));
        changes.extend(transcript::attach(hook.log(), named, hook.text("timestamp")));
        changes
    }

    /// Hooks of parallel calls run concurrently. The lock stops two of them from taking the same id.
    fn lock_calls(&self) -> Option<(&Store, Lock)> {
        let store = self.hook.store?;
        let path = store.home().session_dir(self.hook.session).join("calls.lock");
        Some((store, Lock::take(&path, LOCK_TIMEOUT).ok()??))
    }

    /// The call that is beginning. If the step has several calls of its tool, it is stored at once to reserve its id.
    fn claim_call(&self) -> ToolUse {
        let scheduled = self.progress.iter().flat_map(|progress| &progress.scheduled);
        let is_contested = scheduled.filter(|call| call.tool == self.hook.text("tool_name")).count() > 1;
        let locked = is_contested.then(|| self.lock_calls()).flatten();
        let tool_use = self.new_call();
        if let Some((store, _lock)) = locked {
            let call = tool_use.call();
            // The caller stores these again, and reports a failure.
            let _ = store.record(self.hook.session, vec![OpenCall::new(&call, &tool_use).save(), call.event().into()]);
        }
        tool_use
    }

    /// The open call that has ended. If several are of its tool, it is closed at once so that no other hook takes it.
    fn take_open_call(&self) -> Option<ToolUse> {
        let (hook, stamp) = (self.hook, env::text(STAMP).unwrap_or_default());
        let input = &hook.payload["tool_input"];
        let differs = |open: &ToolUse| open.input != *input && open.stamped(&stamp).as_ref() != Some(input);
        let locked = self.lock_calls();
        let mut open = turn::calls(hook.log());
        open.retain(|open| open.tool == hook.text("tool_name"));
        let is_contested = open.len() > 1;
        // Of identical calls, the one that ran is one that has been allowed.
        let ended = open.into_iter().min_by_key(|open| (differs(open), is_contested && hook.trips_gate(&open.id)))?;
        if let Some((store, _lock)) = locked.filter(|_| is_contested) {
            let _ = store.record(hook.session, vec![open_calls::close(&ended.id)]);
        }
        Some(ended)
    }

    /// No hook carries a call's id, but the transcript has it by the time of `BeforeTool`.
    fn new_call(&self) -> ToolUse {
        let (tool, input) = (self.hook.text("tool_name"), &self.hook.payload["tool_input"]);
        let scheduled = self.progress.iter().flat_map(|progress| &progress.scheduled).filter(|_| !self.nested);
        let unseen =
            scheduled.filter(|call| call.tool == tool && !self.hook.log().has_key(&format!("call:{}", call.id)));
        let digest = input_digest(input);
        let id = unseen.min_by_key(|call| call.digest != digest).map(|call| call.id.clone());
        let mut invoked = if id.is_none() { turn::calls(self.hook.log()) } else { Vec::new() };
        invoked.retain(|open| open.tool == INVOKE_AGENT);
        ToolUse {
            subagent: match &invoked[..] {
                [only] if !self.nested => Some(only.id.clone()),
                [] if !self.nested => None,
                _ => Some(SOME_SUBAGENT.into()),
            },
            id: id.unwrap_or_else(text::new_id),
            tool: tool.into(),
            input: input.clone(),
            cwd: self.hook.payload["cwd"]
                .as_str()
                .map_or_else(|| std::env::current_dir().unwrap_or_default(), Into::into),
        }
    }

    fn before_agent(&self) -> Recording {
        let prompt = self.hook.text("prompt");
        let mut changes = self.attach();
        changes.push(Change::note(TURN, text::new_id()));
        let sent = self.hook.sent_messages();
        let typed = sent.iter().find(|message| contains_typed(&message.signed(), prompt));
        let is_continuation = self.hook.note(CONTINUATION).is_some_and(|text| prompt.contains(&text));
        changes.extend([Change::forget(CONTINUATION), Change::Working(true)]);
        match typed {
            Some(message) => changes.push(message.delivered().into()),
            None if is_continuation => {}
            None => changes
                .push(Body::Prompt { text: prompt.split(REFERENCED_FILES).next().unwrap_or(prompt).into() }.into()),
        }
        let first = self.hook.take_briefing().into_iter().chain(self.hook.take_next_turn_notes(&mut changes));
        self.with_messages(changes, first.collect())
    }

    /// Hands the queued messages to the model, after `first`.
    fn with_messages(&self, mut changes: Vec<Change>, first: Vec<String>) -> Recording {
        let texts: Vec<String> = first.into_iter().chain(self.hook.take_messages(&mut changes)).collect();
        let reply = json!({"hookSpecificOutput": {"additionalContext": texts.join("\n\n")}});
        Recording { changes, stdout: if texts.is_empty() { String::new() } else { reply.to_string() } }
    }

    fn dialog(&self) -> Dialog {
        let details = &self.hook.payload["details"];
        let detail = |name: &str| details[name].as_str().unwrap_or_default();
        let is_about = |open: &ToolUse| match detail("type") {
            "exec" => open.tool == tools::SHELL && open.text("command").contains(detail("command")),
            "edit" => {
                let path = paths::resolve(&open.cwd, open.text("file_path"));
                open.is_gated() && path == paths::resolve(&open.cwd, detail("filePath"))
            }
            "mcp" => open.tool.ends_with(detail("toolName")),
            "info" => !open.tool.starts_with("mcp_") && !["write_file", "replace", tools::SHELL].contains(&&*open.tool),
            tool => open.tool == tool,
        };
        let taken = turn::dialogs(self.hook.log());
        let mut fitting = turn::calls(self.hook.log());
        fitting.retain(|open| is_about(open) && !taken.iter().any(|dialog| dialog.id == open.id));
        let call = fitting.into_iter().min_by_key(|open| (!open.is_gated(), open.text("command").len()));
        let plan = call.iter().filter(|call| call.tool == EXIT_PLAN).find_map(|call| {
            live_os::preview::preview_file(&Path::new(&env::text("GEMINI_PLANS_DIR")?).join(call.text("plan_filename")))
        });
        let shows = ["command", "fileName", "toolName"].map(detail).concat();
        Dialog { id: call.as_ref().map_or_else(text::new_id, |call| call.id.clone()), call, shows, plan }
    }

    fn after_tool(&self) -> Recording {
        let response = &self.hook.payload["tool_response"];
        let content = tools::content_text(&response["llmContent"]);
        let was_cancelled = content.trim_start_matches("<untrusted_context>\n").starts_with(CANCELLED);
        let (open, is_in_turn) = (self.take_open_call(), self.hook.log().is_in_turn());
        // Esc ends the turn and closes its calls before their last hook runs.
        let turn_has_ended = !is_in_turn && !self.nested && self.hook.note(TURN).is_some();
        if open.is_none() && (was_cancelled || turn_has_ended) {
            return Recording::default();
        }
        let id_is_known = open.is_some() || is_in_turn;
        let ended = open.unwrap_or_else(|| self.new_call());
        let (id, call) = (&ended.id, ended.call());
        let (ok, output) = tools::outcome(&ended.tool, &content);
        let ok = ok && !was_cancelled;
        let mut changes = vec![call.event().into()];
        let display = &response["returnDisplay"];
        let plan_approved = display.as_str().is_some_and(|shown| shown.starts_with("Plan approved"));
        if turn::dialogs(self.hook.log()).iter().any(|dialog| dialog.id == *id) {
            let given = live_model::json::parse(output.as_bytes()).unwrap_or_default();
            let answer_to = |index: usize| given["answers"][index.to_string()].as_str().unwrap_or_default().to_owned();
            let answers = (0..ended.questions().len()).filter(|_| ended.tool == ASK_USER).map(answer_to).collect();
            let answer = if ended.tool == EXIT_PLAN && !plan_approved { Answer::Deny } else { Answer::Allow };
            changes.push(Change::AnsweredInTerminal { call: id.clone(), answer, answers });
        }
        changes
            .push(call::result(id, ok && response["error"].is_null(), &output).subagent(call.subagent.clone()).into());
        if let (Some(path), Some(after)) = (display["filePath"].as_str(), display["newContent"].as_str()) {
            let before = display["originalContent"].as_str().filter(|_| display["isNewFile"] != true);
            let diff = text::unified_diff(path, before, after);
            changes.push(call::file_diff(id, path, diff).subagent(call.subagent.clone()).into());
        }
        changes.extend(Change::pictures(id, call.subagent.as_deref(), &response["llmContent"]));
        if response["error"].is_null() && ended.subagent.is_none() {
            changes.extend(tools::tasks(&ended.tool, &ended.input));
        }
        match ended.tool.as_str() {
            INVOKE_AGENT => changes.extend(subagent_ends(&ended, ok && response["error"].is_null(), &output)),
            ENTER_PLAN => changes.push(Change::PermissionMode("plan".into())),
            EXIT_PLAN if plan_approved => changes.push(Change::PermissionMode("default".into())),
            _ => {}
        }
        changes.extend(turn::call_closed(id));
        if ended.is_gated() && id_is_known {
            changes.push(Change::ran(&call));
            if self.hook.trips_gate(id) {
                return Recording { changes, stdout: json!({"continue": false, "stopReason": TRIPPED}).to_string() };
            }
        }
        // After Esc, Gemini throws away the hook's reply, and any message in it would be lost.
        let reaches_model = !(ended.subagent.is_some() || was_cancelled || turn_has_ended);
        if reaches_model { self.with_messages(changes, Vec::new()) } else { changes.into() }
    }

    fn after_agent(&self) -> Recording {
        let reply = self.hook.text("prompt_response");
        let mut changes = Vec::new();
        if self.progress.is_none() && !reply.trim().is_empty() {
            changes.push(Body::Reply { text: reply.into() }.into());
        }
        changes.extend(turn::end(self.hook.log(), "the turn ended"));
        // Gemini shows this route as a blocked turn, so it is used only when messages cannot be typed.
        let can_type = self.launched && env::channel_enabled();
        let messages = if can_type { Vec::new() } else { self.hook.take_messages(&mut changes) };
        if messages.is_empty() {
            return changes.into();
        }
        let text = messages.join("\n\n");
        changes.push(Change::note(CONTINUATION, &text));
        Recording { changes, stdout: json!({"decision": "deny", "reason": text}).to_string() }
    }
}
