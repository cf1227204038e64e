//! Where `live` keeps its state.

use std::fmt::Display;
use std::fs::{self, DirBuilder, OpenOptions, Permissions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::env;
use live_model::{clock, text};

/// A socket's path holds 104 bytes on macOS. This leaves 32 of them for its name.
const MAX_SOCKET_DIR_BYTES: usize = 70;
/// Past this size `live.log` becomes `live.log.1`, replacing the one before.
const MAX_LOG_BYTES: u64 = 4 << 20;
const STICKY: u32 = 0o1000;

/// The prefix of a file's name while it is being written.
pub const TEMP_PREFIX: &str = ".unfinished-";

/// The state folder: `LIVE_HOME`, or `~/.liveshortly`.
#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    pub fn from_env() -> Result<Self> {
        match std::env::var_os(env::HOME).filter(|path| !path.is_empty()) {
            // A service file or a quoted value leaves the `~` to us.
            Some(path) => match Path::new(&path).strip_prefix("~") {
                Ok(below_home) => Self::at(&env::user_home()?.join(below_home)),
                Err(_) => Self::at(Path::new(&path)),
            },
            None => Self::at(&env::user_home()?.join(".liveshortly")),
        }
    }

    /// Creates the folder if need be, for its owner alone.
    pub fn at(path: &Path) -> Result<Self> {
        let prepare = || -> Result<PathBuf> {
            private_dir(path)?;
            let mode = fs::metadata(path)?.mode();
            // Making a folder such as /tmp private would lock everyone else out of it.
            ensure!(mode & STICKY == 0, "it is shared with other users; name a folder inside it");
            if mode & 0o077 != 0 {
                fs::set_permissions(path, Permissions::from_mode(0o700))?;
            }
            Ok(path.canonicalize()?)
        };
        prepare().map(Self).with_context(|| format!("cannot use the state folder {}", path.display()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(name)
    }

    /// Holds a running session's locks and temporary files, and is removed when the session ends.
    pub fn session_dir(&self, session: &str) -> PathBuf {
        self.join("run").join(session)
    }

    /// The lock that a session's keeper holds for as long as it lives.
    pub fn keeper_lock(&self, session: &str) -> PathBuf {
        self.session_dir(session).join("keeper.lock")
    }

    /// The lock of a `live-typer` that delivers the session's messages instead of its keeper.
    pub fn typer_lock(&self, session: &str) -> PathBuf {
        self.session_dir(session).join("typer.lock")
    }

    /// The lock that a request's gate holds while it waits.
    pub fn request_lock(&self, session: &str, request: &str) -> PathBuf {
        self.session_dir(session).join(format!("{request}.lock"))
    }

    /// The lock that `live-channel` holds while an agent can fetch the session's messages from it.
    pub fn channel_lock(&self, session: &str) -> PathBuf {
        self.session_dir(session).join("channel.lock")
    }

    /// Held while an agent's module installs what the agent loads.
    pub fn wiring_lock(&self) -> PathBuf {
        self.join("wiring.lock")
    }

    /// Held while a worktree is made or removed.
    pub fn worktrees_lock(&self) -> PathBuf {
        self.join("worktrees.lock")
    }

    /// Holds the files that were sent to a session, and is removed when the session is deleted.
    pub fn attachments_dir(&self, session: &str) -> PathBuf {
        self.join("attachments").join(session)
    }

    /// The pictures that tools gave the agent.
    pub fn pictures_dir(&self, session: &str) -> PathBuf {
        self.attachments_dir(session).join("pictures")
    }

    /// A private folder with a path short enough for sockets.
    pub fn socket_dir(&self) -> Result<PathBuf> {
        let user = rustix::process::getuid().as_raw();
        let mut dir = self.join("sock");
        if dir.as_os_str().len() > MAX_SOCKET_DIR_BYTES {
            // Not TMPDIR: every process must arrive at the same folder, whatever its environment.
            let digest = text::digest(self.0.as_os_str().as_bytes());
            dir = format!("/tmp/live-{user}-{}", &digest[..16]).into();
        }
        private_dir(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
        let found = fs::symlink_metadata(&dir)?;
        ensure!(
            found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0,
            "{} is not a private folder of yours",
            dir.display()
        );
        Ok(dir)
    }

    /// The path of a session's socket. Such sockets are removed with the session's folder.
    pub fn session_socket(&self, session: &str, name: &str) -> Result<PathBuf> {
        Ok(self.socket_dir()?.join(format!("{}{name}", socket_prefix(session))))
    }

    /// Removes what a session kept while it ran.
    pub fn clear_session(&self, session: &str) {
        let prefix = socket_prefix(session);
        let sockets = self.socket_dir().into_iter().flat_map(fs::read_dir).flatten().flatten();
        for socket in sockets.filter(|entry| entry.file_name().as_bytes().starts_with(prefix.as_bytes())) {
            let _ = fs::remove_file(socket.path());
        }
        let _ = fs::remove_dir_all(self.session_dir(session));
    }

    /// Adds a line to `live.log`. This is the last resort for errors, so a failure to write is ignored.
    pub fn log(&self, message: impl Display) {
        let path = self.join("live.log");
        if fs::metadata(&path).is_ok_and(|found| found.len() > MAX_LOG_BYTES) {
            let _ = fs::rename(&path, self.join("live.log.1"));
        }
        let at = jiff::Timestamp::from_millisecond(clock::now()).unwrap_or_default();
        let message = text::visible(&text::one_line(&message.to_string(), 2000));
        let line = format!("{at:.3} [{}] {message}\n", std::process::id());
        let file = OpenOptions::new().append(true).create(true).mode(0o600).open(path);
        let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
    }
}

/// The prefix of a session's socket names. A whole id would not fit in a socket's path.
pub fn socket_prefix(session: &str) -> String {
    format!("{}.", &session[..session.floor_char_boundary(13)])
}

pub fn private_dir(path: &Path) -> std::io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Replaces a file in one step, so that no reader sees half of it. The file is private.
pub fn replace_file(path: &Path, content: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        let folder = path.parent().context("it has no folder")?;
        private_dir(folder)?;
        let mut file = tempfile::NamedTempFile::with_prefix_in(TEMP_PREFIX, folder)?;
        file.write_all(content)?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
