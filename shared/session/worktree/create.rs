//! Making a worktree for a session.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use live_model::text;
use live_os::lock::Lock;
use live_os::paths::{self, Project};
use live_store::{Session, Store};

use super::git::{self, Git};
use super::{OWN_BRANCH_FILE, count, fill, name, user_of};

/// A worktree whose session has not begun. Dropping it takes back whatever was made for it.
pub struct Opened {
    source: PathBuf,
    root: PathBuf,
    /// The folder that corresponds to the one in which the person is.
    pub cwd: PathBuf,
    /// What the person should know.
    pub notices: Vec<String>,
    is_new: bool,
    new_branch: Option<String>,
    /// Held until the log shows the session, so that no other session takes or removes the worktree.
    _lock: Lock,
}

/// Makes the worktree of this name for the checkout around `cwd`, or takes it up again if it was kept.
pub fn open(store: &Store, cwd: &Path, name: Option<&str>, agent: &str) -> Result<Opened> {
    let branch = name.map_or_else(|| Ok(name::generate(agent)), name::check_name)?;
    let source = Project::of(cwd).filter(|project| project.root.join(".git").exists());
    let source =
        source.with_context(|| format!("a worktree needs a git repository, and {} is in none", cwd.display()))?;
    let git = Git(&source.root);
    git.run(&["rev-parse", "--git-dir"])?;
    ensure!(
        git.succeeds(&["rev-parse", "--verify", "--quiet", "HEAD"]),
        "a worktree starts from a commit, and this repository has none yet; commit its files first"
    );
    let mut opened = Opened::at(store, &source.root, name::folder(source.main(), &branch)?)?;
    if let Some(user) = user_of(store, &opened.root)? {
        bail!("session {} is running in the worktree {branch}; give another name", text::short_id(&user.id));
    }
    match Project::of(&opened.root).filter(|found| found.root == opened.root && found.main() == source.main()) {
        Some(kept) => {
            let on = kept.branch().map_or("a detached HEAD".into(), |branch| format!("branch {branch}"));
            opened.notices.push(format!("back in the worktree {}, on {on}", opened.root.display()));
        }
        None => {
            opened.add(&branch)?;
            // After the checkout, so that a failure there is what the person hears about.
            let left = if opened.new_branch.is_some() { git.uncommitted()? } else { 0 };
            if left > 0 {
                let files = count(left, "uncommitted file");
                opened.notices.push(format!("the worktree starts from the last commit, without your {files}"));
            }
        }
    }
    opened.cwd = opened.counterpart(&paths::resolve(cwd, ".")).unwrap_or_else(|| opened.root.clone());
    Ok(opened)
}

/// Makes a session's own worktree again, since an agent finds a conversation by its folder. `None` if it had none.
pub fn restore(store: &Store, session: &Session) -> Result<Option<Opened>> {
    let (Some(root), Some(worktree), Some(_)) = (&session.project, &session.worktree, session.worktree_status) else {
        return Ok(None);
    };
    let mut opened = Opened::at(store, worktree.main.as_ref(), root.into())?;
    if !opened.root.exists() {
        let branch = session.branch.clone().unwrap_or_else(|| name::generate(&session.agent));
        opened.add(&branch).context("the session's worktree is gone, and cannot be made again")?;
    }
    opened.cwd = session.cwd.as_str().into();
    std::fs::create_dir_all(&opened.cwd).with_context(|| format!("cannot create {}", session.cwd))?;
    Ok(Some(opened))
}

impl Opened {
    fn at(store: &Store, source: &Path, root: PathBuf) -> Result<Self> {
        let (cwd, _lock) = (root.clone(), git::lock(store.home())?);
        Ok(Self { source: source.into(), root, cwd, notices: Vec::new(), is_new: false, new_branch: None, _lock })
    }

    /// The worktree's own copy of a file or folder of the checkout that it was opened from.
    pub fn counterpart(&self, path: &Path) -> Option<PathBuf> {
        let inside = path.strip_prefix(&self.source).ok()?;
        Some(PathBuf::from_iter(self.root.iter().chain(inside))).filter(|found| found.exists())
    }

    /// Call this once the session has begun.
    pub fn keep(mut self) {
        (self.is_new, self.new_branch) = (false, None);
    }

    fn add(&mut self, branch: &str) -> Result<()> {
        let (git, root) = (Git(&self.source), git::word(&self.root)?);
        ensure!(!self.root.exists(), "{root} is in the way of the worktree; give another name");
        // Git still lists a worktree whose folder was deleted by hand.
        git.succeeds(&["worktree", "remove", root]);
        if !git.has_branch(branch) {
            git.run(&["branch", "--no-track", branch, "HEAD"])?;
            self.new_branch = Some(branch.into());
        }
        // Set first, since git keeps the worktree when its `post-checkout` hook fails.
        self.is_new = true;
        git.run(&["worktree", "add", "--quiet", root, branch])?;
        let made = Project::of(&self.root).context("git made no worktree")?;
        if self.new_branch.is_some() {
            std::fs::write(made.git_dir().join(OWN_BRANCH_FILE), branch)?;
        }
        let which = if self.new_branch.is_some() { "the new branch" } else { "branch" };
        self.notices.push(format!("working on {which} {branch}, in the worktree {root}"));
        let failures = [fill::submodules(&self.source, &self.root), fill::included_files(&self.source, &self.root)];
        self.notices.extend(failures.into_iter().filter_map(Result::err).map(|error| format!("{error:#}")));
        Ok(())
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        let git = Git(&self.source);
        if let (true, Some(root)) = (self.is_new, self.root.to_str()) {
            git.succeeds(&["worktree", "remove", "--force", root]);
            Project::of(&self.source).inspect(|source| name::remove_empty_folder(source.main()));
        }
        if let Some(branch) = &self.new_branch {
            git.succeeds(&["branch", "-D", branch]);
        }
    }
}
