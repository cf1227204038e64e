//! `live-gate -- CMD`: the gate for scripts.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result, ensure};
use live_model::call::{self, Action, Call};
use live_model::text;
use live_os::home::Home;
use live_os::{env, program, signals};
use live_session::gate::{self, Gate, Grounds, Ruling};
use live_session::keeper::{Keeper, Unsteerable};
use live_store::{Gating, NewSession, Store};
use serde_json::json;

use crate::popups::Popups;
use crate::relay::Relay;

/// `EX_NOPERM` of sysexits.h.
const NOT_ALLOWED: u8 = 77;
const INTERRUPTED: &str = "not run: it was interrupted";

pub fn run(command: &[OsString]) -> u8 {
    program::exit_on_panic(|_| NOT_ALLOWED);
    in_a_session(command).map(signals::exit_like).unwrap_or_else(|error| {
        program::print_error(&error);
        NOT_ALLOWED
    })
}

fn in_a_session(command: &[OsString]) -> Result<ExitStatus> {
    // What is shown must be exactly what runs, which bytes that are not text would not be.
    let words: Option<Vec<String>> = command.iter().map(|word| word.to_str().map(str::to_owned)).collect();
    let words = words.context("the command is not UTF-8 text, so it cannot be shown for approval")?;
    ensure!(!words.is_empty(), "usage: live-gate -- CMD...");
    let call = describe(&words)?;
    let store = Store::open(&Home::from_env()?)?;
    if let Some(session) = env::session() {
        return ask_and_run(&store, &call, &words, &*Relay::start(store.home(), &session)?, None);
    }
    let mut keeper = Keeper::claim(&store, None)?;
    let relay = Relay::start(store.home(), keeper.session())?;
    let (agent, command, cwd) = ("live-gate".into(), words.clone(), call.cwd.clone());
    keeper
        .begin(&store, &NewSession { title: None, agent, command, cwd, gating: Gating::Every, takes_prompts: false })?;
    let stopping = Arc::clone(&relay);
    keeper.serve(Box::new(Unsteerable), move || stopping.stop())?;
    let popups = Popups::start(store.home(), keeper.session());
    let result = ask_and_run(&store, &call, &words, &relay, popups);
    keeper.end(&store, Some(result.as_ref().copied().map_or(NOT_ALLOWED, program::status_code).into()));
    result
}

fn describe(words: &[String]) -> Result<Call> {
    let line = shlex::try_join(words.iter().map(String::as_str))?;
    Ok(Call {
        id: text::new_id(),
        tool: call::SCRIPT_TOOL.into(),
        input: json!({ "command": line, "argv": words }),
        action: Action::Command { command: line, unsandboxed: false },
        cwd: std::env::current_dir().context("cannot read the current folder")?,
        subagent: None,
    })
}

fn ask_and_run(
    store: &Store,
    call: &Call,
    words: &[String],
    relay: &Relay,
    popups: Option<Popups>,
) -> Result<ExitStatus> {
    let mut gate = Gate::new(store, &relay.session)?;
    gate.abandoned = Arc::clone(&relay.stopped);
    if let Ruling::Ask(_) = Grounds::of_session(store, gate.session().clone())?.decide(call, Default::default()) {
        program::say(format_args!("waiting for approval: {} (see `live pending`)", call.summary()));
    }
    let answer = gate.ask(call, gate::Ask::default(), Vec::new())?;
    drop(popups);
    ensure!(!relay.stopped.load(Ordering::Relaxed), INTERRUPTED);
    ensure!(answer.answer.allows(), "not run: {}", gate::denial(&answer).trim_start_matches("live: "));
    gate.await_checkpoint();
    let started = relay.spawn(Command::new(&words[0]).args(&words[1..])).context(INTERRUPTED)?;
    let status = started.and_then(|mut running| running.wait()).unwrap_or_else(|error| {
        // As in a shell.
        let code = if error.kind() == ErrorKind::NotFound { 127 } else { 126 };
        let unusable = program::find(words[0].as_ref()).err();
        program::print_error(&unusable.unwrap_or_else(|| anyhow::anyhow!("cannot run {}: {error}", words[0])));
        ExitStatus::from_raw(code << 8)
    });
    let result = call::result(&call.id, status.success(), &format!("Exit code {}", program::status_code(status)));
    let _ = store.record(&relay.session, vec![result.into()]);
    Ok(status)
}
