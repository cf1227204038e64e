//! A request in full, for the person who has to answer it. Only long runs of blanks are shortened.

use live_model::call::{Action, SCRIPT_TOOL};
use live_model::event::{Body, Event, PermissionRequest, Question};
use live_store::Session;
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use super::{BOLD, DIM, PLAIN, RED, YELLOW, edit, paint, unpadded};
use crate::typed;

/// Options' descriptions are aligned in a column, for labels up to this width.
const ALIGNED_COLUMNS: usize = 40;

/// What is asked, in a few words of plain text.
pub fn headline(request: &Body) -> String {
    match request {
        Body::PermissionRequest(asked) => format!("{}: {}", asked.tool, asked.summary),
        Body::Question { questions, .. } => {
            live_model::text::one_line(questions.first().map_or("", |first| &first.question), 200)
        }
        _ => "the plan".into(),
    }
}

/// What a session's agent is called, in plain text.
pub fn agent_label(session: &Session) -> String {
    let known = live_agents::named(&session.agent).map(|agent| agent.profile().label);
    live_model::text::one_line(known.unwrap_or(&session.agent), 24)
}

/// Who wants what, in plain text.
pub fn wish(session: &Session, request: &Event) -> String {
    let who =
        format!("{}{}", if request.content.subagent.is_some() { "A subagent of " } else { "" }, agent_label(session));
    match &request.content.body {
        Body::PermissionRequest(asked) if asked.tool == SCRIPT_TOOL => format!("{who} wants to run a command"),
        Body::PermissionRequest(asked) => {
            format!("{who} wants to run {}", live_model::text::one_line(&asked.tool, 200))
        }
        Body::Plan { .. } => format!("{who} has a plan"),
        _ => format!("{who} asks"),
    }
}

/// The whole command, diff, input, questions or plan, as lines. Empty for any other event.
pub fn request(request: &Body) -> String {
    match request {
        Body::PermissionRequest(asked) => tool_call(asked),
        Body::Question { questions, .. } => questions.iter().map(question).collect::<Vec<_>>().join("\n\n"),
        Body::Plan { text, .. } => paint(PLAIN, &unpadded(text.trim_end())),
        _ => String::new(),
    }
}

/// A line for each reason that a call is High risk, and for each file that it destroys.
pub fn warnings(asked: &PermissionRequest) -> Vec<String> {
    let files = if let Action::Edit { files } = &asked.action { &files[..] } else { &[] };
    let risks = asked.risks.iter().map(|risk| paint(RED.bold(), &format!("High risk: {risk}")));
    risks.chain(edit::losses(files)).collect()
}

fn tool_call(asked: &PermissionRequest) -> String {
    let mut lines = warnings(asked);
    // The arguments that the command or diff does not show, such as a time-out.
    let others = |shown: &dyn Fn(&Value) -> bool| -> Vec<String> {
        let arguments = asked.input.as_object().into_iter().flatten().filter(|(_, value)| !shown(value));
        arguments.map(|(name, value)| paint(DIM, &unpadded(&format!("{name}: {value}")))).collect()
    };
    match &asked.action {
        Action::Command { command, unsandboxed } => {
            lines.extend(unsandboxed.then(|| paint(YELLOW, "Outside the agent's sandbox")));
            lines.push(paint(BOLD, &unpadded(command)));
            let words = shlex::split(command).map(Value::from);
            lines.extend(others(&|value| value == command || Some(value) == words.as_ref()));
        }
        Action::Edit { files } if edit::is_spelled_out(files) => {
            lines.extend(edit::changes(files));
            lines.extend(others(&|value| !value.is_boolean() && !value.is_number()));
        }
        Action::Read { path } if asked.input.is_object() => {
            lines.push(paint(BOLD, path));
            lines.extend(others(&|value| value == path));
        }
        _ => lines.push(paint(PLAIN, &unpadded(&format!("{:#}", asked.input)))),
    }
    lines.join("\n")
}

fn question(question: &Question) -> String {
    paint(BOLD, &question.question) + &options(question)
}

/// What follows a question: whether it takes several options, and a line for each.
pub fn options(question: &Question) -> String {
    let mut shown = paint(DIM, if question.multiple { " (one or more)" } else { "" });
    let widest = question.options.iter().map(|option| option.label.width()).max().unwrap_or(0).min(ALIGNED_COLUMNS);
    let numbered = typed::is_numbered(question);
    for (option, number) in question.options.iter().zip(1..) {
        let mark = if numbered { format!("{number}.") } else { "-".into() };
        let (label, gap) = (paint(PLAIN, &option.label), widest.saturating_sub(option.label.width()) + 2);
        shown += format!("\n{mark} {label}{}{}", " ".repeat(gap), paint(DIM, &option.description)).trim_end();
    }
    shown
}
