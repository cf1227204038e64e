//! The part of a keeper that knows its agent.

use std::time::Duration;

use anyhow::{Result, bail};

use live_os::doorbell::Waker;
use live_store::{Change, Message, Store};
use live_terminal::Terminal;

pub struct Context {
    pub store: Store,
    pub session: String,
    /// Lets a driver's own threads have [`Driver::follow`] called.
    pub waker: Waker,
}

impl Context {
    pub fn record(&self, changes: Vec<Change>) -> Result<()> {
        self.store.record(&self.session, changes)
    }

    pub fn note(&self, name: &str) -> Result<Option<String>> {
        self.store.note(&self.session, name)
    }

    pub fn terminal(&self) -> Result<Terminal> {
        Terminal::of(self.store.home(), &self.session)
    }
}

pub enum Delivery {
    /// The agent has it.
    Delivered,
    /// It is on its way. The driver or a hook records `message_delivered` or `message_failed`,
    /// and later messages wait until then.
    Sent,
    /// Nothing was sent, and it goes back in the queue.
    Later,
}

/// Every method runs on the keeper's one thread of duties, so none should block for long.
pub trait Driver: Send {
    /// Catches up with the agent. It is called after every change to the session, and at the latest
    /// after the pause that it asks for. An idle session should ask for none.
    fn follow(&mut self, _context: &Context) -> Result<Option<Duration>> {
        Ok(None)
    }

    /// Whether a message could be delivered now. While one is queued, this is asked a few times a second.
    fn ready(&mut self, _context: &Context) -> Result<bool> {
        Ok(true)
    }

    /// Whether a message is a prompt to the agent, so that a first one titles the session.
    fn takes_prompts(&self) -> bool {
        true
    }

    /// An error marks the message as failed, with that reason.
    fn deliver(&mut self, _context: &Context, _message: &Message) -> Result<Delivery> {
        bail!("this session takes no messages")
    }

    /// Ends the turn. The keeper then withdraws whatever requests are still open.
    fn interrupt(&mut self, _context: &Context) -> Result<()> {
        bail!("this session cannot be interrupted")
    }

    fn switch_model(&mut self, _context: &Context, _name: &str) -> Result<()> {
        bail!("this session cannot switch model")
    }

    fn set_effort(&mut self, _context: &Context, _level: &str) -> Result<()> {
        bail!("only a headless session can change its effort")
    }

    /// Records what is left, after the agent has exited.
    fn finish(&mut self, context: &Context) -> Result<()> {
        self.follow(context).map(drop)
    }
}

/// The driver of a session with nothing to follow or steer.
pub struct Unsteerable;

impl Driver for Unsteerable {}
