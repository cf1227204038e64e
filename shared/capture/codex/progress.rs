//! Codex's task list, and what it has used of its context and quotas.

use serde_json::Value;

use live_model::call::Call;
use live_model::meter::{ContextUse, Quota};
use live_model::update::Update;
use live_store::Change;

/// The list that a call which has run sets, if any.
pub fn tasks(call: &Call) -> Option<Change> {
    let is_list = call.tool == "update_plan" && call.subagent.is_none();
    Change::tasks(&call.input["plan"], "step").filter(|_| is_list)
}

/// From a `token_count` event, which may have either part alone.
pub fn meter(count: &Value) -> Change {
    let (info, limits) = (&count["info"], &count["rate_limits"]);
    let tokens = info["last_token_usage"]["total_tokens"].as_i64();
    let quota = |name: &str| {
        let limit = &limits[name];
        let name = limit["window_minutes"].as_i64().map_or(name.into(), Quota::name_of_span);
        let resets_at = limit["resets_at"].as_i64().map(|seconds| seconds.saturating_mul(1000));
        Some(Quota::new(name, limit["used_percent"].as_f64()?, resets_at))
    };
    let quotas: Vec<_> = ["primary", "secondary"].into_iter().filter_map(quota).collect();
    let context = ContextUse::new(tokens, info["model_context_window"].as_i64()).map(Some);
    Update { context, quotas: Some(quotas).filter(|quotas| !quotas.is_empty()), ..Update::default() }.into()
}
