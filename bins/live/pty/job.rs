//! Passing on signals and job control, between the real terminal's shell and the command, until that ends.

use std::collections::HashMap;
use std::os::unix::process::{ExitStatusExt, parent_id};
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use libc::{SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGSTOP, SIGTERM, SIGTSTP, SIGTTIN, SIGTTOU, SIGWINCH};
use live_os::signals::{self, Caught};
use live_os::sync::locked;
use live_os::{process, suspend};
use live_terminal::attach::{FromSession, FromTerminal};
use live_terminal::console::{Console, KeyboardEvent};
use live_terminal::leader::{self, Order, Report};

use super::attachment::{self, Attachment};
use super::leader::Leader;
use super::relay::Relay;
use super::replay;
use super::seat::Seat;

/// A signal to our process group also reaches the launcher, which forwards a duplicate within this time.
const DUPLICATE_SIGNAL_WINDOW: Duration = Duration::from_millis(500);

pub enum Event {
    Signal(Caught),
    Leader(Report),
    LeaderGone,
    Keyboard(KeyboardEvent),
    Arrived(Arc<Attachment>),
    Said(Arc<Attachment>, FromTerminal),
    /// Its link has closed.
    Gone(Arc<Attachment>),
    /// `live stop`, or the keeper's death.
    HangUp,
    OutputDone,
}

pub struct Job<'a> {
    relay: &'a Relay,
    leader: &'a Leader,
    /// `None` if the run is tied to this process's terminal, or has none.
    seat: Option<Seat<'a>>,
    /// The command has stopped, and waits for the attached terminal's shell to continue it.
    suspended: bool,
    launcher: Option<i32>,
    /// When each signal last came from anyone but the launcher.
    caught_at: HashMap<i32, Instant>,
    hung_up: bool,
}

impl<'a> Job<'a> {
    pub fn new(relay: &'a Relay, leader: &'a Leader, seat: Option<Seat<'a>>, launched: bool) -> Self {
        let job = Self {
            relay,
            leader,
            seat,
            suspended: false,
            launcher: launched.then(|| parent_id() as i32),
            caught_at: HashMap::new(),
            hung_up: false,
        };
        leader.order(&Order::Start { foreground: job.is_exclusive() && relay.take_keyboard() });
        job
    }

    fn is_exclusive(&self) -> bool {
        self.relay.terminals.console.as_ref().is_none_or(|console| console.exclusive)
    }

    /// Returns the command's status, or `None` if the leader died first, and how many output threads have finished.
    pub fn run(&mut self, events: &Receiver<Event>) -> (Option<ExitStatus>, usize) {
        let mut outputs_done = 0;
        for event in events {
            match event {
                Event::Leader(Report::Ended { wait_status }) => {
                    return (Some(ExitStatus::from_raw(wait_status)), outputs_done);
                }
                Event::LeaderGone => break,
                Event::Leader(Report::Stopped { signal }) if self.seat.is_some() => self.report_stop(signal),
                Event::Leader(Report::Stopped { signal }) => self.follow_stop(signal),
                Event::Signal(caught) => self.pass_on(caught),
                Event::Keyboard(KeyboardEvent::KeysWaiting) => self.bring_to_foreground(),
                Event::Keyboard(KeyboardEvent::Closed) if !self.relay.terminals.holds_keyboard() => {}
                Event::Keyboard(KeyboardEvent::Closed) | Event::HangUp => self.hang_up(),
                Event::Arrived(new) => self.change_seat(|seat| seat.attach(new)),
                Event::Said(from, message) if self.is_seated(&from) => self.obey(&from, message),
                Event::Gone(from) if self.is_seated(&from) => self.lose(&from),
                Event::Said(..) | Event::Gone(_) => {}
                Event::OutputDone => outputs_done += 1,
            }
        }
        (None, outputs_done)
    }

    fn is_seated(&self, attachment: &Arc<Attachment>) -> bool {
        self.seat.as_ref().is_some_and(|seat| seat.is_taken_by(attachment))
    }

    fn obey(&mut self, from: &Attachment, message: FromTerminal) {
        match message {
            FromTerminal::Hello { .. } => {}
            FromTerminal::TookKeyboard { .. } => {
                from.holds_keyboard.store(true, Ordering::Relaxed);
                self.leader.order(&Order::Foreground);
            }
            FromTerminal::ReleasedKeyboard => from.holds_keyboard.store(false, Ordering::Relaxed),
            FromTerminal::Resize(size) => {
                *locked(&from.size) = size;
                self.relay.resize();
            }
            FromTerminal::Signal { signal, whole_group } => self.leader.order(&Order::Signal { signal, whole_group }),
            FromTerminal::Continue { foreground } => self.resume(foreground),
            FromTerminal::Leave => self.change_seat(Seat::detach),
        }
    }

    /// Killing the `live` that started the session ends it, as killing any job does. Every other loss only detaches.
    fn lose(&mut self, gone: &Attachment) {
        if self.seat.as_mut().is_some_and(|seat| seat.mend_after_kill(gone)) {
            self.hang_up();
        } else {
            self.change_seat(Seat::detach);
        }
    }

    /// The shell that had the command in the background, or suspended, has no say any more.
    fn change_seat(&mut self, change: impl FnOnce(&mut Seat<'a>)) {
        self.seat.as_mut().map(change);
        self.resume(true);
    }

    fn resume(&mut self, foreground: bool) {
        if foreground {
            self.leader.order(&Order::Foreground);
        }
        if std::mem::take(&mut self.suspended) {
            self.signal_group(SIGCONT);
        }
    }

    /// Only the attached `live` stops along with the command, so the session can still be steered and taken over.
    fn report_stop(&mut self, signal: i32) {
        self.suspended = true;
        match self.relay.terminals.attachment().filter(|_| !self.hung_up) {
            Some(attached) => {
                self.relay.loan.end();
                self.relay.flush_output();
                attached.send(&FromSession::Stopped { signal });
            }
            // A `SIGSTOP` is left for its sender, or the next terminal, to undo.
            None if signal == SIGSTOP => self.leader.order(&Order::Foreground),
            None => self.resume(true),
        }
    }

    fn pass_on(&mut self, Caught { signal, sender }: Caught) {
        let from_launcher = Some(sender) == self.launcher;
        match signal {
            _ if sender == std::process::id() as i32 => {}
            SIGWINCH => {
                self.relay.resize();
                if !self.relay.terminals.holds_keyboard() {
                    self.signal_group(SIGWINCH);
                }
            }
            SIGCONT if self.is_exclusive() => self.bring_to_foreground(),
            SIGCONT => {}
            SIGHUP if self.relay.terminals.console.as_ref().is_some_and(|console| console.settings().is_none()) => {
                self.hang_up()
            }
            _ if from_launcher
                && self.caught_at.remove(&signal).is_some_and(|at| at.elapsed() < DUPLICATE_SIGNAL_WINDOW) => {}
            SIGTSTP | SIGTTIN | SIGTTOU => {
                self.caught_at.insert(signal, Instant::now());
                self.signal_group(SIGTSTP);
            }
            // Only the launcher was signalled, so only the command is.
            _ if from_launcher => self.leader.order(&Order::Signal { signal, whole_group: false }),
            _ => {
                self.caught_at.insert(signal, Instant::now());
                self.signal_group(signal);
            }
        }
    }

    fn signal_group(&self, signal: i32) {
        self.leader.order(&Order::Signal { signal, whole_group: true });
    }

    fn bring_to_foreground(&self) {
        if self.relay.take_keyboard() {
            self.leader.order(&Order::Foreground);
        }
    }

    fn hang_up(&mut self) {
        self.hung_up = true;
        self.leader.order(&Order::HangUp);
    }

    /// Suspends this process along with the command, so that the shell sees the stop. Both continue together.
    fn follow_stop(&mut self, signal: i32) {
        let wants_terminal = matches!(signal, SIGTTIN | SIGTTOU);
        let had_keyboard = self.relay.terminals.holds_keyboard();
        if wants_terminal && self.relay.take_keyboard() || self.hung_up || !process::has_job_control() {
            // No shell would continue the job, so do it here. A `SIGSTOP` is left for its sender to undo.
            self.leader.order(&Order::Foreground);
            if signal != SIGSTOP || had_keyboard {
                self.signal_group(SIGCONT);
            }
            return;
        }
        self.relay.loan.end();
        self.relay.flush_output();
        self.relay.terminals.console.iter().for_each(Console::release);
        if had_keyboard || wants_terminal {
            // The real terminal would have stopped the whole pipeline.
            signals::send(0, SIGTSTP);
        }
        suspend::stop_between_writes();
        self.caught_at.values_mut().for_each(|at| *at = Instant::now());
        if had_keyboard || wants_terminal || self.is_exclusive() {
            self.bring_to_foreground();
        }
        self.signal_group(SIGCONT);
    }

    /// Blocks on a stuck reader, as the command itself would, until a signal or hang-up arrives.
    pub fn wait_for_output(&mut self, events: &Receiver<Event>, mut outputs: usize) {
        while outputs > 0 {
            match if self.hung_up { events.recv_timeout(leader::KILL_DELAY).ok() } else { events.recv().ok() } {
                Some(Event::OutputDone) => outputs -= 1,
                Some(Event::HangUp | Event::Signal(Caught { signal: SIGHUP | SIGINT | SIGQUIT | SIGTERM, .. })) => {
                    self.hung_up = true;
                }
                Some(_) => {}
                None => return,
            }
        }
    }

    /// A command that was killed had no chance to undo its modes.
    pub fn leave_terminal(&self, status: Option<ExitStatus>) {
        let terminals = &self.relay.terminals;
        let killed = self.hung_up || status.is_none_or(|status| status.signal().is_some());
        // An attached terminal that has stalled must not hold up the end.
        terminals.attachment().filter(|_| self.hung_up).inspect(|attached| attached.dismiss());
        if killed && let Ok(_drawing) = terminals.drawing.try_lock() {
            let undo = replay::reset(&locked(&terminals.emulator));
            let _ = terminals.show(undo.as_bytes(), Some(Duration::ZERO));
        }
        terminals.console.iter().for_each(Console::release);
    }

    /// Returns once the attached terminal has shown all output and is no longer raw, since the keeper prints there next.
    pub fn report_end(&self, events: &Receiver<Event>, status: Option<ExitStatus>) {
        let Some(attached) = self.relay.terminals.attachment().filter(|attached| attached.is_open()) else { return };
        attached.send(&FromSession::Ended { wait_status: status.map_or(SIGKILL, ExitStatus::into_raw) });
        let limit = if self.hung_up || self.suspended { leader::KILL_DELAY } else { attachment::STALL_LIMIT };
        while attached.is_open() && events.recv_timeout(limit).is_ok_and(|event| !matches!(event, Event::HangUp)) {}
    }

    pub fn was_interrupted(&self, status: Option<ExitStatus>) -> bool {
        self.seat.is_none()
            && status.is_some_and(|status| status.signal() == Some(SIGINT))
            && locked(&self.relay.terminals.emulator).last_key_interrupted()
    }
}
