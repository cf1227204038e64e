//! Posting a notice to a service, for as long as it is of use.

use anyhow::Result;
use live_push::post;
pub use live_push::post::{once, time_until};
use ureq::http::Request;

use super::notice::{Notice, TEST};
use crate::serve::app::App;

/// `build` gives `None` once it is too late.
pub fn with_retries(app: &App, notice: &Notice, build: impl Fn() -> Result<Option<Request<Vec<u8>>>>) -> Result<()> {
    // Somebody waits for the outcome of a test.
    if notice.kind == TEST {
        return build()?.map_or(Ok(()), once);
    }
    post::with_retries(|is_retry| match notice.request.as_ref().filter(|_| is_retry && notice.count == Some(1)) {
        Some(request) if app.store()?.answer_to(request)?.is_some() => Ok(None),
        _ => build(),
    })
}
