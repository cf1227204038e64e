//! The events that begin and end a subagent's work.
//!
//! The log drops the start of a subagent that runs, and the end of one that does not. So a recorder reports each
//! wherever it learns of it.

use crate::event::{Body, NewEvent, Outcome};
use crate::text;

const TASK_CHARS: usize = 100;
const REASON_CHARS: usize = 1000;

/// `call` launched the subagent. With no `task`, its `name` stands for that.
pub fn start(id: &str, call: Option<&str>, name: &str, task: &str) -> NewEvent {
    let mut event = NewEvent::new(Body::SubagentStart { call: call.map(Into::into), name: name.into() });
    event.content.task = [task, name].into_iter().map(whole_words).find(|line| !line.is_empty());
    event.subagent(Some(id.into()))
}

pub fn end(id: &str, outcome: Outcome, reason: Option<&str>) -> NewEvent {
    let reason = reason.map(|reason| text::one_line(reason, REASON_CHARS));
    NewEvent::new(Body::SubagentEnd { outcome, reason }).subagent(Some(id.into()))
}

/// The start of a text's first line. It is cut between words, since masking would not recognise half a secret.
fn whole_words(text: &str) -> String {
    let line = text::one_line(text.trim_start().lines().next().unwrap_or_default(), TASK_CHARS);
    match line.strip_suffix('…') {
        Some(cut) => format!("{}…", cut.rsplit_once(' ').map_or("", |(words, _)| words)),
        None => line,
    }
}
