//! Testing a gate: wiring the agent for a session, then calling its hook as the agent would.
//!
//! The session is in a log of its own. So it leaves no history and sends no notification, and the
//! answers given here can reach no real request.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use live_agents::{Launch, PROBE_COMMAND, Probe};
use live_model::event::Answer;
use live_model::person::Person;
use live_model::text;
use live_os::home::Home;
use live_os::process;
use live_session::keeper::Keeper;
use live_store::{Decision, Gating, NewSession, Store};
use tempfile::TempDir;

use crate::launch::Target;

const TIMEOUT: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Each has what `live AGENT` would say at its start.
pub enum Outcome {
    Held { notices: Vec<String> },
    Ungated { notices: Vec<String> },
}

/// A private log for one test. Not in TMPDIR, which can be too long for a socket's path.
fn scratch_store() -> Result<(TempDir, Store)> {
    let scratch = tempfile::Builder::new().prefix("live-doctor-").tempdir_in("/tmp")?;
    let store = Store::open(&Home::at(scratch.path())?)?;
    Ok((scratch, store))
}

pub fn prove(target: Target, cwd: &Path) -> Result<Outcome> {
    let (agent, (_scratch, store)) = (target.agent, scratch_store()?);
    let keeper = Keeper::claim(&store, None)?;
    let mut launch = target.into_launch(store.home(), keeper.session(), keeper.dir(), cwd.into());
    launch.gating = Gating::Every;
    let _driver = agent.wire(&mut launch)?;
    let notices = std::mem::take(&mut launch.notices);
    if launch.gating == Gating::Off {
        return Ok(Outcome::Ungated { notices });
    }
    let (name, cwd) = (agent.profile().name.to_owned(), cwd.into());
    keeper.begin(
        &store,
        &NewSession {
            title: None,
            command: vec![name.clone()],
            agent: name,
            cwd,
            gating: launch.gating,
            takes_prompts: false,
        },
    )?;
    let probe = || agent.probe(&launch)?.context("its wiring has no gate");
    let (denied, allowed, unattended) = (probe()?, probe()?, probe()?);
    ensure!(!lets_run(&store, &launch, denied, Some(Answer::Deny))?, "the gate let a denied call through");
    ensure!(lets_run(&store, &launch, allowed, Some(Answer::Allow))?, "the gate stopped an allowed call");
    keeper.end(&store, None);
    ensure!(!lets_run(&store, &launch, unattended, None)?, "the gate let a call through after its session had ended");
    Ok(Outcome::Held { notices })
}

/// Whether the agent would run the tool after its hook, whose request gets `answer`.
fn lets_run(store: &Store, launch: &Launch, probe: Probe, mut answer: Option<Answer>) -> Result<bool> {
    let mut hook = Command::new("sh");
    hook.args(["-c", &probe.command]).envs(launch.env.iter().cloned()).current_dir(&launch.cwd);
    let payload = probe.payload.to_string();
    let running = std::thread::spawn(move || process::output_with_timeout(&mut hook, payload.as_bytes(), TIMEOUT));
    while !running.is_finished() {
        let shows_it = |request: &&_| serde_json::json!(request)["summary"] == PROBE_COMMAND;
        if let Some(request) = store.open_requests()?.iter().find(shows_it)
            && let Some(answer) = answer.take()
        {
            store.answer(request, Decision::new(answer), &Person::live("doctor"))?;
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    let output = running.join().ok().context("the hook could not be run")?.context("the hook failed")?;
    let said = text::one_line(&String::from_utf8_lossy(&[&output.stderr[..], &output.stdout].concat()), 300);
    ensure!(answer.is_none(), "its hook asked nobody about the call: {said}");
    Ok((probe.lets_run)(&output))
}
