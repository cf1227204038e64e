//! Keeping or removing the worktree of a session that has ended. No commit of the project is ever lost.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use live_model::event::NewEvent;
use live_model::refusal::Refusal;
use live_model::session::WorktreeStatus;
use live_model::text;
use live_os::paths::Project;
use live_store::{Session, Store};
use serde::Serialize;

use super::git::{self, Git};
use super::{OWN_BRANCH_FILE, count, name, status_change, user_of};

/// What a worktree holds that the rest of the repository does not.
#[derive(Serialize)]
pub struct Report {
    pub folder: String,
    pub branch: Option<String>,
    /// Files that are changed, staged or untracked.
    pub uncommitted: usize,
    /// Commits that are on no other branch.
    pub unmerged: usize,
    /// Commits that only the worktree's own clones of submodules have.
    pub in_submodules: usize,
    /// The counts in words. Null if all are 0.
    pub work: Option<String>,
    /// What removing the worktree would do, in whole sentences.
    pub outcome: String,
    /// Changes with the work. A removal that gives it back has been shown that work.
    pub version: String,
}

/// `None` if the session has no worktree, or its folder is gone.
pub fn inspect(session: &Session) -> Result<Option<Report>> {
    checkout(session).as_ref().map(report).transpose()
}

/// The session's worktree, while git still lists it for the same repository.
fn checkout(session: &Session) -> Option<Project> {
    let root = Path::new(session.project.as_ref()?);
    Project::of(root)
        .filter(|found| found.root == root && found.worktree.is_some() && found.worktree == session.worktree)
}

fn report(project: &Project) -> Result<Report> {
    let (git, branch) = (Git(&project.root), project.branch());
    let (uncommitted, unmerged) = (git.uncommitted()?, unmerged(git, "HEAD", branch.as_deref())?);
    let in_submodules = only_in_submodules(&project.root, project.main())?;
    let described = |number, noun, rest: &str| (number > 0).then(|| count(number, noun) + rest);
    let lost = [described(uncommitted, "uncommitted file", ""), described(in_submodules, "commit", " in submodules")];
    let list = |parts: &[Option<String>]| {
        Some(Vec::from_iter(parts.iter().flatten().cloned()).join(" and ")).filter(|list| !list.is_empty())
    };
    let work = list(&[&lost[..], &[described(unmerged, "unmerged commit", "")]].concat());
    let mut outcome = match list(&lost) {
        Some(lost) => format!("Removing it deletes {lost} for good, and any ignored files."),
        None => "Removing it deletes its folder, with any ignored files.".into(),
    };
    outcome += &match (&branch, unmerged) {
        (Some(branch), 0) if own_branch(project).as_ref() == Some(branch) => format!(" The branch {branch} goes too."),
        (Some(branch), _) => format!(" The branch {branch} stays."),
        (None, 0) => String::new(),
        (None, _) => " Its commits are kept on a new branch.".into(),
    };
    let version = text::digest(format!("{work:?}{outcome}"))[..12].into();
    let folder = git::word(&project.root)?.into();
    Ok(Report { folder, branch, uncommitted, unmerged, in_submodules, work, outcome, version })
}

/// The number of commits up to `tip` that no other branch has. The branch's own copy on a remote does not count as another.
fn unmerged(git: Git, tip: &str, branch: Option<&str>) -> Result<usize> {
    // No branch has an empty name.
    let [local, remote] = ["", "*/"].map(|prefix| format!("--exclude={prefix}{}", branch.unwrap_or_default()));
    let others = ["--not", &local, "--branches", &remote, "--remotes", "main-worktree/HEAD", "--"];
    Ok(git.run(&[&["rev-list", "--count", "--ignore-missing", tip], &others[..]].concat())?.parse()?)
}

/// A worktree has its own clone of each submodule, which goes with it.
fn only_in_submodules(root: &Path, main: &Path) -> Result<usize> {
    let mut total = 0;
    for (path, _) in Git(root).submodules()? {
        let (own, mains) = (root.join(&path), main.join(&path));
        if own.join(".git").exists() {
            let unpushed = Git(&own).run(&["rev-list", "--all", "--not", "--remotes"])?;
            let is_elsewhere =
                |commit| mains.join(".git").exists() && Git(&mains).succeeds(&["cat-file", "-e", commit]);
            total += unpushed.lines().filter(|commit| !is_elsewhere(*commit)).count();
            total += only_in_submodules(&own, &mains)?;
        }
    }
    Ok(total)
}

fn own_branch(project: &Project) -> Option<String> {
    std::fs::read_to_string(project.git_dir().join(OWN_BRANCH_FILE)).ok()
}

pub fn keep(store: &Store, session: &Session) -> Result<()> {
    ensure!(session.worktree_status.is_some(), no_worktree(session));
    let status = if checkout(session).is_some() { WorktreeStatus::Kept } else { WorktreeStatus::Removed };
    store.write(|tx| tx.apply(&session.id, [status_change(status)]))
}

/// Returns what was done, in words. `accepted` is the [`Report::version`] that a person has agreed to. Without it,
/// only a worktree that holds no work is removed.
pub fn remove(store: &Store, session: &Session, accepted: Option<&str>) -> Result<String> {
    ensure!(session.worktree_status.is_some(), no_worktree(session));
    let _lock = git::lock(store.home())?;
    let done = match checkout(session) {
        Some(project) => remove_checkout(store, &project, accepted)?,
        None => "The worktree was gone already".into(),
    };
    let is_same = |other: &Session| other.project == session.project && other.worktree_status.is_some();
    let sharing: Vec<_> = store.all_sessions()?.into_iter().filter(is_same).collect();
    store.write(|tx| {
        tx.append(&session.id, [NewEvent::notice(&done)])?;
        sharing.iter().try_for_each(|each| tx.apply(&each.id, [status_change(WorktreeStatus::Removed)]))
    })?;
    Ok(done)
}

/// An agent locks its own worktree in its process's name, and leaves the lock behind when it is stopped.
fn lift_stale_lock(project: &Project, folder: &str) -> Result<()> {
    let Ok(reason) = std::fs::read_to_string(project.git_dir().join("locked")) else { return Ok(()) };
    let holder = reason.split_once("(pid ").and_then(|(_, rest)| rest.split([' ', ')']).next()?.parse().ok());
    ensure!(
        holder.is_some_and(|id| live_os::process::describe(id).is_none()),
        Refusal::Invalid(format!("the worktree is locked; `git worktree unlock {folder}` lifts that"))
    );
    Git(project.main()).run(&["worktree", "unlock", folder]).map(drop)
}

fn remove_checkout(store: &Store, project: &Project, accepted: Option<&str>) -> Result<String> {
    if let Some(user) = user_of(store, &project.root)? {
        bail!(Refusal::TooLate(format!("session {} is still running in that worktree", text::short_id(&user.id))));
    }
    let (found, main) = (report(project)?, Git(project.main()));
    if let Some(work) = found.work.as_ref().filter(|_| accepted != Some(&found.version)) {
        bail!(Refusal::TooLate(format!("the worktree was not removed, since it has {work}")));
    }
    // Git would delete it unseen if its folder is ignored.
    let inside = format!("worktree {}/", found.folder);
    if let Some(nested) = main.run(&["worktree", "list", "--porcelain"])?.lines().find(|line| line.starts_with(&inside))
    {
        bail!(Refusal::Invalid(format!("first remove the {nested}, which is inside this one")));
    }
    lift_stale_lock(project, &found.folder)?;
    let mut kept = found.branch.filter(|_| found.unmerged > 0);
    if kept.is_none() && found.unmerged > 0 {
        let git = Git(&project.root);
        let branch = format!("worktree-{}", git.run(&["rev-parse", "--short", "HEAD"])?);
        git.run(&["branch", &branch, "HEAD"])?;
        kept = Some(branch);
    }
    let own = own_branch(project);
    // Without `--force`, git refuses even a clean worktree if it has submodules.
    main.run(&["worktree", "remove", "--force", &found.folder])?;
    name::remove_empty_folder(project.main());
    let is_merged = |branch: &String| {
        main.has_branch(branch)
            && unmerged(main, &format!("refs/heads/{branch}"), Some(branch)).is_ok_and(|commits| commits == 0)
    };
    let deleted = own.filter(|branch| is_merged(branch) && main.succeeds(&["branch", "-D", "--", branch]));
    Ok(match (kept, deleted) {
        (Some(branch), _) => format!("Removed the worktree. Its commits are on the branch {branch}"),
        (None, Some(branch)) => format!("Removed the worktree and its branch {branch}"),
        (None, None) => "Removed the worktree".into(),
    })
}

fn no_worktree(session: &Session) -> Refusal {
    Refusal::Unknown(format!("session {} has no worktree of its own", text::short_id(&session.id)))
}
