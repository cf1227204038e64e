//! The command line.

use std::ffi::OsString;
use std::os::fd::RawFd;

use clap::Parser;
use live_agents::Transcriber;

const EXAMPLES: &str = "Examples:
  live-pty -- ./deploy.sh          record a script, then read it with `live log ID`
  live-pty -- make | tee log       pipes and files get the command's bytes unchanged
  live-pty --no-rows -- htop       a screen to watch, with nothing stored";

/// Run a command on a pseudo-terminal, and record the lines that it shows.
///
/// It records into LIVE_SESSION, or makes a session of its own. It ends as the command does.
#[derive(Parser)]
#[command(name = "live-pty", version, after_help = EXAMPLES, arg_required_else_help = true)]
pub struct Options {
    /// Store no lines; the screen can still be watched and typed into
    #[arg(long)]
    pub no_rows: bool,
    /// Start with no real terminal: the command gets one that is reached through the session, or with `live attach`
    #[arg(long)]
    pub detached: bool,
    /// The parent is the session's keeper, and the command is this agent
    #[arg(long, hide = true, value_name = "AGENT")]
    pub launched: Option<String>,
    /// The link to the `live` that started the session, which can detach from it
    #[arg(long, hide = true, value_name = "FD")]
    pub starter: Option<RawFd>,
    /// The command and its arguments
    #[arg(value_name = "CMD", required = true, trailing_var_arg = true)]
    pub command: Vec<OsString>,
}

impl Options {
    pub fn is_attachable(&self) -> bool {
        self.detached || self.starter.is_some()
    }

    pub fn words(&self) -> Vec<String> {
        self.command.iter().map(|word| word.to_string_lossy().into()).collect()
    }

    pub fn transcriber(&self) -> Box<dyn Transcriber> {
        live_agents::transcriber(self.launched.as_deref().unwrap_or_default(), &self.words()[1..])
    }
}
