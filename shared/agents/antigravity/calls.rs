//! The tool calls of a stream-json turn. One that is refused, allowed and made again is recorded as one.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::Value;

use super::guard::{self, Guard};
use super::project::Project;
use crate::headless::Run;
use live_capture::antigravity::project;
use live_capture::antigravity::tools;
use live_model::call::{self, Action, Call};
use live_model::json::text_of;

struct Step {
    call: Call,
    /// The path and diff of each file that it would change.
    diffs: Vec<(String, String)>,
    /// Whether the user has allowed exactly this.
    allowed: bool,
}

impl Step {
    fn new(call: Call, allowed: bool) -> Self {
        Self { diffs: tools::diffs(&call), call, allowed }
    }

    fn succeed(self, run: &mut Run, output: &str) {
        run.record(call::result(&self.call.id, true, output));
        self.diffs.into_iter().for_each(|(path, diff)| run.record(call::file_diff(&self.call.id, &path, diff)));
        if !self.allowed && matches!(self.call.action, Action::Command { .. } | Action::Edit { .. }) {
            run.report_unasked(&self.call);
        }
    }

    fn fail(self, run: &mut Run, why: &str) {
        run.record(call::result(&self.call.id, false, why));
    }
}

#[derive(Default)]
pub struct Calls {
    /// By the index of their step.
    running: BTreeMap<u64, Step>,
    refused: Vec<Step>,
    /// Calls that ended with neither output nor error, as some refused ones do.
    silent: Vec<Step>,
    /// Allowed calls that agy is to make again.
    granted: Vec<Step>,
}

impl Calls {
    /// Call this before writing the call's rule, while its files are still unchanged.
    pub fn grant(&mut self, call: Call) {
        self.granted.push(Step::new(call, true));
    }

    pub fn update(
        &mut self,
        run: &mut Run,
        project: &mut Project,
        guard: Option<&Guard>,
        update: &Value,
    ) -> Result<()> {
        let (index, info) = (update["step_index"].as_u64().unwrap_or_default(), &update["tool_info"]);
        let step = self.running.remove(&index).unwrap_or_else(|| {
            let arguments = guard.and_then(|guard| guard.arguments(update));
            self.begin(run, index, text_of(&info["name"]), arguments.as_ref().unwrap_or(&info["parameters"]))
        });
        if !matches!(text_of(&update["state"]), "DONE" | "ERROR" | "CANCELED" | "CANCELLED") {
            self.running.insert(index, step);
            return Ok(());
        }
        let (output, error) = (info["output"].as_str(), info["error"]["message"].as_str());
        let rule = project::rule_for(&step.call).unwrap_or_default();
        let can_be_granted = !(rule.is_empty() || step.allowed && project.allows(&rule));
        project.revoke(|allowed| allowed == rule)?;
        let is_refusal = |error: &str| error.contains("permission check failed") || error.contains("user denied");
        match (update["state"] == "DONE", output, error) {
            (_, _, Some(error)) if can_be_granted && is_refusal(error) => self.refused.push(step),
            (true, None, None) if can_be_granted => self.silent.push(step),
            (true, _, None) => step.succeed(run, output.unwrap_or_default()),
            _ => step.fail(run, error.or(output).unwrap_or_default()),
        }
        Ok(())
    }

    fn begin(&mut self, run: &mut Run, index: u64, tool: &str, input: &Value) -> Step {
        let id = run.unused_call_id(&format!("step-{index}"));
        let call = tools::call(id, tool, input, &run.launch.cwd, None);
        let effect = guard::effect(&call);
        let granted = self.granted.iter().position(|step| guard::effect(&step.call) == effect);
        let step = granted.map_or_else(|| Step::new(call, false), |found| self.granted.remove(found));
        run.record_call(&step.call);
        step
    }

    /// Settles the calls of a prompt that agy has finished, and returns those to ask about.
    pub fn take_refused(&mut self, run: &mut Run, any_was_denied: bool) -> Vec<Call> {
        if self.refused.is_empty() && any_was_denied {
            self.refused.extend(self.silent.pop());
        }
        self.silent.drain(..).for_each(|step| step.succeed(run, ""));
        let refused = self.refused.drain(..).map(|step| step.call).collect();
        self.abandon(run);
        refused
    }

    /// Gives a result to every call that has none.
    pub fn abandon(&mut self, run: &mut Run) {
        let Self { running, refused, silent, granted } = std::mem::take(self);
        let steps = running.into_values().chain(refused).chain(silent).chain(granted);
        steps.for_each(|step| step.fail(run, "The turn ended first"));
    }
}
