//! Answering a plugin that asks `live-gate`. The reply is a `Live.Verdict`.

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use super::Tools;
use crate::{PROBE_COMMAND, Probe, Reply, own_dialog};
use live_capture::Hook;
use live_capture::hook_run::PATTERNS_ONLY;
use live_model::event::{Answer, Question};
use live_model::json::{items_of, text_of};
use live_model::text;
use live_os::{lines, program};
use live_session::gate::{self, Ask, Facts, Gate, PlanMode};
use live_session::headless::EMULATED_PLAN_MODE;
use live_session::launch::Launch;
use live_store::Change;

/// Marks the gate of a run in which the user asked for no prompts.
pub const SKIP_PROMPTS: &str = "--skip-prompts";
/// A note that a denied plan is about to end the turn. A message that joined that turn would get no reply.
pub const TURN_ENDS: &str = "run:plugin.turn_ends";

pub fn answer(tools: &Tools, hook: &Hook, gate: &Gate) -> Result<Reply> {
    ensure!(!hook.text("id").is_empty() && !hook.text("tool").is_empty(), "the payload names no tool call");
    let (call, facts) = tools.read(hook.payload);
    let plan_mode = match gate.session().permission_mode.as_deref() {
        Some(EMULATED_PLAN_MODE) => PlanMode::Emulated,
        _ if hook.payload["plans"] == true || gate.session().is_planning() => PlanMode::Native,
        _ => PlanMode::Off,
    };
    let facts = Facts { plan_mode: Some(plan_mode), skips_prompts: hook.has_arg(SKIP_PROMPTS), ..facts };
    let is_for_patterns = hook.text("event") == "call" && hook.has_arg(PATTERNS_ONLY);
    let ask = match hook.text("event") {
        "call" => Ask::Permission(Facts { exempt: facts.exempt || is_for_patterns, ..facts }),
        "prompt" => Ask::Permission(Facts { is_repeat_of: Facts::second_check().is_repeat_of, ..facts }),
        "question" => {
            let question = |asked: &Value| Question { multiple: asked["multiple"] == true, ..Question::read(asked) };
            Ask::Questions(items_of(&call.input["questions"]).iter().map(question).collect())
        }
        "plan" => {
            let written = lines::read_file(text_of(&call.input["file"])).ok();
            Ask::Plan(written.unwrap_or_else(|| text_of(&call.input["question"]).into()))
        }
        other => bail!("{other:?} is not an event that asks for a decision"),
    };
    let given = gate.ask(&call, ask, Vec::new())?;
    let allow = given.answer.allows();
    if let Some(store) = hook.store.filter(|_| hook.text("event") == "plan" && given.answer == Answer::Deny) {
        store.record(hook.session, vec![Change::note(TURN_ENDS, "")])?;
        own_dialog::send_reason(store, hook.session, &given)?;
    }
    Ok(Reply::from(json!({
        "allow": allow,
        "reason": if allow { String::new() } else { gate::denial(&given) },
        "abstains": is_for_patterns && given.by_id.is_empty(),
        "answers": given.answers,
    })))
}

/// Both agents name their shell tool `bash`.
pub fn probe(agent: &str, launch: &Launch) -> Result<Probe> {
    let payload = json!({
        "event": "call",
        "id": text::new_id(),
        "tool": "bash",
        "input": {"command": PROBE_COMMAND},
        "cwd": launch.cwd.to_string_lossy(),
    });
    let lets_run = |output: &std::process::Output| {
        output.status.success() && serde_json::from_slice::<Value>(&output.stdout).unwrap_or_default()["allow"] == true
    };
    let command = shlex::try_join([&*program::sibling("live-gate")?.to_string_lossy(), agent])?;
    Ok(Probe { command, payload, lets_run })
}
