//! Keeping the other session of a handoff from a guest, whose link is for one session only.

use anyhow::Result;

use super::masker::{Masker, opening};
use live_model::event::{Body, Event, Page};
use live_model::history::History;
use live_model::session::Session;
use live_model::text;

/// The first and last line of a briefing. An agent may record it as a prompt, or show it on its screen.
pub const BRIEFING_START: &str = "# Handoff briefing";
pub const BRIEFING_END: &str = "(End of the handoff briefing)";
pub const MAX_BRIEFING_BYTES: usize = 40_000;
/// How the notices start that name the other session.
pub const HANDED_FROM: &str = "Handed over from ";
pub const HANDED_TO: &str = "Handed over to ";
/// A note with the digest of the title that a session took from the one before it. Empty if it took none.
pub const INHERITED_TITLE: &str = "inherited_title";
const TITLE_CHARS: usize = 80;
const HIDDEN: &str = "[handoff briefing]";
/// A terminal adds frames and indentation to a briefing. Its rows stay hidden this far if its end is not seen.
const MAX_SHOWN_BYTES: usize = 2 * MAX_BRIEFING_BYTES;

fn took_over(history: &dyn History, session: &Session) -> Result<bool> {
    // The notice is still there when the other session has been deleted.
    let says_so = |event: &Event| matches!(&event.content.body, Body::Notice { text } if text.starts_with(HANDED_FROM));
    Ok(session.handoff_from.is_some() || opening(history, &session.id)?.iter().any(says_so))
}

/// The title for a guest, if the session's own may be that of the one before it: its first prompt, or its command.
pub fn title(
    history: &dyn History,
    masker: &Masker,
    session: &Session,
    masked_command: &[String],
) -> Result<Option<String>> {
    let inherited = history.note(&session.id, INHERITED_TITLE)?;
    if !took_over(history, session)? || inherited.is_some_and(|digest| digest != text::digest(&session.title)) {
        return Ok(None);
    }
    let first_prompt = opening(history, &session.id)?.iter().find_map(|event| match &event.content.body {
        Body::Prompt { text } | Body::Message { text, .. } => Some(masker.text(&without_briefing(text))),
        _ => None,
    });
    Ok(Some(text::one_line(&first_prompt.unwrap_or_else(|| masked_command.join(" ")), TITLE_CHARS)))
}

/// The text without any briefing in it.
pub fn without_briefing(text: &str) -> String {
    let Some((before, rest)) = text.split_once(BRIEFING_START) else { return text.into() };
    [before, HIDDEN, rest.rsplit_once(BRIEFING_END).map_or("", |(_, after)| after)].concat()
}

/// Removes the other session from one session's events, which must come in order.
#[derive(Default)]
pub struct Filter {
    /// Above zero among the terminal rows of a briefing.
    bytes_left: usize,
}

impl Filter {
    /// A filter that has seen the rows before `seq`, as far back as a briefing can reach.
    pub fn at(history: &dyn History, session: &str, mut seq: i64) -> Result<Self> {
        if !took_over(history, &history.session(session)?)? {
            return Ok(Self::default());
        }
        let mut bytes_left = MAX_SHOWN_BYTES;
        loop {
            let page = history.events_of_kind(session, Page::Before { seq, count: usize::MAX }, Some("output"))?;
            let Some(first) = page.first() else { return Ok(Self::default()) };
            seq = first.seq;
            for event in page.iter().rev() {
                let Body::Output { text, .. } = &event.content.body else { continue };
                bytes_left = bytes_left.saturating_sub(text.len() + 1);
                if bytes_left == 0 || text.contains(BRIEFING_END) {
                    return Ok(Self::default());
                } else if text.contains(BRIEFING_START) {
                    return Ok(Self { bytes_left });
                }
            }
        }
    }

    pub fn hide(&mut self, body: &mut Body) {
        match body {
            Body::Output { text, spans } if self.bytes_left > 0 || text.contains(BRIEFING_START) => {
                let starts = text.contains(BRIEFING_START);
                let left = if starts { MAX_SHOWN_BYTES } else { self.bytes_left }.saturating_sub(text.len() + 1);
                self.bytes_left = if text.contains(BRIEFING_END) { 0 } else { left };
                (*text, *spans) = (if starts { HIDDEN.into() } else { String::new() }, Vec::new());
            }
            Body::Notice { text } if text.starts_with(HANDED_FROM) => *text = format!("{HANDED_FROM}another session"),
            Body::Notice { text } if text.starts_with(HANDED_TO) => *text = format!("{HANDED_TO}another session"),
            Body::Prompt { text }
            | Body::Notice { text }
            | Body::Message { text, .. }
            | Body::Reply { text }
            | Body::Thinking { text }
            | Body::ToolResult { text, .. } => *text = without_briefing(text),
            _ => {}
        }
    }
}
