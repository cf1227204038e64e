//! The files of an edit, and what it would destroy. The page's `requests/effects.js` uses the same words.

use std::collections::HashSet;

use live_model::call::{Effect, FileEdit};

use super::diff::{Counts, diff, diff_lines};
use super::{BOLD, DIM, GREEN, RED, counted, paint};

/// Gives a path as it is shown.
pub type Name<'a> = &'a dyn Fn(&str) -> String;

/// More files than this are counted in a headline, and not named.
const MAX_NAMED: usize = 2;

/// Whether the files say all that the edit does. If not, the tool's input has to be shown.
pub fn is_spelled_out(files: &[FileEdit]) -> bool {
    let is_described = |file: &FileEdit| file.diff.is_some() || file.content.is_some() || file.effect.is_some();
    !files.is_empty() && files.iter().all(|file| is_described(file) || is_moved(file, files))
}

fn is_moved(file: &FileEdit, files: &[FileEdit]) -> bool {
    files.iter().any(|target| target.moved_from.as_ref() == Some(&file.path))
}

/// What the edit does, such as "edit src/cart.js +3 −1".
pub fn deed(files: &[FileEdit], name: Name) -> String {
    let sources: HashSet<_> = files.iter().filter_map(|file| file.moved_from.as_ref()).collect();
    let targets: Vec<_> = files.iter().filter(|file| !sources.contains(&file.path)).collect();
    let one = |file: &&FileEdit| match (&file.moved_from, file.effect) {
        (Some(source), _) => format!("move {} to {}", name(source), name(&file.path)),
        (None, Some(Effect::Create)) => format!("create {}", name(&file.path)),
        (None, Some(Effect::Overwrite)) => format!("overwrite {}", name(&file.path)),
        (None, Some(Effect::Delete)) => format!("delete {}", name(&file.path)),
        (None, None) if file.content.is_some() => format!("write {}", name(&file.path)),
        (None, None) => format!("edit {}", name(&file.path)),
    };
    let what = match targets.len() {
        1..=MAX_NAMED => targets.iter().map(one).collect::<Vec<_>>().join(", "),
        0 => format!("change {}", counted(files.len(), "file")),
        count => format!("change {count} files"),
    };
    let sum = |a: Counts, b: Counts| Counts { added: a.added + b.added, removed: a.removed + b.removed };
    what + &files.iter().map(counts).fold(Counts::default(), sum).suffix()
}

fn counts(file: &FileEdit) -> Counts {
    match (&file.diff, &file.content) {
        (Some(change), _) if diff_lines(change).next().is_some() => Counts::of(change),
        (_, content) => Counts { added: content.as_deref().unwrap_or_default().lines().count(), removed: 0 },
    }
}

/// A line for each file that is deleted or overwritten.
pub fn losses(files: &[FileEdit], name: Name) -> impl Iterator<Item = String> {
    files.iter().filter_map(move |file| {
        let what = match (file.effect?, &file.moved_from) {
            (Effect::Create, _) => return None,
            (Effect::Delete, _) => format!("Deletes {}", name(&file.path)),
            (Effect::Overwrite, None) => format!("Overwrites {}", name(&file.path)),
            (Effect::Overwrite, Some(source)) => format!("Moves {} over {}", name(source), name(&file.path)),
        };
        let lost = match (file.lost_bytes, counts(file).removed) {
            (Some(bytes), _) => format!(": {bytes} bytes lost, which cannot be shown"),
            (None, 0) => String::new(),
            (None, lines) => format!(": {} lost", counted(lines, "line")),
        };
        Some(paint(RED.bold(), &(what + &lost)))
    })
}

/// Each file's name and change. The source of a move is left out unless its text changes too.
pub fn changes(files: &[FileEdit], name: Name) -> impl Iterator<Item = String> {
    files.iter().filter_map(move |file| {
        let change = match (&file.diff, &file.content) {
            (Some(change), _) if diff_lines(change).next().is_some() => diff(change),
            (_, Some(content)) if content.is_empty() => paint(DIM, "(an empty file)"),
            (_, Some(content)) => {
                let lines = content.split_terminator('\n').map(|line| paint(GREEN, &format!("+{line}")));
                lines.collect::<Vec<_>>().join("\n")
            }
            _ if file.moved_from.is_some() || file.effect == Some(Effect::Delete) => return Some(heading(file, name)),
            _ if is_moved(file, files) => return None,
            _ => paint(DIM, "(no change)"),
        };
        Some(format!("{}\n{change}", heading(file, name)))
    })
}

fn heading(file: &FileEdit, name: Name) -> String {
    let effect = match file.effect {
        Some(Effect::Create) if file.moved_from.is_some() => " (moved)",
        Some(Effect::Create) => " (new file)",
        Some(Effect::Overwrite) => " (overwritten)",
        Some(Effect::Delete) => " (deleted)",
        None => "",
    };
    let source = file.moved_from.as_ref().map(|source| format!("{} → ", name(source))).unwrap_or_default();
    paint(BOLD, &format!("{source}{}{effect}", name(&file.path))) + &paint(DIM, &counts(file).suffix())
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
        let name = &|path: &str| path.to_owned();
        assert_eq!(deed(&files[..2], name), "move a to b +1 −2");
        assert_eq!(deed(&files, name), "change 3 files +2 −2");
        let shown = losses(&files, name).chain(changes(&files, name)).collect::<Vec<_>>().join("\n");
        assert_eq!(
            anstream::adapter::strip_str(&shown).to_string(),
            "Moves a over b: 2 lines lost\nDeletes c: 900 bytes lost, which cannot be shown\n\
             a → b (overwritten) +1 −2\n@@ -1,2 +1 @@\n-1\n-2\n+3\nc (deleted)\nd (new file) +1\n+4"
        );
    }
}
