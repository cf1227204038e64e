//! The paths of `Read(…)` and `Edit(…)`, which follow gitignore, and finding the files that a call may reach.

use std::path::{Path, PathBuf};

use live_os::paths;
use unicode_normalization::UnicodeNormalization;

use super::wildcard::{self, is_glob};

/// How many entries of folders are looked at for one glob or search.
const MAX_ENTRIES: usize = 50_000;
const ANY_DEPTH: &str = "**";

/// It covers each path that matches, and all below those.
pub struct PathPattern {
    /// The part before the first wildcard, as written and with its links resolved.
    bases: [PathBuf; 2],
    parts: Vec<String>,
    /// A restriction errs towards matching: it ignores case and how accents are encoded, as macOS does.
    restricts: bool,
}

impl PathPattern {
    /// `//a` is absolute and `~/a` is in the home folder. `/a`, `./a` and `a/b` start at `root`, and a bare name is
    /// at any depth there.
    pub fn compile(written: &str, root: &Path, restricts: bool) -> Vec<Self> {
        let mut compiled = Vec::new();
        for text in wildcard::alternatives(written) {
            let mut add = |start: &Path, rest: &str| compiled.push(Self::new(start, rest, restricts));
            match text.as_str() {
                _ if text.starts_with("//") => add(Path::new("/"), &text),
                _ if text == "~" || text.starts_with("~/") => add(&paths::resolve(root, "~"), &text[1..]),
                _ if text.starts_with('/') => {
                    add(root, &text);
                    // People often mean an absolute path by it.
                    if restricts && !text[1..].starts_with('*') {
                        add(Path::new("/"), &text);
                    }
                }
                _ if text == "." || text == ".." || text.trim_end_matches('/').contains('/') => add(root, &text),
                _ => add(root, &format!("{ANY_DEPTH}/{text}")),
            }
        }
        compiled
    }

    fn new(start: &Path, rest: &str, restricts: bool) -> Self {
        let parts: Vec<&str> = rest.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        let (literal, wild) = parts.split_at(parts.iter().position(|part| is_glob(part)).unwrap_or(parts.len()));
        let base = as_written(start, &literal.join("/"));
        // A link in a repository must not lead an allow out of it.
        let real = if restricts || start == Path::new("/") { paths::resolve(&base, ".") } else { base.clone() };
        let parts = wild.iter().chain([&ANY_DEPTH]).map(|part| fold(part, restricts)).collect();
        Self { bases: [base, real], parts, restricts }
    }

    pub fn covers(&self, path: &Path) -> bool {
        let folded = |path: &Path| PathBuf::from(fold(&path.to_string_lossy(), self.restricts));
        let path = folded(path);
        self.bases.iter().filter_map(|base| path.strip_prefix(folded(base)).ok()).any(|below| {
            let names: Vec<_> = below.iter().map(|name| name.to_string_lossy()).collect();
            wildcard::sequence(&self.parts, &names, |part| part == ANY_DEPTH, |part, name| wildcard::name(part, name))
        })
    }

    /// Whether something that it covers exists below `folder`. It is taken to, if there is too much to look through.
    pub fn lies_below(&self, folder: &Path) -> bool {
        let start = |base: &PathBuf| match base.starts_with(folder) {
            true => Some(base.clone()),
            false => folder.starts_with(base).then(|| folder.to_owned()),
        };
        let mut pending: Vec<_> = self.bases.iter().filter_map(start).filter(|start| start.exists()).collect();
        pending.dedup();
        let mut seen = 0;
        while let Some(path) = pending.pop() {
            if self.covers(&path) {
                return true;
            }
            for entry in std::fs::read_dir(&path).into_iter().flatten().flatten() {
                seen += 1;
                if seen > MAX_ENTRIES || self.covers(&entry.path()) {
                    return true;
                }
                let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir()) && entry.file_name() != ".git";
                pending.extend(is_folder.then(|| entry.path()));
            }
        }
        false
    }
}

fn fold(text: &str, is_loose: bool) -> String {
    if is_loose { text.to_lowercase().nfc().collect() } else { text.into() }
}

/// An absolute path without `..`, whose links are left as they are.
pub fn as_written(cwd: &Path, path: &str) -> PathBuf {
    let whole = path.strip_prefix("~/").map_or_else(|| cwd.join(path), |rest| paths::resolve(cwd, "~").join(rest));
    paths::without_dots(&whole)
}

/// The existing paths that a shell's glob names. `None` if there is too much to look through.
pub fn expand(cwd: &Path, glob: &str) -> Option<Vec<PathBuf>> {
    let (start, rest) = match glob.split_once('/') {
        Some(("", rest)) => ("/".into(), rest),
        Some(("~", rest)) => (paths::resolve(cwd, "~"), rest),
        _ => (cwd.to_owned(), glob),
    };
    let parts: Vec<&str> = rest.split('/').filter(|part| !part.is_empty()).collect();
    let (mut found, mut pending, mut seen) = (Vec::new(), vec![(start, &parts[..])], 0);
    while let Some((path, parts)) = pending.pop() {
        match parts {
            [] => found.extend(path.symlink_metadata().is_ok().then_some(path)),
            [part, rest @ ..] if !is_glob(part) => pending.push((path.join(part), rest)),
            [part, rest @ ..] => {
                pending.extend((*part == ANY_DEPTH).then(|| (path.clone(), rest)));
                for entry in std::fs::read_dir(&path).into_iter().flatten().flatten() {
                    seen += 1;
                    let name = entry.file_name().to_string_lossy().into_owned();
                    if (part.starts_with('.') || !name.starts_with('.')) && wildcard::name(part, &name) {
                        let descends = *part == ANY_DEPTH && entry.file_type().is_ok_and(|kind| kind.is_dir());
                        pending.push((entry.path(), if descends { parts } else { rest }));
                    }
                }
            }
        }
        if seen > MAX_ENTRIES {
            return None;
        }
    }
    Some(found)
}
