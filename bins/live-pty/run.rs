//! One run of a command: starting its leader and the threads around it, and tidying up after it.

use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;

use anyhow::{Result, bail};
use libc::{SIGCONT, SIGINT, SIGWINCH};
use live_os::{lock, signals, suspend};
use live_store::Store;

use crate::job::{Event, Job};
use crate::leader::Leader;
use crate::recorder::Recorder;
use crate::relay::Relay;
use crate::streams::{Streams, Tap};
use crate::{Options, Place, loan, socket};

pub fn command(options: &Options, place: &Place) -> Result<ExitStatus> {
    let (tell, events) = mpsc::channel();
    let tell_of_signal = tell.clone();
    signals::catch(&[signals::RELAYED, &[SIGWINCH, SIGCONT]].concat(), move |heard| {
        let _ = tell_of_signal.send(Event::Signal(heard));
    })?;
    let relay = Arc::new(Relay::open(options.detached, !options.no_rows)?);
    let terminal = relay.pty.as_ref().map(|pty| &pty.slave);
    let (streams, taps) = match terminal.filter(|_| options.detached) {
        Some(terminal) => (Streams::all_on(terminal)?, Vec::new()),
        None => Streams::like_ours(terminal, !options.no_rows)?,
    };
    if place.is_agent && !options.no_rows {
        streams.mark_recorded(place)?;
    }
    let leader = Leader::spawn(&options.command, place, streams, terminal)?;
    // Only the thread that hears them needs these, and with them blocked the others can use the terminal at any time.
    suspend::block_stop_signals();
    let listening = (loan::listen(place, &relay)?, socket::listen(place, &relay, &tell)?);
    let recorder = Recorder::start(place, &relay, leader.id(), options.transcriber());
    forward(&tell, leader.reports()?.map(Event::Leader).chain([Event::LeaderGone]));
    let mut job = Job::new(&relay, &leader, options.launched.is_some());
    let (ended, end) = std::io::pipe()?;
    let outputs = start_pumps(&relay, taps, ended, &tell);
    if place.is_agent {
        let keeper = place.home.keeper_lock(&place.session);
        forward(&tell, std::iter::once_with(move || lock::wait_for_release(&keeper)).map(|()| Event::HangUp));
    }

    let (status, done) = job.run(&events);
    drop(end);
    job.wait_for_output(&events, outputs - done);
    relay.end_loan();
    job.leave_terminal(status);
    let interrupted = job.was_interrupted(status);
    let leader_status = leader.dismiss();
    recorder.finish();
    drop(listening);
    if !lock::is_held(&place.home.keeper_lock(&place.session)) {
        let _ = Store::open(&place.home).and_then(|store| store.reap());
    }
    if interrupted {
        // A script that runs us would have got that Ctrl-C too, and stops only if it does.
        signals::send(0, SIGINT);
    }
    if let Some(error) = relay.lost_output.get() {
        bail!("cannot write the command's output: {error}");
    }
    status.map_or(leader_status, Ok)
}

fn forward(tell: &Sender<Event>, mut events: impl Iterator<Item = Event> + Send + 'static) {
    let tell = tell.clone();
    thread::spawn(move || events.try_for_each(|event| tell.send(event)));
}

/// Gives how many threads will report [`Event::OutputDone`].
fn start_pumps(relay: &Arc<Relay>, taps: Vec<Tap>, ended: std::io::PipeReader, tell: &Sender<Event>) -> usize {
    let (keys, tell_of_keys) = (Arc::clone(relay), tell.clone());
    thread::spawn(move || keys.pump_keys(|event| drop(tell_of_keys.send(event))));
    let (ended, outputs) = (Arc::new(ended), taps.len() + 1);
    for tap in taps.into_iter().map(Some).chain([None]) {
        let (relay, ended, tell) = (Arc::clone(relay), Arc::clone(&ended), tell.clone());
        thread::spawn(move || {
            match tap {
                Some(tap) => tap.run(&relay, &ended),
                None => relay.pump_output(&ended),
            }
            tell.send(Event::OutputDone)
        });
    }
    outputs
}
