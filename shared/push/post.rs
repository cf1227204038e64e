//! Posting a notification to a service, with retries. An error names the host alone, since the URL is a secret.

use std::io::Read;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use live_model::clock::{self, Millis};
use live_os::endpoints::is_loopback;
use ureq::http::{HeaderMap, Request};

/// A service that asks for a longer pause is not tried again.
const MAX_RETRY_PAUSE: Duration = Duration::from_secs(5 * 60);
const MAX_REASON_BYTES: u64 = 1024;
const TIMEOUT: Duration = Duration::from_secs(20);
const RETRY_PAUSES: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(20)];

/// A reply other than success.
#[derive(Debug)]
pub struct Refused {
    pub status: u16,
    reason: String,
    retry_after: Option<Duration>,
}

impl std::fmt::Display for Refused {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}", format!("status {} {}", self.status, self.reason).trim())
    }
}

impl std::error::Error for Refused {}

/// Tries again after a fault that may pass. `build` is told whether this is a retry, and gives `None` once it is too late.
pub fn with_retries(build: impl Fn(bool) -> Result<Option<Request<Vec<u8>>>>) -> Result<()> {
    retry(build, once, std::thread::sleep)
}

fn retry<T>(
    build: impl Fn(bool) -> Result<Option<T>>,
    send: impl Fn(T) -> Result<()>,
    mut sleep: impl FnMut(Duration),
) -> Result<()> {
    let mut pauses = RETRY_PAUSES.into_iter();
    while let Some(request) = build(pauses.len() < RETRY_PAUSES.len())? {
        let Err(error) = send(request) else { break };
        let refused = error.downcast_ref::<Refused>();
        let asked_pause = refused.and_then(|refused| refused.retry_after).unwrap_or_default();
        let may_pass = refused.is_none_or(|refused| matches!(refused.status, 429 | 500..));
        match pauses.next().map(|least| least.max(asked_pause)) {
            Some(pause) if may_pass && pause <= MAX_RETRY_PAUSE => sleep(pause),
            _ => return Err(error),
        }
    }
    Ok(())
}

pub fn once(request: Request<Vec<u8>>) -> Result<()> {
    let uri = request.uri().clone();
    let host = uri.host().unwrap_or_default();
    // A service, or the client, may quote the URL.
    let hide = |text: &str| match uri.path_and_query().map(|rest| rest.as_str()).filter(|rest| rest.len() > 1) {
        Some(rest) => text.replace(rest, "/…"),
        None => text.into(),
    };
    let config = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0);
    let proxy = ureq::Proxy::try_from_env().filter(|_| !is_loopback(&uri));
    let client: ureq::Agent = config.timeout_global(Some(TIMEOUT)).proxy(proxy).build().into();
    let response = client.run(request).map_err(|error| anyhow!("cannot reach {host}: {}", hide(&error.to_string())))?;
    if response.status().is_success() {
        return Ok(());
    }
    let (status, retry_after) = (response.status().as_u16(), retry_after(response.headers()));
    let mut reason = String::new();
    let _ = response.into_body().into_reader().take(MAX_REASON_BYTES).read_to_string(&mut reason);
    Err(Refused { status, reason: hide(&reason), retry_after }).with_context(|| format!("{host} refused it"))
}

pub fn time_until(time: Millis) -> Duration {
    Duration::from_millis((time - clock::now()).max(0) as u64)
}

/// The header holds seconds or a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get("Retry-After")?.to_str().ok()?;
    let date = || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok();
    text.parse().ok().map(Duration::from_secs).or_else(|| Some(time_until(date()?.as_millisecond())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_passing_fault_gets_three_tries_unless_its_pause_is_over_five_minutes_or_it_is_too_late() {
        let pauses = |status, asked: u64, may_retry: bool| {
            let refused =
                |()| Err(Refused { status, reason: "".into(), retry_after: Some(Duration::from_secs(asked)) }.into());
            let mut pauses = Vec::new();
            let build = |is_retry: bool| Ok((may_retry || !is_retry).then_some(()));
            assert_eq!(retry(build, refused, |pause| pauses.push(pause.as_secs())).is_err(), may_retry);
            pauses
        };
        assert_eq!((pauses(503, 0, true), pauses(429, 300, true)), (vec![2, 20], vec![300, 300]));
        assert_eq!((pauses(429, 301, true), pauses(400, 0, true), pauses(503, 0, false)), (vec![], vec![], vec![2]));
    }
}
