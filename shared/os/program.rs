//! What every executable does alike: finding its siblings, printing messages, and exiting.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::os::unix::process::ExitStatusExt;
use std::panic::PanicHookInfo;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus};
use std::sync::OnceLock;

use anstyle::AnsiColor;
use anyhow::{Context, Result};

use live_model::text;

/// The path of another of our executables. They are installed side by side.
pub fn sibling(name: &str) -> Result<PathBuf> {
    // Remembered, since an upgrade replaces the file that this process was started from.
    static FOLDER: OnceLock<Option<PathBuf>> = OnceLock::new();
    let folder = FOLDER.get_or_init(|| {
        let own = std::env::current_exe().ok()?;
        own.canonicalize().unwrap_or(own).parent().map(Path::to_owned)
    });
    Ok(folder.as_ref().context("cannot find the folder that live is installed in")?.join(name))
}

/// A path as one word of a shell command.
pub fn shell_word(path: &Path) -> Result<String> {
    let text = path.to_str().with_context(|| format!("{} is not a UTF-8 path", path.display()))?;
    Ok(shlex::try_quote(text)?.into_owned())
}

/// Prints one of `live`'s own lines, on stderr so that a command's stdout stays clean.
pub fn say(message: impl Display) {
    let mark = AnsiColor::Green.on_default();
    let _ = writeln!(anstream::stderr(), "{mark}● live{mark:#} {}", text::visible(&message.to_string()));
}

/// Prints an error on stderr, as one line.
pub fn print_error(error: &anyhow::Error) {
    let line = text::visible(&format!("{error:#}").replace('\n', " "));
    let _ = writeln!(std::io::stderr(), "live: {line}");
}

pub fn exit(result: Result<u8>) -> ExitCode {
    status(result).into()
}

/// Turns the result of `main` into an exit status, and prints its error. A closed pipe is a quiet success.
pub fn status(result: Result<u8>) -> u8 {
    match result {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) => 0,
        Err(error) => {
            print_error(&error);
            error.downcast_ref().map_or(1, CannotRun::status)
        }
    }
}

/// Makes a panic on any thread end the process before it unwinds. `last_words` gives the exit status.
pub fn exit_on_panic(last_words: impl Fn(&PanicHookInfo) -> u8 + Send + Sync + 'static) {
    std::panic::set_hook(Box::new(move |panic| {
        print_error(&anyhow::anyhow!("{panic}"));
        std::process::exit(last_words(panic).into())
    }));
}

/// Only a broken pipe with no context counts as stdout's. Errors from sockets always carry context.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let io = error.chain().next().and_then(|outermost| outermost.downcast_ref::<std::io::Error>());
    io.is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}

/// A child's status as a shell would report it.
pub fn status_code(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}

/// Why a command cannot be started.
#[derive(Debug)]
pub enum CannotRun {
    NotFound(PathBuf),
    NotExecutable(PathBuf),
}

impl CannotRun {
    /// The exit status that a shell would use.
    pub fn status(&self) -> u8 {
        match self {
            Self::NotFound(_) => 127,
            Self::NotExecutable(_) => 126,
        }
    }
}

impl Display for CannotRun {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::NotFound(command) => write!(out, "command not found: {}", command.display()),
            Self::NotExecutable(path) => write!(out, "{} is not an executable file", path.display()),
        }
    }
}

impl std::error::Error for CannotRun {}

/// Looks a command up as a shell would.
pub fn find(command: &std::ffi::OsStr) -> Result<PathBuf> {
    which::which(command).map_err(|_| match Path::new(command) {
        path if path.components().count() > 1 && path.exists() => CannotRun::NotExecutable(path.into()).into(),
        path => CannotRun::NotFound(path.into()).into(),
    })
}
