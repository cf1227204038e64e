//! Messages from viewers to an agent: queued, then sent, then closed by a receipt or a failure.

use anyhow::{Result, ensure};
use rusqlite::params;

use super::{MAX_MESSAGE_BYTES, Message, Person, Refusal, Store, Tx};
use live_model::event::{Body, NewEvent};
use live_model::text;

const MAX_ID_BYTES: usize = 128;
const MAX_NAME_CHARS: usize = 64;
const MAX_WAITING: usize = 1000;

impl Store {
    /// Stores a message for the agent. A message whose id is already stored is ignored.
    pub fn send(&self, session: &str, message: Message) -> Result<()> {
        let Message { id, from, text } = message;
        ensure!(!text.trim().is_empty(), Refusal::Invalid("the message is empty".into()));
        ensure!(
            text.len() <= MAX_MESSAGE_BYTES,
            Refusal::TooLarge(format!(
                "a message holds at most {MAX_MESSAGE_BYTES} bytes; this one has {}",
                text.len()
            ))
        );
        ensure!(
            (1..=MAX_ID_BYTES).contains(&id.len()),
            Refusal::Invalid(format!("a message's id has 1 to {MAX_ID_BYTES} bytes"))
        );
        self.write(|tx| {
            let number = tx.session_number(session)?;
            if tx
                .one("SELECT 1 FROM messages WHERE session = ?1 AND id = ?2", params![number, id], |_| Ok(()))?
                .is_some()
            {
                return Ok(());
            }
            tx.running_session(session)?;
            let sql = "SELECT count(*) FROM messages WHERE session = ?1 AND state = 'queued'";
            let waiting: i64 = tx.one(sql, [number], |row| row.get(0))?.unwrap_or(0);
            ensure!(
                waiting < MAX_WAITING as i64,
                Refusal::TooLarge(format!("{MAX_WAITING} messages are waiting already"))
            );
            let (from, from_id) = (text::one_line(&from.name, MAX_NAME_CHARS), from.id);
            tx.append(session, [NewEvent::new(Body::Message { message: id, from, from_id, text })])
        })
    }

    /// Messages that have not been claimed for delivery, oldest first.
    pub fn queued_messages(&self, session: &str) -> Result<Vec<Message>> {
        self.messages_in_state(session, "queued")
    }

    /// Messages on their way to the agent, with no receipt yet.
    pub fn sent_messages(&self, session: &str) -> Result<Vec<Message>> {
        self.messages_in_state(session, "sent")
    }

    fn messages_in_state(&self, session: &str, state: &str) -> Result<Vec<Message>> {
        let number = self.session_number(session)?;
        let mut events =
            self.events_in("SELECT event FROM messages WHERE session = ?1 AND state = ?2", params![number, state])?;
        events.sort_by_key(|event| event.seq);
        let messages = events.into_iter().filter_map(|event| match event.content.body {
            Body::Message { message, from, from_id, text } => {
                Some(Message { id: message, from: Person { id: from_id, name: from }, text })
            }
            _ => None,
        });
        Ok(messages.collect())
    }

    /// Takes up to `count` queued messages for delivery. No other process gets them, and they can no
    /// longer be withdrawn. Nothing is taken while an earlier one lacks its receipt, which keeps the order.
    pub fn claim_messages(&self, session: &str, count: usize) -> Result<Vec<Message>> {
        let claimable = |store: &Store| -> Result<Vec<Message>> {
            let mut queued = store.queued_messages(session)?;
            queued.truncate(if queued.is_empty() || store.sent_messages(session)?.is_empty() { count } else { 0 });
            Ok(queued)
        };
        if claimable(self)?.is_empty() {
            return Ok(Vec::new());
        }
        self.write(|tx| {
            let claimed = claimable(tx)?;
            claimed.iter().try_for_each(|message| tx.move_message(session, &message.id, "queued", "sent").map(drop))?;
            Ok(claimed)
        })
    }

    /// Puts back a claimed message that is known not to have reached the agent.
    pub fn requeue_message(&self, session: &str, id: &str) -> Result<()> {
        self.write(|tx| tx.move_message(session, id, "sent", "queued").map(drop))
    }

    /// Takes back a message that is still queued. Only its sender and the owner may.
    pub fn withdraw_message(&self, session: &str, id: &str, by: &Person) -> Result<()> {
        self.write(|tx| {
            let queued = tx.queued_messages(session)?.into_iter().find(|message| message.id == id);
            let message = queued.ok_or_else(|| Refusal::TooLate("the message is no longer queued".into()))?;
            ensure!(
                by.is_owner() || message.from.id == by.id,
                Refusal::Forbidden("you can withdraw only your own messages".into())
            );
            tx.append(session, [NewEvent::new(Body::MessageWithdrawn { message: id.into() })])
        })
    }
}

impl Tx<'_> {
    fn move_message(&self, session: &str, id: &str, from: &str, to: &str) -> Result<bool> {
        let sql = "UPDATE messages SET state = ?4 WHERE session = ?1 AND id = ?2 AND state = ?3";
        Ok(self.run(sql, params![self.session_number(session)?, id, from, to])? == 1)
    }
}
