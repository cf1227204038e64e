//! Ending a detached session that has been idle for too long.

use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use live_model::clock::{self, Millis};
use live_model::event::{NewEvent, Page};
use live_model::text;
use live_model::update::Update;
use live_os::config::Config;
use live_os::home::Home;
use live_store::{Order, State, Store};
use live_terminal::Terminal;

const DEFAULT_HOURS: f64 = 24.0;
const HOUR: f64 = 3_600_000.0;
/// A sleeping thread does not count the time for which the machine sleeps, so the clock is read this often.
const MAX_SLEEP: Millis = 10 * 60_000;

/// The limit in hours. `None` if the settings turn it off.
pub fn limit(config: &Config) -> Result<Option<f64>> {
    let hours = config.detached_idle_hours.unwrap_or(DEFAULT_HOURS);
    ensure!(hours >= 0.0, "detached_idle_hours in config.json must be 0, for no limit, or more; it is {hours}");
    Ok(Some(hours).filter(|hours| *hours > 0.0))
}

/// Watches from a thread of its own, which opens the log only when the limit could have been reached.
pub fn watch(home: &Home, session: &str, hours: f64) {
    let (home, session, limit) = (home.clone(), session.to_owned(), (hours * HOUR).ceil() as Millis);
    thread::spawn(move || {
        let mut due = clock::now().saturating_add(limit);
        loop {
            while let wait @ 1.. = due - clock::now() {
                thread::sleep(Duration::from_millis(wait.min(MAX_SLEEP) as u64));
            }
            due = Store::open(&home).and_then(|store| check(&store, &session, hours, limit)).unwrap_or_else(|error| {
                home.log(format_args!("cannot check whether session {session} is idle: {error:#}"));
                clock::now() + MAX_SLEEP
            });
            live_os::memory::release_heap();
        }
    });
}

/// Ends the session if it has reached the limit. Returns when to check again.
fn check(store: &Store, id: &str, hours: f64, limit: Millis) -> Result<Millis> {
    let (session, now) = (store.session(id)?, clock::now());
    if !session.detached || session.state != State::Idle {
        return Ok(now.saturating_add(limit));
    }
    // Detaching is an event too. Typing from the page is not.
    let last_event = store.events(id, Page::Before { seq: i64::MAX, count: 1 })?.pop().map_or(0, |event| event.at);
    let last_key = Terminal::of(store.home(), id)?.screen().map_or(0, |screen| screen.last_typed_at);
    let due = last_event.max(session.updated_at).max(last_key).saturating_add(limit);
    if due > now {
        return Ok(due);
    }
    let span = match hours {
        DEFAULT_HOURS => "a day".into(),
        1.0 => "an hour".into(),
        _ => format!("{hours} hours"),
    };
    let reason = format!("detached and idle for {span}");
    let next = session.resumable.then(|| format!("; `live resume {}` carries it on", text::short_id(id)));
    let notice = NewEvent::notice(format!("live ended this session, which was {reason}{}", next.unwrap_or_default()));
    store.record(id, vec![notice.into(), Update { end_reason: Some(Some(reason)), ..Update::default() }.into()])?;
    store.order(id, &Order::Stop).map(|()| Millis::MAX)
}
