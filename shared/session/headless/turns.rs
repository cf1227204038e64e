//! The loop of a headless session.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::requests::{Kind, Verdict};
use super::{Conversation, EFFORT, Planning, Run};
use crate::keeper::Delivery;
use live_model::event::Body;
use live_model::slash::Invocation;
use live_model::update::Update;
use live_os::checkpoint;
use live_store::{Change, Message, Need};

/// An agent that has not ended its turn this long after an interrupt is taken to hang.
const INTERRUPT_TIMEOUT: Duration = Duration::from_secs(30);
/// A slow model and a hung agent look alike, so a silent turn is only pointed out.
const LONG_SILENCE: Duration = Duration::from_secs(5 * 60);

/// Work that the driver hands to the loop.
pub(super) type Job = Box<dyn FnOnce(&mut Turns) + Send>;

/// The loop's state, for the driver's thread to read.
#[derive(Default)]
pub(super) struct Shared {
    pub open: AtomicBool,
    pub takes_message: AtomicBool,
}

pub struct Turns {
    pub run: Run,
    pub(super) conversation: Box<dyn Conversation>,
    jobs: Receiver<Job>,
    pub(super) job_sender: Sender<Job>,
    pub(super) shared: Arc<Shared>,
    last_activity: Option<Instant>,
    must_end_by: Option<Instant>,
}

impl Turns {
    pub fn new(run: Run, conversation: Box<dyn Conversation>) -> Self {
        let (job_sender, jobs) = mpsc::channel();
        Self { run, conversation, jobs, job_sender, shared: Arc::default(), last_activity: None, must_end_by: None }
    }

    pub fn open(&mut self) -> Result<()> {
        self.run.record(Change::Note { name: EFFORT.into(), value: self.run.launch.effort.clone() });
        self.run.name_first_mode();
        let opened = self.conversation.open(&mut self.run);
        if opened.is_ok() && self.conversation.proves_gate() {
            self.run.record(Change::GateWorks);
        }
        let can_plan = self.conversation.can_plan(&self.run.launch);
        self.run.record(Update { can_switch_model: Some(true), can_plan: Some(can_plan), ..Update::default() });
        self.run.save();
        self.shared.open.store(opened.is_ok(), Ordering::Relaxed);
        opened
    }

    /// Makes the prompt of the command line the first turn.
    pub fn begin_with(&mut self, prompt: String) {
        self.run.record(Body::Prompt { text: prompt.clone() });
        self.run.follow_up(prompt);
    }

    /// Talks to the agent until the session is stopped, or the agent fails.
    pub fn run_to_end(&mut self) -> Result<()> {
        let stopper = self.run.peer.stopper();
        let result = std::iter::from_fn(|| (!stopper.is_stopping()).then(|| self.step())).collect();
        self.run.end_text();
        self.run.save();
        result
    }

    fn step(&mut self) -> Result<()> {
        while let Ok(job) = self.jobs.try_recv() {
            job(self);
        }
        self.pass_verdicts()?;
        if let Some(why) = self.run.peer.skipped.take() {
            let agent = self.run.peer.name();
            self.run.notice(format!("A message of {agent} was skipped ({why}); interrupt it if it hangs"));
        }
        if self.is_idle() && !self.run.follow_ups.is_empty() {
            let parts = self.run.follow_ups.drain(..).collect();
            self.prompt(parts)?;
        }
        let due = [self.run.show_stream(), self.watch_for_hang()?].into_iter().flatten().min();
        self.run.save();
        self.shared.takes_message.store(self.takes_message(), Ordering::Relaxed);
        let limit = due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
        if let Some(message) = self.run.peer.next(limit)? {
            self.last_activity = Some(Instant::now());
            self.conversation.receive(&mut self.run, message)?;
        }
        Ok(())
    }

    fn pass_verdicts(&mut self) -> Result<()> {
        while let Some((kind, asked, verdict)) = self.run.asking.next_decided() {
            self.last_activity = Some(Instant::now());
            if kind == Kind::OfferedPlan {
                self.run.settle_offered_plan(self.conversation.as_mut(), &asked.call, verdict)?;
                continue;
            }
            if kind == Kind::Plan && verdict.allows() {
                self.run.set_planning(Planning::Off);
            }
            let is_denial = matches!(verdict, Verdict::Denied { .. });
            self.conversation.answer(&mut self.run, asked, verdict)?;
            if is_denial && self.has_timed_out() {
                self.interrupt()?;
            }
        }
        Ok(())
    }

    fn has_timed_out(&self) -> bool {
        self.run.store.session(&self.run.launch.session).is_ok_and(|session| session.needs == Some(Need::TimedOut))
    }

    /// Fails if the agent ignores an interrupt, and reports a long silence. Returns when to check again.
    fn watch_for_hang(&mut self) -> Result<Option<Instant>> {
        let now = Instant::now();
        self.must_end_by = self.must_end_by.filter(|_| self.run.in_turn && self.run.interrupted);
        if let Some(deadline) = self.must_end_by {
            let hung =
                format!("hangs: it did not stop within {} s of the interrupt", self.interrupt_timeout().as_secs_f32());
            return if now < deadline { Ok(Some(deadline)) } else { Err(self.run.peer.fault(&hung)) };
        }
        let awaited = self.run.in_turn && !self.run.asking.has_open(|_| true);
        let due = self.last_activity.filter(|_| awaited).map(|at| at + LONG_SILENCE);
        if due.is_some_and(|due| due <= now) {
            // The agent may be waiting on a request that one of its hooks opened.
            let asks = self.run.store.open_request_ids(&self.run.launch.session).is_ok_and(|open| !open.is_empty());
            self.last_activity = asks.then_some(now);
            if !asks {
                let minutes = LONG_SILENCE.as_secs() / 60;
                let silent = format!("has been silent for {minutes} minutes; interrupt it if it hangs");
                self.run.notice(self.run.peer.fault(&silent).to_string());
            }
        }
        Ok(due)
    }

    fn interrupt_timeout(&self) -> Duration {
        INTERRUPT_TIMEOUT.min(self.run.peer.timeout)
    }

    fn is_idle(&self) -> bool {
        !self.run.in_turn && !self.run.asking.has_open(|kind| kind == Kind::Call)
    }

    fn takes_message(&self) -> bool {
        let joins = self.run.in_turn && !self.run.interrupted && self.conversation.steers();
        joins || (self.is_idle() && self.run.follow_ups.is_empty())
    }

    fn prompt(&mut self, parts: Vec<String>) -> Result<()> {
        self.run.withdraw_where(|kind, _| kind == Kind::OfferedPlan);
        let lead = self.run.launch.briefing.clone().into_iter().chain(self.run.plan.instruction());
        let parts: Vec<String> = lead.chain(self.run.prepare_turn()).chain(parts).collect();
        self.conversation.prompt(&mut self.run, &parts)?;
        self.run.launch.briefing = None;
        self.last_activity = Some(Instant::now());
        self.run.begin_turn();
        Ok(())
    }

    pub(super) fn deliver(&mut self, message: &Message) -> Result<Delivery> {
        let taken = match (self.takes_message(), self.run.in_turn) {
            (false, _) => false,
            (true, true) => self.conversation.steer(&mut self.run, &message.signed())?,
            (true, false) => self.prompt(vec![message.signed()]).map(|()| true)?,
        };
        if !taken {
            return Ok(Delivery::Later);
        }
        // Recorded here, so that it comes before the reply.
        self.run.record(message.delivered());
        self.run.save();
        Ok(Delivery::Delivered)
    }

    /// An order between turns takes the place of an answer to the plan that the last turn offered.
    fn require_idle(&mut self) -> Result<()> {
        ensure!(self.is_idle() && self.run.follow_ups.is_empty(), "the agent is working; wait for it, or stop it");
        self.run.withdraw_where(|kind, _| kind == Kind::OfferedPlan);
        Ok(())
    }

    pub(super) fn run_command(&mut self, command: &Invocation) -> Result<()> {
        self.require_idle()?;
        self.run.save();
        checkpoint::before_turn(&self.run.launch.home, &self.run.launch.session);
        if self.conversation.run_command(&mut self.run, command)? {
            self.run.record(Body::Prompt { text: command.line() });
            self.last_activity = Some(Instant::now());
            self.run.begin_turn();
            self.run.plan.expects_none();
        }
        Ok(())
    }

    pub(super) fn switch_plan(&mut self, on: bool) -> Result<()> {
        self.require_idle()?;
        self.run.switch_plan(self.conversation.as_mut(), on)
    }

    pub(super) fn interrupt(&mut self) -> Result<()> {
        self.run.follow_ups.clear();
        if self.run.in_turn {
            self.run.interrupted = true;
            self.must_end_by = self.must_end_by.or(Some(Instant::now() + self.interrupt_timeout()));
            self.conversation.interrupt(&mut self.run)?;
        }
        let stopped = self.conversation.stop_subagents(&mut self.run);
        self.run.withdraw_where(|_, _| true);
        stopped
    }
}
