//! Resolving paths, and which project a folder is in.

use std::path::{Component, Path, PathBuf};

use live_model::session::Worktree;

/// Resolves `path` from `cwd`, through `~`, `..` and symlinks, whether or not it exists yet.
pub fn resolve(cwd: &Path, path: &str) -> PathBuf {
    Walk::along(&cwd.join(expand_home(path))).resolved
}

/// Resolves an absolute path. `None` if another process could end up elsewhere, as through `/proc/self`.
pub fn resolve_exactly(path: &Path) -> Option<PathBuf> {
    Some(Walk::along(path)).filter(|walk| !walk.is_unsure).map(|walk| walk.resolved)
}

/// Takes each `..` off the text, without following links.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    plain
}

pub fn expand_home(path: &str) -> String {
    shellexpand::tilde(path).into()
}

/// A folder that is resolved once, for resolving many paths from it.
#[derive(Clone)]
pub struct Folder(Walk);

impl Folder {
    pub fn at(path: &Path) -> Self {
        Self(Walk::along(path))
    }

    pub fn path(&self) -> &Path {
        &self.0.resolved
    }

    /// As [`resolve`] does.
    pub fn resolve(&self, path: &str) -> PathBuf {
        let mut walk = self.0.clone();
        walk.follow(expand_home(path).as_ref());
        walk.resolved
    }
}

#[derive(Clone, Default)]
struct Walk {
    resolved: PathBuf,
    links: usize,
    is_unsure: bool,
}

impl Walk {
    /// As many links as Linux follows. A path with more cannot be opened anyway.
    const MAX_LINKS: usize = 40;

    fn along(path: &Path) -> Self {
        let mut walk = Self::default();
        walk.follow(path);
        walk
    }

    fn follow(&mut self, path: &Path) {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::RootDir => self.resolved.push(part),
                Component::ParentDir => drop(self.resolved.pop()),
                part => {
                    self.resolved.push(part);
                    // A longer path cannot be looked up, and copying it for each call would take quadratic time.
                    if self.resolved.as_os_str().len() >= libc::PATH_MAX as usize || self.links == Self::MAX_LINKS {
                        self.is_unsure = true;
                    } else if let Ok(target) = self.resolved.read_link() {
                        self.is_unsure |= self.resolved.starts_with("/proc");
                        self.links += 1;
                        self.resolved.pop();
                        self.follow(&target);
                    }
                }
            }
        }
    }
}

/// The git root above `cwd`, or else `cwd`. The home folder and its ancestors are never a project.
pub fn project_of(cwd: &Path) -> Option<PathBuf> {
    let cwd = resolve(cwd, ".");
    let home = resolve(&cwd, "~");
    let mut candidates = cwd.ancestors().take_while(|folder| !home.starts_with(folder)).peekable();
    let launch_folder = candidates.peek().copied();
    candidates.find(|folder| folder.join(".git").exists()).or(launch_folder).map(Path::to_owned)
}

/// The checkout that a folder is in.
#[derive(Clone, Debug, PartialEq)]
pub struct Project {
    pub root: PathBuf,
    /// Set when `root` is a linked git worktree.
    pub worktree: Option<Worktree>,
}

impl Project {
    pub fn of(cwd: &Path) -> Option<Self> {
        project_of(cwd).map(|root| Self { worktree: linked_worktree(&root), root })
    }

    /// The project whose rules and level hold here.
    pub fn main(&self) -> &Path {
        self.worktree.as_ref().map_or(&self.root, |worktree| Path::new(&worktree.main))
    }

    /// Git's own folder for this checkout.
    pub fn git_dir(&self) -> PathBuf {
        git_dir(&self.root)
    }

    /// `None` on a detached HEAD, and outside a repository.
    pub fn branch(&self) -> Option<String> {
        let head = read_line(&self.git_dir().join("HEAD"))?;
        // With the reftable format, this file holds a placeholder.
        head.strip_prefix("ref: refs/heads/").filter(|branch| *branch != ".invalid").map(Into::into)
    }
}

// Git's files are read directly, since hooks cannot afford to start git.

fn read_line(path: &Path) -> Option<String> {
    // Reading a pipe would block.
    let text = path.is_file().then(|| std::fs::read_to_string(path))?.ok()?;
    Some(text.trim_end_matches(['\r', '\n']).to_owned())
}

fn git_dir(root: &Path) -> PathBuf {
    let named = read_line(&root.join(".git"));
    resolve(root, named.as_deref().and_then(|line| line.strip_prefix("gitdir: ")).unwrap_or(".git"))
}

/// The repository must list `root` in turn. Otherwise any folder could take a project's rules, or become a
/// session's boundary, by naming that project in a `.git` file.
fn linked_worktree(root: &Path) -> Option<Worktree> {
    let record = git_dir(root);
    let repository = record.parent().filter(|folder| folder.ends_with("worktrees"))?.parent()?;
    if resolve(&record, &read_line(&record.join("gitdir"))?) != root.join(".git") {
        return None;
    }
    // A submodule's repository is stored apart from its checkout, and names that in `core.worktree`.
    let named_checkout = || {
        let config = read_line(&repository.join("config"))?;
        let named = config.lines().find_map(|line| line.trim().strip_prefix("worktree = "))?;
        Some(resolve(repository, named.trim_matches('"')))
    };
    let main = if repository.ends_with(".git") { repository.parent().map(Path::to_owned) } else { named_checkout() };
    Some(Worktree { main: main.as_deref().unwrap_or(repository).to_str()?.into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_project_is_the_git_root_and_never_the_home_folder() {
        let root = tempfile::tempdir().unwrap();
        let app = root.path().canonicalize().unwrap().join("app");
        std::fs::create_dir_all(app.join(".git")).unwrap();
        assert_eq!(project_of(&app.join("src")), Some(app));
        assert_eq!(project_of(&crate::env::user_home().unwrap()), None);
        assert_eq!(project_of(Path::new("/")), None);
    }
}
