//! Web Push to a member's devices. Machines word and time the notifications, and the hub only delivers them.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use live_api::backend::PushSubscription;
use live_model::refusal::Refusal;
use live_os::endpoints::is_loopback;
use live_os::program;
use live_push::{TIME_TO_LIVE, post};
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::hub::Hub;
use crate::store::access;

/// The services of Chrome, Firefox, Safari and Edge. Any other host could be one inside the hub's own network.
const SERVICES: [&str; 4] = ["fcm.googleapis.com", "push.services.mozilla.com", "push.apple.com", "notify.windows.com"];
const MAX_PAYLOAD_BYTES: usize = 3900;

/// Each delivery has a thread, which a slow service holds for a minute.
static DELIVERIES: Semaphore = Semaphore::const_new(512);

pub fn check(hub: &Hub, subscription: &PushSubscription) -> Result<()> {
    live_push::builder(subscription).map_err(|error| Refusal::Invalid(format!("{error:#}")))?;
    let host = live_push::service_host(subscription);
    let mut services = SERVICES.into_iter().chain(hub.settings.push_hosts.iter().map(String::as_str));
    let is_local = |url: &str| url.parse().is_ok_and(|url| is_loopback(&url));
    ensure!(
        services.any(|service| host == service || host.ends_with(&format!(".{service}")))
            || is_local(&hub.settings.url) && is_local(&subscription.endpoint),
        Refusal::Invalid(format!("this hub sends no pushes to {host}; `live-hub serve --push-host` adds a service"))
    );
    Ok(())
}

/// Starts delivering a machine's notification.
pub async fn forward(hub: &Arc<Hub>, member: &str, payload: Value, seconds: u64) -> Result<()> {
    let id = member.to_owned();
    let mut subscriptions = hub.in_turn(move |hub| access::push_subscriptions(&hub.db.read()?, &id)).await?;
    subscriptions.retain(|subscription| payload.get("settled").is_none() || live_push::takes_closing(subscription));
    let (payload, time_to_live) = (Arc::new(payload), Duration::from_secs(seconds.max(1)).min(TIME_TO_LIVE));
    for subscription in subscriptions {
        let (hub, member, payload) = (Arc::clone(hub), member.to_owned(), Arc::clone(&payload));
        let Ok(permit) = DELIVERIES.try_acquire() else {
            program::say("a notification was dropped, because too many are on their way");
            continue;
        };
        std::thread::spawn(move || {
            if let Err(error) = send(&hub, &member, &subscription, &payload, time_to_live, true) {
                program::say(format_args!("a notification was not delivered: {error:#}"));
            }
            drop(permit);
        });
    }
    Ok(())
}

/// Blocks until the service has answered.
pub fn send(
    hub: &Hub,
    member: &str,
    subscription: &PushSubscription,
    payload: &Value,
    time_to_live: Duration,
    retries: bool,
) -> Result<()> {
    ensure!(payload.to_string().len() <= MAX_PAYLOAD_BYTES, "it is too long");
    let contact =
        Some(hub.settings.url.as_str()).filter(|_| hub.settings.url_is_given && hub.settings.url.starts_with("https:"));
    let request = || live_push::request(&hub.push_key, contact, subscription, payload, time_to_live);
    let sent = if retries { post::with_retries(|_| request().map(Some)) } else { post::once(request()?) };
    if live_push::has_ended(&sent) {
        hub.db.write(|tx| access::forget_push(tx, member, subscription))?;
        return sent.context("the subscription has ended; open the page on that device to renew it");
    }
    sent.inspect(|()| hub.metrics.pushes.add(1))
}
