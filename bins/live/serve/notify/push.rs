//! Web Push from this machine, to the devices that are paired with it.

use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result};
use live_api::backend::PushSubscription;
use live_os::home::{self, Home};
use live_os::sync::locked;
use live_push::TIME_TO_LIVE;
use live_push::vapid::Key;
use live_session::server::{Route, RouteKind};
use serde_json::{Value, json};
use ureq::http::Request;

use super::notice::Notice;
use super::post;
use crate::serve::app::App;

/// The key by which push services know this machine. It is generated on first use.
pub fn key(home: &Home) -> Result<Key> {
    static MAKING: Mutex<()> = Mutex::new(());
    let (_making, path) = (locked(&MAKING), home.join("push.key"));
    if !path.exists() {
        home::replace_file(&path, &Key::generate())?;
    }
    Key::from_bytes(&std::fs::read(&path)?).with_context(|| format!("{} is damaged", path.display()))
}

fn request(
    app: &App,
    subscription: &PushSubscription,
    mut payload: Value,
    time_to_live: Duration,
) -> Result<Request<Vec<u8>>> {
    payload["closes"] = app.closed_pushes.tags().into();
    let route = Route::recorded(&app.home);
    let named = route.filter(|route| matches!(route.kind, RouteKind::Tailscale | RouteKind::Cloudflared));
    live_push::request(&key(&app.home)?, named.map(|route| route.url).as_deref(), subscription, &payload, time_to_live)
}

/// What the service worker reads.
pub fn payload(notice: &Notice) -> Value {
    let Notice { title, body, url, tag, session, request, count, buttons, .. } = notice;
    json!({
        "title": title, "body": body, "url": url, "tag": tag,
        "session": session, "request": request, "count": count, "buttons": buttons,
    })
}

pub fn send(app: &App, subscription: &PushSubscription, notice: &Notice) -> Result<()> {
    let build = || time_to_live(notice).map(|left| request(app, subscription, payload(notice), left)).transpose();
    let sent = post::with_retries(app, notice, build);
    if live_push::has_ended(&sent) {
        app.store()?.remove_push_endpoint(&subscription.endpoint)?;
        return sent.context("the subscription has ended; open the page on that device to renew it");
    }
    sent
}

/// Has the device close a notification.
pub fn close(app: &App, subscription: &PushSubscription, tag: &str) -> Result<()> {
    match live_push::takes_closing(subscription) {
        true => post::once(request(app, subscription, live_push::closing(tag), TIME_TO_LIVE)?),
        false => Ok(()),
    }
}

/// `None` in a request's last second, since Apple refuses a time of 0.
pub fn time_to_live(notice: &Notice) -> Option<Duration> {
    let left = notice.expires_at.map_or(TIME_TO_LIVE, post::time_until).min(TIME_TO_LIVE);
    (left.as_secs() > 0).then_some(left)
}
