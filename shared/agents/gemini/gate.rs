//! The gate as Gemini's `BeforeTool` hook, and the replies that Gemini understands.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{Gemini, extension, receipt, screen};
use crate::{GateHook, Reply};
use live_capture::Hook;
use live_capture::gemini::{record, tools, turn};
use live_model::call;
use live_os::env;
use live_session::gate::{self, Gate};
use live_store::Change;
use live_terminal::Terminal;

impl GateHook for Gemini {
    fn agent(&self) -> &'static str {
        live_capture::gemini::NAME
    }

    fn gate(&self, hook: &Hook, gate: &Gate) -> Result<Reply> {
        let is_call = !hook.text("tool_name").is_empty() && hook.payload["tool_input"].is_object();
        ensure!(hook.text("hook_event_name") == "BeforeTool" && is_call, "the payload is not a BeforeTool call");
        if hook.args.iter().any(|arg| arg == receipt::CHECK) {
            // The gate has given the reason for its own denial.
            let allowed = !tools::is_gated(hook.text("tool_name")) || receipt::take(hook)?;
            return Ok(if allowed { self.abstain(hook.payload) } else { json!({"decision": "deny"}).into() });
        }
        let tool_use = record::new_call(hook);
        let (call, opened) = (tool_use.call(), turn::call_opened(&tool_use)?);
        let record = |changes| hook.store.map_or(Ok(()), |store| store.record(hook.session, changes));
        if !tool_use.is_gated() {
            // Recording never harms the agent.
            let _ = record(vec![opened, call.event().into()]);
            return Ok(self.abstain(hook.payload));
        }
        let in_new_mode = follow_plan_mode(hook, gate)?;
        let answer = in_new_mode.as_ref().unwrap_or(gate).ask(&call, vec![opened])?;
        record(Vec::from_iter(receipt::leave(hook, &call.id, answer.answer.allows())))?;
        if !answer.answer.allows() {
            let reason = gate::denial(&answer);
            let result = call::result(&call.id, false, &reason).subagent(call.subagent);
            record([result.into()].into_iter().chain(turn::call_closed(&call.id)).collect())?;
            return Ok(self.refuse(hook.payload, &reason));
        }
        Ok(match env::text(extension::STAMP).and_then(|stamp| tool_use.stamped(&stamp)) {
            Some(input) => json!({"decision": "allow", "hookSpecificOutput": {"tool_input": input}}).into(),
            None => self.abstain(hook.payload),
        })
    }

    fn refuse(&self, _payload: &Value, reason: &str) -> Reply {
        json!({"decision": "deny", "reason": reason}).into()
    }

    /// A bare allow decides nothing: any other hook's denial wins, and Gemini's policy still follows.
    fn abstain(&self, _payload: &Value) -> Reply {
        json!({"decision": "allow"}).into()
    }
}

/// No hook reports Shift+Tab or `/plan`, so the mode is read off the screen. If it has changed, this records it and
/// gives a gate that knows.
fn follow_plan_mode<'a>(hook: &Hook<'a>, gate: &Gate) -> Result<Option<Gate<'a>>> {
    let Some(store) = hook.store else { return Ok(None) };
    let drawn = Terminal::of(store.home(), hook.session).and_then(|terminal| terminal.screen()).ok();
    let was_in_plan = gate.session().permission_mode.as_deref() == Some("plan");
    let Some(in_plan) = drawn.as_ref().and_then(screen::is_in_plan_mode).filter(|now| *now != was_in_plan) else {
        return Ok(None);
    };
    store.record(hook.session, vec![Change::PermissionMode(if in_plan { "plan" } else { "default" }.into())])?;
    let mut renewed = Gate::new(store, hook.session)?;
    renewed.abandoned = gate.abandoned.clone();
    Ok(Some(renewed))
}
