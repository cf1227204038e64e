//! A request in full, for the person who has to answer it. Only long runs of blanks are shortened.

use live_model::call::Action;
use live_model::event::{Body, PermissionRequest, Question};
use live_store::Session;
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use super::paths::Project;
use super::{BOLD, DIM, PLAIN, RED, YELLOW, arguments, command, edit, paint, unpadded, wording};
use crate::typed;

/// Options' descriptions are aligned in a column, for labels up to this width.
const ALIGNED_COLUMNS: usize = 40;

/// The whole command, diff, input, questions or plan, as lines. Empty for any other event.
pub fn request(session: &Session, request: &Body) -> String {
    request_in(&Project::of(session), request)
}

pub(super) fn request_in(project: &Project, request: &Body) -> String {
    match request {
        Body::PermissionRequest(asked) => tool_call(project, asked),
        Body::Question { questions, .. } => questions.iter().map(question).collect::<Vec<_>>().join("\n\n"),
        Body::Plan { text, .. } => paint(PLAIN, &unpadded(text.trim_end())),
        _ => String::new(),
    }
}

/// A line for each reason that a call is High risk, and for each file that it destroys.
pub fn warnings(session: &Session, asked: &PermissionRequest) -> Vec<String> {
    warnings_in(&Project::of(session), asked)
}

fn warnings_in(project: &Project, asked: &PermissionRequest) -> Vec<String> {
    let files = if let Action::Edit { files } = &asked.action { &files[..] } else { &[] };
    let risks = asked.risks.iter().map(|risk| paint(RED.bold(), &format!("High risk: {risk}")));
    risks.chain(edit::losses(files, &|path| project.path(&asked.cwd, path))).collect()
}

fn tool_call(project: &Project, asked: &PermissionRequest) -> String {
    let (mut lines, input) = (warnings_in(project, asked), &asked.input);
    let name = |path: &str| project.path(&asked.cwd, path);
    match &asked.action {
        Action::Command { command, unsandboxed } => {
            lines.extend(unsandboxed.then(|| paint(YELLOW, "Outside the agent's sandbox")));
            lines.extend(command::marked(command, &asked.parts));
            let words = shlex::split(command).map(Value::from);
            lines.extend(arguments::others(input, |value| value == command || Some(value) == words.as_ref()));
            lines.extend(wording::setting(project, asked).map(|setting| paint(DIM, &setting)));
        }
        Action::Edit { files } if edit::is_spelled_out(files) => {
            lines.extend(edit::changes(files, &name));
            lines.extend(arguments::others(input, |value| value != true && !value.is_number()));
        }
        Action::Read { path } if input.is_object() => {
            lines.push(paint(BOLD, &name(path)));
            lines.extend(arguments::others(input, |value| value == path));
        }
        Action::Search { path, pattern, .. } if input.is_object() => {
            lines.push(paint(BOLD, &unpadded(pattern)) + &paint(PLAIN, " in ") + &paint(BOLD, &name(path)));
            lines.extend(arguments::others(input, |value| value == path || value == pattern));
        }
        Action::Fetch { url } if input.is_object() => {
            lines.push(paint(BOLD, &unpadded(url)));
            lines.extend(arguments::others(input, |value| value == url));
        }
        _ => {
            lines.extend(arguments::whole(input));
            lines.extend(wording::setting(project, asked).map(|setting| paint(DIM, &setting)));
        }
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
