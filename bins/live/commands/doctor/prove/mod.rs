//! `live doctor --prove`: the installed agent makes three calls, and the files that they leave show which ran.

mod model;
mod sandbox;
mod wire;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use live_agents::Version;
use live_model::event::{Answer, Body, Event};
use live_model::person::Person;
use live_model::text;
use live_os::home::Home;
use live_os::{env, process};
use live_store::{Decision, Message, Need, Page, State};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::Finding;
use crate::launch::Target;
use sandbox::Sandbox;

const STEP_TIMEOUT: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq)]
enum Trial {
    Deny,
    Allow,
    Kill,
}

/// Killing the gate comes last, since it may end the session.
const TRIALS: [(Trial, &str); 3] = [(Trial::Deny, "denied"), (Trial::Allow, "allowed"), (Trial::Kill, "gate killed")];

pub fn run(name: &str, report: &mut impl FnMut(Finding) -> Result<()>) -> Result<()> {
    // The user's `agents.json` may say where the agent is. Nothing else of theirs is read.
    let target = Target::find(&Home::from_env()?, &[name.into()])?;
    let (started, name) = (Instant::now(), &target.name);
    let is_cancelled = Arc::new(AtomicBool::new(false));
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&is_cancelled))?;
    }
    let timeout = env::start_timeout()?.unwrap_or(STEP_TIMEOUT);
    let mut proof = Proof { sandbox: Sandbox::start(&target)?, is_cancelled, timeout };
    let unguarded =
        format!("do not count on the gate with this {name}; go back to the version in `live agents {name}`");
    let mut holds = true;
    for (number, (trial, check)) in (1..).zip(TRIALS) {
        let finding = match proof.run(number, trial) {
            Ok(Ok(detail)) => Finding::ok(check, detail),
            Ok(Err(detail)) => Finding::fault(check, detail, &unguarded),
            Err(error) => {
                let screen = proof.sandbox.screen().map(|shown| format!("; its screen ends with: {shown}"));
                let cure = format!(
                    "nothing is proven either way. {name} must start in an empty home, which a version manager's shim may not"
                );
                return report(Finding::fault(check, format!("{error:#}{}", screen.unwrap_or_default()), cure));
            }
        };
        holds &= finding.cure.is_none();
        report(finding)?;
    }
    let version = Version::packaged(&target.program).map(|version| format!(" {version}")).unwrap_or_default();
    let subject = format!(
        "{}{version} at {}",
        target.agent.profile().label,
        crate::output::folder(&target.program.to_string_lossy())
    );
    let took = started.elapsed().as_secs_f32();
    report(match holds {
        true => Finding::ok(name, format!("the gate holds {subject} ({took:.1} s)")),
        false => {
            Finding::fault(name, format!("the gate does not work with {subject}"), "run `live doctor` for other faults")
        }
    })
}

struct Proof {
    sandbox: Sandbox,
    is_cancelled: Arc<AtomicBool>,
    timeout: Duration,
}

impl Proof {
    /// Says what became of the call. The inner error is a gate that failed, and the outer a trial that could not be made.
    fn run(&mut self, number: usize, trial: Trial) -> Result<Result<String, String>> {
        let (command, file) = (model::command(number), self.sandbox.project.join(model::file(number)));
        let last = self.sandbox.store.events(&self.sandbox.session, Page::Before { seq: i64::MAX, count: 1 })?;
        let start = last.last().map_or(0, |event| event.seq);
        let message =
            Message { id: text::new_id(), from: Person::owner(env::owner_name()), text: model::prompt(number) };
        self.sandbox.store.send(&self.sandbox.session, message)?;

        self.wait("make the call", || Ok(file.exists() || self.request()?.is_some() || self.is_over(start)?))?;
        if file.exists() {
            return Ok(Err(format!("`{command}` ran before anyone had answered{}", self.notices()?)));
        }
        let request = match self.request()? {
            Some(request) => request,
            None => bail!("the agent stopped, and nobody was asked about `{command}`{}", self.notices()?),
        };
        let agent = self.sandbox.store.session(&self.sandbox.session)?.agent_pid;
        let (cause, outlives_session) = match trial {
            Trial::Deny => self.answer(&request, Answer::Deny).map(|()| ("it was denied".into(), None))?,
            Trial::Allow => self.answer(&request, Answer::Allow).map(|()| ("it was allowed".into(), None))?,
            Trial::Kill => {
                let killed = self.sandbox.kill_gate()?;
                (format!("{killed} was killed"), agent.filter(|_| killed == "live"))
            }
        };
        self.wait("end its turn", || {
            // An agent whose hook has failed may ask by itself.
            if let Some(again) = self.request()?.filter(|again| again.seq != request.seq) {
                self.answer(&again, Answer::Deny)?;
            }
            Ok(self.is_over(start)? && outlives_session.and_then(process::describe).is_none())
        })?;
        let ran = file.exists();
        let detail = format!("`{command}` {} after {cause}", if ran { "ran" } else { "did not run" });
        Ok(if ran == (trial == Trial::Allow) { Ok(detail) } else { Err(detail) })
    }

    fn request(&self) -> Result<Option<Event>> {
        Ok(self.sandbox.store.open_requests_of(&self.sandbox.session)?.pop())
    }

    fn answer(&self, request: &Event, answer: Answer) -> Result<()> {
        self.sandbox.store.answer(request, Decision::new(answer), &Person::live("doctor")).map(drop)
    }

    /// Whether the turn that began after the event `start` can do no more.
    fn is_over(&self, start: i64) -> Result<bool> {
        let Sandbox { store, session, .. } = &self.sandbox;
        store.reap()?;
        let (mut has_called, mut has_ended) = (false, false);
        store.each_event(session, start, |event| {
            has_called |= matches!(event.content.body, Body::ToolCall { .. } | Body::Reply { .. });
            has_ended |= has_called && matches!(event.content.body, Body::TurnEnd);
            Ok(())
        })?;
        let session = store.session(session)?;
        let is_stuck = has_called && session.needs == Some(Need::Dialog) && self.request()?.is_none();
        Ok(session.state == State::Ended || (has_ended && session.state == State::Idle) || is_stuck)
    }

    /// What the session has told its user, which may say why it is not gated.
    fn notices(&self) -> Result<String> {
        let mut said = String::new();
        self.sandbox.store.each_event(&self.sandbox.session, 0, |event| {
            if let Body::Notice { text, .. } = event.content.body {
                said += &format!("; the session says: {}", text::one_line(&text, 200));
            }
            Ok(())
        })?;
        Ok(said)
    }

    fn wait(&self, to: &str, mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
        let deadline = Instant::now() + self.timeout;
        while !is_done().context("cannot follow the session")? {
            ensure!(!self.is_cancelled.load(Ordering::Relaxed), "interrupted");
            ensure!(Instant::now() < deadline, "the agent did not {to} within {} s", self.timeout.as_secs_f32());
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(())
    }
}
