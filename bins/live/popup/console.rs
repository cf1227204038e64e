//! The popup's own terminal, and what wakes the program inside it.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use live_model::clock::Millis;
use live_os::doorbell::Doorbell;
use live_os::home::Home;
use live_os::lock;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::termios::{self, OptionalActions};
use signal_hook::consts::{SIGHUP, SIGTERM, SIGWINCH};
use signal_hook::iterator::Signals;

use super::keyboard::Keyboard;
use super::pane::Pane;

/// Bracketed paste, the wheel, and Shift-Enter told apart from Enter.
const MODES: &str = "\x1b[?2004h\x1b[?1000h\x1b[?1006h\x1b[>4;1m\x1b[?7l";
/// The timer in the corner changes every second.
const REDRAW_INTERVAL: Millis = 1000;

pub struct Console {
    pub keyboard: Keyboard,
    bell: Doorbell,
    /// Set when tmux closes the popup, or the session's keeper dies.
    ending: Arc<AtomicBool>,
    /// Keys are timed with the monotonic clock.
    started: Instant,
}

impl Console {
    pub fn open(home: &Home, session: &str, pane: Option<Pane>) -> Result<Self> {
        let mut mode = termios::tcgetattr(std::io::stdin())?;
        mode.make_raw();
        termios::tcsetattr(std::io::stdin(), OptionalActions::Now, &mode)?;
        draw(MODES);
        let (bell, ending) = (Doorbell::for_session(home, session)?, Arc::new(AtomicBool::new(false)));
        let (mut signals, waker, flag) = (Signals::new([SIGWINCH, SIGHUP, SIGTERM])?, bell.waker(), ending.clone());
        std::thread::spawn(move || {
            for signal in &mut signals {
                flag.fetch_or(signal != SIGWINCH, Ordering::Relaxed);
                waker.wake();
            }
        });
        let (keeper, waker, flag) = (home.keeper_lock(session), bell.waker(), ending.clone());
        std::thread::spawn(move || {
            lock::wait_for_release(&keeper);
            flag.store(true, Ordering::Relaxed);
            waker.wake();
        });
        Ok(Self { keyboard: Keyboard::open(home, session, pane)?, bell, ending, started: Instant::now() })
    }

    pub fn now(&self) -> Millis {
        self.started.elapsed().as_millis() as Millis + REDRAW_INTERVAL
    }

    pub fn is_ending(&self) -> bool {
        self.keyboard.closed || self.ending.load(Ordering::Relaxed)
    }

    /// Sleeps until a key, a change to the session, or `until`.
    pub fn wait(&self, until: Option<Millis>) -> Result<()> {
        let until = [until, self.keyboard.flush_at()].into_iter().flatten().min();
        let pause = until.map_or(REDRAW_INTERVAL, |until| (until - self.now()).clamp(1, REDRAW_INTERVAL));
        let mut sources = [PollFd::new(&self.bell, PollFlags::IN), PollFd::new(&self.keyboard, PollFlags::IN)];
        let _ = poll(&mut sources, Some(&Duration::from_millis(pause as u64).try_into()?));
        if !sources[0].revents().is_empty() {
            self.bell.wait(Duration::ZERO);
        }
        Ok(())
    }
}

pub fn size() -> (u16, u16) {
    termios::tcgetwinsize(std::io::stdout()).map_or((0, 0), |size| (size.ws_col, size.ws_row))
}

/// Errors are ignored: if tmux has closed the popup, a signal tells us.
pub fn draw(frame: &str) {
    let mut out = std::io::stdout();
    let _ = out.write_all(frame.as_bytes()).and_then(|()| out.flush());
}
