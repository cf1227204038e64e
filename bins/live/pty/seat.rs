//! Which terminal is attached, if any: changing that, and recording it.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use live_model::update::Update;
use live_os::sync::locked;
use live_terminal::attach::{self, FromSession};
use live_terminal::console::Console;
use live_terminal::{RESET_ANY_SCREEN, fd};
use rustix::termios::Termios;

use super::attachment::Attachment;
use super::recorder::Log;
use super::relay::Relay;
use super::replay;
use super::session::RunSession;

pub enum Start {
    Attached(Arc<Attachment>, Box<Origin>),
    /// Holds the link of a `live` that waits to be told so.
    Detached(Option<UnixStream>),
}

/// The terminal that started the session. It is kept while it is attached, to mend it if its `live` is killed.
pub struct Origin {
    pub console: Option<Console>,
    pub settings: Option<Termios>,
}

pub struct Seat<'a> {
    relay: &'a Relay,
    session: &'a RunSession,
    origin: Option<Box<Origin>>,
}

impl<'a> Seat<'a> {
    pub fn new(relay: &'a Relay, session: &'a RunSession, start: Start) -> Self {
        let mut seat = Self { relay, session, origin: None };
        match start {
            Start::Attached(attachment, origin) => {
                seat.origin = Some(origin);
                *locked(&relay.terminals.attached) = Some(attachment);
                relay.resize();
            }
            Start::Detached(waiting) => {
                seat.record(true);
                let told = attach::encode(&FromSession::Detached);
                let _ = waiting.map(|mut link| link.write_all(&told));
            }
        }
        seat
    }

    pub fn is_taken_by(&self, attachment: &Arc<Attachment>) -> bool {
        self.relay.terminals.attachment().is_some_and(|current| Arc::ptr_eq(&current, attachment))
    }

    pub fn attach(&mut self, new: Arc<Attachment>) {
        match self.vacate() {
            Some((older, leaving)) => see_off(&older, &leaving),
            None => self.record(false),
        }
        let terminals = &self.relay.terminals;
        let size = (*locked(&new.size)).into();
        // No output comes between the resize, the replay and the new terminal's first byte.
        let _drawing = locked(&terminals.drawing);
        self.relay.resize_emulator(size);
        self.relay.resize_pty(size);
        let replayed = replay::enter(&locked(&terminals.emulator));
        *locked(&terminals.attached) = Some(Arc::clone(&new));
        let _ = new.show(&replayed);
        new.send(&FromSession::Ready);
    }

    pub fn detach(&mut self) {
        if let Some((left, leaving)) = self.vacate() {
            self.record(true);
            see_off(&left, &leaving);
        }
    }

    /// Returns the terminal that was attached, and the bytes that make it fit for its shell again.
    fn vacate(&mut self) -> Option<(Arc<Attachment>, Vec<u8>)> {
        let terminals = &self.relay.terminals;
        let left = terminals.attachment()?;
        left.dismiss();
        let drawing = locked(&terminals.drawing);
        let mut leaving = self.relay.loan.take_cover();
        leaving.extend(replay::leave(&locked(&terminals.emulator)).into_bytes());
        (*locked(&terminals.attached), self.origin) = (None, None);
        drop(drawing);
        self.relay.loan.end();
        Some((left, leaving))
    }

    /// Call this when a link has closed with no `Leave`. If the starting terminal is still there, its `live` was killed:
    /// that terminal is mended, and this returns true.
    pub fn mend_after_kill(&mut self, gone: &Attachment) -> bool {
        let Some(Origin { console: Some(console), settings: Some(settings) }) = self.origin.take().map(|kept| *kept)
        else {
            return false;
        };
        if gone.has_stalled() || console.settings().is_none() {
            return false;
        }
        console.restore(&settings);
        let leaving = self.vacate().map(|(_, leaving)| leaving).unwrap_or_default();
        // The popup's watcher died with that `live`, so its cover may have been taken off into the dead link.
        let leaving = [&leaving, RESET_ANY_SCREEN.as_bytes()].concat();
        let _ = fd::write_all(&console.display, &leaving, Some(Duration::ZERO));
        true
    }

    fn record(&self, detached: bool) {
        if self.session.is_agent {
            Log::open(self.session).write(vec![Update { detached: Some(detached), ..Update::default() }.into()]);
            live_os::memory::release_heap();
        }
    }
}

fn see_off(left: &Attachment, leaving: &[u8]) {
    let _ = left.show(leaving);
    left.send(&FromSession::Detached);
    left.close();
}
