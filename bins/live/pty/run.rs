//! One run of a command: starting its leader and the threads around it, and tidying up after it.

use std::ops::ControlFlow;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;

use anyhow::{Result, bail};
use libc::{SIGCONT, SIGINT, SIGWINCH};
use live_os::{lock, memory, process, signals, suspend};
use live_store::Store;
use live_terminal::console::Console;

use super::arrivals::Arrivals;
use super::job::{Event, Job};
use super::leader::Leader;
use super::options::Options;
use super::recorder::Recorder;
use super::relay::Relay;
use super::seat::{Seat, Start};
use super::session::RunSession;
use super::streams::{Streams, Tap};
use super::{loan, socket};

pub fn command(options: &Options, session: &RunSession) -> Result<ExitStatus> {
    if options.no_rows {
        memory::use_one_heap();
    }
    let (sender, events) = mpsc::channel();
    let signal_sender = sender.clone();
    signals::catch(&[signals::RELAYED, &[SIGWINCH, SIGCONT]].concat(), move |caught| {
        let _ = signal_sender.send(Event::Signal(caught));
    })?;
    let relay = Arc::new(Relay::open(options.is_attachable(), !options.no_rows)?);
    let terminal = relay.terminals.pty.as_ref().map(|pty| &pty.slave);
    let (streams, taps) = match terminal.filter(|_| options.detached) {
        Some(terminal) => (Streams::all_on(terminal)?, Vec::new()),
        None => Streams::like_ours(terminal, options.starter.is_some(), !options.no_rows)?,
    };
    if session.is_agent && !options.no_rows {
        streams.mark_recorded(session)?;
    }
    let arrivals = options.is_attachable().then(|| Arrivals::new(&relay, &sender));
    let start = arrivals.as_ref().map(|arrivals| first_terminal(options, arrivals)).transpose()?;
    let leader = Leader::spawn(&options.command, session, streams, terminal)?;
    // Only the signal thread needs the stop signals.
    // With them blocked, other threads can use the terminal from the background.
    suspend::block_stop_signals();
    let listening = (
        arrivals.filter(|_| session.is_agent).map(|arrivals| arrivals.listen(session)).transpose()?,
        loan::listen(session, &relay.loan)?,
        socket::listen(session, &relay, &sender)?,
    );
    if options.starter.is_some() {
        process::drop_standard_streams();
    }
    let seat = start.map(|start| Seat::new(&relay, session, start));
    let recorder = Recorder::start(session, &relay.terminals, leader.id(), options.transcriber());
    forward(&sender, leader.reports()?.map(Event::Leader).chain([Event::LeaderGone]));
    let mut job = Job::new(&relay, &leader, seat, options.launched.is_some());
    let (ended, end) = std::io::pipe()?;
    let outputs = start_pumps(&relay, taps, ended, &sender);
    if session.is_agent {
        let keeper = session.home.keeper_lock(&session.id);
        forward(&sender, std::iter::once_with(move || lock::wait_for_release(&keeper)).map(|()| Event::HangUp));
    }
    memory::release_after_start();

    let (status, done) = job.run(&events);
    drop(end);
    job.wait_for_output(&events, outputs - done);
    relay.loan.end();
    job.leave_terminal(status);
    let interrupted = job.was_interrupted(status);
    job.report_end(&events, status);
    let leader_status = leader.finish();
    recorder.finish();
    drop(listening);
    if !lock::is_held(&session.home.keeper_lock(&session.id)) {
        let _ = Store::open(&session.home).and_then(|store| store.reap());
    }
    if interrupted {
        // In raw mode Ctrl-C reached only the command. A script that runs us must get `SIGINT` too, or it would go on.
        signals::send(0, SIGINT);
    }
    if let Some(error) = relay.terminals.lost_output.get() {
        bail!("cannot write the command's output: {error}");
    }
    status.map_or(leader_status, Ok)
}

fn first_terminal(options: &Options, arrivals: &Arrivals) -> Result<Start> {
    let Some(link) = options.starter else { return Ok(Start::Detached(None)) };
    arrivals.greet_starter(link, Console::find().filter(|_| !options.detached))
}

fn forward(sender: &Sender<Event>, mut events: impl Iterator<Item = Event> + Send + 'static) {
    let sender = sender.clone();
    thread::spawn(move || events.try_for_each(|event| sender.send(event)));
}

/// Returns how many threads will report [`Event::OutputDone`].
fn start_pumps(relay: &Arc<Relay>, taps: Vec<Tap>, ended: std::io::PipeReader, sender: &Sender<Event>) -> usize {
    if relay.terminals.console.is_some() {
        let (relay, sender) = (Arc::clone(relay), sender.clone());
        thread::spawn(move || {
            let typed = |keys: &[u8]| {
                relay.loan.route_keys(keys);
                ControlFlow::Continue(())
            };
            let report = |event| drop(sender.send(Event::Keyboard(event)));
            relay.terminals.console.iter().for_each(|console| console.pump_keys(typed, report));
        });
    }
    let (ended, outputs) = (Arc::new(ended), taps.len() + 1);
    for tap in taps.into_iter().map(Some).chain([None]) {
        let (relay, ended, sender) = (Arc::clone(relay), Arc::clone(&ended), sender.clone());
        thread::spawn(move || {
            match tap {
                Some(tap) => tap.run(&relay.terminals, &ended),
                None => relay.pump_output(&ended),
            }
            sender.send(Event::OutputDone)
        });
    }
    outputs
}
