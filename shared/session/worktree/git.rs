//! Running the user's git.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use live_model::refusal::Refusal;
use live_model::text;
use live_os::home::Home;
use live_os::lock::Lock;

/// Long enough for another session's checkout of a large repository.
const LOCK_TIMEOUT: Duration = Duration::from_secs(300);
/// A git hook or alias that starts `live` passes these on, and they would outrank the folder.
const REPOSITORY_VARIABLES: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

/// Git, in one folder.
#[derive(Clone, Copy)]
pub struct Git<'a>(pub &'a Path);

impl Git<'_> {
    /// The output, without its last line break.
    pub fn run(self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.output(args)?).trim_end_matches('\n').into())
    }

    pub fn succeeds(self, args: &[&str]) -> bool {
        self.output(args).is_ok()
    }

    /// The entries of a listing that was made with `-z`.
    pub fn entries(self, args: &[&str]) -> Result<Vec<PathBuf>> {
        let listing = self.output(args)?;
        let entries = listing.split(|byte| *byte == 0).filter(|entry| !entry.is_empty());
        Ok(entries.map(|entry| OsStr::from_bytes(entry).into()).collect())
    }

    pub fn has_branch(self, branch: &str) -> bool {
        self.succeeds(&["show-ref", "--verify", "--quiet", &format!("refs/heads/{branch}")])
    }

    /// The number of files that are changed, staged or untracked.
    pub fn uncommitted(self) -> Result<usize> {
        let status =
            ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none"];
        Ok(self.entries(&status)?.len())
    }

    /// The path and commit of each submodule.
    pub fn submodules(self) -> Result<Vec<(String, String)>> {
        let link = |entry: &PathBuf| {
            let (fields, path) = entry.to_str()?.strip_prefix("160000 ")?.split_once('\t')?;
            Some((path.into(), fields.split_once(' ')?.0.into()))
        };
        Ok(self.entries(&["ls-files", "--stage", "-z"])?.iter().filter_map(link).collect())
    }

    fn output(self, args: &[&str]) -> Result<Vec<u8>> {
        let mut git = Command::new("git");
        // Looking must neither take the index's lock from the user nor start a monitor.
        git.arg("-C").arg(self.0).args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).args(args);
        REPOSITORY_VARIABLES.iter().for_each(|name| _ = git.env_remove(name));
        let output = git.stdin(Stdio::null()).output().context("cannot run git, which worktrees need")?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr).replace("fatal: ", "");
            bail!(Refusal::Invalid(format!("git {} failed: {}", args[0], text::one_line(&said, 400))));
        }
        Ok(output.stdout)
    }
}

pub fn word(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("{} is not a UTF-8 path", path.display()))
}

/// Git fails when it meets a worktree that another git has only half made, so they take turns.
pub fn lock(home: &Home) -> Result<Lock> {
    Lock::take(&home.worktrees_lock(), LOCK_TIMEOUT)?.context("another worktree is still being made or removed")
}
