//! `live-hook AGENT`: records one hook payload. Whatever goes wrong, the agent runs on.

#![no_main]

use std::ffi::OsString;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::time::Duration;

use anyhow::{Context, Result};
use live_capture::hook_run::{self, FoundSession, HookRun};
use live_capture::{Capture, Hook, Moment, follower};
use live_os::home::Home;
use live_os::{checkpoint, entry, program, suspend};
use live_store::Store;

const HELP: &str = "Record one hook payload of an agent in the current session.

Usage: live-hook AGENT < PAYLOAD

It writes to LIVE_SESSION. Outside a session it starts one, which ends with the agent.
It exits with 0 whatever the payload is; faults go to live.log.

Examples:
  live hooks claude --no-permissions     print settings that call it
  echo '{\"hook_event_name\":\"UserPromptSubmit\",\"prompt\":\"hi\"}' | live-hook claude
";

/// The agent waits for its hook, so after this long on a locked log the events are spooled.
const LOCK_TIMEOUT: Duration = Duration::from_millis(500);

#[unsafe(no_mangle)]
unsafe extern "C" fn main(count: i32, arguments: entry::Arguments) -> i32 {
    // SAFETY: these are the arguments of C's `main`.
    unsafe { entry::run(count, arguments, run) }
}

fn run(args: Vec<OsString>) -> u8 {
    let mut args = args.into_iter().map(|arg| arg.to_string_lossy().into_owned());
    let run = match args.next().as_deref() {
        Some("-h" | "--help") => return program::status(print(HELP)),
        Some("-V" | "--version") => {
            return program::status(print(concat!("live-hook ", env!("CARGO_PKG_VERSION"), "\n")));
        }
        agent => {
            agent.context("usage: live-hook AGENT < PAYLOAD").and_then(|agent| HookRun::new(agent, args.collect()))
        }
    };
    program::status(run.map(|run| {
        suspend::block_stop_signals();
        program::exit_on_panic(|_| 0);
        record_or_report(&run);
        0
    }))
}

fn print(text: &str) -> Result<u8> {
    Ok(std::io::stdout().write_all(text.as_bytes()).map(|()| 0)?)
}

fn record_or_report(run: &HookRun) {
    let result = Home::from_env().and_then(|home| {
        record(run, &home).inspect_err(|error| {
            home.log(format_args!("live-hook {}: {error:#}", run.agent));
            if let Some(session) = run.wired_session() {
                let notice = live_model::event::NewEvent::notice(format!("live could not record an event: {error:#}"));
                let _ = live_store::spool(&home, &session, &[notice.into()]);
            }
        })
    });
    if let Err(error) = result {
        program::print_error(&error);
    }
}

fn record(run: &HookRun, home: &Home) -> Result<()> {
    let payload = hook_run::read_payload()?;
    // The process ends next. Closing the log would only free memory while the agent waits.
    let store = &*ManuallyDrop::new(Store::open_with_timeout(home, LOCK_TIMEOUT));
    let session = match (run.wired_session(), store) {
        (Some(session), _) => session,
        (None, Err(error)) => anyhow::bail!("{error:#}"),
        (None, Ok(store)) => match run.find_session(store, &payload)? {
            FoundSession::Own(session) => session,
            FoundSession::BesideLauncher(_) => return Ok(()),
        },
    };
    let hook = Hook { payload: &payload, args: &run.args, session: &session, store: store.as_ref().ok() };
    let capture = live_capture::named(run.agent)?;
    let moment = capture.moment(&hook);
    if moment == Some(Moment::TurnEnds) {
        checkpoint::before_turn_end(home, &session);
    }
    let recorded = store_recording(capture, home, &hook, store, moment);
    if let (Some(Moment::CallBegins), Ok(store)) = (moment, store) {
        checkpoint::before_call(home, &session, store.logged_session(&session)?.project.as_deref());
    }
    recorded
}

fn store_recording(
    capture: &dyn Capture,
    home: &Home,
    hook: &Hook,
    store: &Result<Store>,
    moment: Option<Moment>,
) -> Result<()> {
    let (session, recording) = (hook.session, capture.record(hook)?);
    let mut stdout = std::io::stdout();
    stdout.write_all(recording.stdout.as_bytes()).and_then(|()| stdout.flush())?;
    let stored = match store {
        Ok(store) => follower::record(store, session, recording.changes),
        Err(error) => {
            home.log(format_args!("spooling events of session {session}: {error:#}"));
            live_store::spool(home, session, &recording.changes)
        }
    };
    // The agent draws the warning itself, once a turn. A line of ours would garble its screen.
    if stored.is_err() && moment == Some(Moment::TurnEnds) && recording.stdout.is_empty() {
        print(&capture.warning(&format!("live: {}", live_store::LOSING_EVENTS)).unwrap_or_default())?;
    }
    stored
}
