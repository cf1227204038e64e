//! Turning Codex's `apply_patch` text into the edits that a person reviews.
//!
//! The patch's own lines are shown, all of them. The files are read only to number the hunks.

use std::io::Read;
use std::path::Path;

use live_model::call::{Effect, FileEdit};
use live_os::paths;

/// The most that is read for one patch. Hunks in files past the limit get no line numbers.
const MAX_READ_BYTES: u64 = 8 << 20;
/// Past this many line comparisons in one file, the remaining hunks go unnumbered.
const MAX_COMPARISONS: usize = 20_000_000;

pub fn edits(patch: &str, cwd: &Path) -> Vec<FileEdit> {
    let mut sections: Vec<(&str, &str, Vec<&str>)> = Vec::new();
    for line in patch.trim().lines() {
        // Codex accepts an indented header in some places. Accepting it everywhere can only show more files.
        let header = line.trim().strip_prefix("*** ").and_then(|header| header.split_once(" File: "));
        match (header, sections.last_mut()) {
            (Some((verb @ ("Add" | "Delete" | "Update"), path)), _) => sections.push((verb, path, Vec::new())),
            (_, Some((_, _, body))) if line.trim_end() != "*** End Patch" => body.push(line),
            _ => {}
        }
    }
    let mut room = MAX_READ_BYTES;
    let edit = |(verb, path, body): (_, _, Vec<_>)| section(verb, path, &body, || read(cwd, path, &mut room));
    sections.into_iter().flat_map(edit).collect()
}

fn section(verb: &str, path: &str, body: &[&str], content: impl FnOnce() -> String) -> Vec<FileEdit> {
    let added: Option<String> = body.iter().map(|line| Some(format!("{}\n", line.strip_prefix('+')?))).collect();
    match (verb, added) {
        ("Add", Some(added)) => vec![FileEdit { content: Some(added), ..FileEdit::new(path) }],
        ("Delete", _) if body.is_empty() => vec![FileEdit { effect: Some(Effect::Delete), ..FileEdit::new(path) }],
        _ => {
            let (moves, body): (Vec<&str>, Vec<&str>) = body.iter().partition(|line| move_target(line).is_some());
            let hunks = hunks(&body, &content());
            let mut targets = moves.into_iter().filter_map(move_target).peekable();
            let diff = Some(format!("--- {path}\n+++ {}\n{hunks}", targets.peek().unwrap_or(&path)));
            let source = FileEdit { diff, ..FileEdit::new(path) };
            [source].into_iter().chain(targets.map(|target| moved(path, target))).collect()
        }
    }
}

fn move_target(line: &str) -> Option<&str> {
    line.trim().strip_prefix("*** Move to: ")
}

/// The target's entry in a move. The changed lines go in the source's.
pub fn moved(source: &str, target: &str) -> FileEdit {
    let diff = Some(format!("--- {source}\n+++ {target}\n"));
    FileEdit { diff, moved_from: Some(source.into()), ..FileEdit::new(target) }
}

fn read(cwd: &Path, path: &str, room: &mut u64) -> String {
    let path = paths::resolve(cwd, path);
    let mut bytes = Vec::new();
    // Opening a pipe would never return.
    if path.metadata().is_ok_and(|found| found.is_file() && found.len() <= *room) {
        let _ = std::fs::File::open(path).and_then(|file| file.take(*room).read_to_end(&mut bytes));
    }
    *room -= bytes.len() as u64;
    String::from_utf8_lossy(&bytes).into()
}

/// A hunk starts with `@@` and a line to look for. A hunk that is not found is numbered from the one before.
fn hunks(body: &[&str], file: &str) -> String {
    let file: Vec<&str> = file.lines().map(str::trim).collect();
    let (mut diff, mut at, mut growth, mut budget) = (String::new(), 0, 0, MAX_COMPARISONS);
    let mut find = |wanted: &[&str], from: usize| {
        let mut same = |(found, wanted): (&&str, &&str)| {
            budget = budget.saturating_sub(1);
            budget > 0 && found == wanted
        };
        let mut places = file.get(from..)?.windows(wanted.len());
        places.position(|place| place.iter().zip(wanted).all(&mut same)).map(|offset| from + offset)
    };
    for hunk in body.chunk_by(|_, next| !next.starts_with("@@")) {
        let landmark = hunk[0].strip_prefix("@@");
        let lines = &hunk[usize::from(landmark.is_some())..];
        let at_end = lines.last().is_some_and(|last| last.trim_end() == "*** End of File");
        let lines = &lines[..lines.len() - usize::from(at_end)];
        let landmark = landmark.unwrap_or_default();
        if !landmark.trim().is_empty() {
            at = find(&[landmark.trim()], at).map_or(at, |found| found + 1);
        }
        let old = lines.iter().filter(|line| !line.starts_with('+'));
        let old: Vec<&str> = old.map(|line| line.get(1..).unwrap_or_default().trim()).collect();
        let new = lines.iter().filter(|line| !line.starts_with('-')).count();
        if lines.is_empty() {
            continue;
        }
        // With nothing to look for, Codex adds to the end.
        let start = if old.is_empty() || at_end { file.len().checked_sub(old.len()) } else { find(&old, at) };
        let start = start.unwrap_or(at);
        let range = |start: usize, count: usize| format!("{},{count}", start + usize::from(count > 0));
        let (before, after) = (range(start, old.len()), range(start.saturating_add_signed(growth), new));
        diff += &format!("@@ -{before} +{after} @@{landmark}\n");
        diff.extend(lines.iter().flat_map(|line| [if line.is_empty() { " " } else { line }, "\n"]));
        growth += new as isize - old.len() as isize;
        at = if old.is_empty() { at } else { start + old.len() };
    }
    diff
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_becomes_numbered_diffs_that_name_every_file() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a"), "x\nfn one\nx\ny\nz\n").unwrap();
        let patch = "*** Begin Patch\n*** Update File: a\n*** Move to: /b\n@@ fn one\n-x\n+1\n+2\n@@\n y\n-z\n\
            *** Delete File: gone\n  *** Add File: new\n+hi\n*** End Patch\n";
        let changed = "--- a\n+++ /b\n@@ -3,1 +3,2 @@ fn one\n-x\n+1\n+2\n@@ -4,2 +5,1 @@\n y\n-z\n";
        let golden = serde_json::json!([
            {"path": "a", "diff": changed},
            {"path": "/b", "diff": "--- a\n+++ /b\n", "moved_from": "a"},
            {"path": "gone", "effect": "delete"},
            {"path": "new", "content": "hi\n"},
        ]);
        assert_eq!(serde_json::json!(edits(patch, folder.path())), golden);
    }

    #[test]
    fn a_patch_reads_only_so_much_of_its_files() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("big"), format!("a\nb\n{}", "x".repeat(5 << 20))).unwrap();
        let shown = edits(&"*** Update File: big\n@@\n-b\n+c\n".repeat(2), folder.path());
        let numbered = shown.iter().map(|edit| edit.diff.as_ref().unwrap().contains("@@ -2,1"));
        assert_eq!(Vec::from_iter(numbered), [true, false]);
    }

    #[test]
    fn no_added_line_is_hidden_however_a_patch_is_broken() {
        let pieces = ["*** Add File: a", "*** Update File: a", "*** Delete File: a", "*** End of File", "@@", "-é", ""];
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..2000 {
            let mut lines: Vec<_> = (0..random.usize(..8)).map(|_| *random.choice(&pieces).unwrap()).collect();
            lines.insert(random.usize(..=lines.len()), "+needle");
            let patch = format!("{}\n{}", pieces[random.usize(..3)], lines.join("\n"));
            assert!(format!("{:?}", edits(&patch, Path::new("/nowhere"))).contains("needle"), "{patch}");
        }
    }
}
