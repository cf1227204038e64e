//! A notebook edit as a diff of its cell. A diff of the file's JSON would be unreadable.

use std::path::Path;

use serde_json::Value;

use live_model::json::{self, items_of, text_of};
use live_model::text;

/// The diff that a `NotebookEdit` with this input would make.
pub fn preview(cwd: &Path, input: &Value) -> String {
    let path = text_of(&input["notebook_path"]);
    diff(path, input, old_source(&live_os::preview::preview_file(&cwd.join(path)).unwrap_or_default(), input))
}

/// The path and diff that a finished `NotebookEdit` reports.
pub fn reported(response: &Value) -> Option<(&str, String)> {
    let path = response["notebook_path"].as_str().filter(|_| text_of(&response["error"]).is_empty())?;
    let given = response["old_source"].as_str().map(str::to_owned);
    Some((path, diff(path, response, given.or_else(|| old_source(text_of(&response["original_file"]), response)))))
}

fn diff(path: &str, edit: &Value, old: Option<String>) -> String {
    let (old, new) = match (text_of(&edit["edit_mode"]), text_of(&edit["new_source"])) {
        ("insert", new) => (String::new(), new),
        ("delete", _) => (old.unwrap_or_default(), ""),
        (_, new) => (old.unwrap_or_default(), new),
    };
    // A cell's last line has no line break, which is not worth a remark in the diff.
    let ended =
        |source: &str| if source.is_empty() || source.ends_with('\n') { source.into() } else { format!("{source}\n") };
    text::unified_diff(path, Some(&ended(&old)), &ended(new))
}

/// The source of the cell that an edit names: by its id, or as `cell-N`.
fn old_source(notebook: &str, edit: &Value) -> Option<String> {
    let (notebook, id) = (json::parse(notebook.as_bytes()).ok()?, edit["cell_id"].as_str()?);
    let cells = items_of(&notebook["cells"]);
    let by_number = || cells.get(id.strip_prefix("cell-")?.parse::<usize>().ok()?);
    let source = &cells.iter().find(|cell| cell["id"] == id).or_else(by_number)?["source"];
    Some(source.as_str().map_or_else(|| items_of(source).iter().map(text_of).collect(), Into::into))
}
