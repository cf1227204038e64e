//! What a search looks at, and what it finds.

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::Value;

use crate::event::Body;
use crate::refusal::Refusal;
use crate::text;

const MAX_QUERY_BYTES: usize = 1000;
const EXCERPT_CHARS: usize = 100;

#[derive(Debug, Serialize)]
pub struct Hit {
    /// The event that matched. Null if only the title did.
    pub seq: Option<i64>,
    pub excerpt: String,
}

/// A query: words that one event, or a title, must all hold, in any case. It has no operators.
pub struct Words(Vec<String>);

impl Words {
    pub fn parse(query: &str) -> Result<Self> {
        ensure!(
            query.len() <= MAX_QUERY_BYTES,
            Refusal::TooLarge(format!("a search holds at most {MAX_QUERY_BYTES} bytes"))
        );
        let words: Vec<String> = normalise(query).split_whitespace().map(str::to_owned).collect();
        ensure!(!words.is_empty(), Refusal::Invalid("there is nothing to search for".into()));
        Ok(Self(words))
    }

    /// The words, normalised. There is at least one.
    pub fn each(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn hit(&self, seq: Option<i64>, text: &str) -> Option<Hit> {
        let normalised = normalise(text);
        let offsets: Option<Vec<usize>> = self.each().map(|word| normalised.find(word)).collect();
        let skipped = normalised[..offsets?[0]].chars().count().saturating_sub(EXCERPT_CHARS / 3);
        let rest = &text[text.char_indices().nth(skipped)?.0..];
        let mark = if skipped > 0 { "…" } else { "" };
        Some(Hit { seq, excerpt: format!("{mark}{}", text::one_line(rest, EXCERPT_CHARS)) })
    }
}

/// Lower case, with spaces for control characters. Each character stays one, so character offsets stay valid.
pub fn normalise(text: &str) -> String {
    let mut normalised = String::with_capacity(text.len());
    for c in text.chars() {
        normalised.push(match c {
            ' '..='~' => c.to_ascii_lowercase(),
            _ if c.is_control() => ' ',
            _ => c.to_lowercase().next().unwrap_or(c),
        });
    }
    normalised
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
