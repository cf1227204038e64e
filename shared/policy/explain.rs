//! Saying why a part of a call needs an answer.

use std::path::Path;

use live_model::call::{Action, Call};
use live_model::event::OpenPart;
use live_model::text;

use crate::chosen::Restriction;
use crate::proof::{Need, Part};

const MAX_MARKS: usize = 20;
const MAX_WHY_CHARS: usize = 160;

/// One mark for each range, in order and without overlaps. Of a command and one inside it, the outer is kept.
pub fn open_parts(call: &Call, open: &[(&Part, Vec<&Need>)], project: Option<&Path>) -> Vec<OpenPart> {
    let command = if let Action::Command { command, .. } = &call.action { command.as_str() } else { "" };
    let chars_before = |offset: usize| command.get(..offset).unwrap_or(command).chars().count();
    let mut open: Vec<_> = open.iter().collect();
    open.sort_by_key(|(part, needs)| {
        (part.range.start, std::cmp::Reverse((part.range.end, needs.iter().map(|need| rank(need)).max())))
    });
    let (mut marks, mut end) = (Vec::new(), 0);
    for (part, needs) in open {
        if part.range.start >= end && marks.len() < MAX_MARKS {
            end = part.range.end;
            let why = why(part, needs.iter().copied().max_by_key(|need| rank(need)), project);
            marks.push(OpenPart {
                start: chars_before(part.range.start),
                end: chars_before(end),
                why: text::one_line(&why, MAX_WHY_CHARS),
            });
        }
    }
    marks
}

/// The need that is hardest to meet is the one to name.
fn rank(need: &Need) -> u8 {
    match need {
        Need::Read(_) => 0,
        Need::Write(_) => 1,
        Need::Run { .. } => 2,
        Need::ReadOutside(_) | Need::Fetch(_) => 3,
        Need::Person(_) => 4,
        Need::Credentials(_) | Need::Restricted(_) => 5,
    }
}

fn why(part: &Part, need: Option<&Need>, project: Option<&Path>) -> String {
    let subject = part.start.as_ref().map_or_else(|| "it".into(), |start| format!("`{}`", start.join(" ")));
    let shown = |path: &Path| {
        let inside = project.and_then(|project| path.strip_prefix(project).ok());
        inside.filter(|inside| inside.iter().count() > 0).unwrap_or(path).display().to_string()
    };
    match need {
        None => format!("{subject} touches no file"),
        Some(Need::Read(_)) => format!("{subject} reads inside the project"),
        Some(Need::Write(path)) => format!("{subject} changes {}", shown(path)),
        Some(Need::ReadOutside(path)) => format!("{subject} reads {}, outside the project", path.display()),
        Some(Need::Fetch(host)) => format!("{subject} reaches {host}"),
        Some(Need::Run { why, .. }) => format!("{subject} {why}"),
        Some(Need::Credentials(path)) => format!("{subject} could touch credentials in {}", shown(path)),
        Some(Need::Restricted(Restriction::Ask(why) | Restriction::Deny(why)) | Need::Person(why)) => why.clone(),
    }
}
