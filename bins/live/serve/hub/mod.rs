//! This machine's link to its hub. The machine works the same while the hub is away.

mod calls;
mod link;
mod masked;
mod mirror;

use std::sync::Arc;
use std::time::{Duration, Instant};

use live_api::Api;
use live_link::membership::Status;
use live_model::clock;
use live_model::refusal::Refusal;

use crate::serve::app::App;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// A hub that has been restored from a backup may know a removed machine again.
const REMOVED_PAUSE: Duration = Duration::from_secs(600);

/// Keeps a link open for as long as the machine is joined to a hub.
pub fn start(app: &Arc<App>, api: &Arc<Api<App>>) {
    let (app, api) = (Arc::clone(app), Arc::clone(api));
    std::thread::spawn(move || {
        let (mut pause, mut last_problem) = (FIRST_PAUSE, String::new());
        loop {
            let Some(membership) = app.hub.refresh(&app.home) else {
                app.hub.wait_for_change(None, REMOVED_PAUSE);
                continue;
            };
            let started = Instant::now();
            let Err(error) = link::run(&app, &api, &membership);
            if app.hub.membership().is_none_or(|now| !Arc::ptr_eq(&now, &membership)) {
                pause = FIRST_PAUSE;
                continue;
            }
            let problem = format!("{error:#}");
            if std::mem::replace(&mut last_problem, problem.clone()) != problem {
                app.home.log(format_args!("the link to the hub is down: {problem}"));
            }
            let _ = Status { problem: Some(problem), ..Status::default() }.save(&app.home, &membership);
            pause = match error.downcast_ref() {
                Some(Refusal::Unauthenticated(_)) => REMOVED_PAUSE,
                _ if started.elapsed() > LONGEST_PAUSE * 2 => FIRST_PAUSE,
                _ => pause.mul_f64(1.5).min(LONGEST_PAUSE),
            };
            // The spread keeps a hub's machines from all coming back in the same instant.
            let spread = (clock::now() as u64 ^ u64::from(std::process::id())) % 100;
            app.hub.wait_for_change(Some(&membership), pause.mul_f64(0.5 + spread as f64 / 200.0));
        }
    });
}
