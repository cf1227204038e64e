//! Splitting the launcher in two, so that a session can outlive its terminal.
//!
//! The parent, the *starter*, stays the shell's job and is only the session's first attached terminal. The child
//! becomes the keeper, in a process session of its own, which no hang-up reaches.

use std::io::{self, IsTerminal, Write};
use std::os::unix::net::UnixStream;
use std::thread;

use anyhow::{Context, Result};
use live_model::text;
use live_os::config::Config;
use live_os::home::Home;
use live_os::{process, program, signals};
use live_session::gate::guard;
use live_store::Store;
use live_terminal::attach::{self as protocol, FromSession, FromTerminal};
use live_terminal::console::Console;

use super::{Options, idle, worktree};
use crate::attach::{self, Departure, DetachKey, Link, Outcome, Role};

/// The exit status after a detach, `EX_TEMPFAIL`. With 0, `live ./build && ./deploy` would deploy half a build.
const STILL_RUNNING: u8 = 75;

/// Who started a session, as its keeper sees it.
pub enum Caller {
    /// A script or pipeline, with which the session ends.
    Script,
    Server,
    Starter(Starter),
}

pub struct Starter {
    pub link: UnixStream,
    /// It leaves as soon as the session runs: `live --detach`.
    pub leaves: bool,
    pub key: Option<DetachKey>,
}

pub enum Side {
    Keeper(Caller),
    /// The starter is done, with this exit status.
    Starter(u8),
}

/// Forks if the session can be detached. Call it before any thread starts, and with the log closed.
pub fn split(home: &Home, config: &Config, options: &Options) -> Result<Side> {
    let key = DetachKey::of(config)?;
    idle::limit(config)?;
    if options.for_server {
        return Ok(Side::Keeper(Caller::Server));
    }
    // What a gated agent starts must stay its descendant, or it could answer the agent's requests.
    let is_free = || guard::require_outside_gated_session(&Store::open(home)?, "live --detach");
    if options.detach {
        is_free()?;
    } else if !is_job_of_a_terminal() || is_free().is_err() {
        return Ok(Side::Keeper(Caller::Script));
    }
    let ((ours, theirs), (mut lifeline, _held)) = (UnixStream::pair()?, io::pipe()?);
    // SAFETY: this process has one thread, so the child can go on as it likes.
    let keeper = unsafe { libc::fork() };
    if keeper < 0 {
        return Err(io::Error::last_os_error()).context("cannot start the session's keeper");
    }
    if keeper == 0 {
        rustix::process::setsid()?;
        // The keeper prints to the starter's terminal for as long as the starter is there.
        thread::spawn(move || io::copy(&mut lifeline, &mut io::sink()).map(|_| process::drop_standard_streams()));
        return Ok(Side::Keeper(Caller::Starter(Starter { link: theirs, leaves: options.detach, key })));
    }
    drop((theirs, lifeline));
    let link = Link::new(ours);
    let status = if options.detach { leave_at_once(link, keeper, key) } else { stay(home, link, keeper, key) };
    status.map(Side::Starter)
}

/// A shell's job leads its own process group, and so does the command of a terminal window, tmux pane or `ssh -t`.
/// A command in a script does not.
fn is_job_of_a_terminal() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal() && process::leads_its_group()
}

fn stay(home: &Home, link: Link, keeper: i32, key: Option<DetachKey>) -> Result<u8> {
    match attach::run(home, link, Role::Starter { keeper }, key)? {
        (Outcome::Ended(_), session) => {
            let status = signals::wait_through_stops(keeper, |_| {})?;
            if let Some((store, session)) = Store::open(home).ok().zip(session) {
                worktree::offer_removal(&store, &session);
            }
            Ok(signals::exit_like(status))
        }
        (Outcome::Left(departure), session) => {
            session.inspect(|session| attach::explain(departure, session));
            Ok(if let Departure::Signal(signal) = departure { 128 + signal as u8 } else { STILL_RUNNING })
        }
    }
}

fn leave_at_once(link: Link, keeper: i32, key: Option<DetachKey>) -> Result<u8> {
    // The person will most likely attach from a terminal like this one.
    if let Some(size) = Console::find().and_then(|console| console.size()).filter(|size| size.ws_col > 0) {
        link.send(&FromTerminal::Resize(size.into()));
    }
    link.send(&FromTerminal::Leave);
    let (mut id, mut has_terminal) = (String::new(), false);
    for message in protocol::messages(link.stream) {
        match message {
            FromSession::Began { session } => id = session,
            FromSession::Ready => has_terminal = true,
            FromSession::Detached => {
                let (short, key) = (text::short_id(&id), key.map(|key| format!(", and {key} detaches again")));
                program::say(match has_terminal {
                    true => format!("detached — `live attach {short}` brings it here{}", key.unwrap_or_default()),
                    false => format!("detached — `live stop {short}` ends it"),
                });
                writeln!(io::stdout(), "{id}")?;
                return Ok(0);
            }
            _ => {}
        }
    }
    signals::wait_through_stops(keeper, |_| {}).map(signals::exit_like)
}

impl Caller {
    /// Whether the session can be left running with nobody at it.
    pub fn can_leave(&self) -> bool {
        !matches!(self, Self::Script)
    }

    /// Whether the command starts with no real terminal.
    pub fn is_away(&self) -> bool {
        matches!(self, Self::Server | Self::Starter(Starter { leaves: true, .. }))
    }

    pub fn into_starter(self) -> Option<Starter> {
        if let Self::Starter(starter) = self { Some(starter) } else { None }
    }
}

impl Starter {
    /// It may have left already.
    pub fn tell(&self, message: &FromSession) {
        let _ = (&self.link).write_all(&protocol::encode(message));
    }
}
