//! The hooks that decide on a call of Claude's.
//!
//! Normally `PreToolUse` asks. Our backstop then raises `PermissionRequest`, which lets through
//! what was just allowed, and last our plugin checks the call as it is about to run (`ToolRun`).
//! Questions, plans and `--agent-rules` wait in `PermissionRequest` instead, where Claude shows its
//! own dialog at the same time. An MCP server's form waits in `Elicitation`.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::{Claude, final_call};
use crate::{GateHook, Reply};
use live_capture::Hook;
use live_capture::claude::tools::{self, is_dialog};
use live_capture::claude::{payload, record, stopping};
use live_capture::hook_run::{AGENT_RULES, GATED, LONG_TIMEOUT, PATTERNS_ONLY};
use live_capture::open_calls::input_digest;
use live_model::call::{self, Call};
use live_model::event::{Answer, Body, PermissionAnswer};
use live_model::form::Form;
use live_model::json::text_of;
use live_session::gate::{self, Ask, Facts, Gate, Patience, PlanMode};
use live_session::headless::Verdict;
use live_store::{Change, Store, Tx};

const SKILL_COMMAND: &str = "PreSkillShellCommand";
const STOPS: &str = "live carries out an interrupt";
const REWRITTEN: &str = "this is not the call that was approved; another hook may have changed it. \
    With hooks that rewrite calls, run `live --agent-rules claude`";

impl GateHook for Claude {
    fn agent(&self) -> &'static str {
        live_capture::claude::NAME
    }

    fn patience(&self, hook: &Hook, gate: &Gate) -> Patience {
        let event = hook.text("hook_event_name");
        Patience {
            // Drop-in hooks have always had the long time-out, and our plugin has none.
            outlasts_extensions: event != "PreToolUse" || hook.has_arg(GATED) || hook.has_arg(LONG_TIMEOUT),
            stops_turn: matches!(event, "PreToolUse" | "PermissionRequest") && !gate.session().headless,
            ..Patience::default()
        }
    }

    fn gate(&self, hook: &Hook, gate: &Gate) -> Result<Reply> {
        answer_hook(hook, gate).map(Reply::from)
    }

    fn refuse(&self, payload: &Value, reason: &str) -> Reply {
        refuse(payload, reason).into()
    }

    fn abstain(&self, _payload: &Value) -> Reply {
        json!({}).into()
    }
}

fn answer_hook(hook: &Hook, gate: &Gate) -> Result<Value> {
    if hook.text("hook_event_name") == "Elicitation" {
        return ask_form(hook, gate);
    }
    ensure!(
        !hook.text("tool_name").is_empty() && hook.payload["tool_input"].is_object(),
        "the payload names no tool call"
    );
    let store = hook.store.context("the log is not open")?;
    let call = payload::call(hook, hook.payload);
    match hook.text("hook_event_name") {
        "PreToolUse" if hook.has_arg(PATTERNS_ONLY) => check_patterns(hook, gate, call),
        "PreToolUse" if is_dialog(&call.tool) => {
            store.write(|tx| tx.apply(hook.session, record::call_begins(hook, &call)))?;
            Ok(pre_tool_use("ask", "live: waiting for an answer"))
        }
        // It starts no turn, so it goes without `call_begins`.
        "PreToolUse" if stopping::is_our_call(hook) => {
            Ok(decision(&ask(hook, gate, call, Facts { ordered: Some(STOPS), ..Facts::default() }, Vec::new())?))
        }
        "PreToolUse" => ask_before_call(hook, gate, call, Facts::default()),
        // If another plugin has kept the call from `PreToolUse`, or has changed it since, it is asked about now.
        "ToolRun" => {
            let call = tools::call(&call.id, &call.tool, &final_call::arguments(&call.input), &call.cwd, call.subagent);
            ask_before_call(
                hook,
                gate,
                call,
                Facts { is_repeat_of: Some(final_call::was_shown), denial_is_final: true, ..Facts::default() },
            )
        }
        "InlineCommand" => Ok(decision(&ask_about_inline_command(hook, gate, store, call)?)),
        SKILL_COMMAND => Ok(match ask_about_inline_command(hook, gate, store, call)? {
            answer if answer.answer.allows() => hook_decision(SKILL_COMMAND, "allow", ""),
            answer => hook_decision(SKILL_COMMAND, "deny", &gate::denial(&answer)),
        }),
        "PermissionRequest" if is_dialog(&call.tool) || hook.args.iter().any(|arg| arg == AGENT_RULES) => {
            ask_beside_dialog(hook, gate, identify(hook, store, call)?)
        }
        "PermissionRequest" => clear_backstop(hook, gate, store, call),
        other => bail!("{other:?} is not an event that asks for a decision"),
    }
}

/// A failed gate denies a call, but leaves a question, a plan or a form to Claude's own dialog.
fn refuse(payload: &Value, reason: &str) -> Value {
    match (text_of(&payload["hook_event_name"]), is_dialog(text_of(&payload["tool_name"]))) {
        ("PermissionRequest", true) | ("Elicitation", _) => json!({}),
        ("PermissionRequest", false) => denied(reason),
        (SKILL_COMMAND, _) => hook_decision(SKILL_COMMAND, "deny", reason),
        (_, true) => pre_tool_use("ask", reason),
        (_, false) => pre_tool_use("deny", reason),
    }
}

fn ask_before_call(hook: &Hook, gate: &Gate, call: Call, facts: Facts) -> Result<Value> {
    let context = record::call_begins(hook, &call);
    let answer = ask(hook, gate, call, facts, context)?;
    let mut reply = decision(&answer);
    if answer.answer == Answer::Timeout && gate.patience.stops_turn && payload::subagent(hook).is_none() {
        (reply["continue"], reply["stopReason"]) = (false.into(), gate::STOPPED.into());
        // Claude runs no `Stop` hook after this reply. Calls that time out together each come here.
        if let Some(store) = hook.store {
            let end = |tx: &Tx| match tx.is_past_time_out(hook.session)? {
                true => tx.apply(hook.session, [Change::from(Body::TurnEnd)]),
                false => Ok(()),
            };
            store.write(end)?;
        }
    }
    Ok(reply)
}

/// Leaves a call to Claude's own rules, unless a pattern has denied it or put it to a person.
fn check_patterns(hook: &Hook, gate: &Gate, call: Call) -> Result<Value> {
    if stopping::is_our_call(hook) {
        return Ok(json!({}));
    }
    let context = record::call_begins(hook, &call);
    let answer = ask(hook, gate, call, Facts { exempt: true, ..Facts::default() }, context)?;
    Ok(if answer.answer.allows() && answer.by_id.is_empty() { json!({}) } else { decision(&answer) })
}

/// Passes the very call that `PreToolUse` has allowed. Any other is recorded as a denied call of its own.
fn clear_backstop(hook: &Hook, gate: &Gate, store: &Store, mut call: Call) -> Result<Value> {
    let digest = input_digest(&call.input);
    for open in
        payload::open_calls(hook).into_iter().filter(|open| open.tool == call.tool && open.input_digest == digest)
    {
        if store.allow_of(hook.session, &open.id)?.is_some() {
            call.id = open.id;
        }
    }
    let (id, subagent) = (call.id.clone(), call.subagent.clone());
    let answer = ask(hook, gate, call, Facts { forbidden: Some(REWRITTEN), ..Facts::second_check() }, Vec::new())?;
    if answer.answer.allows() {
        return Ok(permission(json!({ "behavior": "allow" })));
    }
    let reason = gate::denial(&answer);
    store.record(hook.session, vec![call::result(&id, false, &reason).subagent(subagent).into()])?;
    Ok(denied(&reason))
}

/// A skill's `` !`command` ``. Claude reports nothing more of it, so its result is recorded here.
/// Our plugin asks in place of Claude's prompt, and the hook then checks whatever Claude is about to run.
fn ask_about_inline_command(hook: &Hook, gate: &Gate, store: &Store, call: Call) -> Result<PermissionAnswer> {
    let (id, subagent) = (call.id.clone(), call.subagent.clone());
    let facts = Facts { exempt: hook.has_arg(PATTERNS_ONLY), ..Facts::second_check() };
    let answer = ask(hook, gate, call, facts, Vec::new())?;
    let allowed = answer.answer.allows();
    let outcome = if allowed { "Its output goes into the skill's text".into() } else { gate::denial(&answer) };
    store.record(hook.session, vec![call::result(&id, allowed, &outcome).subagent(subagent).into()])?;
    Ok(answer)
}

fn decision(answer: &PermissionAnswer) -> Value {
    match answer.answer.allows() {
        true => pre_tool_use("allow", &format!("Allowed by {}", answer.by)),
        false => pre_tool_use("deny", &gate::denial(answer)),
    }
}

fn ask(hook: &Hook, gate: &Gate, call: Call, facts: Facts, context: Vec<Change>) -> Result<PermissionAnswer> {
    // A subagent has a mode of its own, and must also respect the main agent's.
    let inherited = call.subagent.is_some() && gate.session().is_planning();
    let mode = |name| if name == "plan" || inherited { PlanMode::Native } else { PlanMode::Off };
    let plan_mode = hook.payload["permission_mode"].as_str().map(mode);
    let facts = super::facts::of(&call, Facts { plan_mode, ..facts });
    gate.ask(&call, Ask::Permission(Facts { preview: Some(tools::with_preview), ..facts }), context)
}

fn ask_beside_dialog(hook: &Hook, gate: &Gate, call: Call) -> Result<Value> {
    // Claude takes a question or a plan as answered only when the input comes back with the allow.
    let mut allow = json!({ "behavior": "allow" });
    let answer = match call.tool.as_str() {
        tools::QUESTION => {
            let answer = gate.ask(&call, Ask::Questions(tools::questions(&call.input)), Vec::new())?;
            allow["updatedInput"] = tools::answered(call.input, &answer.answers);
            answer
        }
        tools::PLAN => {
            allow["updatedInput"] = call.input.clone();
            gate.ask(&call, Ask::Plan(text_of(&call.input["plan"]).into()), Vec::new())?
        }
        _ => ask(hook, gate, call, Facts::default(), Vec::new())?,
    };
    Ok(match answer.answer {
        Answer::Allow | Answer::Always => permission(allow),
        _ if answer.by == "terminal" => json!({}),
        Answer::Timeout => {
            permission(json!({ "behavior": "deny", "message": gate::denial(&answer), "interrupt": true }))
        }
        _ => denied(&gate::denial(&answer)),
    })
}

fn ask_form(hook: &Hook, gate: &Gate) -> Result<Value> {
    let form = Form::read(hook.text("mcp_server_name"), hook.payload);
    let call = form.call(hook.text("cwd").as_ref(), payload::subagent(hook));
    let verdict = Verdict::of(Ok(gate.ask(&call, Ask::Questions(form.questions()), Vec::new())?));
    let (mut reply, result) = form.reply(&call, verdict.ending());
    hook.store.map_or(Ok(()), |store| store.record(hook.session, vec![result.into()]))?;
    reply["hookEventName"] = "Elicitation".into();
    Ok(json!({ "hookSpecificOutput": reply }))
}

/// Gives `call` the id that `PreToolUse` recorded for it: by its input or, if a hook rewrote that, its tool.
fn identify(hook: &Hook, store: &Store, call: Call) -> Result<Call> {
    let digest = input_digest(&call.input);
    let mut candidates = Vec::new();
    for open in payload::open_calls(hook).into_iter().filter(|open| open.tool == call.tool) {
        if store.requests_for_call(hook.session, &open.id)?.is_empty() {
            candidates.push(open);
        }
    }
    let best = candidates.into_iter().min_by_key(|open| open.input_digest != digest);
    Ok(Call { id: best.map_or(call.id.clone(), |open| open.id), ..call })
}

fn pre_tool_use(decision: &str, reason: &str) -> Value {
    hook_decision("PreToolUse", decision, reason)
}

fn hook_decision(event: &str, decision: &str, reason: &str) -> Value {
    json!({ "hookSpecificOutput": {
        "hookEventName": event, "permissionDecision": decision, "permissionDecisionReason": reason,
    }})
}

fn permission(decision: Value) -> Value {
    json!({ "hookSpecificOutput": { "hookEventName": "PermissionRequest", "decision": decision } })
}

fn denied(message: &str) -> Value {
    permission(json!({ "behavior": "deny", "message": message }))
}
