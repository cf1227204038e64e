//! A pack: a run of one session's events in one compressed row.
//!
//! It is an LZ4 block that starts with its size, and holds UTF-8 lines:
//!
//! | Line | Is |
//! |---|---|
//! | `{…}` | An event's JSON |
//! | `=TEXT` | An `output` event that has nothing but its text |
//! | `+N` | The next event is N milliseconds later than the one before. N may be negative |

use anyhow::{Context, Result, ensure};
use live_codec::filter;
use live_model::clock::Millis;
use live_model::event::{Body, Content, NewEvent};
use live_model::search::searchable;
use rusqlite::params;

use super::Tx;

/// A pack ends with the event that takes it past this size. To read one event, its whole pack is decompressed.
const FULL_BYTES: usize = 64 << 10;
/// A longer event stays in a row of its own, since rewriting it would hold the write lock for long.
pub(super) const MAX_EVENT_BYTES: usize = 1 << 20;

const LINE_MARK: &str = "=";
/// The `content` of a pack that is known to hold only [`Form::Line`], which many readers skip. Others have none.
pub(super) const ONLY_LINES: &str = LINE_MARK;

/// An event's content as the log holds it.
#[derive(Clone, Copy)]
pub(super) enum Form<'a> {
    Json(&'a str),
    /// A terminal line with no colours.
    Line(&'a str),
}

impl<'a> Form<'a> {
    pub fn text(self) -> &'a str {
        let (Self::Json(text) | Self::Line(text)) = self;
        text
    }

    /// The event's `kind`, without parsing. It is always the first field.
    pub fn kind(self) -> &'a str {
        let Self::Json(json) = self else { return "output" };
        json.strip_prefix(r#"{"kind":""#).and_then(|rest| rest.split_once('"')).map_or("", |(kind, _)| kind)
    }

    /// Whether the event's JSON holds `part`. It is a quick way to skip events without parsing them.
    pub fn has_json(self, part: &str) -> bool {
        matches!(self, Self::Json(json) if json.contains(part))
    }

    pub fn parse(self) -> Result<Content> {
        match self {
            Self::Json(json) => serde_json::from_str(json).context("an event in the log is damaged"),
            Self::Line(text) => Ok(Content::new(Body::Output { text: text.into(), spans: Vec::new() })),
        }
    }
}

/// The text of an event that a [`Form::Line`] holds whole.
fn plain_line(content: &Content) -> Option<&str> {
    match content {
        Content {
            body: Body::Output { text, spans },
            before: None,
            subagent: None,
            task: None,
            alert: false,
            needs: None,
            passed: None,
            asked: None,
            update: None,
            masked: false,
        } if spans.is_empty() && !text.contains('\n') => Some(text),
        _ => None,
    }
}

/// Gathers the events of one pack.
#[derive(Default)]
pub(super) struct Builder {
    lines: String,
    /// What a search looks at.
    folded: Vec<u8>,
    /// The times of the first and the last event.
    times: Option<(Millis, Millis)>,
    pub count: i64,
    has_json: bool,
}

impl Builder {
    pub fn is_full(&self) -> bool {
        self.lines.len() >= FULL_BYTES
    }

    /// Adds an `output` event that has no row yet.
    pub fn add_output(&mut self, event: &NewEvent, text: &str) -> Result<()> {
        match plain_line(&event.content) {
            Some(text) => self.add(event.at, LINE_MARK, text, text),
            None => self.add(event.at, "", &serde_json::to_string(&event.content)?, text),
        }
        Ok(())
    }

    /// Adds an event from its row.
    pub fn add_stored(&mut self, at: Millis, json: &str, content: Content) {
        match plain_line(&content) {
            Some(text) => self.add(at, LINE_MARK, text, text),
            None => self.add(at, "", json, &searchable(content.body)),
        }
    }

    fn add(&mut self, at: Millis, mark: &str, line: &str, searched: &str) {
        let (_, last) = self.times.get_or_insert((at, at));
        if at != *last {
            self.lines += &format!("+{}\n", at.wrapping_sub(*last));
            *last = at;
        }
        self.has_json |= mark != LINE_MARK;
        self.lines.push_str(mark);
        self.lines.push_str(line);
        self.lines.push('\n');
        filter::fold(searched, &mut self.folded);
        self.count += 1;
    }

    /// Compresses the events, of which the last has the key `last_id`, and starts again with none.
    pub fn finish(&mut self, last_id: i64) -> Pack {
        let pack = Pack {
            last_id,
            count: std::mem::take(&mut self.count),
            at: self.times.take().unwrap_or_default().0,
            content: if std::mem::take(&mut self.has_json) { "" } else { ONLY_LINES },
            filter: filter::build(&self.folded),
            block: live_codec::compress(&self.lines),
        };
        self.lines.clear();
        self.folded.clear();
        pack
    }
}

pub(super) struct Pack {
    pub last_id: i64,
    pub count: i64,
    at: Millis,
    content: &'static str,
    filter: Vec<u8>,
    block: Vec<u8>,
}

impl Tx<'_> {
    pub(super) fn insert_pack(&self, pack: &Pack) -> Result<()> {
        let sql = "INSERT INTO events VALUES (?1, ?2, ?3, ?4, ?5)";
        self.run(sql, params![pack.last_id, pack.at, pack.content, pack.filter, pack.block]).map(drop)
    }
}

pub(super) fn decompress(block: &[u8]) -> Result<String> {
    live_codec::decompress(block).context("a pack of events in the log is damaged")
}

/// The time and content of each event in a decompressed pack that starts at the time `at`.
pub(super) fn split(lines: &str, mut at: Millis) -> Result<Vec<(Millis, Form<'_>)>> {
    let (mut events, mut start) = (Vec::new(), 0);
    for end in memchr::memchr_iter(b'\n', lines.as_bytes()) {
        match lines.as_bytes()[start] {
            b'+' => at = at.wrapping_add(lines[start + 1..end].parse()?),
            b'=' => events.push((at, Form::Line(&lines[start + 1..end]))),
            _ => events.push((at, Form::Json(&lines[start..end]))),
        }
        start = end + 1;
    }
    ensure!(start == lines.len(), "a pack of events in the log is cut short");
    Ok(events)
}
