//! Copilot's pictures. Each is in its transcript once, on a line of its own, and results refer to it by an id.

use std::fs::File;
use std::io::{BufReader, Seek, SeekFrom};

use serde_json::Value;

use crate::steps::Steps;
use live_model::json::{self, items_of, text_of};
use live_os::lines;
use live_store::Change;

pub const LINE_TYPE: &str = "session.binary_asset";
/// A note named by this and an asset's id has the offset of its line.
const OFFSET: &str = "run:copilot.asset:";

/// Takes the `data` of an asset's line.
pub fn note_place(steps: &mut Steps, data: &Value) {
    steps.changes.push(Change::note(format!("{OFFSET}{}", text_of(&data["assetId"])), steps.place.1.to_string()));
}

/// The assets that a result refers to.
pub fn of_result(steps: &Steps, result: &Value) -> Value {
    let pictures = items_of(&result["binaryResultsForLlm"]).iter().filter(|named| named["type"] == "image");
    pictures.filter_map(|named| find(steps, named["assetId"].as_str()?)).collect()
}

fn find(steps: &Steps, id: &str) -> Option<Value> {
    // An asset from before this run has no note.
    let offset = steps.note(&format!("{OFFSET}{id}")).and_then(|offset| offset.parse().ok()).unwrap_or(0);
    let mut reader = BufReader::new(File::open(&steps.place.0).ok()?);
    reader.seek(SeekFrom::Start(offset)).ok()?;
    let all = std::iter::from_fn(|| lines::read_line(&mut reader).ok()?);
    let mut naming = all.filter(|line| memchr::memmem::find(line, id.as_bytes()).is_some());
    naming.find_map(|line| json::parse(&line).ok().filter(|line| line["type"] == LINE_TYPE))
}
