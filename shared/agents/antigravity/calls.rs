//! The tool calls of a stream-json turn. One that is refused, allowed and made again is recorded as one.

use anyhow::Result;
use serde_json::Value;

use super::guard::{self, Guard};
use super::project::Project;
use crate::headless::Run;
use live_capture::antigravity::project;
use live_capture::antigravity::tools;
use live_capture::open_calls::{self, Tracker};
use live_model::call::{self, Action, Call};
use live_model::json::text_of;

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// In the step with this index.
    Running(u64),
    Refused,
    /// It ended with neither output nor error, as some refused calls do.
    Silent,
    /// It was allowed, and agy is to make it again.
    Granted,
}

struct Step {
    stage: Stage,
    /// The path and diff of each file that the call would change.
    diffs: Vec<(String, String)>,
    /// Whether agy makes the call again after a refusal.
    is_retry: bool,
}

#[derive(Default)]
pub struct Calls(Tracker<Step>);

impl Calls {
    /// Call this before writing the call's rule, while its files are still unchanged.
    pub fn grant(&mut self, call: Call) {
        let step = Step { stage: Stage::Granted, diffs: tools::diffs(&call), is_retry: true };
        self.0.open(call, step);
    }

    pub fn update(
        &mut self,
        run: &mut Run,
        project: &mut Project,
        guard: Option<&Guard>,
        update: &Value,
    ) -> Result<()> {
        let (index, info) = (update["step_index"].as_u64().unwrap_or_default(), &update["tool_info"]);
        let running = self.0.take(|_, step| step.stage == Stage::Running(index));
        let (call, step) =
            running.unwrap_or_else(|| self.begin(run, index, info, guard.and_then(|guard| guard.hooked(update))));
        if !matches!(text_of(&update["state"]), "DONE" | "ERROR" | "CANCELED" | "CANCELLED") {
            self.0.open(call, Step { stage: Stage::Running(index), ..step });
            return Ok(());
        }
        run.record(open_calls::close(&call.id));
        let (output, error) = (info["output"].as_str(), info["error"]["message"].as_str());
        let rule = project::rule_for(&call).unwrap_or_default();
        let can_be_granted = !(rule.is_empty() || step.is_retry && project.allows(&rule));
        project.revoke(|allowed| allowed == rule)?;
        let is_refusal = |error: &str| error.contains("permission check failed") || error.contains("user denied");
        match (update["state"] == "DONE", output, error) {
            (_, _, Some(error)) if can_be_granted && is_refusal(error) => {
                self.0.open(call, Step { stage: Stage::Refused, ..step })
            }
            (true, None, None) if can_be_granted => self.0.open(call, Step { stage: Stage::Silent, ..step }),
            (true, _, None) => succeed(run, &call, step, output.unwrap_or_default()),
            _ => run.record(call::result(&call.id, false, error.or(output).unwrap_or_default())),
        }
        Ok(())
    }

    /// `hooked` is the call's id and arguments as its hook saw them.
    fn begin(&mut self, run: &mut Run, index: u64, info: &Value, hooked: Option<(String, Value)>) -> (Call, Step) {
        let was_hooked = hooked.is_some();
        let (id, input) =
            hooked.unwrap_or_else(|| (run.unused_call_id(&format!("step-{index}")), info["parameters"].clone()));
        let made = tools::call(id, text_of(&info["name"]), &input, &run.launch.cwd, None);
        let is_same =
            |call: &Call| if was_hooked { call.id == made.id } else { guard::effect(call) == guard::effect(&made) };
        let (call, step) =
            self.0.take(|call, step| step.stage == Stage::Granted && is_same(call)).unwrap_or_else(|| {
                let step = Step { stage: Stage::Running(index), diffs: tools::diffs(&made), is_retry: false };
                (made, step)
            });
        run.record_call(&call);
        (call, step)
    }

    /// Settles the calls of a prompt that agy has finished, and returns those to ask about.
    pub fn take_refused(&mut self, run: &mut Run, any_was_denied: bool) -> Vec<Call> {
        let mut refused = self.0.take_all(|_, step| step.stage == Stage::Refused);
        let mut silent = self.0.take_all(|_, step| step.stage == Stage::Silent);
        if refused.is_empty() && any_was_denied {
            refused.extend(silent.pop());
        }
        silent.into_iter().for_each(|(call, step)| succeed(run, &call, step, ""));
        self.abandon(run);
        refused.into_iter().map(|(call, _)| call).collect()
    }

    /// Gives a result to every call that has none.
    pub fn abandon(&mut self, run: &mut Run) {
        self.0.abandon("the turn ended").into_iter().for_each(|change| run.record(change));
    }
}

fn succeed(run: &mut Run, call: &Call, step: Step, output: &str) {
    run.record(call::result(&call.id, true, output));
    step.diffs.into_iter().for_each(|(path, diff)| run.record(call::file_diff(&call.id, &path, diff)));
    if matches!(call.action, Action::Command { .. } | Action::Edit { .. }) && run.trips_gate(call) {
        run.report_unasked(call);
    }
}
