//! What OpenCode's edits change. Its `diff` blocks can be wrong or missing, so this reads the request's input.

use serde_json::Value;

use live_model::call::{Action, Call, Effect, FileEdit};
use live_model::json::{items_of, text_of};

pub fn refine(fields: &Value, call: &mut Call) {
    let input = &fields["rawInput"];
    // Another tool could have an argument of this name.
    let patched = if fields["kind"] == "edit" { items_of(&input["files"]) } else { &[] };
    if !patched.is_empty() {
        call.action = Action::Edit { files: patched.iter().flat_map(patched_file).collect() };
    } else if let (Action::Edit { files }, Some(diff)) = (&mut call.action, input["diff"].as_str())
        && let [file] = files.as_mut_slice()
    {
        file.diff = Some(without_index(diff));
    }
}

/// One file of an `apply_patch`. A move has an entry for each end.
fn patched_file(file: &Value) -> Vec<FileEdit> {
    let (path, diff) = (text_of(&file["filePath"]), Some(without_index(text_of(&file["patch"]))));
    match (text_of(&file["type"]), file["movePath"].as_str()) {
        (_, Some(target)) => {
            vec![FileEdit::new(path), FileEdit { diff, moved_from: Some(path.into()), ..FileEdit::new(target) }]
        }
        ("delete", _) => vec![FileEdit { diff, effect: Some(Effect::Delete), ..FileEdit::new(path) }],
        ("add", _) => {
            let hunks = text_of(&file["patch"]).split_once("\n@@").map(|(_, hunks)| format!("@@{hunks}"));
            let diff = format!("--- /dev/null\n+++ {path}\n{}", hunks.unwrap_or("@@ -0,0 +0,0 @@\n".into()));
            vec![FileEdit { diff: Some(diff), ..FileEdit::new(path) }]
        }
        _ => vec![FileEdit { diff, ..FileEdit::new(path) }],
    }
}

fn without_index(diff: &str) -> String {
    diff.find("--- ").map_or(diff, |start| &diff[start..]).into()
}
