//! `session/request_permission`, an agent's requests of its own, and their answers.

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::state::Acp;
use super::{Dialect, OwnRequest};
use crate::headless::{Asked, Planning, Run, Verdict};
use live_model::json::{items_of, text_of};
use live_session::gate::Facts;
use live_store::Gating;

impl Acp {
    pub(super) fn ask(&mut self, run: &mut Run, request: Value) -> Result<()> {
        let tool_call = &request["params"]["toolCall"];
        if !tool_call["toolCallId"].is_string() {
            run.notice("The agent asked about a call that it did not describe, which was denied");
            return run.peer.respond(&request, choice(&request, "reject_once"));
        }
        let Dialect { plan: plan_of, questions: questions_of, escapes_gate, facts: facts_of, .. } = self.dialect;
        let guarded = run.launch.gating == Gating::Every || run.planning() != Planning::Off;
        let (call, known) = self.merge_call(run, tool_call);
        (known.asked, known.allowed) = (true, false);
        let switches = known.kind() == "switch_mode" && run.planning() != Planning::Off;
        if let Some(plan) = plan_of(&known.fields).or_else(|| switches.then(|| known.text())) {
            run.ask_plan(call, plan, request);
        } else if let Some(questions) = questions_of(&known.fields) {
            run.ask_questions(call, questions, request);
        } else {
            let facts = Facts {
                writes: known.changes_things(),
                forbidden: escapes_gate(&call).filter(|_| guarded),
                ..facts_of(&run.launch, &call)
            };
            run.ask_with_facts(call, facts, request);
        }
        Ok(())
    }

    fn own_request(&self, request: &Value) -> Option<&'static OwnRequest> {
        self.dialect.own_requests.iter().find(|own| request["method"] == own.method)
    }

    /// Any other request is refused, unless the dialect knows it.
    pub(super) fn ask_own(&mut self, run: &mut Run, request: Value) -> Result<()> {
        let Some(own) = self.own_request(&request) else { return run.peer.refuse(&request) };
        let (call, known) = self.merge_call(run, &json!({"toolCallId": request["params"]["toolCallId"]}));
        (known.asked, known.allowed) = (true, true);
        (own.ask)(run, call, request);
        Ok(())
    }

    pub(super) fn give_verdict(&mut self, run: &mut Run, asked: Asked, verdict: Verdict) -> Result<()> {
        let Asked { call, request } = asked;
        if let Some(own) = self.own_request(&request) {
            run.peer.respond(&request, (own.result)(&request["params"], &verdict))?;
            let waits = own.is_plan && verdict.allows() && self.is_in_plan_mode();
            return if waits { run.carry_out_plan(self) } else { Ok(()) };
        }
        let mut known = self.calls.get_mut(text_of(&request["params"]["toolCall"]["toolCallId"]));
        let response = match verdict {
            // Never the agent's own "always": some keep it for good, and later calls would not be asked about.
            Verdict::Allowed { answers, .. } => {
                let mut response = choice(&request, "allow_once");
                if response["outcome"]["outcome"] != "selected" {
                    run.notice(format!(
                        "The agent offers no way to allow just this call, so it did not run: {}",
                        call.summary()
                    ));
                } else if let Some(known) = &mut known {
                    (known.allowed, known.shown) = (true, Some(call.action));
                }
                if !answers.is_empty() {
                    let numbered =
                        answers.into_iter().enumerate().map(|(index, text)| (index.to_string(), text.into()));
                    response["answers"] = numbered.collect::<Map<_, _>>().into();
                }
                response
            }
            Verdict::Denied { why, explained } => {
                // ACP has no field for a reason.
                if explained {
                    run.follow_up(format!("About your {} call ({}). {why}", call.tool, call.summary()));
                }
                if let Some(known) = &mut known {
                    known.denial = Some(why);
                }
                choice(&request, "reject_once")
            }
            Verdict::Withdrawn => cancelled(),
        };
        run.peer.respond(&request, response)
    }
}

/// Picks an option by its kind, since ids and order differ between agents.
fn choice(request: &Value, kind: &str) -> Value {
    let option = items_of(&request["params"]["options"]).iter().find(|option| option["kind"] == kind);
    option.map_or_else(cancelled, |option| json!({"outcome": {"outcome": "selected", "optionId": option["optionId"]}}))
}

fn cancelled() -> Value {
    json!({"outcome": {"outcome": "cancelled"}})
}
