//! What a search looks at, and what it finds.

use serde::Serialize;
use serde_json::Value;

use crate::event::Body;

#[derive(Debug, Serialize)]
pub struct Hit {
    /// The event that matched. Null if only the title did.
    pub seq: Option<i64>,
    pub excerpt: String,
}

/// What a person would look for in an event: its words, without ids or field names.
pub fn searchable(body: Body) -> String {
    match body {
        Body::Prompt { text }
        | Body::Reply { text }
        | Body::Thinking { text }
        | Body::Output { text, .. }
        | Body::Notice { text }
        | Body::ToolResult { text, .. }
        | Body::Plan { text, .. }
        | Body::Message { text, .. } => text,
        Body::SessionStart { command, cwd, .. } => format!("{} in {cwd}", command.join(" ")),
        Body::ToolCall { tool, input, .. } => format!("{tool} {}", strings(input)),
        Body::SubagentEnd { reason, .. } => reason.unwrap_or_default(),
        Body::FileDiff { path, diff, .. } => format!("{path} {diff}"),
        Body::Question { questions, .. } => strings(serde_json::json!(questions)),
        Body::PermissionAnswer(answer) => Vec::from_iter(answer.answers.into_iter().chain(answer.reason)).join(" "),
        _ => String::new(),
    }
}

fn strings(value: Value) -> String {
    match value {
        Value::String(text) => text,
        Value::Array(items) => Vec::from_iter(items.into_iter().map(strings)).join(" "),
        Value::Object(fields) => Vec::from_iter(fields.into_values().map(strings)).join(" "),
        _ => String::new(),
    }
}
