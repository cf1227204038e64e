//! Resolving paths, and which project a folder is in.

use std::path::{Component, Path, PathBuf};

/// Resolves `path` from `cwd`, through `~`, `..` and symlinks, whether or not it exists yet.
pub fn resolve(cwd: &Path, path: &str) -> PathBuf {
    /// As many links as Linux follows. A path with more cannot be opened anyway.
    const MAX_LINKS: usize = 40;
    fn walk(resolved: &mut PathBuf, path: &Path, links: &mut usize) {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(resolved.pop()),
                part => {
                    resolved.push(part);
                    // A longer path cannot be a link, and copying it for each call would take quadratic time.
                    if resolved.as_os_str().len() < libc::PATH_MAX as usize
                        && *links < MAX_LINKS
                        && let Ok(target) = resolved.read_link()
                    {
                        *links += 1;
                        resolved.pop();
                        walk(resolved, &target, links);
                    }
                }
            }
        }
    }
    let mut resolved = PathBuf::new();
    walk(&mut resolved, &cwd.join(shellexpand::tilde(path).as_ref()), &mut 0);
    resolved
}

/// The git root above `cwd`, or else `cwd`. The home folder and its ancestors are never a project.
pub fn project_of(cwd: &Path) -> Option<PathBuf> {
    let cwd = resolve(cwd, ".");
    let home = resolve(&cwd, "~");
    let mut candidates = cwd.ancestors().take_while(|folder| !home.starts_with(folder)).peekable();
    let launch_folder = candidates.peek().copied();
    candidates.find(|folder| folder.join(".git").exists()).or(launch_folder).map(Path::to_owned)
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
