//! `live-pty -- CMD…`: runs a command on a pseudo-terminal that can be recorded, watched and typed into.

mod arrivals;
mod attachment;
mod draft;
mod emulator;
mod flood;
mod glyphs;
mod job;
mod leader;
mod limit;
mod line;
mod listening;
mod loan;
mod modes;
mod options;
mod recorder;
mod relay;
mod replay;
mod rows;
#[cfg(test)]
mod rows_tests;
mod run;
mod scrollback;
mod seat;
mod sequences;
mod session;
mod socket;
mod streams;
mod terminals;

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result};
use clap::Parser;
use live_agents::plain;
use live_model::text;
use live_os::home::Home;
use live_os::{env, program, signals};
use live_session::keeper::Keeper;
use live_store::{Gating, NewSession, Store};
use live_terminal::Terminal;

use options::Options;
use session::RunSession;

pub fn main() -> ExitCode {
    program::exit(run(&Options::parse()).map(signals::exit_like))
}

fn run(options: &Options) -> Result<ExitStatus> {
    let home = Home::from_env()?;
    if options.launched.is_some() {
        let id = env::session().context("LIVE_SESSION is not set")?;
        return run::command(options, &RunSession { home, id, is_agent: true });
    }
    program::find(&options.command[0])?;
    let store = Store::open(&home)?;
    let Some(session) = env::session() else { return run_in_own_session(options, &store) };
    let session =
        RunSession { home, id: store.running_session(&store.find_session(&session)?.id)?.id, is_agent: false };
    if streams::is_recorded_already(&session) {
        let error = Command::new(&options.command[0]).args(&options.command[1..]).exec();
        return Err(error).with_context(|| format!("cannot run {}", options.command[0].display()));
    }
    run::command(options, &session)
}

fn run_in_own_session(options: &Options, store: &Store) -> Result<ExitStatus> {
    let mut keeper = Keeper::claim(store, None)?;
    let session = RunSession { home: store.home().clone(), id: keeper.session().into(), is_agent: true };
    let command = options.words();
    let agent = Path::new(&command[0]).file_name().unwrap_or_default().to_string_lossy().into();
    let cwd = std::env::current_dir().context("cannot read the current folder")?;
    let driver = plain::driver(None);
    keeper.begin(store, &NewSession { title: None, agent, command, cwd, gating: Gating::Off, takes_prompts: false })?;
    let terminal = Terminal::of(&session.home, &session.id)?;
    keeper.serve(driver, move || terminal.hang_up(std::process::id() as i32))?;
    program::say(format_args!("recording session {}", text::short_id(&session.id)));
    let status = run::command(options, &session);
    keeper.end(store, status.as_ref().ok().map(|status| program::status_code(*status).into()));
    status
}
