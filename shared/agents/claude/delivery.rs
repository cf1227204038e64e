//! Getting messages to Claude: which route they take, their wording, and their receipts.
//! No route touches the draft, and each keeps `!`, `/` and `@` as plain text.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::plugin::{self, Steering};
use super::status::{self, Status};
use super::{inbox, open_calls};
use crate::Hook;
use live_model::event::{Body, NewEvent};
use live_os::env;
use live_session::keeper::{Context, Delivery};
use live_store::{Change, Message, Session, State};

/// Set from the moment that Claude refuses the plugin's prompt after Esc, until the person types one.
const AFTER_ESC: &str = "run:claude.after_esc";
/// In this mode a dialog would hold each message that comes by the inbox.
pub const BYPASS_MODE: &str = "bypassPermissions";

/// An idle Claude takes a message from its inbox at once, unless it dropped it as part of a burst.
const RESEND_AFTER: Duration = Duration::from_secs(5);
const MAX_RESENDS: u32 = 24;
/// How long the plugin may leave a message without a receipt while Claude is idle.
const RECEIPT_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Plugin,
    Inbox,
    /// In the reply of the next hook that can carry it.
    Hook,
    /// The plugin, once the person has typed a prompt.
    Later,
}

impl Route {
    pub fn choose(note: impl Fn(&str) -> Option<String>, permission_mode: Option<&str>) -> Self {
        let has_plugin = env::channel_enabled() && note(plugin::LOADED).is_some();
        let has_inbox = permission_mode != Some(BYPASS_MODE) && note(inbox::SOCKET).is_some();
        match (has_plugin, has_inbox) {
            (true, _) if note(AFTER_ESC).is_none() => Self::Plugin,
            (_, true) => Self::Inbox,
            (true, false) => Self::Later,
            (false, false) => Self::Hook,
        }
    }
}

/// The owner's words are the user's own. Claude refuses a prompt that starts with `/` from a plugin.
fn wording(message: &Message) -> String {
    match message.by_owner {
        true if message.text.trim_start().starts_with('/') => message.signed(),
        true => message.text.clone(),
        false => format!("[{}, a guest] {}", message.from, message.text),
    }
}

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
            steering.post(&message.id, &wording(message), &inbox::tag(message))?;
            if route == Route::Plugin {
                return steering.submit().map(|()| Delivery::Sent);
            }
        }
        let Err(error) = inbox::send(context, message) else { return Ok(Delivery::Sent) };
        let notice = format!("claude's inbox failed ({error:#}); messages now wait for its next prompt or tool call");
        context.record(vec![Change::forget(inbox::SOCKET), NewEvent::notice(notice).into()])?;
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

/// The message that a submitted prompt is, with the changes that this brings.
pub fn recognise(hook: &Hook, prompt: &str) -> Option<(Message, Vec<Change>)> {
    hook.sent_messages().into_iter().find_map(|message| {
        if prompt.contains(&inbox::tag(&message)) {
            let receipt = message.delivered().into();
            return Some((message, vec![receipt]));
        }
        // The plugin gives the receipt, since another hook may yet block the prompt.
        (prompt.trim() == wording(&message).trim()).then(|| (message, Vec::new()))
    })
}

pub fn is_after_esc(hook: &Hook) -> bool {
    hook.note(AFTER_ESC).is_some()
}

pub fn person_typed() -> Change {
    Change::forget(AFTER_ESC)
}

/// Records the plugin's word on a message that it submitted.
pub fn outcome(hook: &Hook) -> Result<Vec<Change>> {
    let id = hook.text("message").to_owned();
    Ok(match (hook.payload["dropped"].as_str(), hook.store) {
        (None, _) => vec![Body::MessageDelivered { message: id }.into()],
        (Some(_), Some(store)) if hook.payload["after_esc"] == true => {
            store.record(hook.session, vec![Change::note(AFTER_ESC, "")])?;
            store.requeue_message(hook.session, &id)?;
            let waits = Route::choose(|name| hook.note(name), mode(hook).as_deref()) == Route::Later;
            let notice = "claude was stopped with Esc, so messages wait until a prompt is typed in its terminal";
            // The note's change also wakes the keeper.
            let mut changes = vec![Change::note(AFTER_ESC, id)];
            changes.extend(waits.then(|| NewEvent::notice(notice).into()));
            changes
        }
        (Some(why), _) => vec![Body::MessageFailed { message: id, reason: format!("claude dropped it: {why}") }.into()],
    })
}

fn mode(hook: &Hook) -> Option<String> {
    let given = hook.payload["permission_mode"].as_str().map(str::to_owned);
    given.or_else(|| hook.store?.session(hook.session).ok()?.permission_mode)
}

/// Takes the queued messages if this hook is their route, and gives the text to add to its reply.
pub fn take_for_hook(hook: &Hook, changes: &mut Vec<Change>) -> Option<String> {
    let can_carry = matches!(hook.text("hook_event_name"), "UserPromptSubmit" | "PostToolBatch" | "Stop")
        && open_calls::subagent(hook).is_none()
        && Route::choose(|name| hook.note(name), mode(hook).as_deref()) == Route::Hook;
    let messages = if can_carry { hook.take_messages(changes) } else { Vec::new() };
    if messages.is_empty() {
        return None;
    }
    // Context from `Stop` makes the turn go on.
    changes.retain(|change| !matches!(change, Change::Event(event) if event.content.body == Body::TurnEnd));
    Some(format!("Messages from people who are following this session:\n\n{}", messages.join("\n\n")))
}
