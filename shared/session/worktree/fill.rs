//! What a new worktree needs, and git does not check out.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::git::{self, Git};

/// Patterns of the ignored files to copy, such as `.env`. Claude Code reads the same file for its own worktrees.
const INCLUDE_FILE: &str = ".worktreeinclude";

/// Clones each submodule that `source` has checked out. That needs no network, and finds commits that were never pushed.
pub fn submodules(source: &Path, root: &Path) -> Result<()> {
    if !root.join(".gitmodules").exists() {
        return Ok(());
    }
    for (path, commit) in Git(root).submodules()? {
        let (from, to) = (source.join(&path), root.join(&path));
        let clone = || -> Result<()> {
            Git(root).run(&["clone", "--quiet", "--no-checkout", "--", git::word(&from)?, git::word(&to)?])?;
            Git(&to).run(&["checkout", "--quiet", "--detach", &commit])?;
            let origin = Git(&from).run(&["config", "remote.origin.url"]).ok();
            origin.map(|url| Git(&to).run(&["config", "remote.origin.url", &url])).transpose().map(drop)
        };
        if from.join(".git").exists() {
            clone().with_context(|| format!("the submodule {path} is not checked out in the worktree"))?;
            submodules(&from, &to)?;
        }
    }
    Ok(())
}

pub fn included_files(source: &Path, root: &Path) -> Result<()> {
    if !source.join(INCLUDE_FILE).is_file() {
        return Ok(());
    }
    let matching = |patterns: &str| Git(source).entries(&["ls-files", "-z", "--others", "--ignored", patterns]);
    let ignored: HashSet<_> = matching("--exclude-standard")?.into_iter().collect();
    for path in matching(&format!("--exclude-from={INCLUDE_FILE}"))?.iter().filter(|path| ignored.contains(*path)) {
        let (from, to) = (source.join(path), root.join(path));
        let copy = || {
            to.parent().map_or(Ok(()), fs::create_dir_all)?;
            match from.read_link() {
                Ok(target) => std::os::unix::fs::symlink(target, &to),
                Err(_) => fs::copy(&from, &to).map(drop),
            }
        };
        // A repository inside the checkout is listed as a folder, and the branch may track the file itself.
        if (from.is_symlink() || from.is_file()) && to.symlink_metadata().is_err() {
            copy().with_context(|| format!("cannot copy {} into the worktree", path.display()))?;
        }
    }
    Ok(())
}
