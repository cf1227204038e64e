//! A session's events as rows: the time, a label, and the text in a column of its own.

use std::collections::HashMap;

use anstyle::Style;
use live_model::event::{Answer, Body, Event, PermissionAnswer, Span};
use live_model::text;

use super::{BOLD, CYAN, DIM, GREEN, MAGENTA, PLAIN, RED, YELLOW, diff, headline, indent, local_time, paint, wrap};

const LABEL_WIDTH: usize = 9;
const MARGIN: &str = "                   ";
/// How many lines of a tool's output are shown without `--full`.
const RESULT_LINES: usize = 12;

/// Renders the events of one session, in the order in which they are shown.
#[derive(Default)]
pub struct Timeline {
    /// Show tool output whole.
    full: bool,
    /// The room for an event's text, on a terminal.
    columns: Option<usize>,
    /// The open requests' headlines, so that an answer can say what it answers.
    asked: HashMap<String, String>,
}

impl Timeline {
    pub fn new(full: bool) -> Self {
        Self { full, ..Self::default() }
    }

    /// Keeps long lines within their column, on a terminal of this width.
    pub fn fitting(self, columns: Option<usize>) -> Self {
        Self { columns: columns.map(|columns| columns.saturating_sub(MARGIN.len())), ..self }
    }

    /// The event's lines, each with its line break. Empty for an event that is not shown.
    pub fn row(&mut self, event: &Event) -> String {
        let Some((style, label, mut content)) = self.describe(&event.content.body) else { return String::new() };
        if let Some(subagent) = &event.content.subagent {
            content = format!("{} {content}", paint(MAGENTA, &format!("[{}]", text::one_line(subagent, 24))));
        }
        let content = content.split('\n').flat_map(|line| wrap(line, self.columns)).collect::<Vec<_>>().join("\n");
        let (first, rest) = content.split_once('\n').unwrap_or((&content, ""));
        let (time, label) = (local_time(event.at, "%H:%M:%S"), format!("{label:LABEL_WIDTH$}"));
        let head = format!("{} {} {first}", paint(DIM, &time), paint(style, &label));
        format!("{}\n{}", head.trim_end(), indent(MARGIN, rest))
    }

    fn describe(&mut self, body: &Body) -> Option<(Style, &'static str, String)> {
        let prose = |style, text: &str| paint(style, text.replace("\r\n", "\n").trim_end());
        if let Some((request, _)) = body.request() {
            self.asked.insert(request.to_owned(), headline(body));
        }
        Some(match body {
            Body::SessionStart { command, cwd, gated, .. } => {
                let gate = if *gated { "" } else { ", not gated" };
                (DIM, "start", paint(DIM, &format!("{} in {cwd}{gate}", command.join(" "))))
            }
            Body::SessionEnd { exit_code: Some(code) } => (DIM, "end", paint(DIM, &format!("exit code {code}"))),
            Body::SessionEnd { exit_code: None } => (DIM, "end", String::new()),
            Body::Prompt { text } => (CYAN.bold(), "prompt", prose(BOLD, text)),
            Body::Reply { text } => (GREEN.bold(), "reply", prose(PLAIN, text)),
            Body::Thinking { text } => (DIM, "thinking", prose(DIM.italic(), text)),
            Body::Output { text, spans } => (DIM, "output", terminal_line(text, spans)),
            Body::Notice { text } => (YELLOW, "notice", prose(PLAIN, text)),
            Body::ToolCall { tool, summary, .. } => {
                (CYAN, "call", format!("{} {}", paint(BOLD, tool), paint(PLAIN, summary)))
            }
            Body::ToolResult { ok: true, text, .. } if text.is_empty() => (DIM, "result", paint(DIM, "(no output)")),
            Body::ToolResult { ok: true, text, .. } => (DIM, "result", prose(DIM, &self.excerpt(text))),
            Body::ToolResult { ok: false, text, .. } => (RED, "failed", prose(PLAIN, &self.excerpt(text))),
            Body::FileDiff { path, diff: change, .. } => {
                (CYAN, "diff", format!("{}\n{}", paint(BOLD, path), diff(change)))
            }
            Body::PermissionRequest(asked) => {
                let risks = asked.risks.iter().map(|risk| format!("\n{}", paint(RED, &format!("High risk: {risk}"))));
                (
                    YELLOW,
                    "request",
                    with_id(&asked.request, &paint(PLAIN, &headline(body))) + &risks.collect::<String>(),
                )
            }
            Body::Question { request, .. } => (YELLOW, "question", with_id(request, &super::request(body))),
            Body::Plan { request, .. } => (YELLOW, "plan", with_id(request, &super::request(body))),
            Body::PermissionAnswer(answer) => self.answer(answer),
            Body::RequestExtended { request, expires_at, by } => {
                let until = format!("until {} by {by}", local_time(*expires_at, "%a %H:%M"));
                (DIM, "extended", with_id(request, &paint(DIM, &until)))
            }
            Body::Message { from, text, .. } => {
                (MAGENTA.bold(), "message", format!("{} {}", paint(BOLD, &format!("{from}:")), prose(PLAIN, text)))
            }
            Body::MessageDelivered { .. } => (DIM, "message", paint(DIM, "delivered")),
            Body::MessageWithdrawn { .. } => (DIM, "message", paint(DIM, "withdrawn")),
            Body::MessageFailed { reason, .. } => (RED, "message", prose(RED, &format!("not delivered: {reason}"))),
            Body::Model { model } => (DIM, "model", paint(DIM, model)),
            Body::Usage { .. } | Body::TurnEnd | Body::SessionUpdate => return None,
        })
    }

    fn answer(&mut self, answer: &PermissionAnswer) -> (Style, &'static str, String) {
        let (style, label) = match answer.answer {
            Answer::Allow if !answer.answers.is_empty() => (GREEN, "answered"),
            Answer::Allow | Answer::Always => (GREEN, "allowed"),
            Answer::Withdrawn => (DIM, "withdrawn"),
            refusal => (RED, refusal.past_tense()),
        };
        // Name the request only if several were open.
        let about = self.asked.remove(&answer.request).filter(|_| !self.asked.is_empty());
        let mut lines =
            vec![format!("by {}{}", answer.by, about.map(|asked| format!(": {asked}")).unwrap_or_default())];
        lines.extend(answer.answers.iter().chain(&answer.reason).cloned());
        lines.extend(answer.rule.iter().map(|rule| format!("always: {rule}")));
        (style, label, with_id(&answer.request, &paint(PLAIN, &lines.join("\n"))))
    }

    fn excerpt(&self, output: &str) -> String {
        let count = output.lines().count();
        if self.full || count <= RESULT_LINES + 1 {
            return output.to_owned();
        }
        let head: Vec<_> = output.lines().take(RESULT_LINES).collect();
        format!("{}\n… {} more lines", head.join("\n"), count - RESULT_LINES)
    }
}

fn with_id(request: &str, content: &str) -> String {
    format!("{} {content}", paint(YELLOW, text::short_id(request)))
}

/// A recorded line in its own colours. Only digits and separators of a span reach the terminal.
fn terminal_line(line: &str, spans: &[Span]) -> String {
    let (mut characters, mut position, mut shown) = (line.chars(), 0, String::new());
    let mut take = |count: usize| text::visible(&characters.by_ref().take(count).collect::<String>());
    for span in spans {
        if position <= span.start && span.start < span.end && span.sgr.bytes().all(|c| b"0123456789;:".contains(&c)) {
            shown +=
                &format!("{}\x1b[{}m{}\x1b[0m", take(span.start - position), span.sgr, take(span.end - span.start));
            position = span.end;
        }
    }
    shown + &take(usize::MAX)
}
