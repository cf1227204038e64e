//! Reading a project's files without being led out of it by a symlink.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use live_model::changes::{MAX_VIEWED_BYTES, ProjectFile, is_binary};
use live_model::refusal::Refusal;
use live_os::home::Home;
use live_os::paths;
use live_store::Session;
use rustix::fs::{Mode, OFlags};

/// Looks up files below a root, and remembers the folders that it has checked.
pub struct Folders<'a> {
    root: &'a Path,
    real: HashSet<String>,
}

impl<'a> Folders<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, real: HashSet::new() }
    }

    /// The file or symlink that stands where `path` needs a folder.
    pub fn blocker<'p>(&mut self, path: &'p str) -> io::Result<Option<&'p str>> {
        for folder in path.match_indices('/').map(|(at, _)| &path[..at]) {
            if self.real.contains(folder) {
                continue;
            }
            match metadata(&self.root.join(folder))? {
                Some(found) if found.is_dir() => self.real.insert(folder.into()),
                found => return Ok(found.map(|_| folder)),
            };
        }
        Ok(None)
    }

    /// `None` if nothing is at `path`, or it could be reached only through a symlink.
    pub fn look_up(&mut self, path: &str) -> io::Result<Option<Metadata>> {
        if self.blocker(path)?.is_some() { Ok(None) } else { metadata(&self.root.join(path)) }
    }
}

fn metadata(path: &Path) -> io::Result<Option<Metadata>> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        found => found.map(Some),
    }
}

/// A file of the session's project. `path` is absolute, or relative to the project's root.
pub fn read_project_file(home: &Home, session: &Session, path: &str) -> Result<ProjectFile> {
    let no_project = || Refusal::Forbidden("this session has no project, so none of its files can be opened".into());
    let root = PathBuf::from(session.project.as_ref().ok_or_else(no_project)?);
    ensure!(!path.contains('\0'), Refusal::Invalid("the path holds a NUL byte".into()));
    let resolved = paths::resolve(&root, path);
    let is_state = resolved.starts_with(home.path()) && home.path().starts_with(&root);
    let outside = || Refusal::Forbidden(format!("{path} is outside the project"));
    let relative = resolved.strip_prefix(&root).ok().filter(|_| !is_state).ok_or_else(outside)?;
    let file = open_below(&root, relative).map_err(|error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => Refusal::Unknown(format!("{path} does not exist")),
        _ => Refusal::Invalid(format!("cannot open {path}: {error}")),
    })?;
    ensure!(file.metadata()?.is_file(), Refusal::Invalid(format!("{path} is not a regular file")));
    let mut content = Vec::new();
    file.take(MAX_VIEWED_BYTES as u64 + 1).read_to_end(&mut content).with_context(|| format!("cannot read {path}"))?;
    check_viewable(path, &content)?;
    let binary = is_binary(&content);
    let text = (!binary).then(|| String::from_utf8_lossy(&content).into());
    Ok(ProjectFile { path: relative.to_string_lossy().into(), bytes: content.len(), binary, text })
}

pub fn check_viewable(path: &str, content: &[u8]) -> Result<()> {
    let too_large = || Refusal::TooLarge(format!("{path} is larger than {} MiB", MAX_VIEWED_BYTES >> 20));
    ensure!(content.len() <= MAX_VIEWED_BYTES, too_large());
    Ok(())
}

/// Follows no symlink, since the agent may have made one after the path was resolved. A pipe does not block it.
fn open_below(root: &Path, relative: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOCTTY;
    let open = |folder: File, name| Ok(rustix::fs::openat(&folder, name, flags, Mode::empty())?.into());
    relative.iter().try_fold(File::open(root)?, open)
}
