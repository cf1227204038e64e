//! What the main thread waits for.

use std::sync::mpsc::SyncSender;

use anyhow::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

pub enum Event {
    /// A line that the tunnel's program printed.
    Line(String),
    TunnelEnded,
    Signal,
}

pub fn forward_signals(sender: SyncSender<Event>) -> Result<()> {
    let mut signals = Signals::new([SIGTERM, SIGINT, SIGHUP])?;
    std::thread::spawn(move || signals.forever().try_for_each(|_| sender.send(Event::Signal)));
    Ok(())
}
