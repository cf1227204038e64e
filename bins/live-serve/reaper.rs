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

use crate::app::App;
use crate::stores;

/// Busy sessions change the log all the time, and each round looks at every lock.
const PAUSE: Duration = Duration::from_millis(250);

pub fn start(app: &Arc<App>) -> Result<()> {
    let (app, store) = (Arc::clone(app), stores::open(&app.home)?);
    let mut watched = HashMap::new();
    // Once before the first request is served. A locked log is left to the rounds that follow.
    let _ = Store::open_with_patience(&app.home, PAUSE)?.reap();
    std::thread::spawn(move || {
        let everything = app.hub.topic(None);
        loop {
            let seen = everything.count();
            if let Err(error) = store.reap().and_then(|()| watch(&app, &store, &mut watched)) {
                app.home.log(format_args!("the server cannot close what dead processes left: {error:#}"));
            }
            everything.wait(seen, HEARTBEAT * 6);
            std::thread::sleep(PAUSE);
        }
    });
    Ok(())
}

fn watch(app: &App, store: &Store, watched: &mut HashMap<PathBuf, JoinHandle<()>>) -> Result<()> {
    watched.retain(|_, thread| !thread.is_finished());
    for session in store.running_sessions()? {
        let gates =
            store.open_request_ids(&session.id)?.into_iter().map(|id| store.home().request_lock(&session.id, &id));
        for path in gates.chain([store.home().keeper_lock(&session.id)]) {
            watched.entry(path.clone()).or_insert_with(|| {
                let everything = app.hub.topic(None);
                std::thread::spawn(move || {
                    lock::wait_for_release(&path);
                    everything.wake();
                })
            });
        }
    }
    Ok(())
}
