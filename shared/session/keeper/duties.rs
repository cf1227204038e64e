//! What a keeper does each time its doorbell rings.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::{Context, Delivery, Driver};
use live_model::event::NewEvent;
use live_model::text;
use live_os::config::Config;
use live_os::doorbell::{Doorbell, HEARTBEAT};
use live_os::lock;
use live_store::Order;
use live_store::start::Choices;

/// How soon a queued message, or a duty that failed, is tried again.
const RETRY: Duration = Duration::from_millis(250);

pub fn run(
    context: &Context,
    bell: &Doorbell,
    mut driver: Box<dyn Driver>,
    mut stop: impl FnMut(),
    ending: &AtomicBool,
) {
    let driver = driver.as_mut();
    let mut faults = Faults::default();
    let (mut watched, mut obeyed) = (HashSet::new(), HashSet::new());
    faults.check(context, context.store.reap().map(|()| None));
    context.store.sweep();
    let mut slept = Duration::ZERO;
    while !ending.load(Ordering::Relaxed) {
        let pauses = [
            context.store.add_spooled().map(|()| None),
            driver.follow(context),
            watch_gates(context, &mut watched).map(|()| None),
            obey(context, driver, &mut stop, &mut obeyed).map(|()| None),
            deliver(context, driver),
        ];
        if slept > HEARTBEAT / 2 {
            context.store.rest();
        }
        let since = Instant::now();
        bell.wait(pauses.map(|pause| faults.check(context, pause)).into_iter().min().unwrap_or(HEARTBEAT));
        slept = since.elapsed();
    }
    faults.check(context, driver.finish(context).map(|()| None));
}

/// Reports each fault once, in `live.log` and in the session, and backs off while it lasts.
#[derive(Default)]
struct Faults {
    last: String,
    repeats: u32,
}

impl Faults {
    fn check(&mut self, context: &Context, result: Result<Option<Duration>>) -> Duration {
        let fault = match result {
            Ok(pause) => return pause.unwrap_or(HEARTBEAT),
            Err(error) => format!("{error:#}"),
        };
        if fault != self.last {
            context.store.home().log(format_args!("session {}: {fault}", context.session));
            let notice = NewEvent::notice(format!("live had a problem: {fault}")).once(format!("fault:{fault}"));
            let _ = context.record(vec![notice.into()]);
            *self = Self { last: fault, repeats: 0 };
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

fn obey(context: &Context, driver: &mut dyn Driver, stop: &mut impl FnMut(), obeyed: &mut HashSet<i64>) -> Result<()> {
    let (store, session) = (&context.store, &context.session);
    for (id, order) in store.waiting_orders(session)?.into_iter().filter(|(id, _)| obeyed.insert(*id)) {
        let result = match &order {
            Order::Interrupt => driver.interrupt(context),
            Order::Model { name } => model_here(context, name).and_then(|name| driver.switch_model(context, name)),
            Order::Effort { level } => driver.set_effort(context, level),
            // The end of the session closes this order.
            Order::Stop => {
                stop();
                continue;
            }
        };
        store.write(|tx| {
            if order == Order::Interrupt {
                tx.withdraw_requests(session, "the turn was interrupted", |_| true)?;
            }
            tx.close_order(session, id, &result)
        })?;
    }
    Ok(())
}

/// A model's name without its endpoint. Only a start can point the agent at another endpoint.
fn model_here<'a>(context: &Context, name: &'a str) -> Result<&'a str> {
    let config = Config::load(context.store.home())?;
    let Some((model, wanted)) = config.split_model(name) else { return Ok(name) };
    let started_on = Choices::of(&context.store, &context.session)?.endpoint_model;
    let own = started_on.and_then(|named| config.split_model(&named).map(|(_, endpoint)| endpoint.name));
    ensure!(
        own.as_ref() == Some(&wanted.name),
        "this session does not run on {}; stop it, then run `live resume {} --model {name}`",
        wanted.name,
        text::short_id(&context.session)
    );
    Ok(model)
}

fn deliver(context: &Context, driver: &mut dyn Driver) -> Result<Option<Duration>> {
    let (store, session) = (&context.store, &context.session);
    while store.sent_messages(session)?.is_empty() && !store.queued_messages(session)?.is_empty() {
        // A `live-typer --messages` has taken over.
        if lock::is_held(&store.home().typer_lock(session)) || !driver.ready(context)? {
            return Ok(Some(RETRY));
        }
        for message in store.claim_messages(session, 1)? {
            if driver.takes_prompts() {
                // A title is not worth leaving a claimed message undelivered.
                let _ = store.write(|tx| tx.name_untitled(session, &message.text));
            }
            match driver.deliver(context, &message) {
                Ok(Delivery::Delivered) => context.record(vec![message.delivered().into()])?,
                Ok(Delivery::Sent) => {
                    // No event says so, and viewers must stop offering to withdraw it.
                    live_os::doorbell::ring(store.home(), [session.as_str()]);
                    return Ok(Some(RETRY));
                }
                Ok(Delivery::Later) => return store.requeue_message(session, &message.id).map(|()| Some(RETRY)),
                Err(error) => context.record(vec![message.failed(&format!("{error:#}")).into()])?,
            }
        }
    }
    Ok(None)
}
