//! Telling the owner that a request waits, a session needs a person, or a turn has ended.

mod attention;
pub mod channels;
mod command;
mod desktop;
mod hub;
mod news;
mod notice;
mod post;
pub mod push;
mod requests;
mod webhook;
mod wording;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use live_model::clock::{self, Millis};
use live_os::announcement;
use live_os::doorbell::HEARTBEAT;

use crate::serve::app::App;
use news::News;
use requests::Requests;

/// Batches a burst of changes into one check.
const PAUSE: Duration = Duration::from_millis(200);

pub fn start(app: &Arc<App>) -> Result<()> {
    let (mut requests, mut news, app) = (Requests::default(), News::new(&*app.store()?)?, Arc::clone(app));
    std::thread::spawn(move || {
        let mut changes = app.changes.subscribe(None);
        loop {
            let checked = [requests.check(&app), news.check(&app)].map(|checked| {
                checked
                    .inspect_err(|error| app.home.log(format_args!("cannot notify: {error:#}")))
                    .unwrap_or_else(|_| Some(clock::now() + HEARTBEAT.as_millis() as Millis))
            });
            for announcement in announcement::take(&app.home) {
                channels::send(&app, wording::announcement(announcement));
            }
            changes.wait(checked.into_iter().flatten().min().map_or(HEARTBEAT * 6, post::time_until));
            std::thread::sleep(PAUSE);
        }
    });
    Ok(())
}
