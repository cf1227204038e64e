//! Greeting the terminals that attach, and reading what they send.

use std::io::Write;
use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender, SyncSender};
use std::thread;

use anyhow::{Result, bail};
use live_terminal::attach::{self, Frame, FromSession, FromTerminal};
use live_terminal::console::Console;
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::termios::{self, OptionalActions};

use super::attachment::Attachment;
use super::job::Event;
use super::listening::Listening;
use super::relay::Relay;
use super::seat::{Origin, Start};
use super::session::RunSession;

/// Channel capacity, in reads of the keyboard.
const MAX_WAITING_KEYS: usize = 256;

#[derive(Clone)]
pub struct Arrivals {
    relay: Arc<Relay>,
    events: Sender<Event>,
    /// Keys are typed on a thread of their own, so that a command which reads none cannot hold up a detach.
    keys: SyncSender<Vec<u8>>,
}

impl Arrivals {
    pub fn new(relay: &Arc<Relay>, events: &Sender<Event>) -> Self {
        let (keys, typed) = mpsc::sync_channel::<Vec<u8>>(MAX_WAITING_KEYS);
        let loan = Arc::clone(&relay.loan);
        thread::spawn(move || typed.iter().for_each(|keys| loan.route_keys(&keys)));
        Self { relay: Arc::clone(relay), events: events.clone(), keys }
    }

    /// Waits for the `live` that started the session to take its terminal, or to leave.
    pub fn greet_starter(&self, link: RawFd, console: Option<Console>) -> Result<Start> {
        // SAFETY: the keeper opened this descriptor for us alone.
        let mut link = unsafe { UnixStream::from_raw_fd(link) };
        fcntl_setfd(&link, FdFlags::CLOEXEC)?;
        // Read before the terminal is made raw.
        let settings = console.as_ref().and_then(Console::settings);
        let was_cooked = console.as_ref().is_some_and(Console::is_cooked);
        let _ = link.write_all(&attach::encode(&FromSession::Ready));
        let mut frames = attach::frames(link.try_clone()?);
        loop {
            match frames.next() {
                Some(Frame::Message(FromTerminal::Resize(size))) => self.relay.resize_to(size.into()),
                Some(Frame::Message(FromTerminal::Leave)) => return Ok(Start::Detached(Some(link))),
                Some(Frame::Message(FromTerminal::Hello { size, alerts, typed_ahead })) => {
                    let attachment = Arc::new(Attachment::new(link, size, alerts, typed_ahead.is_some())?);
                    // From the background, the settings that we saw may be a line editor's.
                    let usable = settings.as_ref().filter(|_| was_cooked || typed_ahead.is_some());
                    if let Some((pty, settings)) = self.relay.terminals.pty.as_ref().zip(usable) {
                        termios::tcsetattr(&pty.slave, OptionalActions::Now, settings)?;
                    }
                    self.relay.terminals.type_unechoed(&typed_ahead.unwrap_or_default());
                    let (arrivals, reading) = (self.clone(), Arc::clone(&attachment));
                    thread::spawn(move || arrivals.read(reading, frames));
                    return Ok(Start::Attached(attachment, Origin { console, settings }.into()));
                }
                _ => bail!("live was killed before the command started"),
            }
        }
    }

    pub fn listen(self, session: &RunSession) -> Result<Listening> {
        Listening::start(session.home.session_socket(&session.id, attach::SOCKET)?, move |link| drop(self.greet(link)))
    }

    fn greet(&self, link: UnixStream) -> Result<()> {
        let mut frames = attach::frames(link.try_clone()?);
        // What was typed ahead is dropped: it could answer a dialog that the person has not seen.
        let Some(Frame::Message(FromTerminal::Hello { size, alerts, typed_ahead })) = frames.next() else {
            return Ok(());
        };
        let attachment = Arc::new(Attachment::new(link, size, alerts, typed_ahead.is_some())?);
        // Here and not in the job's loop, which may be waiting for that terminal.
        self.relay.terminals.attachment().inspect(|older| older.dismiss());
        if self.events.send(Event::Arrived(Arc::clone(&attachment))).is_ok() {
            self.read(attachment, frames);
        }
        Ok(())
    }

    fn read(&self, from: Arc<Attachment>, frames: impl Iterator<Item = Frame<FromTerminal>>) {
        for frame in frames {
            match frame {
                _ if from.is_dismissed() => {}
                Frame::Bytes(keys) => drop(self.keys.send(keys)),
                Frame::Message(message) => {
                    match &message {
                        FromTerminal::TookKeyboard { typed_ahead } => self.relay.terminals.type_unechoed(typed_ahead),
                        FromTerminal::Leave => from.dismiss(),
                        _ => {}
                    }
                    let _ = self.events.send(Event::Said(Arc::clone(&from), message));
                }
            }
        }
        from.close();
        let _ = self.events.send(Event::Gone(from));
    }
}
