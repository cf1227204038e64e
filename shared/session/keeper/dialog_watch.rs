//! Noticing that the agent waits in a dialog of its own, which no request of ours stands for.

use std::time::{Duration, Instant};

use anyhow::Result;
use live_model::clock::{self, Millis};
use live_model::event::NewEvent;
use live_model::update::Update;
use live_store::{Need, Session, State};

use super::driver::{Context, Driver};

/// The screen is read no more often than this, however busy the session is.
const POLL: Duration = Duration::from_secs(1);
/// A dialog that closes sooner was answered by the person, or by the driver.
const SETTLE_TIME: Duration = Duration::from_secs(3);
/// Nothing rings for a dialog that opens as the agent starts, so for this long the screen is polled.
const START_TIME: Millis = 30_000;

#[derive(Default)]
pub struct DialogWatch {
    looked_at: Option<Instant>,
    open_since: Option<Instant>,
    /// The need that this has raised, and must clear.
    raised: Option<Need>,
}

impl DialogWatch {
    /// Returns how soon to call it again, if that is before the keeper's heartbeat.
    pub fn run(&mut self, context: &Context, driver: &mut dyn Driver) -> Result<Option<Duration>> {
        if self.looked_at.is_some_and(|at| at.elapsed() < POLL) {
            return Ok(Some(POLL));
        }
        self.looked_at = Some(Instant::now());
        let session = context.store.session(&context.session)?;
        self.raised.take_if(|raised| session.needs != Some(*raised));
        let dialog = if session.state == State::Blocked { None } else { driver.dialog(context) };
        let Some(need) = dialog else {
            self.open_since = None;
            if self.raised.is_some() {
                context.record_unspooled(vec![Update { needs: Some(None), ..Update::default() }.into()])?;
                self.raised = None;
            }
            return Ok((clock::now() - session.started_at < START_TIME).then_some(2 * POLL));
        };
        // A dialog that follows a failure has the same cause.
        if self.raised.is_none() && (session.needs.is_some() || is_the_persons_own(context, &session)?) {
            self.open_since = None;
            return Ok(None);
        }
        if self.raised.is_none() && self.open_since.get_or_insert_with(Instant::now).elapsed() >= SETTLE_TIME {
            let what = match need {
                Need::SignIn => "asks for a sign-in",
                Need::RateLimit => "reports a rate limit",
                _ => "waits for an answer",
            };
            let notice = NewEvent::notice(format!("{} {what} in its terminal", session.agent)).needs(need);
            context.record_unspooled(vec![notice.into()])?;
            self.raised = Some(need);
        }
        Ok(Some(POLL))
    }
}

/// A menu that somebody has opened in an idle agent holds nothing up, until a message waits behind it.
fn is_the_persons_own(context: &Context, session: &Session) -> Result<bool> {
    let has_typed = || context.screen().is_some_and(|screen| screen.last_key_at > session.updated_at);
    Ok(session.state == State::Idle
        && session.takes_prompts
        && context.store.queued_messages(&session.id)?.is_empty()
        && has_typed())
}
