//! Web Push: delivery by RFC 8030, and encryption by RFC 8291.

use std::io::Read;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use live_api::backend::PushSubscription;
use live_model::clock::{self, Millis};
use live_os::endpoints::is_loopback;
use live_os::home::Home;
use serde_json::json;
use ureq::http::{HeaderMap, Request, Uri};
use web_push_native::WebPushBuilder;

use super::notice::Notice;
use super::vapid::{Key, origin};
use crate::app::App;

/// How long a service keeps a push for a phone that is out of reach, unless its request times out sooner.
const TIME_TO_LIVE: Duration = Duration::from_secs(60 * 60);
/// A service that asks for a longer pause is not tried again.
const MAX_RETRY_PAUSE: Duration = Duration::from_secs(5 * 60);
const MAX_REASON_BYTES: u64 = 1024;
const TIMEOUT: Duration = Duration::from_secs(20);
const RETRY_PAUSES: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(20)];
/// Where the `aes128gcm` header gives the record size.
const RECORD_SIZE_AT: std::ops::Range<usize> = 16..20;
const RECORD_SIZE: u32 = 4096;

/// Fails if the subscription is not one that a push could be sent to.
pub fn builder(subscription: &PushSubscription) -> Result<WebPushBuilder> {
    let endpoint: Uri = subscription.endpoint.parse().context("the endpoint is not a URL")?;
    let secure =
        endpoint.scheme_str() == Some("https") || (endpoint.scheme_str() == Some("http") && is_loopback(&endpoint));
    ensure!(secure, "the endpoint is not an https URL");
    let decode = |text: &str| BASE64.decode(text.trim_end_matches('=')).ok();
    let public = decode(&subscription.keys.p256dh).and_then(|bytes| p256::PublicKey::from_sec1_bytes(&bytes).ok());
    let auth = decode(&subscription.keys.auth).and_then(|bytes| <[u8; 16]>::try_from(bytes).ok());
    let (public, auth) = (public.context("`p256dh` is not a P-256 key")?, auth.context("`auth` is not 16 bytes")?);
    Ok(WebPushBuilder::new(endpoint, public, auth.into()))
}

/// The request has no `Topic` header: Google delays such pushes by minutes after a burst of 20, and keeps only four.
/// The notification's tag does that job on the device.
fn request(
    home: &Home,
    subscription: &PushSubscription,
    notice: &Notice,
    time_to_live: Duration,
) -> Result<Request<Vec<u8>>> {
    let payload = json!({ "title": notice.title, "body": notice.body, "url": notice.url, "tag": notice.tag });
    let mut request = builder(subscription)?.with_valid_duration(time_to_live).build(payload.to_string())?;
    // The crate gives the record's exact size, where RFC 8291 wants a greater one. The field is not signed.
    request.body_mut()[RECORD_SIZE_AT].copy_from_slice(&RECORD_SIZE.to_be_bytes());
    let authorization = Key::of(home)?.authorization(home, request.uri());
    for (name, value) in [("Authorization", authorization.as_str()), ("Urgency", "high")] {
        request.headers_mut().insert(name, value.parse()?);
    }
    Ok(request)
}

pub fn send(app: &App, subscription: &PushSubscription, notice: &Notice) -> Result<()> {
    let mut pauses = RETRY_PAUSES.into_iter();
    while let Some(time_to_live) = time_to_live(notice) {
        let request = request(&app.home, subscription, notice, time_to_live)?;
        let service = origin(request.uri());
        let (fault, asked_pause) = match client(request.uri()).run(request) {
            Ok(response) => match response.status().as_u16() {
                200..300 => break,
                404 | 410 => return app.store()?.remove_push_endpoint(&subscription.endpoint),
                status @ (429 | 500..) => (format!("status {status}"), retry_after(response.headers())),
                status => {
                    let mut reason = String::new();
                    let _ = response.into_body().into_reader().take(MAX_REASON_BYTES).read_to_string(&mut reason);
                    bail!("{service} refused a push with status {status} {reason}")
                }
            },
            Err(error) => (error.to_string(), None),
        };
        let pause = pauses.next().map(|least| least.max(asked_pause.unwrap_or_default()));
        let pause = pause.filter(|pause| *pause <= MAX_RETRY_PAUSE);
        std::thread::sleep(pause.with_context(|| format!("cannot push to {service}: {fault}"))?);
        if let Some(request) = &notice.request
            && app.store()?.answer_to(request)?.is_some()
        {
            break;
        }
    }
    Ok(())
}

/// `None` in a request's last second, since Apple refuses a time of 0.
fn time_to_live(notice: &Notice) -> Option<Duration> {
    let left = notice.expires_at.map_or(TIME_TO_LIVE, time_until).min(TIME_TO_LIVE);
    (left.as_secs() > 0).then_some(left)
}

fn time_until(time: Millis) -> Duration {
    Duration::from_millis((time - clock::now()).max(0) as u64)
}

fn client(endpoint: &Uri) -> ureq::Agent {
    let config = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0);
    let proxy = ureq::Proxy::try_from_env().filter(|_| !is_loopback(endpoint));
    config.timeout_global(Some(TIMEOUT)).proxy(proxy).build().into()
}

/// The header holds seconds or a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get("Retry-After")?.to_str().ok()?;
    let date = || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok();
    text.parse().ok().map(Duration::from_secs).or_else(|| Some(time_until(date()?.as_millisecond())))
}
