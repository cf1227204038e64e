//! The events that tell where turns and tool calls begin and end, without their text.

use anyhow::Result;
use live_model::clock::Millis;
use serde::Deserialize;

use super::Store;
use super::rows::{self, Scan};

const KINDS: [&str; 7] =
    ["prompt", "message_delivered", "turn_end", "session_end", "tool_call", "tool_result", "file_diff"];

pub struct Mark {
    pub seq: i64,
    pub at: Millis,
    pub kind: String,
    pub is_main_agent: bool,
    pub call: Option<String>,
    /// The file of a `file_diff`.
    pub path: Option<String>,
    /// The event's update sets `working` to false.
    pub stops_work: bool,
}

/// The parts of an event's JSON that a mark needs. The rest is skipped without being copied.
#[derive(Deserialize)]
struct Fields {
    subagent: Option<String>,
    call: Option<String>,
    path: Option<String>,
    update: Option<Update>,
}

#[derive(Deserialize)]
struct Update {
    working: Option<bool>,
}

impl Store {
    /// The marks after `seq`, oldest first.
    pub fn marks(&self, session: &str, seq: i64) -> Result<Vec<Mark>> {
        let mut marks = Vec::new();
        self.scan(Scan::without_output(rows::ids_after(self.session_number(session)?, seq)), &mut |stored| {
            let kind = stored.form.kind();
            let is_marked = KINDS.contains(&kind);
            if is_marked || kind != "output" && stored.form.has_json(r#""working":false"#) {
                let Fields { subagent, call, path, update } = serde_json::from_str(stored.form.text())?;
                let (seq, at, is_main_agent) = (stored.seq(), stored.at, subagent.is_none());
                let stops_work = update.and_then(|update| update.working) == Some(false);
                let mark = Mark { seq, at, kind: kind.into(), is_main_agent, call, path, stops_work };
                marks.extend((is_marked || stops_work).then_some(mark));
            }
            Ok(true)
        })?;
        Ok(marks)
    }
}
