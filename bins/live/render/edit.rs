//! The files of an edit, and what it would destroy. The page's `requests/effects.js` uses the same words.

use live_model::call::{Effect, FileEdit};

use super::{BOLD, DIM, DiffLine, GREEN, RED, diff, diff_lines, paint};

/// Whether the files say all that the edit does. If not, the tool's input has to be shown.
pub fn is_spelled_out(files: &[FileEdit]) -> bool {
    let is_described = |file: &FileEdit| file.diff.is_some() || file.content.is_some() || file.effect.is_some();
    !files.is_empty() && files.iter().all(|file| is_described(file) || is_moved(file, files))
}

fn is_moved(file: &FileEdit, files: &[FileEdit]) -> bool {
    files.iter().any(|target| target.moved_from.as_ref() == Some(&file.path))
}

/// A line for each file that is deleted or overwritten.
pub fn losses(files: &[FileEdit]) -> impl Iterator<Item = String> {
    files.iter().filter_map(|file| {
        let what = match (file.effect?, &file.moved_from) {
            (Effect::Create, _) => return None,
            (Effect::Delete, _) => format!("Deletes {}", file.path),
            (Effect::Overwrite, None) => format!("Overwrites {}", file.path),
            (Effect::Overwrite, Some(source)) => format!("Moves {source} over {}", file.path),
        };
        let removed =
            diff_lines(file.diff.as_deref().unwrap_or_default()).filter(|(kind, _)| *kind == DiffLine::Removed);
        let lost = match (file.lost_bytes, removed.count()) {
            (Some(bytes), _) => format!(": {bytes} bytes lost, which cannot be shown"),
            (None, 0) => String::new(),
            (None, 1) => ": 1 line lost".into(),
            (None, lines) => format!(": {lines} lines lost"),
        };
        Some(paint(RED.bold(), &(what + &lost)))
    })
}

/// Each file's name and change. The source of a move is left out unless its text changes too.
pub fn changes(files: &[FileEdit]) -> impl Iterator<Item = String> {
    files.iter().filter_map(|file| {
        let change = match (&file.diff, &file.content) {
            (Some(change), _) if diff_lines(change).next().is_some() => diff(change),
            (_, Some(content)) if content.is_empty() => paint(DIM, "(an empty file)"),
            (_, Some(content)) => {
                let lines = content.split_terminator('\n').map(|line| paint(GREEN, &format!("+{line}")));
                lines.collect::<Vec<_>>().join("\n")
            }
            _ if file.moved_from.is_some() || file.effect == Some(Effect::Delete) => return Some(heading(file)),
            _ if is_moved(file, files) => return None,
            _ => paint(DIM, "(no change)"),
        };
        Some(format!("{}\n{change}", heading(file)))
    })
}

fn heading(file: &FileEdit) -> String {
    let effect = match file.effect {
        Some(Effect::Create) if file.moved_from.is_some() => " (moved)",
        Some(Effect::Create) => " (new file)",
        Some(Effect::Overwrite) => " (overwritten)",
        Some(Effect::Delete) => " (deleted)",
        None => "",
    };
    let source = file.moved_from.as_ref().map(|source| format!("{source} → ")).unwrap_or_default();
    paint(BOLD, &format!("{source}{}{effect}", file.path))
}

#[cfg(test)]
mod tests {
    use live_model::text::unified_diff;
    use serde_json::json;

    use super::*;

    #[test]
    fn what_is_lost_is_named_first() {
        let files: Vec<FileEdit> = serde_json::from_value(json!([
            {"path": "a"},
            {"path": "b", "moved_from": "a", "effect": "overwrite", "diff": unified_diff("b", Some("1\n2\n"), "3\n")},
            {"path": "c", "effect": "delete", "lost_bytes": 900},
            {"path": "d", "effect": "create", "content": "4\n"},
        ]))
        .unwrap();
        assert!(is_spelled_out(&files) && !is_spelled_out(&files[..1]));
        let shown = losses(&files).chain(changes(&files)).collect::<Vec<_>>().join("\n");
        assert_eq!(
            anstream::adapter::strip_str(&shown).to_string(),
            "Moves a over b: 2 lines lost\nDeletes c: 900 bytes lost, which cannot be shown\n\
             a → b (overwritten)\n@@ -1,2 +1 @@\n-1\n-2\n+3\nc (deleted)\nd (new file)\n+4"
        );
    }
}
