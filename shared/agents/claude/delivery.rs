//! The keeper's part in getting messages to Claude.
//! No route touches the draft, and each keeps `!`, `/` and `@` as plain text.

use anyhow::Result;

use super::inbox;
use super::plugin::Steering;
use live_capture::SessionLog;
use live_capture::claude::delivery::{Route, inbox_tag, step_carries_messages, wording};
use live_capture::claude::notes;
use live_model::event::NewEvent;
use live_session::keeper::{Context, Delivery, Hold};
use live_store::{Change, Message};

/// The route on which the keeper can send a message now, or why there is none.
pub fn open_route(context: &Context) -> Result<Result<Route, Hold>> {
    let session = context.store.session(&context.session)?;
    let log = SessionLog { store: Some(&context.store), session: &context.session };
    Ok(match Route::choose(|name| context.note(name).ok()?, session.permission_mode.as_deref()) {
        Route::Hook => Err(Hold::UntilNextStep),
        Route::Later => Err(Hold::UntilPromptIsTyped),
        _ if session.is_in_turn() && step_carries_messages(log) => Err(Hold::UntilNextStep),
        route => Ok(route),
    })
}

pub fn send(context: &Context, route: Route, steering: Option<&mut Steering>, message: &Message) -> Result<Delivery> {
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
