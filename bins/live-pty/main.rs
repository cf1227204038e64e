//! `live-pty -- CMD…`: runs a command on a pseudo-terminal that can be recorded, watched and typed into.

mod console;
mod draft;
mod emulator;
mod glyphs;
mod job;
mod leader;
mod limit;
mod line;
mod loan;
mod recorder;
mod relay;
mod rows;
#[cfg(test)]
mod rows_tests;
mod run;
mod socket;
mod streams;

use std::ffi::OsString;
use std::os::fd::RawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result};
use clap::Parser;
use live_agents::{Transcriber, plain};
use live_model::text;
use live_os::home::Home;
use live_os::{env, program, signals};
use live_session::keeper::Keeper;
use live_store::{Gating, NewSession, Store};
use live_terminal::Terminal;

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
    no_rows: bool,
    /// Use no real terminal: the command gets one that is reached only through the session
    #[arg(long)]
    detached: bool,
    /// The parent is the session's keeper, and the command is this agent
    #[arg(long, hide = true, value_name = "AGENT")]
    launched: Option<String>,
    /// Be the leader of the command's terminal, and take orders on this descriptor
    #[arg(long, hide = true, value_name = "FD")]
    lead: Option<RawFd>,
    /// The command and its arguments
    #[arg(value_name = "CMD", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl Options {
    fn words(&self) -> Vec<String> {
        self.command.iter().map(|word| word.to_string_lossy().into()).collect()
    }

    fn transcriber(&self) -> Box<dyn Transcriber> {
        live_agents::transcriber(self.launched.as_deref().unwrap_or_default(), &self.words()[1..])
    }
}

/// The session that a run belongs to.
#[derive(Clone)]
pub struct Place {
    pub home: Home,
    pub session: String,
    /// The command is the session's own, not one run from inside it.
    pub is_agent: bool,
}

fn main() -> ExitCode {
    let options = Options::parse();
    program::exit(match options.lead {
        Some(link) => leader::lead(link, &options.command),
        None => run(&options).map(signals::exit_like),
    })
}

fn run(options: &Options) -> Result<ExitStatus> {
    let home = Home::from_env()?;
    if options.launched.is_some() {
        let session = env::session().context("LIVE_SESSION is not set")?;
        return run::command(options, &Place { home, session, is_agent: true });
    }
    program::find(&options.command[0])?;
    let store = Store::open(&home)?;
    let Some(session) = env::session() else { return run_in_own_session(options, &store) };
    let place = Place { home, session: store.running_session(&store.find_session(&session)?.id)?.id, is_agent: false };
    if streams::is_recorded_already(&place) {
        let error = Command::new(&options.command[0]).args(&options.command[1..]).exec();
        return Err(error).with_context(|| format!("cannot run {}", options.command[0].display()));
    }
    run::command(options, &place)
}

fn run_in_own_session(options: &Options, store: &Store) -> Result<ExitStatus> {
    let mut keeper = Keeper::claim(store, None)?;
    let place = Place { home: store.home().clone(), session: keeper.session().into(), is_agent: true };
    let command = options.words();
    let agent = Path::new(&command[0]).file_name().unwrap_or_default().to_string_lossy().into();
    let cwd = std::env::current_dir().context("cannot read the current folder")?;
    let driver = plain::driver(None);
    keeper.begin(store, &NewSession { title: None, agent, command, cwd, gating: Gating::Off })?;
    let terminal = Terminal::of(&place.home, &place.session)?;
    keeper.serve(driver, move || terminal.hang_up(std::process::id() as i32))?;
    program::say(format_args!("recording session {}", text::short_id(&place.session)));
    let status = run::command(options, &place);
    keeper.end(store, status.as_ref().ok().map(|status| program::status_code(*status).into()));
    status
}
