//! Turning `session/update` notifications into events.

use anyhow::Result;
use serde_json::Value;

use super::calls::ToolCall;
use super::state::Acp;
use super::subagents;
use super::{Dialect, content, progress};
use crate::headless::Run;
use live_model::call::{self, Call};
use live_model::event::Body;
use live_model::event::Outcome;
use live_model::json::text_of;
use live_model::subagent;

impl Acp {
    pub(super) fn update(&mut self, run: &mut Run, update: &Value) -> Result<()> {
        let piece = &*content::text(&update["content"]);
        match text_of(&update["sessionUpdate"]) {
            // Some agents go on replaying a loaded session after their response.
            "agent_message_chunk" | "agent_thought_chunk" | "tool_call" | "tool_call_update" | "plan"
                if run.launch.resume.is_some() && !run.has_had_turn() => {}
            "agent_message_chunk" => {
                self.follow_message(run, update);
                if let Some(mode) = (self.dialect.announced_mode)(piece) {
                    self.settings.mode = Some(mode.into());
                    return self.follow_mode(run);
                }
                run.stream_reply(piece);
                self.turn.counted |= record_usage(run, &update["_meta"]["usage"]);
            }
            "agent_thought_chunk" => {
                self.follow_message(run, update);
                run.stream_thinking(piece);
            }
            "tool_call" | "tool_call_update" => {
                self.update_call(run, update);
                self.read_transcript(run);
            }
            "plan" => progress::record_tasks(run, &update["entries"]),
            "usage_update" => progress::record_meter(run, update),
            "available_commands_update" => self.record_commands(run, &update["availableCommands"]),
            "config_option_update" | "current_mode_update" => {
                self.settings.learn(update);
                self.record_model(run);
                return self.follow_mode(run);
            }
            _ => {}
        }
        Ok(())
    }

    /// A chunk with a new id begins a new message.
    fn follow_message(&mut self, run: &mut Run, chunk: &Value) {
        let id = chunk["messageId"].as_str().map(str::to_owned);
        if id.is_some() && std::mem::replace(&mut self.turn.message_id, id) != self.turn.message_id {
            run.end_text();
        }
    }

    /// Merges what is said of a call, and returns the call as it now stands.
    pub(super) fn merge_call(&mut self, run: &Run, update: &Value) -> (Call, &mut ToolCall) {
        let id = text_of(&update["toolCallId"]);
        let known = self.calls.entry(id.into()).or_insert_with(|| ToolCall::new(run.unused_call_id(id)));
        known.merge(update);
        if let Some(missing) = (self.dialect.complete)(&known.fields, &run.launch.cwd) {
            known.merge(&missing);
        }
        (known.to_call(&self.dialect, &run.launch.cwd), known)
    }

    fn update_call(&mut self, run: &mut Run, update: &Value) {
        let id = text_of(&update["toolCallId"]);
        if update["sessionUpdate"] == "tool_call_update"
            && !self.calls.contains_key(id)
            && self.turn.finished.contains_key(id)
        {
            return;
        }
        let Dialect { is_housekeeping, in_progress_means_running, completes_refused_calls, .. } = self.dialect;
        let (call, known) = self.merge_call(run, update);
        let (ended, running) = (matches!(known.status(), "completed" | "failed"), known.status() == "in_progress");
        let completed = known.status() == "completed" && !(completes_refused_calls && known.asked && !known.allowed);
        // A pending call is often a placeholder, whose input is still to come.
        if !ended && !running {
            return run.end_text();
        }
        run.record_call(&call);
        let ran = completed || known.exit_code().is_some() || (running && in_progress_means_running);
        if ran && known.changes_things() && !known.allowed && !known.reported && !is_housekeeping(&run.launch, &call) {
            known.reported = true;
            run.report_unasked(&call);
        }
        if running {
            return subagents::start(&call).into_iter().for_each(|start| run.record(start));
        }
        let ok = completed && known.exit_code().is_none_or(|code| code == 0);
        let text = known.denial.clone().filter(|_| !completed).unwrap_or_else(|| known.text());
        run.record(call::result(&call.id, ok, &text));
        subagents::end(&call, ok, &text).into_iter().for_each(|event| run.record(event));
        known.pictures(&call.id).into_iter().for_each(|picture| run.record(picture));
        for (path, diff) in known.changes().into_iter().filter(|_| completed) {
            run.record(call::file_diff(&call.id, path, diff));
        }
        if completed {
            progress::record_tasks_of(run, &call);
        }
        self.calls.remove(id);
        self.turn.finished.insert(id.into(), call.id.clone());
        run.withdraw(|asked| asked.call.id == call.id);
    }

    /// Gives a result to the calls that a turn leaves without one.
    pub(super) fn close_calls(&mut self, run: &mut Run) {
        for (_, known) in self.calls.drain() {
            let call = known.to_call(&self.dialect, &run.launch.cwd);
            run.record_call(&call);
            let denied = known.denial.as_deref().map(|denial| call::result(&call.id, false, denial));
            run.record(denied.unwrap_or_else(|| call::unfinished(&call.id, "the turn ended")));
            run.record(subagent::end(&call.id, Outcome::Stopped, None));
            if known.status() == "in_progress"
                && known.changes_things()
                && !known.asked
                && !known.reported
                && !run.interrupted()
            {
                run.report_unasked(&call);
            }
        }
    }
}

/// Returns whether any usage was reported.
pub(super) fn record_usage(run: &mut Run, usage: &Value) -> bool {
    let [input_tokens, output_tokens] = ["inputTokens", "outputTokens"].map(|name| usage[name].as_i64().unwrap_or(0));
    let any = input_tokens > 0 || output_tokens > 0;
    if any {
        run.record(Body::Usage { input_tokens, output_tokens });
    }
    any
}
