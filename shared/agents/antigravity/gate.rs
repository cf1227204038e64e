//! The gate as Antigravity's `PreToolUse` hook. One unknown field would void a whole reply.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::guard::{self, Guard};
use super::{Antigravity, SKIPS_PROMPT, plugin};
use crate::{GateHook, Reply};
use live_capture::Hook;
use live_capture::antigravity::record::{call, catch_up, event, only_guards, project_file};
use live_os::env;
use live_session::gate::{self, Gate};

impl GateHook for Antigravity {
    fn agent(&self) -> &'static str {
        live_capture::antigravity::NAME
    }

    fn gate(&self, hook: &Hook, gate: &Gate) -> Result<Reply> {
        let is_call = hook.payload["toolCall"]["name"].is_string() && matches!(event(hook), "PreToolUse" | "");
        ensure!(is_call, "the payload is not a PreToolUse call");
        let store = hook.store.context("the log is not open")?;
        if only_guards(hook) {
            let guard = Guard::of(&store.home().session_dir(hook.session));
            return Ok(match guard.admits(hook.payload, store, gate, &project_file(hook)?)? {
                true => self.abstain(hook.payload),
                false => self.refuse(hook.payload, guard::DENIAL),
            });
        }
        let subagent = catch_up(hook, |_| Vec::new())
            .inspect_err(|error| store.home().log(format_args!("agy's transcript: {error:#}")));
        let (call, open) = call(hook, subagent.unwrap_or_default());
        let answer = gate.ask(&call, gate::Ask::Permission(super::facts::of(&call)), vec![open.save()])?;
        if answer.answer.allows() {
            return Ok(json!({"decision": env::text(plugin::ALLOW).unwrap_or(SKIPS_PROMPT.into())}).into());
        }
        let reason = gate::denial(&answer);
        store.record(hook.session, open.finish(false, &reason).into())?;
        Ok(self.refuse(hook.payload, &reason))
    }

    fn refuse(&self, _payload: &Value, reason: &str) -> Reply {
        json!({"decision": "deny", "reason": reason}).into()
    }

    fn abstain(&self, _payload: &Value) -> Reply {
        Reply { stdout: plugin::ABSTAIN.into(), ..Reply::default() }
    }
}
