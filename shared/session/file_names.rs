//! Completing the name of a file in a session's folder.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use live_model::refusal::Refusal;
use live_os::process;

const MAX_MATCHES: usize = 20;
const MAX_QUERY_BYTES: usize = 1000;
const GIT_TIMEOUT: Duration = Duration::from_secs(5);
/// Outside a repository nothing says what to skip, so only this many paths, those nearest the top, are looked at.
const MAX_WALKED: usize = 20_000;

/// The best matches first. A folder's path ends in a slash.
pub fn matching(folder: &Path, query: &str) -> Result<Vec<String>> {
    ensure!(query.len() <= MAX_QUERY_BYTES, Refusal::TooLarge(format!("`q` holds at most {MAX_QUERY_BYTES} bytes")));
    let (files, query) = (known_to_git(folder).unwrap_or_else(|| walk(folder, MAX_WALKED)), query.to_lowercase());
    let folders = files.iter().flat_map(|file| file.match_indices('/').map(|(slash, _)| &file[..=slash]));
    let paths: BTreeSet<&str> = folders.chain(files.iter().map(String::as_str)).collect();
    let ranked = |path: &str| {
        let depth = path.trim_end_matches('/').matches('/').count();
        Some((rank(&path.to_lowercase(), &query)?, depth, path.starts_with('.'), path.to_owned()))
    };
    let best: BTreeSet<_> = paths.into_iter().filter_map(ranked).collect();
    Ok(best.into_iter().map(|(.., path)| path).filter(|path| folder.join(path).exists()).take(MAX_MATCHES).collect())
}

/// Lower is better. `None` if the letters of `query` are not all in `path`, in order.
fn rank(path: &str, query: &str) -> Option<usize> {
    // A folder that has been typed out is followed by what is in it.
    if path == query && path.ends_with('/') {
        return None;
    }
    let name = path.trim_end_matches('/').rsplit('/').next()?;
    let mut letters = path.chars();
    let is_scattered = query.chars().all(|wanted| letters.any(|letter| letter == wanted));
    let fits =
        [name.starts_with(query), path.starts_with(query), name.contains(query), path.contains(query), is_scattered];
    fits.iter().position(|fits| *fits)
}

/// The files that git does not ignore. `None` outside a repository.
fn known_to_git(folder: &Path) -> Option<Vec<String>> {
    let mut git = Command::new("git");
    // A repository's settings can name a program as its file monitor.
    git.current_dir(folder).args([
        "-c",
        "core.fsmonitor=",
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
    ]);
    let listed = process::output_with_timeout(&mut git, b"", GIT_TIMEOUT).ok().filter(|git| git.status.success())?;
    Some(String::from_utf8_lossy(&listed.stdout).split_terminator('\0').map(Into::into).collect())
}

fn walk(top: &Path, most: usize) -> Vec<String> {
    let (mut paths, mut folders) = (Vec::new(), VecDeque::from([PathBuf::new()]));
    while let Some(folder) = folders.pop_front() {
        for entry in top.join(&folder).read_dir().into_iter().flatten().flatten().take(most - paths.len()) {
            let (path, is_folder) = (folder.join(entry.file_name()), entry.file_type().is_ok_and(|kind| kind.is_dir()));
            paths.push(format!("{}{}", path.display(), if is_folder { "/" } else { "" }));
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            folders.extend((is_folder && !is_hidden && paths.len() < most).then_some(path));
        }
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_walk_ends_with_the_paths_nearest_the_top() {
        let top = tempfile::tempdir().unwrap();
        ["a/b/c", "d/e/f"].iter().for_each(|path| std::fs::create_dir_all(top.path().join(path)).unwrap());
        assert_eq!(BTreeSet::from_iter(walk(top.path(), 4)), ["a/", "a/b/", "d/", "d/e/"].map(String::from).into());
    }
}
