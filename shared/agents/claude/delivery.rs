//! The keeper's part in getting messages to Claude.
//! No route touches the draft, and each keeps `!`, `/` and `@` as plain text.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::inbox;
use super::plugin::Steering;
use super::status::{self, Status};
use live_capture::claude::delivery::{Route, inbox_tag, wording};
use live_capture::claude::notes::{self, AFTER_ESC};
use live_model::event::NewEvent;
use live_session::keeper::{Context, Delivery};
use live_store::{Change, Message, Session, State};

/// An idle Claude takes a message from its inbox at once, unless it dropped it as part of a burst.
const RESEND_AFTER: Duration = Duration::from_secs(5);
const MAX_RESENDS: u32 = 24;
/// How long the plugin may leave a message without a receipt while Claude is idle.
const RECEIPT_TIMEOUT: Duration = Duration::from_secs(15);

/// The keeper's side: it sends one message at a time, and chases its receipt.
#[derive(Default)]
pub struct Courier {
    in_flight: Option<InFlight>,
}

struct InFlight {
    message: String,
    route: Route,
    since: Instant,
    resends: u32,
}

impl InFlight {
    fn new(message: &Message, route: Route) -> Self {
        Self { message: message.id.clone(), route, since: Instant::now(), resends: 0 }
    }
}

impl Courier {
    /// The route on which the keeper can send a message now.
    pub fn open_route(context: &Context) -> Result<Option<Route>> {
        let session = context.store.session(&context.session)?;
        let route = Route::choose(|name| context.note(name).ok()?, session.permission_mode.as_deref());
        // The plugin can reword an inbox message only if it starts a turn.
        let must_wait = route == Route::Inbox && session.state != State::Idle && context.note(AFTER_ESC)?.is_some();
        Ok(Some(route).filter(|route| matches!(route, Route::Plugin | Route::Inbox) && !must_wait))
    }

    pub fn send(&mut self, context: &Context, steering: Option<&mut Steering>, message: &Message) -> Result<Delivery> {
        let Some(route) = Self::open_route(context)? else { return Ok(Delivery::Later) };
        self.in_flight = Some(InFlight::new(message, route));
        if let Some(steering) = steering {
            steering.post(&message.id, &wording(message), &inbox_tag(message))?;
            if route == Route::Plugin {
                return steering.submit().map(|()| Delivery::Sent);
            }
        }
        let Err(error) = inbox::send(context, message) else { return Ok(Delivery::Sent) };
        let notice = format!("claude's inbox failed ({error:#}); messages now wait for its next prompt or tool call");
        context.record(vec![Change::forget(notes::INBOX_SOCKET), NewEvent::notice(notice).into()])?;
        Ok(Delivery::Later)
    }

    /// Sends again or gives up a message with no receipt, since all later ones wait for it.
    pub fn chase(&mut self, context: &Context, session: &Session, message: &Message) -> Option<Change> {
        self.in_flight.take_if(|known| known.message != message.id);
        let flight = self.in_flight.get_or_insert_with(|| InFlight::new(message, Route::Hook));
        let timeout = if flight.route == Route::Plugin { RECEIPT_TIMEOUT } else { RESEND_AFTER };
        let is_idle = || {
            session.state == State::Idle
                && status::read(context).is_none_or(|report| report.has_been(Status::Idle, timeout))
        };
        let overdue = flight.since.elapsed() > timeout && (flight.route == Route::Hook || is_idle());
        if !overdue || !is_unconfirmed(context, message) {
            return None;
        }
        (flight.since, flight.resends) = (Instant::now(), flight.resends + 1);
        let reason = match flight.route {
            // If Claude did get the first, it drops the repeat.
            Route::Inbox if flight.resends <= MAX_RESENDS && inbox::send(context, message).is_ok() => return None,
            Route::Hook => "the hook that carried it ended before claude had it",
            _ => "claude did not take it",
        };
        Some(message.failed(reason).into())
    }
}

/// The receipt may be waiting in the spool.
fn is_unconfirmed(context: &Context, message: &Message) -> bool {
    let sent = context.store.add_spooled().and_then(|()| context.store.sent_messages(&context.session));
    sent.is_ok_and(|sent| sent.contains(message))
}
