//! The driver through which a keeper steers a headless session, from its own thread.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Sender};

use anyhow::{Context as _, Result, ensure};

use super::model::EFFORT;
use super::peer::Stopper;
use super::turns::{Job, Shared, Turns};
use crate::interrupt;
use crate::keeper::{Context, Delivery, Driver, Hold};
use live_model::event::NewEvent;
use live_model::slash::Invocation;
use live_store::{Change, Message};

struct Steering {
    jobs: Sender<Job>,
    shared: Arc<Shared>,
    stopper: Stopper,
}

impl Turns {
    /// The driver for this session's keeper.
    pub fn driver(&self) -> Box<dyn Driver> {
        let (jobs, shared) = (self.job_sender.clone(), Arc::clone(&self.shared));
        Box::new(Steering { jobs, shared, stopper: self.run.peer.stopper() })
    }
}

impl Steering {
    /// Has the loop do `work`, and waits for the outcome.
    fn perform<T: Send + 'static>(&self, work: impl FnOnce(&mut Turns) -> Result<T> + Send + 'static) -> Result<T> {
        ensure!(self.shared.open.load(Ordering::Relaxed), "the agent is still starting");
        let (done, outcome) = mpsc::channel();
        let _ = self.jobs.send(Box::new(move |turns| {
            let result = work(turns);
            turns.run.save();
            let _ = done.send(result);
        }));
        self.stopper.wake();
        outcome.recv().ok().context("the session ended")?
    }
}

impl Driver for Steering {
    fn hold(&mut self, _context: &Context) -> Result<Option<Hold>> {
        let hold = if self.shared.open.load(Ordering::Relaxed) { Hold::Working } else { Hold::Starting };
        Ok((!self.shared.takes_message.load(Ordering::Relaxed)).then_some(hold))
    }

    fn deliver(&mut self, _context: &Context, message: &Message) -> Result<Delivery> {
        let message = message.clone();
        self.perform(move |turns| turns.deliver(&message))
    }

    fn interrupt(&mut self, _context: &Context) -> Result<()> {
        self.perform(Turns::interrupt)?;
        let has_stopped = || self.perform(|turns| Ok(!(turns.run.in_turn() && turns.run.interrupted())));
        ensure!(interrupt::wait_until(interrupt::TIMEOUT, has_stopped)?, interrupt::NOT_STOPPED);
        Ok(())
    }

    fn switch_model(&mut self, _context: &Context, name: &str) -> Result<()> {
        let name = name.to_owned();
        self.perform(move |turns| turns.conversation.switch_model(&mut turns.run, &name))
    }

    fn run_command(&mut self, _context: &Context, command: &Invocation) -> Result<()> {
        let command = command.clone();
        self.perform(move |turns| turns.run_command(&command))
    }

    fn switch_plan(&mut self, _context: &Context, on: bool) -> Result<()> {
        self.perform(move |turns| turns.switch_plan(on))
    }

    fn set_effort(&mut self, _context: &Context, level: &str) -> Result<()> {
        let level = level.to_owned();
        self.perform(move |turns| {
            turns.conversation.set_effort(&mut turns.run, &level)?;
            turns.run.record(Change::note(EFFORT, &level));
            turns.run.record(NewEvent::notice(format!("Effort is now {level}")));
            Ok(())
        })
    }
}
