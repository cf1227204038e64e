//! Reopening the phone route after a restart, an upgrade or the end of its tunnel.

use std::io::Read;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use live_os::announcement::{self, Announcement};
use live_os::doorbell::HEARTBEAT;
use live_os::home::Home;
use live_os::lock;
use live_session::server::Route;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
/// The owner is told after this many failures in a row, which take about a minute.
const FAILURES_TO_REPORT: u32 = 7;

pub fn keep_open(home: Home) {
    std::thread::spawn(move || {
        let (mut pause, mut failures) = (Duration::ZERO, 0);
        loop {
            let opened = Instant::now();
            lock::wait_for_release(&Route::front_lock(&home));
            // A tunnel that opens and dies at once backs off like one that does not open.
            if opened.elapsed() > LONGEST_PAUSE {
                pause = Duration::ZERO;
            }
            std::thread::sleep(pause);
            let Some(last) = Route::resumable(&home) else {
                (pause, failures) = (Duration::ZERO, 0);
                std::thread::sleep(HEARTBEAT);
                continue;
            };
            // `live phone` may have opened one meanwhile.
            if lock::is_held(&Route::front_lock(&home)) {
                continue;
            }
            pause = (pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
            match reopen(&home) {
                Ok(()) => {
                    let was_reported = std::mem::take(&mut failures) >= FAILURES_TO_REPORT;
                    Route::recorded(&home).iter().for_each(|now| report_reopened(&home, &last, now, was_reported));
                }
                Err(error) => {
                    failures += 1;
                    if failures == FAILURES_TO_REPORT {
                        tell(
                            &home,
                            "The phone route is down",
                            format!("live keeps trying to reopen it: {error:#}"),
                            &last,
                        );
                    }
                }
            }
        }
    });
}

/// Returns once a new front serves the route, or has failed.
fn reopen(home: &Home) -> Result<()> {
    let (mut front, mut report) = (Route::start_front(home, &["resume"], Stdio::piped())?, String::new());
    let _ = front.stdout.take().map(|mut stdout| stdout.read_to_string(&mut report));
    std::thread::spawn(move || front.wait());
    report.lines().find_map(|line| line.strip_prefix("live: ")).map_or(Ok(()), |error| Err(anyhow!("{error}")))
}

fn report_reopened(home: &Home, last: &Route, now: &Route, was_reported_down: bool) {
    if now.url != last.url {
        let body = format!("It is now {}. Run `live phone` to pair again, and make new share links.", now.url);
        tell(home, "The phone route has a new address", body, now);
    } else if was_reported_down {
        tell(home, "The phone route is back", format!("It is at {} as before.", now.url), now);
    }
}

fn tell(home: &Home, title: &str, body: String, route: &Route) {
    home.log(format_args!("{title}. {body}"));
    if let Err(error) = announcement::post(home, &Announcement { title: title.into(), body, url: route.url.clone() }) {
        home.log(format_args!("cannot tell the owner: {error:#}"));
    }
}
