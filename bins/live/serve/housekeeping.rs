//! Keeps the log small, in the background.

use std::sync::Arc;
use std::time::Duration;

use super::app::App;
use super::pool;

/// Lets a session start undisturbed, and lets events gather between two rounds.
const PAUSE: Duration = Duration::from_secs(3);
const IDLE_PAUSE: Duration = Duration::from_secs(3600);

pub fn start(app: &Arc<App>) {
    let app = Arc::clone(app);
    std::thread::spawn(move || {
        let (mut changes, mut last_fault) = (app.changes.subscribe(None), None);
        loop {
            std::thread::sleep(PAUSE);
            // Not a pooled connection: a round can take long.
            let fault = pool::open(&app.home).and_then(|store| store.compact()).err().map(|error| format!("{error:#}"));
            if let Some(fault) = fault.as_ref().filter(|_| fault != last_fault) {
                app.home.log(format_args!("the server cannot compact the log: {fault}"));
            }
            last_fault = fault;
            changes.wait(IDLE_PAUSE);
        }
    });
}
