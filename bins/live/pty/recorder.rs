//! Storing rows, in batches and on a thread of their own, so that the command never waits for the log.

use std::sync::{Arc, Condvar, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use live_agents::Transcriber;
use live_model::event::NewEvent;
use live_model::text;
use live_os::sync::locked;
use live_store::{Change, STREAMING, Store};

use super::emulator::Emulator;
use super::limit::Limit;
use super::session::RunSession;
use super::terminals::Terminals;

const MAX_UNFINISHED_BYTES: usize = 64 << 10;
/// How long output gathers before it is stored, unless it comes faster than that.
const BATCH_TIME: Duration = Duration::from_millis(50);
/// A command that has printed no line for this long counts as idle.
const QUIET_TIME: Duration = Duration::from_secs(2);
/// How long to wait for a locked log before writing to the spool.
const LOG_BUSY_TIMEOUT: Duration = Duration::from_millis(100);

pub struct Recorder {
    terminals: Arc<Terminals>,
    thread: JoinHandle<()>,
}

impl Recorder {
    pub fn start(
        session: &RunSession,
        terminals: &Arc<Terminals>,
        agent_pid: i32,
        mut transcriber: Box<dyn Transcriber>,
    ) -> Self {
        locked(&terminals.emulator).placeholder = transcriber.placeholder();
        let (session, shared) = (session.clone(), Arc::clone(terminals));
        let thread = thread::spawn(move || {
            let mut log = Log::open(&session);
            log.write(log.session.is_agent.then_some(Change::AgentPid(agent_pid)).into_iter().collect());
            if locked(&shared.emulator).rows.recording {
                record(&shared, &mut log, transcriber.as_mut());
            }
        });
        Self { terminals: Arc::clone(terminals), thread }
    }

    pub fn finish(self) {
        self.terminals.change(|emulator| emulator.ended = true);
        let _ = self.thread.join();
    }
}

fn record(terminals: &Terminals, log: &mut Log, transcriber: &mut dyn Transcriber) {
    let (mut version, mut due, mut shown, mut limit) = (0, None, String::new(), Limit::default());
    let mut working_until = None;
    loop {
        wait(terminals, &terminals.changed, due.into_iter().chain(working_until).min(), |emulator| {
            emulator.version != version
        });
        wait(terminals, &terminals.urgent, Some(Instant::now() + BATCH_TIME), |emulator| emulator.rows.is_busy());
        let now = Instant::now();
        let (rows, unfinished, cols, ended) = terminals.change(|emulator| {
            let unfinished = emulator.settle(now);
            version = emulator.version;
            (emulator.rows.take(), unfinished, emulator.terminal.size().0, emulator.ended)
        });
        due = unfinished.due;
        let was_working = working_until.is_some();
        working_until =
            if rows.is_empty() { working_until.filter(|until| *until > now) } else { Some(now + QUIET_TIME) };
        let mut changes = Vec::with_capacity(rows.len());
        limit.admit(rows, ended, |row| transcriber.read(row, cols, &mut changes));
        let unfinished = transcriber.catch_up(Some(unfinished.text).filter(|_| !ended), &mut changes);
        if log.session.is_agent && unfinished != shown {
            shown = unfinished;
            let value = Some(text::shorten(&shown, MAX_UNFINISHED_BYTES)).filter(|text| !text.is_empty());
            changes.push(Change::Note { name: STREAMING.into(), value });
        }
        // Without prompts and turns, printing is the only sign of work.
        if log.session.is_agent && transcriber.placeholder().is_none() && was_working != working_until.is_some() {
            changes.push(Change::Working(!was_working));
        }
        log.write(changes);
        if ended {
            return;
        }
    }
}

/// Sleeps until `wanted`, `deadline` or the command's end.
fn wait(terminals: &Terminals, condvar: &Condvar, deadline: Option<Instant>, wanted: impl Fn(&Emulator) -> bool) {
    let limit = deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
    let waited = condvar.wait_timeout_while(locked(&terminals.emulator), limit, |now| !now.ended && !wanted(now));
    drop(waited.unwrap_or_else(PoisonError::into_inner));
}

pub struct Log {
    session: RunSession,
    store: Option<Store>,
    failed: bool,
}

impl Log {
    pub fn open(session: &RunSession) -> Self {
        let store = Store::open_with_timeout(&session.home, LOG_BUSY_TIMEOUT).ok();
        Self { session: session.clone(), store, failed: false }
    }

    pub fn write(&mut self, changes: Vec<Change>) {
        let RunSession { home, id: session, .. } = &self.session;
        if changes.is_empty() {
            return;
        }
        if self.store.is_none() {
            self.store = Store::open_with_timeout(home, LOG_BUSY_TIMEOUT).ok();
        }
        let written = match &self.store {
            Some(store) => store.record(session, changes),
            None => live_store::spool(home, session, &changes),
        };
        match written {
            Err(error) if !std::mem::replace(&mut self.failed, true) => {
                home.log(format_args!("cannot record the output of session {session}: {error:#}"));
            }
            Ok(()) if std::mem::take(&mut self.failed) => {
                self.write(vec![NewEvent::notice("live could not record some output; live.log says why").into()]);
            }
            _ => {}
        }
    }
}
