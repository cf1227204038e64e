//! The links that this hub holds, and making a call over one.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Result, ensure};
use http::StatusCode;
use live_api::{Response, reply};
use live_link::protocol::{self, Call, Down};
use live_model::clock::Millis;
use live_model::refusal::Refusal;
use live_os::sync::locked;
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::{Instant, timeout};

/// A machine refuses a call that reaches it later than this.
const MAX_DELAY: Duration = Duration::from_secs(5);
/// How long after that the hub waits for a sign of life. Together they stay under the page's own time-out.
const GRACE: Duration = Duration::from_secs(3);
/// A body gets time to travel at this many bytes a millisecond.
const SLOWEST_RATE: usize = 50;
pub const MAX_CALL_TIME: Duration = Duration::from_secs(120);
/// A machine that lets this many messages pile up is not reading, and loses its link.
const MAX_QUEUED: usize = 256;

/// What a machine may send in a second, in bytes. Each message, session and event also has a cost of its own.
const RATE: f64 = (4 << 20) as f64;
const BURST: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Links {
    open: Mutex<HashMap<String, Arc<Link>>>,
    /// When each machine will have paid for what it has sent. It outlasts a link, so a new one brings no new allowance.
    paid_at: Mutex<HashMap<String, Instant>>,
}

impl Links {
    pub fn add(&self, link: &Arc<Link>) {
        locked(&self.open).insert(link.id.clone(), Arc::clone(link));
    }

    pub fn remove(&self, id: &str) {
        locked(&self.open).remove(id);
    }

    pub fn get(&self, id: &str) -> Option<Arc<Link>> {
        locked(&self.open).get(id).cloned()
    }

    pub fn count(&self) -> usize {
        locked(&self.open).len()
    }

    /// Has every machine link again, and so compare its log with the hub's copy.
    pub fn close_all(&self) {
        locked(&self.open).values().for_each(|link| link.closing.notify_one());
    }

    /// Charges a machine, and gives the time for which it must now be held back.
    pub fn charge(&self, machine: &str, cost: usize) -> Duration {
        let (mut all, now) = (locked(&self.paid_at), Instant::now());
        let paid_at = all.entry(machine.into()).or_insert(now);
        *paid_at = now.max(*paid_at) + Duration::from_secs_f64(cost as f64 / RATE);
        (*paid_at - now).saturating_sub(BURST)
    }

    pub fn forget_paid(&self) {
        locked(&self.paid_at).retain(|_, paid_at| *paid_at > Instant::now());
    }
}

pub struct Link {
    pub id: String,
    pub closing: Notify,
    outgoing: mpsc::Sender<Vec<u8>>,
    /// The machine's clock at its last beat, and when that came.
    beat: Mutex<(Millis, Instant)>,
    next_call: AtomicU64,
    /// Who waits for each call's reply. `None` once the link has closed.
    calls: Mutex<Option<HashMap<u64, oneshot::Sender<Response>>>>,
}

pub fn offline() -> Refusal {
    Refusal::TooLate("the machine is offline, so nothing was done".into())
}

pub fn unconfirmed() -> Response {
    reply::error(
        StatusCode::GATEWAY_TIMEOUT,
        "the machine has not confirmed this; its session will show whether it was done",
    )
}

/// A machine's reply is always JSON to a browser, and never has the status that would sign a page out.
pub fn response(status: i64, body: Vec<u8>) -> Response {
    let status = u16::try_from(status).ok().filter(|status| matches!(status, 200 | 400 | 402..600));
    let mut response = reply::content(reply::JSON, body);
    *response.status_mut() = status.and_then(|status| status.try_into().ok()).unwrap_or(StatusCode::BAD_GATEWAY);
    response
}

/// Frees a call's place however its wait ends.
struct Place<'a>(&'a Link, u64);

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.0.take_caller(self.1);
    }
}

impl Link {
    /// Gives the link, and the messages to write to its socket.
    pub fn new(now: Millis) -> (Arc<Self>, mpsc::Receiver<Vec<u8>>) {
        let (outgoing, queue) = mpsc::channel(MAX_QUEUED);
        let (beat, calls) = ((now, Instant::now()).into(), Some(HashMap::new()).into());
        let link =
            Self { id: live_model::text::new_id(), closing: Notify::new(), outgoing, beat, next_call: 0.into(), calls };
        (link.into(), queue)
    }

    pub fn send(&self, message: &Down, body: &[u8]) -> Result<()> {
        let sent = self.outgoing.try_send(protocol::encode(message, body)?);
        Ok(sent.inspect_err(|_| self.closing.notify_one()).map_err(|_| offline())?)
    }

    pub fn note_beat(&self, now: Millis) {
        *locked(&self.beat) = (now, Instant::now());
    }

    pub async fn call(&self, mut call: Call, body: &[u8]) -> Result<Response> {
        let (sender, mut reply) = oneshot::channel();
        let (delay, sent_at) = (MAX_DELAY + Duration::from_millis((body.len() / SLOWEST_RATE) as u64), Instant::now());
        let (clock, read_at) = *locked(&self.beat);
        call.id = self.next_call.fetch_add(1, Ordering::Relaxed);
        call.not_after = clock.saturating_add((read_at.elapsed() + delay).as_millis() as Millis);
        {
            let mut calls = locked(&self.calls);
            let calls = calls.as_mut().ok_or_else(offline)?;
            ensure!(call.fits_beside(calls.len()), Refusal::TooMany("the machine is busy; try again shortly".into()));
            calls.insert(call.id, sender);
        }
        let _place = Place(self, call.id);
        self.send(&Down::Call(call), body)?;
        let mut replied = timeout(delay + GRACE, &mut reply).await;
        if replied.is_err() && locked(&self.beat).1 > sent_at {
            replied = timeout(MAX_CALL_TIME, reply).await;
        }
        Ok(replied.ok().and_then(Result::ok).unwrap_or_else(unconfirmed))
    }

    /// Who waits for this call, if anyone still does.
    pub fn take_caller(&self, call: u64) -> Option<oneshot::Sender<Response>> {
        locked(&self.calls).as_mut()?.remove(&call)
    }

    /// Ends the calls in progress as unconfirmed, and refuses new ones.
    pub fn end_calls(&self) {
        *locked(&self.calls) = None;
    }
}
