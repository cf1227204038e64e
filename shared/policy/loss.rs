//! Comparing an edit with what its file holds now, so that a person sees what would be lost.

use std::path::Path;

use live_model::call::{Action, Call, Effect, FileEdit, deletion_diff};
use live_model::text;
use live_os::paths;
use live_os::preview::{MAX_PREVIEW_BYTES, preview_file};

/// The action with what it would destroy. It reads files, so call it only when a person is asked.
pub fn shown_action(call: &Call) -> Action {
    match &call.action {
        Action::Edit { files } => Action::Edit { files: shown(files, &call.cwd) },
        other => other.clone(),
    }
}

/// The edits of one call, each with its effect and the lines that it would remove.
fn shown(files: &[FileEdit], cwd: &Path) -> Vec<FileEdit> {
    let mut disk = Disk { cwd, room: MAX_PREVIEW_BYTES };
    files.iter().map(|file| disk.show(file.clone())).collect()
}

struct Disk<'a> {
    cwd: &'a Path,
    /// How many more bytes may be read for this call.
    room: u64,
}

impl Disk<'_> {
    fn show(&mut self, mut file: FileEdit) -> FileEdit {
        let target = paths::resolve(self.cwd, &file.path);
        let source = file.moved_from.as_ref().map(|source| paths::resolve(self.cwd, source));
        let written = file.content.clone().or_else(|| new_file_content(file.diff.as_deref()?));
        let deletes = file.effect == Some(Effect::Delete);
        let replaces = written.is_some() || source.as_ref().is_some_and(|source| *source != target);
        let Ok(found) = target.metadata() else {
            let only_adds = file.diff.as_ref().is_some_and(|diff| diff.contains("\n@@ -0,0 "));
            file.effect = file.effect.or((replaces || only_adds).then_some(Effect::Create));
            return file;
        };
        if !deletes && !replaces {
            return file;
        }
        file.effect = Some(if deletes { Effect::Delete } else { Effect::Overwrite });
        let diff = self.read(&target).map(|before| {
            if deletes {
                return deletion_diff(&file.path, &before);
            }
            // A change to the moved text is shown with the source. If the source is unreadable, every line goes.
            let after = written.or_else(|| self.read(&source?)).unwrap_or_default();
            text::unified_diff(&file.path, Some(&before), &after)
        });
        match diff {
            Some(diff) => (file.diff, file.content) = (Some(diff), None),
            None => file.lost_bytes = found.is_file().then_some(found.len()),
        }
        file
    }

    fn read(&mut self, path: &Path) -> Option<String> {
        self.room = self.room.checked_sub(path.metadata().ok()?.len())?;
        preview_file(path).filter(|content| !content.contains('\0'))
    }
}

/// The text of a diff that claims to make a new file. Agents send one for a write over an existing file too.
fn new_file_content(diff: &str) -> Option<String> {
    let (_, hunk) = diff.strip_prefix("--- /dev/null\n")?.split_once("\n@@")?;
    let added: String = hunk.split_inclusive('\n').skip(1).filter_map(|line| line.strip_prefix('+')).collect();
    let unterminated = hunk.lines().last().is_some_and(|last| last.starts_with('\\'));
    Some(added.strip_suffix('\n').filter(|_| unterminated).unwrap_or(&added).into())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn show(file: Value) -> Value {
        let folder = tempfile::tempdir().unwrap();
        for (name, content) in [("old", "keep\nlost\n"), ("other", "keep\n"), ("binary", "a\0b")] {
            std::fs::write(folder.path().join(name), content).unwrap();
        }
        std::fs::File::create(folder.path().join("huge")).unwrap().set_len(MAX_PREVIEW_BYTES + 1).unwrap();
        json!(shown(&[serde_json::from_value(file).unwrap()], folder.path())[0])
    }

    #[test]
    fn a_write_or_move_over_a_file_shows_the_lines_that_go() {
        let diff = "--- old\n+++ old\n@@ -1,2 +1 @@\n keep\n-lost\n";
        let overwrite = json!({"path": "old", "effect": "overwrite", "diff": diff});
        assert_eq!(show(json!({"path": "old", "content": "keep\n"})), overwrite);
        assert_eq!(show(json!({"path": "old", "diff": text::unified_diff("old", None, "keep\n")})), overwrite);
        let moved = json!({"path": "old", "effect": "overwrite", "diff": diff, "moved_from": "other"});
        assert_eq!(show(json!({"path": "old", "moved_from": "other"})), moved);
        assert_eq!(new_file_content(&text::unified_diff("a", None, "+x\n@@ y")).unwrap(), "+x\n@@ y");
    }

    #[test]
    fn a_delete_shows_its_lines_or_else_its_size() {
        let delete = |path| show(json!({"path": path, "effect": "delete"}));
        assert_eq!(delete("old")["diff"], "--- old\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-keep\n-lost\n");
        assert_eq!(delete("binary"), json!({"path": "binary", "effect": "delete", "lost_bytes": 3}));
        let huge = json!({"path": "huge", "effect": "overwrite", "content": "x", "lost_bytes": MAX_PREVIEW_BYTES + 1});
        assert_eq!(show(json!({"path": "huge", "content": "x"})), huge);
    }

    #[test]
    fn a_new_file_is_called_one_and_a_change_in_place_stays_as_it_is() {
        assert_eq!(
            show(json!({"path": "new", "content": "x"})),
            json!({"path": "new", "effect": "create", "content": "x"})
        );
        assert_eq!(show(json!({"path": "new", "moved_from": "old"}))["effect"], "create");
        for same in [json!({"path": "old", "diff": "-lost\n"}), json!({"path": "old", "moved_from": "./old"})] {
            assert_eq!(show(same.clone()), same);
        }
    }
}
