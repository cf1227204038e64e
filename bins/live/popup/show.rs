//! The program inside the popup. It shows a session's open requests, one after another.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use live_model::clock::Millis;
use live_model::event::Event;
use live_model::person::Person;
use live_os::doorbell::Doorbell;
use live_os::home::Home;
use live_os::{env, lock};
use live_session::gate::guard;
use live_store::{Refusal, Session, Store};
use live_terminal::keys::{Key, Press};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::termios::{self, OptionalActions};
use signal_hook::consts::{SIGHUP, SIGTERM, SIGWINCH};
use signal_hook::iterator::Signals;

use super::dialog::{self, Dialog, Effect};
use super::keyboard::Keyboard;
use super::own_prompt;
use super::pane::Pane;
use super::report::Report;
use super::view::{self, Status, View};

/// Bracketed paste, the wheel, and Shift-Enter told apart from Enter.
const MODES: &str = "\x1b[?2004h\x1b[?1000h\x1b[?1006h\x1b[>4;1m\x1b[?7l";
/// The longest that a popup with nothing to show waits for a pause in the typing.
const MAX_LINGER: Millis = 3000;
/// The timer in the corner changes every second.
const REDRAW_INTERVAL: Millis = 1000;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long)]
    after: i64,
    /// How many rows taller the popup could be.
    #[arg(long)]
    room: u16,
    /// The agent's pane, in the user's tmux.
    #[arg(long)]
    pane: Option<String>,
}

pub fn run(home: &Home, session: &str, args: Args) -> Result<()> {
    let mut report = Report::default();
    let result = Popup::open(home, session, args, &mut report).and_then(|mut popup| popup.run());
    report.error = result.as_ref().err().map(|error| format!("{error:#}"));
    report.save(home, session);
    result
}

struct Popup<'a> {
    args: Args,
    store: Store,
    session: Session,
    bell: Doorbell,
    keyboard: Keyboard,
    open: Vec<Event>,
    report: &'a mut Report,
    /// Set when tmux closes the popup, or the session's keeper dies.
    ending: Arc<AtomicBool>,
    /// Keys are timed with the monotonic clock.
    started: Instant,
}

impl<'a> Popup<'a> {
    fn open(home: &Home, session: &str, args: Args, report: &'a mut Report) -> Result<Self> {
        let store = Store::open(home)?;
        guard::require_outside_gated_session(&store, "live popup")?;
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
        let (keeper, waker, flag) = (store.home().keeper_lock(session), bell.waker(), ending.clone());
        std::thread::spawn(move || {
            lock::wait_for_release(&keeper);
            flag.store(true, Ordering::Relaxed);
            waker.wake();
        });
        let keyboard = Keyboard::open(home, session, args.pane.clone().map(Pane))?;
        let (open, session) = (store.open_requests_of(session)?, store.session(session)?);
        Ok(Self { args, store, session, bell, keyboard, open, report, ending, started: Instant::now() })
    }

    fn now(&self) -> Millis {
        self.started.elapsed().as_millis() as Millis + REDRAW_INTERVAL
    }

    fn is_ending(&self) -> bool {
        self.keyboard.closed || self.ending.load(Ordering::Relaxed)
    }

    fn run(&mut self) -> Result<()> {
        let mut first = true;
        while let Some(request) = self.open.iter().find(|request| request.seq > self.args.after).cloned() {
            let (columns, rows) = size();
            // If the next request needs more rows, exit, and the watcher opens a taller popup.
            let cramped = !first
                && self.args.room > 0
                && view::wanted_height(&self.session, &request.content.body, columns) > rows;
            if cramped || self.is_ending() || self.report.dismissed.is_some() {
                break;
            }
            self.show(&request)?;
            first = false;
        }
        self.linger()
    }

    /// Shows one request until it is settled, by anyone, or dismissed.
    fn show(&mut self, request: &Event) -> Result<()> {
        let mut view = View::default();
        let mut dialog = Dialog::new(request.content.body.clone(), self.now());
        dialog.unread = view::must_be_read(&request.content.body);
        while self.open.iter().any(|open| open.seq == request.seq) && !self.is_ending() {
            dialog.over_own_prompt = self.is_over_own_prompt();
            let now = self.now();
            let status = Status {
                session: &self.session,
                request,
                others: self.open.len() - 1,
                ready: dialog.is_ready(now),
                holding: !self.report.held.is_empty(),
                recallable: live_terminal::popup::can_recall(self.store.home(), &self.session.id),
            };
            let mut frame = view.draw(&dialog, &status, size());
            if dialog.unread && view.shows_end() {
                dialog.unread = false;
                frame = view.draw(&dialog, &status, size());
            }
            draw(&frame);
            self.wait([dialog.next_change(now), self.keyboard.flush_at()].into_iter().flatten().min())?;
            let (now, mut effects) = (self.now(), Vec::new());
            for press in self.keyboard.read(now) {
                let over = effects.iter().any(|effect| matches!(effect, Effect::Answer(_) | Effect::Dismiss));
                effects.extend(if over { vec![Effect::Draft(press)] } else { dialog.press(press, now) });
            }
            if self.keyboard.flush_at().is_none() && !self.is_ending() {
                effects.extend(dialog.tick(now));
            }
            if self.apply(effects, request, &mut view)? {
                return Ok(());
            }
            if self.report.dismissed.is_some() {
                break;
            }
        }
        // A pending key was meant for this request, so drop it if someone else answered first.
        let undecided = if self.is_ending() { dialog.leave([]) } else { Vec::from_iter(dialog.give_up_comment()) };
        // The agent's own prompt may still be on screen, and would swallow the comment.
        if dialog.over_own_prompt
            && let [Effect::Draft(press @ Press { key: Key::Paste, .. })] = &undecided[..]
        {
            press.edit(&mut self.report.held);
            return Ok(());
        }
        self.apply(undecided, request, &mut view).map(drop)
    }

    /// Returns whether an answer among the effects settled the request.
    fn apply(&mut self, effects: Vec<Effect>, request: &Event, view: &mut View) -> Result<bool> {
        let (mut draft, mut decided) = (Vec::new(), None);
        for effect in effects {
            match effect {
                Effect::Draft(press) => draft.push(press),
                Effect::Scroll(key) => view.scroll(key),
                Effect::Dismiss => self.report.dismissed = self.open.iter().map(|open| open.seq).max(),
                Effect::Answer(decision) => decided = Some(decision),
            }
        }
        self.pass_on(draft);
        let Some(decision) = decided else { return Ok(false) };
        let failure = self.store.answer(request, decision, &Person::owner(env::owner_name())).err();
        let is_worth_showing = |error: &&anyhow::Error| !matches!(error.downcast_ref(), Some(Refusal::TooLate(_)));
        view.problem = failure.as_ref().filter(is_worth_showing).map(|error| format!("{error:#}"));
        self.refresh()?;
        Ok(failure.is_none())
    }

    fn is_over_own_prompt(&self) -> bool {
        own_prompt::is_among(&self.session, &self.open)
    }

    /// Gives keys to the draft, or holds them while the agent's own prompt would take them as an answer.
    fn pass_on(&mut self, mut presses: Vec<Press>) {
        if self.is_over_own_prompt() || !self.report.held.is_empty() {
            presses.iter().for_each(|press| press.edit(&mut self.report.held));
            presses.retain(|press| matches!(press.key, Key::Report | Key::Ctrl('c' | 'z')));
        }
        // It fails only when the agent's terminal has gone.
        self.keyboard.closed |= self.keyboard.pass_on(&presses).is_err();
    }

    /// Sleeps until a key, a change to the session, or `until`.
    fn wait(&mut self, until: Option<Millis>) -> Result<()> {
        let pause = until.map_or(REDRAW_INTERVAL, |until| (until - self.now()).clamp(1, REDRAW_INTERVAL));
        let mut sources = [PollFd::new(&self.bell, PollFlags::IN), PollFd::new(&self.keyboard, PollFlags::IN)];
        let _ = poll(&mut sources, Some(&Duration::from_millis(pause as u64).try_into()?));
        if !sources[0].revents().is_empty() {
            self.bell.wait(Duration::ZERO);
        }
        self.refresh()
    }

    fn refresh(&mut self) -> Result<()> {
        let ids = self.store.open_request_ids(&self.session.id)?;
        let known = |request: &Event| request.content.body.request().is_some_and(|(id, _)| ids.iter().any(|x| x == id));
        if ids.len() != self.open.len() || !self.open.iter().all(known) {
            self.open = self.store.open_requests_of(&self.session.id)?;
        }
        Ok(())
    }

    /// Passes keys on until the typing pauses: tmux drops one that is on its way to a closing popup.
    fn linger(&mut self) -> Result<()> {
        let limit = self.now() + MAX_LINGER;
        while self.keyboard.is_lossy() {
            let mut presses = self.keyboard.read(self.now());
            presses.retain(|press| !matches!(press.key, Key::Mouse | Key::WheelUp | Key::WheelDown));
            self.pass_on(presses);
            let quiet = limit.min(self.keyboard.last_input + dialog::PAUSE);
            if self.now() >= quiet || self.is_ending() || self.report.dismissed.is_some() {
                break;
            }
            draw("\x1b[H\x1b[2J Closing when you pause. Your keys go to the agent.");
            self.wait(Some(quiet))?;
        }
        Ok(())
    }
}

fn size() -> (u16, u16) {
    termios::tcgetwinsize(std::io::stdout()).map_or((0, 0), |size| (size.ws_col, size.ws_row))
}

/// Errors are ignored: if tmux has closed the popup, a signal tells us.
fn draw(frame: &str) {
    let mut out = std::io::stdout();
    let _ = out.write_all(frame.as_bytes()).and_then(|()| out.flush());
}
