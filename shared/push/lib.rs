//! Web Push, for a machine's server and for a hub: delivery by RFC 8030, and encryption by RFC 8291.

pub mod post;
pub mod vapid;

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use live_api::backend::PushSubscription;
use live_os::endpoints::is_loopback;
use serde_json::{Value, json};
use ureq::http::{Request, Uri};
use web_push_native::WebPushBuilder;

/// How long a service keeps a push for a phone that is out of reach, unless its request times out sooner.
pub const TIME_TO_LIVE: Duration = Duration::from_secs(60 * 60);
/// Where the `aes128gcm` header gives the record size.
const RECORD_SIZE_AT: std::ops::Range<usize> = 16..20;
const RECORD_SIZE: u32 = 4096;
/// Apple's devices sound every push, and end a subscription whose pushes show nothing.
const APPLE: &str = ".push.apple.com";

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

pub fn service_host(subscription: &PushSubscription) -> String {
    subscription.endpoint.parse::<Uri>().ok().and_then(|uri| uri.host().map(str::to_owned)).unwrap_or_default()
}

/// The request has no `Topic` header: Google delays such pushes by minutes after a burst of 20, and keeps only four.
/// The service worker closes old notifications on the device.
pub fn request(
    key: &vapid::Key,
    contact: Option<&str>,
    subscription: &PushSubscription,
    payload: &Value,
    time_to_live: Duration,
) -> Result<Request<Vec<u8>>> {
    let mut request = builder(subscription)?.with_valid_duration(time_to_live).build(payload.to_string())?;
    // The crate gives the record's exact size, where RFC 8291 wants a greater one. The field is not signed.
    request.body_mut()[RECORD_SIZE_AT].copy_from_slice(&RECORD_SIZE.to_be_bytes());
    let authorization = key.authorization(contact, request.uri());
    for (name, value) in [("Authorization", authorization.as_str()), ("Urgency", "high")] {
        request.headers_mut().insert(name, value.parse()?);
    }
    Ok(request)
}

/// The payload that has a device close a notification.
pub fn closing(tag: &str) -> Value {
    // The other fields are for a service worker that has not been updated yet.
    json!({ "settled": tag, "tag": tag, "title": "Settled", "body": "", "url": "/" })
}

/// False for Apple's devices, which close a notification at their next push, or when the page is opened.
pub fn takes_closing(subscription: &PushSubscription) -> bool {
    !service_host(subscription).ends_with(APPLE)
}

/// Whether the service has said that the subscription is gone for good.
pub fn has_ended(sent: &Result<()>) -> bool {
    matches!(sent.as_ref().map_err(|error| error.downcast_ref()), Err(Some(post::Refused { status: 404 | 410, .. })))
}
