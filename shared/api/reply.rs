//! What a handler returns, and the headers that every response carries.

use std::borrow::Cow;
use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use live_model::refusal::Refusal;
use serde::Serialize;
use serde_json::json;

pub const JSON: &str = "application/json";
/// A smaller body gains nothing from compression.
const MIN_GZIP_BYTES: usize = 256;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; \
    connect-src 'self'; manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'";
/// A response's own header of the same name wins.
const DEFAULT_HEADERS: &[(&str, &str)] = &[
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
    ("vary", "Accept-Encoding"),
    ("server", "live"),
];

pub type Response = http::Response<Cow<'static, [u8]>>;

/// What the server must do next for a request.
pub enum Step {
    /// Read the body, but no more than `max_bytes` of it. Give it to `Exchange::set_body`, and step again.
    ReadBody { max_bytes: usize },
    /// Step again after a change to `session` (with `None`, to any session) or to anyone's access, or after `timeout`.
    ///
    /// The first time, subscribe to those changes and step again at once, or a change in between would be missed.
    /// `session` stays the same for one request, and a step that comes too early is harmless.
    Wait { session: Option<String>, timeout: Duration },
    /// On a hub: have the machine serve this request, and give its response to `Exchange::finish`.
    Relay,
    /// Send this. The request is finished.
    Respond(Response),
}

pub fn content(content_type: &'static str, body: impl Into<Cow<'static, [u8]>>) -> Response {
    with_header(Response::new(body.into()), CONTENT_TYPE, content_type)
}

pub fn with_header(mut response: Response, name: HeaderName, value: &'static str) -> Response {
    response.headers_mut().insert(name, HeaderValue::from_static(value));
    response
}

pub fn json(value: impl Serialize) -> Result<Step> {
    Ok(Step::Respond(content(JSON, serde_json::to_vec(&value)?)))
}

/// Success, with an empty object as the body.
pub fn done() -> Result<Step> {
    json(json!({}))
}

pub fn error(status: StatusCode, message: &str) -> Response {
    let mut response = content(JSON, json!({ "error": message }).to_string().into_bytes());
    *response.status_mut() = status;
    match status {
        StatusCode::UNAUTHORIZED => with_header(response, WWW_AUTHENTICATE, "Bearer"),
        StatusCode::TOO_MANY_REQUESTS => with_header(response, RETRY_AFTER, "60"),
        _ => response,
    }
}

/// The response to a head that the `http` crate's types cannot hold.
pub fn malformed_request() -> Response {
    finish(error(StatusCode::BAD_REQUEST, "the request is malformed"), &HeaderMap::new())
}

pub fn status_of(error: &anyhow::Error) -> StatusCode {
    match error.downcast_ref() {
        Some(Refusal::Invalid(_)) => StatusCode::BAD_REQUEST,
        Some(Refusal::Unauthenticated(_)) => StatusCode::UNAUTHORIZED,
        Some(Refusal::Forbidden(_)) => StatusCode::FORBIDDEN,
        Some(Refusal::Unknown(_)) => StatusCode::NOT_FOUND,
        Some(Refusal::TooLate(_)) => StatusCode::CONFLICT,
        Some(Refusal::Stale(_)) => StatusCode::PRECONDITION_FAILED,
        Some(Refusal::TooLarge(_)) => StatusCode::PAYLOAD_TOO_LARGE,
        Some(Refusal::TooMany(_)) => StatusCode::TOO_MANY_REQUESTS,
        None => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

/// Adds the default headers, and compresses the body if the client accepts gzip.
pub fn finish(mut response: Response, request_headers: &HeaderMap) -> Response {
    for (name, value) in DEFAULT_HEADERS {
        response.headers_mut().entry(*name).or_insert(HeaderValue::from_static(value));
    }
    let encodings = request_headers.get(ACCEPT_ENCODING).and_then(|value| value.to_str().ok());
    if !encodings.is_some_and(|encodings| encodings.contains("gzip")) || response.body().len() < MIN_GZIP_BYTES {
        return response;
    }
    // Browsers cache the page's files, so size matters most. JSON is sent all the time, so speed does.
    let is_json = response.headers().get(CONTENT_TYPE).is_some_and(|value| value == JSON);
    let mut encoder = GzEncoder::new(Vec::new(), if is_json { Compression::fast() } else { Compression::best() });
    match encoder.write_all(response.body()).and_then(|()| encoder.finish()) {
        Ok(compressed) => with_header(response.map(|_| compressed.into()), CONTENT_ENCODING, "gzip"),
        Err(_) => response,
    }
}
