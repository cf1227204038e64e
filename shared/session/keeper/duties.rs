//! The keeper's loop, which runs each time the session's doorbell rings.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::courier::Courier;
use super::dialog_watch::DialogWatch;
use super::driver::{Context, Driver};
use super::gap_watch::GapWatch;
use super::orders::Orders;
use live_model::event::NewEvent;
use live_os::doorbell::{Doorbell, HEARTBEAT};

/// How soon a duty that failed is first tried again.
const RETRY: Duration = Duration::from_millis(250);
/// A session reports at most this many different faults.
const MAX_FAULTS: usize = 1000;

pub fn run(
    context: &Context,
    bell: &Doorbell,
    mut driver: Box<dyn Driver>,
    mut stop: impl FnMut(),
    ending: &AtomicBool,
) {
    let driver = driver.as_mut();
    let mut faults = Faults::default();
    let (mut dialogs, mut gaps) = (DialogWatch::default(), GapWatch::default());
    let (mut watched, mut orders, mut courier) = (HashSet::new(), Orders::default(), Courier::default());
    faults.check(context, context.store.reap().map(|()| None));
    context.store.sweep();
    let mut slept = Duration::ZERO;
    while !ending.load(Ordering::Relaxed) {
        let pauses = [
            Ok(gaps.run(context)),
            context.store.add_spooled_batch(&context.session).map(|()| None),
            driver.follow(context),
            watch_gates(context, &mut watched).map(|()| None),
            crate::worktree::follow_branch(&context.store, &context.session).map(|()| None),
            orders.run(context, driver, &mut stop).map(|()| None),
            courier.run(context, driver, Instant::now()),
            dialogs.run(context, driver),
        ];
        if slept > HEARTBEAT / 2 {
            context.store.release_memory();
            live_os::memory::release_heap_and_code();
        }
        let since = Instant::now();
        bell.wait(pauses.map(|pause| faults.check(context, pause)).into_iter().min().unwrap_or(HEARTBEAT));
        slept = since.elapsed();
    }
    let _ = crate::worktree::follow_branch(&context.store, &context.session);
    faults.check(context, driver.finish(context).map(|()| None));
}

/// Reports each fault once, in `live.log` and in the session, and backs off while it lasts.
#[derive(Default)]
struct Faults {
    reported: HashSet<String>,
    repeats: u32,
}

impl Faults {
    fn check(&mut self, context: &Context, result: Result<Option<Duration>>) -> Duration {
        let fault = match result {
            Ok(pause) => return pause.unwrap_or(HEARTBEAT),
            Err(error) => format!("{error:#}"),
        };
        if self.reported.len() < MAX_FAULTS && self.reported.insert(fault.clone()) {
            context.store.home().log(format_args!("session {}: {fault}", context.session));
            let notice = NewEvent::notice(format!("live had a problem: {fault}")).once(format!("fault:{fault}"));
            let _ = context.record(vec![notice.into()]);
            self.repeats = 0;
        }
        self.repeats = self.repeats.saturating_add(1);
        RETRY * self.repeats.min(20)
    }
}

/// Withdraws requests whose gate has died, with a thread for each that wakes the keeper when it does.
fn watch_gates(context: &Context, watched: &mut HashSet<String>) -> Result<()> {
    let open = context.store.open_request_ids(&context.session)?;
    watched.retain(|request| open.contains(request));
    for request in open.iter().filter(|&request| watched.insert(request.clone())) {
        context.waker.clone().wake_on_release(context.store.home().request_lock(&context.session, request));
    }
    if open.is_empty() { Ok(()) } else { context.store.withdraw_unawaited() }
}
