//! An event as the Markdown and HTML exports show it.

use live_model::event::{Body, Event};
use live_model::text::short_id;
use live_store::Session;

use crate::render;

pub struct Entry {
    pub time: String,
    /// A fixed word, such as `reply`. It is also the entry's class in HTML.
    pub label: &'static str,
    /// Plain text that follows the label.
    pub subject: String,
    pub detail: Detail,
}

pub enum Detail {
    None,
    Markdown(String),
    Verbatim(String),
    /// Verbatim text that a reader opens if they want it.
    Folded(String),
    Diff(String),
    /// It joins the terminal lines around it, and has no label.
    TerminalLine(String),
}

impl Entry {
    /// `None` for an event that exports do not show.
    pub fn of(session: &Session, subagents: &mut render::SubagentNames, event: Event) -> Option<Self> {
        let (subagent, ending) = (subagents.of(&event.content), render::ending(&event.content));
        let body = event.content.body;
        let asked = Detail::Verbatim(anstream::adapter::strip_str(&render::request(session, &body)).to_string());
        let none = String::new();
        let (label, subject, detail) = match body {
            Body::SessionStart { command, cwd, .. } => {
                ("start", format!("{} in {cwd}", command.join(" ")), Detail::None)
            }
            Body::SessionEnd { .. } => ("end", ending, Detail::None),
            Body::SubagentStart { .. } => ("subagent", "started".into(), Detail::None),
            Body::SubagentEnd { outcome, reason } => {
                ("subagent", outcome.label().into(), reason.map_or(Detail::None, Detail::Verbatim))
            }
            // A picture cannot be masked.
            Body::Picture { .. } => ("picture", "left out".into(), Detail::None),
            Body::ToolResult { unfinished: true, text, .. } => ("unfinished", text, Detail::None),
            Body::MessageDelivered { shown: true, .. } => ("message", "shown, not typed".into(), Detail::None),
            Body::Prompt { text } => ("prompt", none, Detail::Markdown(text)),
            Body::Reply { text } => ("reply", none, Detail::Markdown(text)),
            Body::Thinking { text } => ("thinking", none, Detail::Markdown(text)),
            Body::Output { text, .. } => ("output", none, Detail::TerminalLine(text)),
            Body::Notice { text } => ("notice", text, Detail::None),
            Body::ToolCall { tool, summary, input, .. } => {
                ("call", format!("{tool}: {summary}"), Detail::Folded(format!("{input:#}")))
            }
            Body::ToolResult { ok, text, .. } => {
                let detail = if text.trim().is_empty() { Detail::None } else { Detail::Verbatim(text) };
                (if ok { "result" } else { "failed" }, none, detail)
            }
            Body::FileDiff { path, diff, .. } => ("diff", path, Detail::Diff(diff)),
            Body::PermissionRequest(request) => {
                ("request", format!("{} {}", short_id(&request.request), request.tool), asked)
            }
            Body::Question { request, .. } => ("question", short_id(&request).into(), asked),
            Body::Plan { request, text, .. } => ("plan", short_id(&request).into(), Detail::Markdown(text)),
            Body::PermissionAnswer(answer) => {
                let mut parts = vec![format!("{} by {}", short_id(&answer.request), answer.by)];
                parts.extend(answer.answers.into_iter().chain(answer.reason).chain(answer.rule));
                (answer.answer.past_tense(), parts.join(" · "), Detail::None)
            }
            Body::RequestExtended { request, by, .. } => {
                ("extended", format!("{} by {by}", short_id(&request)), Detail::None)
            }
            Body::Message { from, text, .. } => ("message", format!("from {from}"), Detail::Markdown(text)),
            Body::MessageFailed { reason, .. } => ("message", format!("not delivered: {reason}"), Detail::None),
            Body::MessageWithdrawn { .. } => ("message", "withdrawn".into(), Detail::None),
            Body::Model { model } => ("model", model, Detail::None),
            Body::MessageDelivered { .. } | Body::Usage { .. } | Body::TurnEnd | Body::SessionUpdate => return None,
        };
        let subject = subagent.map(|name| format!("[{name}] ")).unwrap_or_default() + &subject;
        Some(Self { time: render::local_time(event.at, "%H:%M:%S"), label, subject, detail })
    }
}
