//! What our plugin reports for the page's controls: commands, their output, and what the session has used.

use serde_json::Value;

use crate::Hook;
use live_model::clock::Millis;
use live_model::event::Body;
use live_model::json::{items_of, text_of};
use live_model::meter::{ContextUse, Cost, Quota};
use live_model::slash::{self, COMMANDS, SlashCommand};
use live_model::text;
use live_model::update::Update;
use live_store::Change;

/// The note with the plugin's answer to an order to run a command. It is empty, or says why Claude refused.
pub const COMMAND_TAKEN: &str = "run:claude.command_taken";

/// A report has any of these fields.
pub fn reported(hook: &Hook) -> Vec<Change> {
    let report = hook.payload;
    // A longer output is Markdown, and a headless Claude gives it as a reply too.
    let output = |output: &str| {
        let text = text::shorten(output, text::MAX_RESULT_BYTES).to_string();
        Change::from(if output.contains('\n') { Body::Reply { text } } else { Body::Notice { text } })
    };
    let changes = [
        report.get("commands").map(commands),
        report["mode"].as_str().map(|mode| Change::PermissionMode(mode.into())),
        report.get("usage").map(usage),
        report["refusal"].as_str().map(|why| Change::note(COMMAND_TAKEN, why)),
        report["output"].as_str().map(str::trim).filter(|output| !output.is_empty()).map(output),
    ];
    changes.into_iter().flatten().collect()
}

fn commands(listed: &Value) -> Change {
    Change::json_note(COMMANDS, &slash::offered(SlashCommand::read_all(listed)))
}

fn usage(usage: &Value) -> Change {
    let read = |limit: &Value| {
        let resets_at = text_of(&limit["resetsAt"]).parse().ok().map(jiff::Timestamp::as_millisecond);
        Some(quota(text_of(&limit["kind"]), limit["percentUsed"].as_f64()?, resets_at))
    };
    let update = Update {
        context: Some(ContextUse::new(usage["context"]["tokens"].as_i64(), usage["context"]["window"].as_i64())),
        quotas: Some(items_of(&usage["rateLimits"]).iter().filter_map(read).collect()),
        cost: Some(Cost::new(usage["cost"]["usd"].as_f64(), "USD")),
        ..Update::default()
    };
    update.into()
}

/// `kind` is Claude's name for the limit, such as `seven_day_opus`.
fn quota(kind: &str, used_percent: f64, resets_at: Option<Millis>) -> Quota {
    let name = kind.replace("five_hour", "5-hour").replace("seven_day", "weekly").replace("_limit", "");
    Quota::new(name.replace('_', " "), used_percent, resets_at)
}
