//! Subagents over ACP, which shows only the call that runs one. Agents name that call's inputs as Claude Code does.

use live_model::call::Call;
use live_model::event::{Body, NewEvent, Outcome};
use live_model::json::text_of;
use live_model::subagent;

/// The start of the subagent that this call runs, if it runs one. The subagent goes by the call's id.
pub fn start(call: &Call) -> Option<NewEvent> {
    let name = call.input["subagent_type"].as_str()?;
    Some(subagent::start(&call.id, Some(&call.id), name, text_of(&call.input["description"])))
}

/// The report and the end of the call's subagent.
pub fn end(call: &Call, ok: bool, output: &str) -> Vec<NewEvent> {
    let Some(start) = start(call).filter(|_| ok) else {
        // The log drops this unless a subagent has started.
        return vec![subagent::end(&call.id, Outcome::Failed, Some(output))];
    };
    let tagged = output.split_once("<task_result>").and_then(|(_, rest)| rest.rsplit_once("</task_result>"));
    let report = Body::Reply { text: tagged.map_or(output, |(report, _)| report).trim().into() };
    vec![start, NewEvent::new(report).subagent(Some(call.id.clone())), subagent::end(&call.id, Outcome::Done, None)]
}
