//! The errors that the front answers itself, in the format of the server's own.

use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::{CONNECTION, CONTENT_TYPE, HeaderValue};
use hyper::{Response, StatusCode};

pub struct Rejection(StatusCode, &'static str);

impl Rejection {
    pub const BAD_TARGET: Self = Self(StatusCode::BAD_REQUEST, "the request names no path");
    pub const BROKEN_BODY: Self = Self(StatusCode::BAD_REQUEST, "the request's body is malformed or was cut off");
    pub const SLOW_BODY: Self = Self(StatusCode::REQUEST_TIMEOUT, "the request's body came too slowly");
    pub const NO_LENGTH: Self = Self(StatusCode::LENGTH_REQUIRED, "send the body with a Content-Length");
    pub const LARGE_BODY: Self = Self(StatusCode::PAYLOAD_TOO_LARGE, "a request's body holds at most 25 MiB");
    pub const TOO_MANY: Self = Self(StatusCode::TOO_MANY_REQUESTS, "too many requests from your address are waiting");
    pub const NO_SERVER: Self = Self(StatusCode::BAD_GATEWAY, "the server is restarting");
    pub const NO_MEMORY: Self =
        Self(StatusCode::SERVICE_UNAVAILABLE, "too many uploads are in progress; retry, or send a Content-Length");
    pub const SLOW_SERVER: Self = Self(StatusCode::GATEWAY_TIMEOUT, "the server does not answer");

    /// The reply closes the connection, since the request's body may be unread.
    pub fn into_response(self) -> Response<Full<Bytes>> {
        let mut response = Response::new(Full::from(serde_json::json!({ "error": self.1 }).to_string()));
        *response.status_mut() = self.0;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        response
    }
}
