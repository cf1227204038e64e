//! The keeper's thread that takes a session's checkpoints.

mod spans;
mod turns;

use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use live_os::checkpoint::{self, Request};
use live_os::doorbell::{Doorbell, Waker};
use live_os::home::Home;
use live_os::{env, program};
use live_store::Store;
use rustix::event::{PollFd, PollFlags, Timespec};

use crate::journal::{Journal, TurnList};
use spans::Spans;

/// After this long, a person who waits for a command to start is told why.
const QUIET_WAIT: Duration = Duration::from_secs(2);
/// After this long with nothing to do, the thread ends a stray span and gives its memory back.
const IDLE_AFTER: Timespec = Timespec { tv_sec: spans::STRAY_AFTER.as_secs() as _, tv_nsec: 0 };
const STICKY: u32 = 0o1000;

pub struct Recorder {
    thread: JoinHandle<()>,
    waker: Waker,
    ending: Arc<AtomicBool>,
    /// Disconnects once the first checkpoint is taken.
    first: Receiver<()>,
}

impl Recorder {
    /// Starts taking checkpoints for a session that has begun. `None` if it can have none; its diff then says why.
    /// For a plain command this waits for the first, since nothing can hold the command back once it runs.
    pub fn start(store: &Store, session: &str) -> Option<Self> {
        let journal = Journal::of(store.home(), session);
        let started = Self::try_start(store, &journal);
        started.inspect_err(|error| drop(journal.unavailable().write(&format!("{error:#}")))).ok()
    }

    fn try_start(store: &Store, journal: &Journal) -> Result<Self> {
        let (home, session) = (store.home().clone(), journal.session.clone());
        let attributes = store.summary(&session)?.attributes;
        check_possible(&home, attributes.project.as_deref())?;
        if !journal.turns().is_filled() {
            journal.turns().write(&TurnList::default())?;
        }
        let socket = checkpoint::socket(&home, &session)?;
        // A killed run of the same session may have left these.
        for path in [&socket, &checkpoint::ready_flag(&home, &session)] {
            let _ = std::fs::remove_file(path);
        }
        let (listener, bell) = (UnixListener::bind(&socket)?, Doorbell::for_session(&home, &session)?);
        let (waker, ending, (taken, first)) = (bell.waker(), Arc::new(AtomicBool::new(false)), mpsc::channel());
        let seen_ending = Arc::clone(&ending);
        let thread = std::thread::spawn(move || match Store::open(&home).and_then(|log| Spans::new(log, &session)) {
            Ok(mut spans) => {
                let since = Instant::now();
                spans.start();
                drop(taken);
                serve(&mut spans, &listener, &bell, &seen_ending, since);
            }
            Err(error) => drop(Journal::of(&home, &session).unavailable().write(&format!("{error:#}"))),
        });
        if !attributes.takes_prompts && first.recv_timeout(QUIET_WAIT) == Err(RecvTimeoutError::Timeout) {
            program::say(format_args!("taking a checkpoint of this project first ({}=0 skips it)", env::CHECKPOINTS));
            let _ = first.recv();
        }
        Ok(Self { thread, waker, ending, first })
    }

    /// Takes the last checkpoint. A first one that is still under way has nothing to compare with, and is abandoned.
    pub fn finish(self) {
        self.ending.store(true, Ordering::Relaxed);
        self.waker.wake();
        if self.first.try_recv() != Err(mpsc::TryRecvError::Empty) {
            let _ = self.thread.join();
        }
    }
}

fn check_possible(home: &Home, project: Option<&str>) -> Result<()> {
    ensure!(env::flag(env::CHECKPOINTS) != Some(false), "{} turned them off", env::CHECKPOINTS);
    let project = Path::new(project.context("it ran in the home folder or above it, which is no project")?);
    ensure!(project != home.path(), "it ran in live's own state folder");
    ensure!(project.metadata()?.mode() & STICKY == 0, "it ran in a folder that all users share");
    program::find("git".as_ref()).ok().map(drop).context("git is not installed")
}

/// `busy_since` is the earliest time at which a request that waits now can have come.
fn serve(spans: &mut Spans, listener: &UnixListener, bell: &Doorbell, ending: &AtomicBool, mut busy_since: Instant) {
    while !ending.load(Ordering::Relaxed) {
        let mut either = [PollFd::new(listener, PollFlags::IN), PollFd::new(bell, PollFlags::IN)];
        if rustix::event::poll(&mut either, Some(&IDLE_AFTER)) == Ok(0) {
            spans.end_stray();
            spans.store.release_memory();
            let _ = rustix::event::poll(&mut either, None);
            busy_since = Instant::now();
        }
        let [has_request, has_rung] = either.map(|polled| !polled.revents().is_empty());
        if has_rung {
            bell.wait(Duration::ZERO);
        }
        let serving_since = Instant::now();
        // Dropping the connection lets the caller go on.
        let caller = has_request.then(|| listener.accept().ok()).flatten();
        let request = caller.as_ref().and_then(|(caller, _)| {
            let (mut caller, mut byte) = (caller, [0]);
            caller.set_read_timeout(Some(Duration::from_secs(1))).and_then(|()| caller.read_exact(&mut byte)).ok()?;
            Request::from_byte(byte[0])
        });
        spans.serve(request, busy_since);
        busy_since = serving_since;
    }
    spans.serve(Some(Request::End), busy_since);
}
