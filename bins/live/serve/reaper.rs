//! Ends the sessions of dead keepers and the requests of dead gates, by sleeping on their locks.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::Result;
use live_os::doorbell::HEARTBEAT;
use live_os::lock;
use live_store::Store;

use super::app::App;

/// Busy sessions change the log all the time, and each round looks at every lock.
const PAUSE: Duration = Duration::from_millis(250);

pub fn start(app: &Arc<App>) -> Result<()> {
    let app = Arc::clone(app);
    let mut watched = HashMap::new();
    // Reap once before serving any request. If the log is locked, the thread below tries again.
    let _ = Store::open_with_timeout(&app.home, PAUSE)?.reap();
    std::thread::spawn(move || {
        let mut changes = app.changes.subscribe(None);
        loop {
            if let Err(error) = reap_and_watch(&app, &mut watched) {
                app.home.log(format_args!("the server cannot close what dead processes left: {error:#}"));
            }
            changes.wait(HEARTBEAT * 6);
            std::thread::sleep(PAUSE);
        }
    });
    Ok(())
}

fn reap_and_watch(app: &Arc<App>, watched: &mut HashMap<PathBuf, JoinHandle<()>>) -> Result<()> {
    let store = app.store()?;
    store.reap()?;
    watched.retain(|_, thread| !thread.is_finished());
    for session in store.running_sessions()? {
        let gates =
            store.open_request_ids(&session.id)?.into_iter().map(|id| store.home().request_lock(&session.id, &id));
        for path in gates.chain([store.home().keeper_lock(&session.id)]) {
            watched.entry(path.clone()).or_insert_with(|| {
                let app = Arc::clone(app);
                std::thread::spawn(move || {
                    lock::wait_for_release(&path);
                    app.changes.wake();
                })
            });
        }
    }
    Ok(())
}
