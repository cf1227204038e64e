//! The interface between the keeper and an agent's module.

use std::time::Duration;

use anyhow::{Result, bail};

use super::hold::Hold;
use live_model::slash::Invocation;
use live_os::doorbell::Waker;
use live_store::{Change, Message, Need, Store};
use live_terminal::{Screen, Terminal};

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

    /// Records changes that are worked out again after a failure. Spooling them would repeat them without end.
    pub fn record_unspooled(&self, changes: Vec<Change>) -> Result<()> {
        self.store.write(|tx| tx.apply(&self.session, changes))
    }

    pub fn note(&self, name: &str) -> Result<Option<String>> {
        self.store.note(&self.session, name)
    }

    pub fn terminal(&self) -> Result<Terminal> {
        Terminal::of(self.store.home(), &self.session)
    }

    /// `None` for a session with no terminal, and while the command starts and ends.
    pub fn screen(&self) -> Option<Screen> {
        self.terminal().and_then(|terminal| terminal.screen()).ok()
    }
}

pub enum Delivery {
    /// The agent has it.
    Delivered,
    /// It is on the terminal for a person to read, and the command has not received it.
    Shown,
    /// It is on its way. The driver or a hook records `message_delivered` or `message_failed`,
    /// and later messages wait until then. The keeper fails it if an idle agent gives no receipt.
    Sent,
    /// Nothing was sent, and it goes back in the queue.
    Later,
}

/// Every method runs on the keeper's one background thread, so none should block for long.
pub trait Driver: Send {
    /// Catches up with the agent. It is called after every change to the session, and at the latest
    /// after the pause that it asks for. An idle session should ask for none.
    fn follow(&mut self, _context: &Context) -> Result<Option<Duration>> {
        Ok(None)
    }

    /// What a person is needed for, if the agent shows a dialog of its own. It is not asked while a request is open.
    fn dialog(&mut self, _context: &Context) -> Option<Need> {
        None
    }

    /// Why a message cannot be delivered now, if so. While one is queued, this is asked a few times a second.
    fn hold(&mut self, _context: &Context) -> Result<Option<Hold>> {
        Ok(None)
    }

    /// An error marks the message as failed, with that reason.
    fn deliver(&mut self, _context: &Context, _message: &Message) -> Result<Delivery> {
        bail!("this session takes no messages")
    }

    /// Whether the agent is too busy to take a message that was [`Delivery::Sent`], so that no receipt is due yet.
    fn is_busy(&mut self, context: &Context) -> Result<bool> {
        Ok(context.store.session(&context.session)?.is_in_turn())
    }

    /// Whether the agent would drop a repeat of the message last sent, which makes [`Driver::resend`] safe.
    fn can_resend(&self) -> bool {
        false
    }

    fn resend(&mut self, _context: &Context, _message: &Message) -> Result<()> {
        bail!("this session cannot send a message again")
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

    /// Runs a command that is in the session's `COMMANDS` note. The agent has been idle a moment ago.
    fn run_command(&mut self, _context: &Context, _command: &Invocation) -> Result<()> {
        bail!("this session takes no commands")
    }

    /// Whether [`Driver::switch_model`] works in this run.
    fn can_switch_model(&self) -> bool {
        false
    }

    /// Whether [`Driver::switch_plan`] works in this run.
    fn can_plan(&self) -> bool {
        false
    }

    /// Enters or leaves plan mode. No turn was running a moment ago.
    fn switch_plan(&mut self, _context: &Context, _on: bool) -> Result<()> {
        bail!("this session has no plan mode")
    }

    /// Records what is left, after the agent has exited.
    fn finish(&mut self, context: &Context) -> Result<()> {
        self.follow(context).map(drop)
    }
}

/// The driver of a session with nothing to follow or steer.
pub struct Unsteerable;

impl Driver for Unsteerable {}
