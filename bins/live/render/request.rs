//! A request in full, for the person who has to answer it. Nothing here is shortened.

use live::agents;
use live::call::{Action, FileEdit, SCRIPT_TOOL};
use live::event::{Body, Event, PermissionRequest, Question};
use live::store::Session;
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use super::{BOLD, DIM, GREEN, PLAIN, RED, YELLOW, diff, paint};

/// The descriptions of options line up, but not behind a wider label than this.
const ALIGNED_COLUMNS: usize = 40;

/// What is asked, in a few words of plain text.
pub fn headline(request: &Body) -> String {
    match request {
        Body::PermissionRequest(asked) => format!("{}: {}", asked.tool, asked.summary),
        Body::Question { questions, .. } => {
            live::text::one_line(questions.first().map_or("", |first| &first.question), 200)
        }
        _ => "the plan".into(),
    }
}

/// What a session's agent is called, in plain text.
pub fn agent_label(session: &Session) -> String {
    let known = agents::named(&session.agent).map(|agent| agent.profile().label);
    live::text::one_line(known.unwrap_or(&session.agent), 24)
}

/// Who wants what, in plain text.
pub fn wish(session: &Session, request: &Event) -> String {
    let who =
        format!("{}{}", if request.content.subagent.is_some() { "A subagent of " } else { "" }, agent_label(session));
    match &request.content.body {
        Body::PermissionRequest(asked) if asked.tool == SCRIPT_TOOL => format!("{who} wants to run a command"),
        Body::PermissionRequest(asked) => format!("{who} wants to run {}", live::text::one_line(&asked.tool, 200)),
        Body::Plan { .. } => format!("{who} has a plan"),
        _ => format!("{who} asks"),
    }
}

/// The whole command, diff, input, questions or plan, as lines. Empty for any other event.
pub fn request(request: &Body) -> String {
    match request {
        Body::PermissionRequest(asked) => tool_call(asked),
        Body::Question { questions, .. } => questions.iter().map(question).collect::<Vec<_>>().join("\n\n"),
        Body::Plan { text, .. } => paint(PLAIN, text.trim_end()),
        _ => String::new(),
    }
}

fn tool_call(asked: &PermissionRequest) -> String {
    let mut lines: Vec<_> = asked.risks.iter().map(|risk| paint(RED.bold(), &format!("High risk: {risk}"))).collect();
    // The arguments that the command or diff does not show, such as a time-out.
    let others = |shown: &dyn Fn(&Value) -> bool| -> Vec<String> {
        let arguments = asked.input.as_object().into_iter().flatten().filter(|(_, value)| !shown(value));
        arguments.map(|(name, value)| paint(DIM, &format!("{name}: {value}"))).collect()
    };
    match &asked.action {
        Action::Command { command, unsandboxed } => {
            lines.extend(unsandboxed.then(|| paint(YELLOW, "Outside the agent's sandbox")));
            lines.push(paint(BOLD, command));
            let words = shlex::split(command).map(Value::from);
            lines.extend(others(&|value| value == command || Some(value) == words.as_ref()));
        }
        Action::Edit { files } if !files.is_empty() && files.iter().all(is_spelled_out) => {
            lines.extend(files.iter().map(file_edit));
            lines.extend(others(&|value| !value.is_boolean() && !value.is_number()));
        }
        Action::Read { path } if asked.input.is_object() => {
            lines.push(paint(BOLD, path));
            lines.extend(others(&|value| value == path));
        }
        _ => lines.push(paint(PLAIN, &format!("{:#}", asked.input))),
    }
    lines.join("\n")
}

fn is_spelled_out(file: &FileEdit) -> bool {
    file.diff.is_some() || file.content.is_some()
}

fn file_edit(file: &FileEdit) -> String {
    let change = match (&file.diff, &file.content) {
        (Some(change), _) if !change.is_empty() => diff(change),
        (_, Some(content)) if content.is_empty() => paint(DIM, "(an empty file)"),
        (_, Some(content)) => {
            let lines = content.split_terminator('\n').map(|line| paint(GREEN, &format!("+{line}")));
            lines.collect::<Vec<_>>().join("\n")
        }
        _ => paint(DIM, "(no change)"),
    };
    format!("{}\n{change}", paint(BOLD, &file.path))
}

fn question(question: &Question) -> String {
    let mut shown = paint(BOLD, &question.question);
    if question.multiple {
        shown += &paint(DIM, " (one or more)");
    }
    let widest = question.options.iter().map(|option| option.label.width()).max().unwrap_or(0).min(ALIGNED_COLUMNS);
    for option in &question.options {
        let (label, gap) = (paint(PLAIN, &option.label), widest.saturating_sub(option.label.width()) + 2);
        shown += format!("\n- {label}{}{}", " ".repeat(gap), paint(DIM, &option.description)).trim_end();
    }
    shown
}
