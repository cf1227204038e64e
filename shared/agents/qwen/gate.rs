//! The hooks that decide on a call of Qwen's.
//!
//! Qwen settles its own permissions first, and no `PreToolUse` hook can skip its prompt. So `PermissionRequest`
//! lets each call on to `PreToolUse`, which asks in every mode and in subagents too. Qwen runs a tool whose hook was
//! killed, so a second `PreToolUse` hook starts when the first has ended, and denies any call that has no allow.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::{Qwen, facts};
use crate::{GateHook, Reply, step_gate};
use live_capture::Hook;
use live_capture::hook_run::{AGENT_RULES, PATTERNS_ONLY};
use live_capture::qwen::{FORMAT, NAME, record, tools};
use live_model::call::Call;
use live_model::json::text_of;
use live_os::{env, process};
use live_session::gate::{self, Facts, Gate, Patience, PlanMode};

/// Makes `live-gate` the second hook.
pub const CHECK: &str = "--check-allow";
/// `plugins/qwen/patience.js` sets this to the id of a process in which Qwen waits for its hooks with no limit.
const PATIENT: &str = "LIVE_QWEN_PATIENT";
/// Any other Qwen runs the tool after 60 s. The rest is for stopping the turn, and for the user's own hooks.
const LIMIT: Duration = Duration::from_secs(45);
/// Whatever makes the first hook hang may hold the second too, so the two together must end within those 60 s.
const LIFETIME: Duration = Duration::from_secs(50);
const CHECK_LIFETIME: Duration = Duration::from_secs(7);

impl GateHook for Qwen {
    fn agent(&self) -> &'static str {
        NAME
    }

    fn patience(&self, _hook: &Hook, _gate: &Gate) -> Patience {
        match is_patient() {
            true => Patience::default(),
            false => Patience { outlasts_extensions: false, limit: LIMIT, ..Patience::default() },
        }
    }

    fn lifetime(&self, args: &[String]) -> Duration {
        match args.iter().any(|arg| arg == CHECK) {
            _ if is_patient() => Duration::MAX,
            true => CHECK_LIFETIME,
            false => LIFETIME,
        }
    }

    fn awaits_checkpoint(&self, hook: &Hook) -> bool {
        !hook.has_arg(CHECK)
    }

    fn gate(&self, hook: &Hook, gate: &Gate) -> Result<Reply> {
        let (tool, input) = (hook.text("tool_name"), &hook.payload["tool_input"]);
        ensure!(!tool.is_empty() && input.is_object(), "the payload names no tool call");
        let allow = json!({"hookSpecificOutput": {"decision": {"behavior": "allow"}}});
        let (call, reply) = match hook.text("hook_event_name") {
            _ if tools::is_dialog(tool) => return Ok(self.abstain(hook.payload)),
            "PreToolUse" if hook.has_arg(CHECK) => return check(hook),
            "PreToolUse" => (None, json!({})),
            "PermissionRequest" if !hook.has_arg(AGENT_RULES) => return Ok(allow.into()),
            // This payload has no id, and only the main agent's calls are in the transcript.
            "PermissionRequest" if record::subagent(hook).is_some() => (None, allow),
            "PermissionRequest" => (FORMAT.identify(hook, input, &|open| open.tool == tool).ok(), allow),
            other => bail!("{other:?} is not an event that asks for a decision"),
        };
        let steps = record::begin(hook);
        let call = call.unwrap_or_else(|| record::call(&steps, hook));
        let answer = step_gate::ask(gate, steps, &call, facts_of(hook, gate, &call))?;
        Ok(if answer.answer.allows() { reply.into() } else { self.refuse(hook.payload, &gate::denial(&answer)) })
    }

    /// It suits both events. A later hook's allow replaces our `permissionDecision`, but not our `continue`.
    fn refuse(&self, payload: &Value, reason: &str) -> Reply {
        if tools::is_dialog(text_of(&payload["tool_name"])) {
            return self.abstain(payload);
        }
        let decision = json!({"behavior": "deny", "message": reason});
        let specific = json!({"permissionDecision": "deny", "permissionDecisionReason": reason, "decision": decision});
        json!({"continue": false, "stopReason": reason, "hookSpecificOutput": specific}).into()
    }

    fn abstain(&self, _payload: &Value) -> Reply {
        json!({}).into()
    }
}

fn is_patient() -> bool {
    let qwen = process::ancestors().find(|found| !found.is_shell());
    qwen.is_some_and(|qwen| env::text(PATIENT) == Some(qwen.id.to_string()))
}

fn facts_of(hook: &Hook, gate: &Gate, call: &Call) -> Facts {
    // A subagent has a mode of its own, and must also respect the main agent's.
    let plans = hook.text("permission_mode") == "plan" || (call.subagent.is_some() && gate.session().is_planning());
    let is_for_patterns = hook.text("hook_event_name") == "PreToolUse"
        && [AGENT_RULES, PATTERNS_ONLY].iter().any(|flag| hook.has_arg(flag));
    Facts {
        plan_mode: Some(if plans { PlanMode::Native } else { PlanMode::Off }),
        exempt: is_for_patterns,
        is_repeat_of: Facts::second_check().is_repeat_of.filter(|_| is_for_patterns),
        ..facts::of(call)
    }
}

/// Qwen shows this denial's `reason` only if the first hook has given none.
fn check(hook: &Hook) -> Result<Reply> {
    let id = hook.payload["tool_call_id"].as_str().unwrap_or(hook.text("tool_use_id"));
    let newest = hook.store.context("the log is not open")?.asked_about(hook.session, id)?.pop();
    Ok(match newest.and_then(|(_, answer)| answer).is_some_and(|given| given.answer.allows()) {
        true => json!({}).into(),
        false => json!({"continue": false, "reason": gate::offline("the gate did not answer")}).into(),
    })
}
