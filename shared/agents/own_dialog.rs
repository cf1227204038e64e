//! A request that stands for a dialog in the agent's own terminal. Whichever of the two is answered first wins.

use std::sync::{Arc, OnceLock};

use anyhow::Result;

use live_model::call::Call;
use live_model::event::{Answer, PermissionAnswer};
use live_model::person::Person;
use live_session::gate::{Ask, BackgroundAsk};
use live_session::keeper::Context;
use live_store::{Message, Store};

/// Dropping it withdraws the request, if that is still open.
pub struct Request {
    answer: Arc<OnceLock<PermissionAnswer>>,
    _waiting: BackgroundAsk,
}

impl Request {
    /// The answer wakes the keeper.
    pub fn open(context: &Context, call: Call, ask: Ask) -> Result<Self> {
        let answer = Arc::<OnceLock<_>>::default();
        let (home, slot, waker) = (context.store.home().clone(), Arc::clone(&answer), context.waker.clone());
        let done = move |answer| {
            // After a fault the dialog stays, for the person at the keyboard.
            match answer {
                Ok(answer) => drop(slot.set(answer)),
                Err(error) => home.log(format_args!("cannot ask about an agent's dialog: {error:#}")),
            }
            waker.wake();
        };
        let waiting = BackgroundAsk::start(context.store.home(), &context.session, call, ask, done)?;
        Ok(Self { answer, _waiting: waiting })
    }

    /// The answer, if it was given through `live` and so has still to reach the dialog.
    pub fn answer(&self) -> Option<&PermissionAnswer> {
        self.answer.get().filter(|answer| answer.by != "terminal" && answer.answer != Answer::Withdrawn)
    }
}

/// Sends a denial's reason as a message, for a dialog whose "No" takes none.
pub fn send_reason(store: &Store, session: &str, answer: &PermissionAnswer) -> Result<()> {
    if let Some(reason) = &answer.reason {
        let (id, from) = (format!("reason-{}", answer.request), Person::live(&answer.by));
        store.send(session, Message { id, from, text: format!("I denied that: {reason}") })?;
    }
    Ok(())
}
