//! Sending a notification by every channel, taking it back, and testing the channels.

use std::sync::Arc;
use std::thread::JoinHandle;

use anyhow::{Result, anyhow};
use live_api::backend::{PushSubscription, TestOutcome, TestResult};
use live_link::Membership;
use live_model::text;
use live_os::channels::{Channels, Service, Webhook};
use live_os::config::Config;
use live_store::Store;
use live_terminal::Terminal;

use super::notice::Notice;
use super::{command, desktop, hub, push, webhook, wording};
use crate::serve::app::App;

/// A terminal refuses while its command stays inside an escape sequence.
const RING_TRIES: usize = 5;
const MAX_DETAIL_CHARS: usize = 300;

enum Channel {
    /// The two go together, so that the terminal only rings when the desktop has shown the notification.
    Desk {
        terminal: bool,
        desktop: bool,
    },
    Push(PushSubscription),
    Webhook(Service, Webhook),
    Command(String),
    Hub,
}

/// What it takes to remove a notification that has been delivered.
enum Receipt {
    Desktop(u32),
    Push(PushSubscription),
    Ntfy(Webhook),
    Hub,
}

/// A notification that is on its way, or has arrived.
pub struct Sent {
    tag: String,
    deliveries: Vec<JoinHandle<Option<Receipt>>>,
}

/// The channels that are set up. A settings file that cannot be read costs only its own, and is given as a fault.
fn channels(app: &App) -> (Vec<Channel>, Vec<anyhow::Error>) {
    let mut faults = Vec::new();
    let chosen = Channels::load(&app.home).map_err(|fault| faults.push(fault)).unwrap_or_default();
    let script = Config::load(&app.home).map_err(|fault| faults.push(fault)).unwrap_or_default().notify;
    let subscriptions = app.store().and_then(|store| store.push_subscriptions());
    let subscriptions = subscriptions.map_err(|fault| faults.push(fault)).unwrap_or_default();
    let desktop = chosen.shows_on_desktop(script.as_deref());
    let mut channels = vec![Channel::Desk { terminal: chosen.terminal.unwrap_or(true), desktop }];
    channels.extend(subscriptions.into_iter().map(Channel::Push));
    channels.extend(chosen.webhooks.into_iter().map(|(service, webhook)| Channel::Webhook(service, webhook)));
    channels.extend(script.map(Channel::Command));
    channels.extend(app.hub.membership().map(|_| Channel::Hub));
    (channels, faults)
}

pub fn send(app: &Arc<App>, notice: Notice) -> Sent {
    replace(app, Vec::new(), notice)
}

/// Sends `notice` in place of earlier ones. Each channel has a thread, so that a slow one holds up no other.
pub fn replace(app: &Arc<App>, earlier: Vec<Sent>, notice: Notice) -> Sent {
    app.closed_pushes.reopen(&notice.tag);
    for sent in earlier {
        // The new push closes the old one, and a tag that comes again replaces it on ntfy.
        let has_same_tag = sent.tag == notice.tag;
        if !has_same_tag {
            app.closed_pushes.add(&sent.tag);
        }
        sent.remove(app, move |receipt| match receipt {
            Receipt::Desktop(_) => true,
            Receipt::Push(_) | Receipt::Hub => false,
            Receipt::Ntfy(_) => !has_same_tag,
        });
    }
    let ((channels, faults), notice) = (channels(app), Arc::new(notice));
    faults.iter().for_each(|fault| app.home.log(format_args!("a notification may not be delivered: {fault:#}")));
    let start = |channel| {
        let (app, notice) = (Arc::clone(app), Arc::clone(&notice));
        std::thread::spawn(move || {
            let delivered = deliver(&app, channel, &notice);
            delivered
                .inspect_err(|error| app.home.log(format_args!("a notification was not delivered: {error:#}")))
                .ok()?
        })
    };
    Sent { tag: notice.tag.clone(), deliveries: channels.into_iter().map(start).collect() }
}

fn deliver(app: &App, channel: Channel, notice: &Notice) -> Result<Option<Receipt>> {
    Ok(match channel {
        Channel::Desk { terminal, desktop } => {
            // Most machines that are reached over SSH have no desktop, so a failure here is not logged.
            let shown = desktop.then(|| desktop::show(notice).ok().flatten()).flatten();
            if terminal {
                notice.terminals.iter().for_each(|session| _ = ring(app, session, notice, shown.is_some()));
            }
            shown.and_then(|shown| shown.id).map(Receipt::Desktop)
        }
        Channel::Push(subscription) => {
            push::send(app, &subscription, notice).map(|()| Some(Receipt::Push(subscription)))?
        }
        Channel::Webhook(service, hook) => {
            webhook::send(app, service, &hook, notice)?;
            (service == Service::Ntfy).then_some(Receipt::Ntfy(hook))
        }
        Channel::Command(script) => command::run(&script, notice).map(|()| None)?,
        Channel::Hub => hub::send(app, notice)?.then_some(Receipt::Hub),
    })
}

/// Returns whether somebody's terminal is attached to the session.
fn ring(app: &App, session: &str, notice: &Notice, bell_only: bool) -> bool {
    let (title, body) = if bell_only { ("", "") } else { (notice.title.as_str(), notice.body.as_str()) };
    let Some(terminal) = Terminal::of(&app.home, session).ok().filter(|terminal| terminal.socket.exists()) else {
        return false;
    };
    (0..RING_TRIES).find_map(|_| terminal.alert(title, body).ok()).unwrap_or(false)
}

impl Sent {
    /// A notification that an earlier run of the server sent.
    pub fn earlier(store: &Store, tag: &str) -> Result<Self> {
        let ntfy = Channels::load(store.home()).ok().and_then(|mut chosen| chosen.webhooks.remove(&Service::Ntfy));
        let receipts = store.push_subscriptions()?.into_iter().map(Receipt::Push).chain(ntfy.map(Receipt::Ntfy));
        let receipts = receipts.chain(Membership::path(store.home()).exists().then_some(Receipt::Hub));
        let deliveries = receipts.map(|receipt| std::thread::spawn(|| Some(receipt))).collect();
        Ok(Self { tag: tag.into(), deliveries })
    }

    /// Removes the notification wherever that can be done.
    pub fn take_back(self, app: &Arc<App>) {
        app.closed_pushes.add(&self.tag);
        self.remove(app, |_| true);
    }

    fn remove(self, app: &Arc<App>, wanted: impl Fn(&Receipt) -> bool + Copy + Send + 'static) {
        for delivery in self.deliveries {
            let (app, tag) = (Arc::clone(app), self.tag.clone());
            // A notification that stays does no harm, since an answer to it is refused. So failures are not logged.
            std::thread::spawn(move || match delivery.join().ok().flatten().filter(wanted) {
                Some(Receipt::Desktop(id)) => desktop::close(id),
                Some(Receipt::Push(subscription)) => _ = push::close(&app, &subscription, &tag),
                Some(Receipt::Ntfy(hook)) => _ = webhook::delete_from_ntfy(&hook, &tag),
                Some(Receipt::Hub) => hub::close(&app, &tag),
                None => {}
            });
        }
    }
}

/// Sends a test by each channel, or by the one named `only`, and waits for the outcomes.
pub fn test(app: &App, only: Option<&str>) -> Result<Vec<TestResult>> {
    let ((channels, faults), notice) = (channels(app), wording::test(app)?);
    let wanted = |name: &str| only.is_none_or(|only| only == name);
    let test_one = |channel: Channel| {
        let (name, place) = match &channel {
            Channel::Desk { terminal, desktop } => return test_desk(app, &notice, *terminal, *desktop, &wanted),
            Channel::Push(subscription) => ("push".into(), live_push::service_host(subscription)),
            Channel::Webhook(service, hook) => (service.to_string(), hook.host()),
            Channel::Command(_) => ("command".into(), "the notify command".into()),
            Channel::Hub => return if wanted("hub") { hub::test(app) } else { Vec::new() },
        };
        let delivered = wanted(&name).then(|| deliver(app, channel, &notice));
        Vec::from_iter(delivered.map(|delivered| result(&name, delivered.map(|_| Ok(format!("{place} accepted it"))))))
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let running: Vec<_> = channels.into_iter().map(|channel| scope.spawn(|| test_one(channel))).collect();
        running.into_iter().flat_map(|thread| thread.join().unwrap_or_default()).collect()
    });
    if wanted("push") && !results.iter().any(|result| result.channel == "push") {
        results.push(result("push", Ok(Err("no device has turned it on, in the page's Settings"))));
    }
    results.extend(faults.into_iter().map(|fault| result("settings", Err(fault))));
    Ok(results)
}

fn test_desk(
    app: &App,
    notice: &Notice,
    terminal: bool,
    desktop: bool,
    wanted: &dyn Fn(&str) -> bool,
) -> Vec<TestResult> {
    let (mut results, mut is_shown) = (Vec::new(), false);
    if wanted("desktop") {
        let outcome = match desktop.then(|| desktop::show(notice)) {
            None => Ok(Err("it is off, or left to your notify command; `live notify desktop on` turns it on")),
            Some(Ok(None)) => Ok(Err("this machine has neither notify-send nor osascript")),
            Some(Ok(Some(_))) => Ok(Ok("this machine's desktop accepted it".into())),
            Some(Err(error)) => Err(anyhow!("{error:#}; `live notify desktop off` turns it off")),
        };
        is_shown = matches!(outcome, Ok(Ok(_)));
        results.push(result("desktop", outcome));
    }
    if wanted("terminal") {
        let rung = terminal.then(|| notice.terminals.iter().find(|session| ring(app, session, notice, is_shown)));
        let outcome = match rung {
            None => Err("it is off; `live notify terminal on` turns it on"),
            Some(None) => Err("no session runs in a terminal now"),
            Some(Some(session)) => Ok(format!("the terminal of session {} rang", text::short_id(session))),
        };
        results.push(result("terminal", Ok(outcome)));
    }
    results
}

/// The inner error says why the channel was skipped.
fn result(channel: &str, outcome: Result<Result<String, &str>>) -> TestResult {
    let (outcome, detail) = match outcome {
        Ok(Ok(detail)) => (TestOutcome::Sent, detail),
        Ok(Err(why)) => (TestOutcome::Skipped, why.into()),
        Err(error) => (TestOutcome::Failed, format!("{error:#}")),
    };
    TestResult { channel: channel.into(), outcome, detail: text::visible(&text::one_line(&detail, MAX_DETAIL_CHARS)) }
}
