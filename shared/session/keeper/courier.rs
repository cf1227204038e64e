//! Delivering messages in order, and giving up on those that get no receipt.
//!
//! A message is claimed by the keeper, a hook, `live-typer` or `live-channel`. Later messages wait for its
//! receipt, so the keeper times every claim, whoever made it.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::driver::{Context, Delivery, Driver};
use super::hold::{Hold, HoldRecorder};
use live_model::event::NewEvent;
use live_os::{doorbell, lock};
use live_store::Message;

/// How often a waiting message is looked at.
const POLL: Duration = Duration::from_millis(250);
/// Longer than the 15 s that `live-typer` may wait for a paste to be drawn.
const RECEIPT_TIMEOUT: Duration = Duration::from_secs(17);
const RESEND_AFTER: Duration = Duration::from_secs(5);
const MAX_RESENDS: u32 = 24;
/// A longer gap between two looks counts as this much, since the agent may have been suspended with us.
const LONGEST_COUNTED_GAP: Duration = Duration::from_secs(2);

const NOT_TAKEN: &str = "the agent did not take it";
const CARRIER_LOST: &str = "its delivery was started but never confirmed, so it may not have reached the agent";

#[derive(Default)]
pub struct Courier {
    in_flight: Option<InFlight>,
    /// The outcome of our own last claim, until the log has it.
    unsaved: Option<Outcome>,
    holds: HoldRecorder,
}

enum Outcome {
    Close(Box<NewEvent>),
    Requeue(String),
}

/// A claimed message with no receipt.
struct InFlight {
    message: String,
    /// False if another process claimed it.
    sent_by_driver: bool,
    /// For how long the receipt has been due. The agent being busy resets it.
    overdue: Duration,
    looked_at: Instant,
    resends: u32,
}

impl InFlight {
    fn new(message: &Message, sent_by_driver: bool, now: Instant) -> Self {
        Self { message: message.id.clone(), sent_by_driver, overdue: Duration::ZERO, looked_at: now, resends: 0 }
    }
}

impl Courier {
    /// Delivers what it can. Returns how soon to call it again, if a message still waits.
    pub fn run(&mut self, context: &Context, driver: &mut dyn Driver, now: Instant) -> Result<Option<Duration>> {
        let (store, session) = (&context.store, &context.session);
        self.save_outcome(context)?;
        loop {
            let sent = store.sent_messages(session)?;
            if let Some(oldest) = sent.first() {
                self.holds.record(store, session, &oldest.id, Hold::Unconfirmed)?;
                return self.await_receipts(context, driver, &sent, now).map(|()| Some(POLL));
            }
            self.in_flight = None;
            let Some(oldest) = store.queued_messages(session)?.into_iter().next() else { return Ok(None) };
            // A `live-typer --messages` has taken over, and records its own holds.
            if lock::is_held(&store.home().typer_lock(session)) {
                self.holds = HoldRecorder::default();
                return Ok(Some(POLL));
            }
            let hold = match driver.hold(context)? {
                None => self.deliver_next(context, driver, now)?,
                hold => hold,
            };
            if let Some(hold) = hold {
                return self.holds.record(store, session, &oldest.id, hold).map(|()| Some(POLL));
            }
        }
    }

    /// Claims one message and hands it to the driver. Returns a hold if it went back into the queue.
    fn deliver_next(&mut self, context: &Context, driver: &mut dyn Driver, now: Instant) -> Result<Option<Hold>> {
        let (store, session) = (&context.store, &context.session);
        let Some(message) = store.claim_messages(session, 1)?.pop() else { return Ok(None) };
        let (outcome, hold) = match driver.deliver(context, &message) {
            Ok(Delivery::Sent) => {
                self.in_flight = Some(InFlight::new(&message, true, now));
                // Sending adds no event, so wake the viewers to hide Withdraw.
                doorbell::ring(store.home(), [session.as_str()]);
                return Ok(None);
            }
            Ok(Delivery::Delivered) => (Outcome::Close(message.delivered().into()), None),
            Ok(Delivery::Shown) => (Outcome::Close(message.shown().into()), None),
            Ok(Delivery::Later) => (Outcome::Requeue(message.id), Some(Hold::Retrying)),
            Err(error) => (Outcome::Close(message.failed(&format!("{error:#}")).into()), None),
        };
        self.unsaved = Some(outcome);
        self.save_outcome(context).map(|()| hold)
    }

    fn save_outcome(&mut self, context: &Context) -> Result<()> {
        match &self.unsaved {
            Some(Outcome::Close(event)) => context.record(vec![NewEvent::clone(event).into()])?,
            Some(Outcome::Requeue(id)) => context.store.requeue_message(&context.session, id)?,
            None => {}
        }
        self.unsaved = None;
        Ok(())
    }

    /// Resends or fails the claimed messages once their receipts are overdue. A hook claims several at once.
    fn await_receipts(
        &mut self,
        context: &Context,
        driver: &mut dyn Driver,
        sent: &[Message],
        now: Instant,
    ) -> Result<()> {
        self.in_flight.take_if(|flight| flight.message != sent[0].id);
        let flight = self.in_flight.get_or_insert_with(|| InFlight::new(&sent[0], false, now));
        let gap = now.duration_since(flight.looked_at);
        if gap < POLL {
            return Ok(());
        }
        flight.looked_at = now;
        let is_due = !(flight.sent_by_driver && driver.is_busy(context)?);
        flight.overdue = if is_due { flight.overdue + gap.min(LONGEST_COUNTED_GAP) } else { Duration::ZERO };
        let may_resend = flight.sent_by_driver && flight.resends < MAX_RESENDS && driver.can_resend();
        if flight.overdue < if may_resend { RESEND_AFTER } else { RECEIPT_TIMEOUT } {
            return Ok(());
        }
        // The receipt may be waiting in the spool.
        context.store.add_spooled_of(&context.session)?;
        flight.overdue = Duration::ZERO;
        if context.store.sent_messages(&context.session)?.first() != sent.first() {
            return Ok(());
        }
        if may_resend && driver.resend(context, &sent[0]).is_ok() {
            flight.resends += 1;
            return Ok(());
        }
        // Never requeued: the agent may have it, and would then get it twice.
        let reason = if flight.sent_by_driver { NOT_TAKEN } else { CARRIER_LOST };
        context.record(sent.iter().map(|message| message.failed(reason).into()).collect())
    }
}
