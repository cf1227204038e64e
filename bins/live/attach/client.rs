//! The attached `live`: it copies keys and output, and is the job that the terminal's shell controls.

use std::ops::ControlFlow;
use std::os::unix::process::{ExitStatusExt, parent_id};
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use libc::{SIGCONT, SIGHUP, SIGSTOP, SIGTERM, SIGTSTP, SIGTTIN, SIGTTOU, SIGUSR1, SIGUSR2, SIGWINCH};
use live_os::home::Home;
use live_os::signals::{self, Caught};
use live_os::{process, suspend};
use live_terminal::attach::{self, Frame, FromSession, FromTerminal, Size};
use live_terminal::console::{Console, KeyboardEvent};
use live_terminal::{AlertStyle, RESET_ANY_SCREEN, Terminal, fd};

use super::key::{DetachKey, Watch};
use super::link::Link;
use crate::popup;

/// How long a session gets to confirm a detach.
const LEAVE_TIMEOUT: Duration = Duration::from_secs(5);

pub enum Role {
    /// This process started the session, whose keeper is its child.
    Starter {
        keeper: i32,
    },
    Visitor {
        session: String,
    },
}

/// Why the terminal is no longer attached.
pub enum Outcome {
    /// Holds the command's status, if the session could still report it.
    Ended(Option<ExitStatus>),
    Left(Departure),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Departure {
    Key,
    Signal(i32),
    TakenOver,
    /// The session gave up on this terminal, which took no output.
    Stalled,
}

enum Event {
    Session(FromSession),
    LinkClosed,
    Signal(Caught),
    Keyboard(KeyboardEvent),
    DetachKey,
}

struct Client<'a> {
    home: &'a Home,
    link: Arc<Link>,
    console: Arc<Console>,
    key: Option<DetachKey>,
    keeper: Option<i32>,
    /// `None` until the session has begun.
    session: Option<String>,
    /// Whether keys and signals go over the link. A headless session never gets that far.
    attached: bool,
    leaving: Option<Departure>,
}

/// Runs until the session ends or the terminal is detached. Also returns the session's id, if it began.
pub fn run(home: &Home, link: Link, role: Role, key: Option<DetachKey>) -> Result<(Outcome, Option<String>)> {
    let (keeper, session) = match role {
        Role::Starter { keeper } => (Some(keeper), None),
        Role::Visitor { session } => (None, Some(session)),
    };
    let console = Arc::new(Console::find().context("the terminal has closed")?);
    let mut client =
        Client { home, link: Arc::new(link), console, key, keeper, session, attached: false, leaving: None };
    let outcome = client.run();
    // From here on the terminal may be used from the background.
    suspend::block_stop_signals();
    popup::close();
    client.console.release();
    client.link.close();
    Ok((outcome?, client.session))
}

impl Client<'_> {
    fn run(&mut self) -> Result<Outcome> {
        let (sender, events) = mpsc::channel();
        let signalled = sender.clone();
        signals::catch(&[signals::RELAYED, &[SIGWINCH, SIGCONT]].concat(), move |caught| {
            let _ = signalled.send(Event::Signal(caught));
        })?;
        if self.keeper.is_none() {
            self.say_hello(&sender);
        }
        self.pump_output(&sender)?;
        live_os::memory::release_after_start();
        loop {
            let event =
                if self.leaving.is_some() { events.recv_timeout(LEAVE_TIMEOUT).ok() } else { events.recv().ok() };
            match event.unwrap_or(Event::LinkClosed) {
                Event::Session(FromSession::Began { session }) => self.session = Some(session),
                Event::Session(FromSession::Detached) => {
                    return Ok(Outcome::Left(self.leaving.unwrap_or(Departure::TakenOver)));
                }
                Event::Session(FromSession::Ended { wait_status }) => {
                    return Ok(Outcome::Ended(Some(ExitStatus::from_raw(wait_status))));
                }
                Event::LinkClosed => return Ok(self.lose_link()),
                _ if self.leaving.is_some() => {}
                Event::Session(FromSession::Ready) => {
                    self.session.iter().for_each(|session| popup::start(self.home, session, popup::Host::LivePty));
                    if !self.attached {
                        self.say_hello(&sender);
                    }
                }
                Event::Session(FromSession::Stopped { signal }) => self.follow_stop(signal),
                Event::Signal(caught) => self.pass_on(caught),
                Event::Keyboard(KeyboardEvent::KeysWaiting) => _ = self.take_keyboard(),
                Event::Keyboard(KeyboardEvent::Closed) => self.leave(Departure::Signal(SIGHUP)),
                Event::DetachKey => self.leave(Departure::Key),
            }
        }
    }

    fn pump_output(&self, events: &Sender<Event>) -> Result<()> {
        let (frames, console, events) =
            (attach::frames(self.link.stream.try_clone()?), self.console.clone(), events.clone());
        thread::spawn(move || {
            suspend::block_stop_signals();
            for frame in frames {
                match frame {
                    // If the terminal has closed, the keyboard's reader says so.
                    Frame::Bytes(output) => drop(fd::write_all(&console.display, &output, None)),
                    Frame::Message(message) => drop(events.send(Event::Session(message))),
                }
            }
            events.send(Event::LinkClosed)
        });
        Ok(())
    }

    /// Takes the terminal, and starts to read its keys.
    fn say_hello(&mut self, events: &Sender<Event>) {
        let mut typed_ahead = None;
        if self.console.is_foreground() {
            self.console.take(|typed| typed_ahead = Some(typed.to_vec()));
        }
        self.link.send(&FromTerminal::Hello { size: self.size(), alerts: AlertStyle::from_env(), typed_ahead });
        self.attached = true;
        let (link, console, events) = (self.link.clone(), self.console.clone(), events.clone());
        let mut watch = self.key.map(Watch::new);
        thread::spawn(move || {
            suspend::block_stop_signals();
            let typed = |keys: &[u8]| {
                let found = watch.as_mut().and_then(|watch| watch.find(keys));
                link.type_keys(&keys[..found.unwrap_or(keys.len())]);
                if found.is_none() {
                    return ControlFlow::Continue(());
                }
                let _ = events.send(Event::DetachKey);
                ControlFlow::Break(())
            };
            console.pump_keys(typed, |event| drop(events.send(Event::Keyboard(event))));
        });
    }

    fn size(&self) -> Size {
        self.console.size().map(Size::from).unwrap_or_default()
    }

    /// Returns whether the keyboard is ours, which it cannot be in the background.
    fn take_keyboard(&self) -> bool {
        if self.attached && self.console.is_foreground() {
            self.link.send(&FromTerminal::Resize(self.size()));
            self.console.take(|typed| self.link.send(&FromTerminal::TookKeyboard { typed_ahead: typed.into() }));
        }
        self.console.is_held()
    }

    fn pass_on(&mut self, Caught { signal, sender }: Caught) {
        match (signal, self.keeper) {
            _ if sender == std::process::id() as i32 => {}
            // A shell that is hung up on also sends `SIGTERM` to its stopped jobs.
            _ if signal == SIGHUP || self.console.settings().is_none() => self.leave(Departure::Signal(SIGHUP)),
            (SIGTERM, None) => self.leave(Departure::Signal(SIGTERM)),
            (SIGCONT, _) => _ = self.take_keyboard(),
            (SIGWINCH, _) if self.attached => self.link.send(&FromTerminal::Resize(self.size())),
            (SIGWINCH, _) => {}
            (SIGTSTP | SIGTTIN | SIGTTOU, _) if !self.attached => suspend::stop_between_writes(),
            (SIGTSTP | SIGTTIN | SIGTTOU, _) => {
                self.link.send(&FromTerminal::Signal { signal: SIGTSTP, whole_group: true });
            }
            (_, Some(keeper)) if !self.attached => signals::send(keeper, signal),
            _ => {
                // The terminal and the shell signal a whole job. Others, and the user's signals, mean one process.
                let whole_group = (sender == 0 || sender == parent_id() as i32) && !matches!(signal, SIGUSR1 | SIGUSR2);
                self.link.send(&FromTerminal::Signal { signal, whole_group });
            }
        }
    }

    /// Suspends this process along with the command, so that the shell sees the stop. Both continue together.
    fn follow_stop(&self, signal: i32) {
        let had_keyboard = self.console.is_held();
        if matches!(signal, SIGTTIN | SIGTTOU) && self.take_keyboard() || !process::has_job_control() {
            // No shell would continue the job, so do it here. A `SIGSTOP` is left for its sender to undo.
            if signal == SIGSTOP && !had_keyboard {
                return;
            }
        } else {
            self.link.send(&FromTerminal::ReleasedKeyboard);
            let deferred = suspend::defer_stops();
            self.console.release();
            drop(deferred);
            if !process::leads_its_group() {
                // The terminal would have stopped the script that runs us too.
                signals::send(0, SIGTSTP);
            }
            suspend::stop_between_writes();
            self.take_keyboard();
        }
        self.link.send(&FromTerminal::Continue { foreground: self.console.is_held() });
    }

    fn leave(&mut self, why: Departure) {
        self.leaving = Some(why);
        self.link.send(&FromTerminal::Leave);
    }

    /// The session could not reset the terminal: it was killed, or it gave up waiting for this terminal.
    fn lose_link(&self) -> Outcome {
        if !self.attached {
            return self.leaving.map_or(Outcome::Ended(None), Outcome::Left);
        }
        if self.console.is_held() {
            let _ = fd::write_all(&self.console.display, RESET_ANY_SCREEN.as_bytes(), None);
        }
        let runs_on = |session| Terminal::of(self.home, session).is_ok_and(|terminal| terminal.screen().is_ok());
        match self.leaving {
            Some(why) => Outcome::Left(why),
            None if self.session.as_deref().is_some_and(runs_on) => Outcome::Left(Departure::Stalled),
            None => Outcome::Ended(None),
        }
    }
}
