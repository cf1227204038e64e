//! Watching a session's requests, and opening the popup for them.

use std::convert::Infallible;
use std::io::Read;
use std::net::Shutdown;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use live_model::clock::{self, Millis};
use live_model::event::{Event, NewEvent};
use live_os::doorbell::Doorbell;
use live_os::env;
use live_os::home::Home;
use live_session::gate::guard;
use live_store::{Session, Store};
use live_terminal::Terminal;
use live_terminal::keys::{PASTE_END, PASTE_START};
use live_terminal::popup::{BORDER, Borrow, Popup, width};
use rustix::event::{PollFd, PollFlags, poll};

use super::pane::{self, Pane};
use super::recall::Recall;
use super::report::Report;
use super::{environment, own_prompt, reminder, view};

/// How often to check whether the user has returned to the pane. tmux could tell us only through
/// a hook, which would change the user's settings.
pub const POLL_INTERVAL: Duration = Duration::from_millis(700);
/// How many times in a row a private tmux may end without having shown the popup.
const MAX_FAILURES: u32 = 3;
const RECALL_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// What can put a popup on the screen.
#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    /// The agent runs under `live-pty`, on this process's terminal.
    LivePty,
    /// This process does not control the agent's terminal, so only the user's tmux can show a popup.
    UserTmux,
}

/// Opens popups from a thread of its own, for as long as this process lives.
pub fn start(home: &Home, session: &str, host: Host) {
    let reachable = if host == Host::LivePty { environment::on_a_terminal() } else { env::tmux_pane().is_some() };
    if reachable && env::popups_enabled() && environment::has_tmux() {
        let (home, session) = (home.clone(), session.to_owned());
        // Bound before the thread starts, so that a session which ends at once still removes it.
        match Doorbell::for_session(&home, &session) {
            Ok(bell) => drop(std::thread::spawn(move || watch(&home, &session, host, &bell))),
            Err(error) => home.log(format_args!("no popups: {error:#}")),
        }
    }
}

fn watch(home: &Home, session: &str, host: Host, bell: &Doorbell) {
    // Until the first request, the popup costs a session nothing but this wait.
    let Ok(store) = Store::open(home) else { return };
    while store.open_request_ids(session).unwrap_or_default().is_empty() {
        sleep_until_rung(bell);
    }
    let Err(error) = Watcher::new(&store, session, host).and_then(|watcher| watcher.run(bell));
    let text = format!("no popups in this session ({error:#}) — approve tool runs from the session page");
    home.log(&text);
    let _ = Terminal::of(home, session).and_then(|terminal| terminal.notice(&text));
    let _ = store.record(session, vec![NewEvent::notice(text).into()]);
}

/// No heartbeat is needed: if a gate dies before it rings, its request is withdrawn anyway.
fn sleep_until_rung(bell: &Doorbell) {
    let _ = poll(&mut [PollFd::new(bell, PollFlags::IN)], None);
    bell.wait(Duration::ZERO);
}

/// When to take the next step.
enum Next {
    Now,
    Soon,
    /// Or when rung, if that comes first.
    After(Duration),
    WhenRung,
}

struct Watcher<'a> {
    store: &'a Store,
    session: &'a str,
    host: Host,
    pane: Option<Pane>,
    /// Requests up to this `seq` wait for the recall key.
    dismissed: i64,
    /// Clients on other panes have been notified of the requests up to this `seq`.
    called: i64,
    /// The newest request for which the terminal was logged as too small.
    too_small_for: i64,
    /// The person has just closed the popup, and is to be told that its requests still wait.
    must_remind: bool,
    /// When the last reminder of a time-out was due.
    reminded_for: Millis,
    held: String,
    recall: Option<Recall>,
    failures: u32,
}

impl<'a> Watcher<'a> {
    fn new(store: &'a Store, session: &'a str, host: Host) -> Result<Self> {
        if host == Host::LivePty {
            // Otherwise a gated agent could start `live` on a terminal of its own making, and type there.
            guard::require_outside_gated_session(store, "the popup")?;
        }
        pane::require_popups()?;
        let agent = store.session(session)?.agent_pid.unwrap_or(std::process::id() as i32);
        // tmux's variables are inherited by editors and terminals that were merely started from a pane.
        let is_ours = |pane: &Pane| if host == Host::LivePty { pane.is_our_terminal() } else { pane.runs(agent) };
        let pane = env::tmux_pane().map(Pane).filter(is_ours);
        let held = String::new();
        Ok(Self {
            store,
            session,
            host,
            pane,
            dismissed: 0,
            called: 0,
            too_small_for: 0,
            must_remind: false,
            reminded_for: 0,
            held,
            recall: None,
            failures: 0,
        })
    }

    fn run(mut self, bell: &Doorbell) -> Result<Infallible> {
        loop {
            match self.step(bell)? {
                Next::Now => {}
                Next::Soon => bell.wait(POLL_INTERVAL),
                Next::After(pause) => bell.wait(pause),
                Next::WhenRung => sleep_until_rung(bell),
            }
        }
    }

    /// Opens a popup or waits for the recall key, depending on the open requests.
    fn step(&mut self, bell: &Doorbell) -> Result<Next> {
        let session = self.store.session(self.session)?;
        // A popup that was closed from outside may report late.
        self.take_report()?;
        self.release_held(&session)?;
        if self.recall.take_if(|recall| recall.was_pressed()).is_some() {
            self.dismissed = 0;
        }
        let open = self.store.open_requests_of(self.session)?;
        if let Some(next) = open.iter().find(|request| request.seq > self.dismissed) {
            (self.recall, self.must_remind) = (None, false);
            return self.open_popup(&session, next, &open);
        }
        if open.is_empty() {
            (self.recall, self.must_remind) = (None, false);
            return Ok(Next::WhenRung);
        }
        if self.recall.is_none() && self.host == Host::LivePty {
            self.recall = Recall::borrow(self.store.home(), self.session, bell.waker()).ok();
        }
        let due = reminder::first_deadline(&open).map(|deadline| deadline.remind_at());
        let due = due.filter(|due| *due != self.reminded_for);
        let is_due = due.is_some_and(|due| due <= clock::now());
        if std::mem::take(&mut self.must_remind) || is_due {
            self.reminded_for = due.filter(|_| is_due).unwrap_or(self.reminded_for);
            // A reminder that cannot be shown is no reason to give up on popups.
            let _ = self.remind(&open);
            return Ok(Next::Now);
        }
        Ok(due.map_or(Next::WhenRung, |due| Next::After(Duration::from_millis((due - clock::now()).max(1) as u64))))
    }

    /// Says that requests wait behind a closed popup. A line printed among the agent's would upset its redrawing.
    fn remind(&self, open: &[Event]) -> Result<()> {
        let text = reminder::text(open, self.recall.is_some());
        let clients = self.pane.iter().flat_map(|pane| pane.clients().unwrap_or_default());
        let looking = clients.into_iter().find(|client| client.on_our_pane);
        match (&self.pane, looking) {
            (Some(pane), Some(client)) if !client.control_mode => {
                return pane.say(&client, &format!("live: {text}"), reminder::SHOWN_FOR);
            }
            (Some(_), None) => return Ok(()),
            _ => ensure!(self.host == Host::LivePty && environment::in_foreground(), "the terminal is not ours"),
        }
        let columns = rustix::termios::tcgetwinsize(std::io::stdout())?.ws_col;
        let height = view::note(&text, width(columns).saturating_sub(BORDER)).len() as u16;
        let mut loan = Borrow::Screen(Popup { height, after: self.dismissed }).send(self.store.home(), self.session)?;
        // The recall key may come before the note has the keyboard.
        loan.set_read_timeout(Some(RECALL_POLL_INTERVAL))?;
        while loan.read(&mut [0]).is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock) {
            if self.recall.as_ref().is_some_and(Recall::was_pressed) {
                let _ = loan.shutdown(Shutdown::Write);
            }
        }
        Ok(())
    }

    fn open_popup(&mut self, session: &Session, request: &Event, open: &[Event]) -> Result<Next> {
        let home = self.store.home();
        if self.host == Host::LivePty && !environment::in_foreground() {
            return Ok(Next::Soon);
        }
        let popup = |columns| Popup {
            height: view::height(session, open, width(columns) - BORDER).wanted,
            after: self.dismissed,
        };
        let clients = self.pane.iter().flat_map(|pane| pane.clients().unwrap_or_default()).collect::<Vec<_>>();
        let looking = clients.iter().find(|client| client.on_our_pane);
        match (&self.pane, looking) {
            (Some(pane), Some(client)) if !client.control_mode => {
                if !view::fits(client.size) {
                    return Ok(self.wait_for_room(request));
                }
                let shown = pane.show(client, popup(client.size.0), home, &session.id);
                // It is not an error if the client has just detached.
                if pane.clients().is_ok_and(|left| left.len() >= clients.len()) {
                    shown?;
                }
            }
            (Some(pane), None) => {
                if !clients.is_empty() && std::mem::replace(&mut self.called, request.seq) != request.seq {
                    clients.iter().for_each(|client| drop(pane.notify(client)));
                }
                return Ok(Next::Soon);
            }
            _ if self.host == Host::UserTmux => return Ok(Next::WhenRung),
            _ => {
                let size = rustix::termios::tcgetwinsize(std::io::stdout())?;
                if !view::fits((size.ws_col, size.ws_row)) {
                    return Ok(self.wait_for_room(request));
                }
                ensure!(self.failures < MAX_FAILURES, "tmux does not start");
                if let Ok(mut loan) = Borrow::Screen(popup(size.ws_col)).send(home, &session.id) {
                    self.failures += 1;
                    let _ = loan.read_to_end(&mut Vec::new());
                }
            }
        }
        Ok(if self.take_report()? { Next::Now } else { Next::Soon })
    }

    fn wait_for_room(&mut self, request: &Event) -> Next {
        if std::mem::replace(&mut self.too_small_for, request.seq) != request.seq {
            self.store.home().log("the terminal is too small for the popup, which opens when there is room");
        }
        Next::Soon
    }

    /// Applies the last popup's report, and returns whether there was one.
    fn take_report(&mut self) -> Result<bool> {
        let Some(report) = Report::take(self.store.home(), self.session) else { return Ok(false) };
        self.failures = 0;
        self.held += &report.held;
        self.dismissed = if report.recalled { 0 } else { report.dismissed.unwrap_or(self.dismissed) };
        self.must_remind = report.remind;
        report.error.map_or(Ok(true), |error| bail!(error))
    }

    /// Gives the draft what was typed over the agent's prompt, once that has gone. As a paste, it
    /// can neither send the draft nor pick an option of a prompt that opens just then.
    fn release_held(&mut self, session: &Session) -> Result<()> {
        if self.held.is_empty() || !own_prompt::has_gone(self.store, session)? {
            return Ok(());
        }
        let held = std::mem::take(&mut self.held);
        match &self.pane {
            Some(pane) => pane.paste(&held),
            None => Terminal::of(self.store.home(), &session.id)?.type_keys(&format!("{PASTE_START}{held}{PASTE_END}")),
        }
    }
}
