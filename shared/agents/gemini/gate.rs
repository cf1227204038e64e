//! The gate as Gemini's `BeforeTool` hook, and the replies that Gemini understands.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{Gemini, extension, receipt, screen};
use crate::{GateHook, Reply};
use live_capture::Hook;
use live_capture::gemini::{record, turn};
use live_model::call;
use live_model::event::Answer;
use live_os::env;
use live_session::gate::{self, Ask, Facts, Gate, Patience, PlanMode};
use live_store::Change;
use live_terminal::Terminal;

impl GateHook for Gemini {
    fn agent(&self) -> &'static str {
        live_capture::gemini::NAME
    }

    fn patience(&self, _hook: &Hook, gate: &Gate) -> Patience {
        Patience { stops_turn: !gate.session().headless, ..Patience::default() }
    }

    fn gate(&self, hook: &Hook, gate: &Gate) -> Result<Reply> {
        let is_call = !hook.text("tool_name").is_empty() && hook.payload["tool_input"].is_object();
        ensure!(hook.text("hook_event_name") == "BeforeTool" && is_call, "the payload is not a BeforeTool call");
        if hook.args.iter().any(|arg| arg == receipt::CHECK) {
            // The gate has given the reason for its own denial.
            return Ok(if receipt::take(hook)? {
                self.abstain(hook.payload)
            } else {
                json!({"decision": "deny"}).into()
            });
        }
        let tool_use = record::new_call(hook);
        let call = tool_use.call();
        let opened = turn::call_opened(hook.log(), &tool_use);
        let record = |changes| hook.store.map_or(Ok(()), |store| store.record(hook.session, changes));
        let mut facts = super::facts::of(&call, || super::settings::user_dir(None).ok());
        facts.exempt |= hook.has_arg(live_capture::hook_run::PATTERNS_ONLY);
        let plan_mode = if facts.exempt { None } else { mode_on_screen(hook) };
        let changed = plan_mode.filter(|mode| (*mode == PlanMode::Native) != gate.session().is_planning());
        let changed = changed.map(|mode| if mode == PlanMode::Native { "plan" } else { "default" });
        let context = changed.map(|name| Change::PermissionMode(name.into())).into_iter().chain(opened).collect();
        let answer = gate.ask(&call, Ask::Permission(Facts { plan_mode, ..facts }), context)?;
        if let Some((receipt, store)) = receipt::leave(hook, &call.id, answer.answer.allows()).zip(hook.store) {
            // Not spooled, since the second hook reads only the log.
            store.write(|tx| tx.apply(hook.session, [receipt]))?;
        }
        if !answer.answer.allows() {
            let reason = gate::denial(&answer);
            let result = call::result(&call.id, false, &reason).subagent(call.subagent.clone());
            record([result.into()].into_iter().chain(turn::call_closed(&call.id)).collect())?;
            if answer.answer == Answer::Timeout && gate.patience.stops_turn {
                // Gemini runs no `AfterAgent` hook after this reply.
                if call.subagent.is_none() {
                    record(turn::end(hook.log(), "the turn has stopped"))?;
                }
                // The hook's wrapper accepts only a reply that starts with `decision`.
                let (reason, stopped) = (json!(reason), json!(gate::STOPPED));
                let stdout =
                    format!(r#"{{"decision":"deny","reason":{reason},"continue":false,"stopReason":{stopped}}}"#);
                return Ok(Reply { stdout, ..Reply::default() });
            }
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

/// No hook reports Shift+Tab or `/plan`, so the mode is read off the screen.
fn mode_on_screen(hook: &Hook) -> Option<PlanMode> {
    let drawn = Terminal::of(hook.store?.home(), hook.session).and_then(|terminal| terminal.screen()).ok()?;
    Some(if screen::is_in_plan_mode(&drawn)? { PlanMode::Native } else { PlanMode::Off })
}
