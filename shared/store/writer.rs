//! Appending to a session's log. This is the only way in which its summary changes.

use std::borrow::{Borrow, Cow};

use anyhow::Result;
use live_model::event::{Body, Content, NewEvent};
use live_model::summary::Summary;
use live_model::update::Attributes;
use rusqlite::{ToSql, params};

use super::pack::{Builder, MAX_EVENT_BYTES};
use super::{STREAMING, Tx, rows};

/// Appends a run of events to one session, at the cost of one read and one write of its summary.
pub(super) struct Writer<'a> {
    pub tx: &'a Tx<'a>,
    pub session: &'a str,
    number: i64,
    /// The fold of the events stored so far.
    logged: Summary,
    /// The same, with the changes made through [`Self::attributes`].
    wanted: Summary,
}

/// The text of a terminal line that needs no key, and is not too long for a pack.
pub(super) fn packable_text(event: &NewEvent) -> Option<&str> {
    match &event.content.body {
        Body::Output { text, .. } if event.key.is_none() && text.len() <= MAX_EVENT_BYTES => Some(text),
        _ => None,
    }
}

impl Tx<'_> {
    /// Adds events to the end of a session's log, skipping those whose key it already has.
    pub fn append(&self, session: &str, events: impl IntoIterator<Item = impl Borrow<NewEvent>>) -> Result<()> {
        self.write_to(session, |writer| events.into_iter().try_for_each(|event| writer.append(event.borrow())))
    }

    pub(super) fn set_attributes(&self, session: &str, change: impl FnOnce(&mut Attributes)) -> Result<()> {
        self.write_to(session, |writer| {
            change(writer.attributes());
            Ok(())
        })
    }

    /// Runs `work`, then logs the attributes that it changed and saves the summary. Do not nest it for one session.
    pub(super) fn write_to(&self, session: &str, work: impl FnOnce(&mut Writer) -> Result<()>) -> Result<()> {
        let (stored, number) = self.summary_and_number(session)?;
        let mut writer = Writer { tx: self, session, number, logged: stored.clone(), wanted: stored.clone() };
        work(&mut writer)?;
        let is_news = writer.logged.last_seq > stored.last_seq;
        writer.log_update(is_news)?;
        if writer.logged.last_seq > stored.last_seq {
            self.save_summary(number, stored, &writer.logged, is_news)?;
            self.touch(session);
        }
        Ok(())
    }

    /// Says whether `key` is new to the session, and remembers it.
    pub(super) fn claim_key(&self, number: i64, key: &str) -> Result<bool> {
        Ok(self.run("INSERT OR IGNORE INTO event_keys VALUES (?1, ?2)", params![number, key])? == 1)
    }
}

impl Writer<'_> {
    pub fn has_ended(&self) -> bool {
        self.wanted.ended_at.is_some()
    }

    pub fn has_open_requests(&self) -> bool {
        self.logged.open_requests > 0
    }

    pub fn agent(&self) -> &str {
        &self.wanted.agent
    }

    /// Whatever differs here at the end is logged as one `update`.
    pub fn attributes(&mut self) -> &mut Attributes {
        &mut self.wanted.attributes
    }

    pub fn append(&mut self, event: &NewEvent) -> Result<()> {
        if let Some(key) = &event.key
            && !self.tx.claim_key(self.number, key)?
        {
            return Ok(());
        }
        let id = rows::id(self.number, self.logged.last_seq + 1);
        if self.index(id, event)? {
            let json = serde_json::to_string(&self.with_task(&event.content))?;
            self.tx.run("INSERT INTO events (id, at, content) VALUES (?1, ?2, ?3)", params![id, event.at, json])?;
            self.logged.apply(event.at, &event.content);
            self.wanted.apply(event.at, &event.content);
        }
        Ok(())
    }

    /// Appends a flood of terminal lines as packs, which costs a fraction of a row for each.
    /// Every event must pass [`packable_text`], and another must follow, since an update cannot be added to a pack.
    pub fn append_packed<'e>(&mut self, events: impl Iterator<Item = (&'e NewEvent, &'e str)>) -> Result<()> {
        let (mut builder, mut events) = (Builder::default(), events.peekable());
        while let Some((event, text)) = events.next() {
            builder.add_output(event, text)?;
            self.logged.apply(event.at, &event.content);
            self.wanted.apply(event.at, &event.content);
            if builder.is_full() || events.peek().is_none() {
                self.tx.insert_pack(&builder.finish(rows::id(self.number, self.logged.last_seq)))?;
            }
        }
        Ok(())
    }

    /// A subagent's requests and its end name its task, since they are shown without its start.
    fn with_task<'c>(&self, content: &'c Content) -> Cow<'c, Content> {
        let is_shown_alone = content.body.request().is_some() || matches!(content.body, Body::SubagentEnd { .. });
        match self.running_subagent(content).filter(|_| is_shown_alone) {
            Some(task) => Cow::Owned(Content { task: task.clone(), ..content.clone() }),
            None => Cow::Borrowed(content),
        }
    }

    /// The task of the event's subagent, if that is at work.
    fn running_subagent(&self, content: &Content) -> Option<&Option<String>> {
        self.logged.attributes.subagents.get(content.subagent.as_ref()?)
    }

    /// The update goes on the last event of this run if there is one, so most changes add no event.
    fn log_update(&mut self, has_appended: bool) -> Result<()> {
        let Some(update) = self.logged.attributes.update_to(&self.wanted.attributes) else { return Ok(()) };
        if !has_appended {
            let mut event = NewEvent::new(Body::SessionUpdate);
            event.content.update = Some(update.into());
            return self.append(&event);
        }
        let sql = "UPDATE events SET content = json_set(content, '$.update', json(?2)) WHERE id = ?1";
        self.tx.run(sql, params![rows::id(self.number, self.logged.last_seq), serde_json::to_string(&update)?])?;
        self.logged.attributes.apply(&update);
        Ok(())
    }

    /// Updates the tables that index events. Returns false for an event that must not be stored: a second
    /// answer, a repeated message or receipt, an unchanged model, or a subagent's repeated start or end.
    fn index(&self, id: i64, event: &NewEvent) -> Result<bool> {
        let number = self.number;
        let changed = |sql: &str, params: &[&dyn ToSql]| Ok(self.tx.run(sql, params)? == 1);
        match &event.content.body {
            Body::Reply { .. } if event.content.subagent.is_none() => {
                self.tx.set_note(self.session, STREAMING, None).map(|()| true)
            }
            Body::SubagentStart { .. } => Ok(!self.has_ended() && self.running_subagent(&event.content).is_none()),
            Body::SubagentEnd { .. } => Ok(self.running_subagent(&event.content).is_some()),
            Body::Model { model } => Ok(self.logged.model.as_ref() != Some(model)),
            Body::PermissionAnswer(answer) => changed(
                "UPDATE requests SET answer_event = ?3 WHERE id = ?1 AND session = ?2 AND answer_event IS NULL",
                params![answer.request, number, id],
            ),
            Body::RequestExtended { request, expires_at, .. } => changed(
                "UPDATE requests SET expires_at = ?3 WHERE id = ?1 AND session = ?2 AND answer_event IS NULL",
                params![request, number, expires_at],
            ),
            Body::Message { message, .. } => {
                changed("INSERT OR IGNORE INTO messages VALUES (?1, ?2, ?3, 'queued')", params![number, message, id])
            }
            Body::MessageDelivered { message, .. }
            | Body::MessageFailed { message, .. }
            | Body::MessageWithdrawn { message } => changed(
                "UPDATE messages SET state = 'closed' WHERE session = ?1 AND id = ?2 AND state != 'closed'",
                params![number, message],
            ),
            body => match body.request() {
                Some((request, call)) => changed(
                    "INSERT INTO requests (id, session, call, event) VALUES (?1, ?2, ?3, ?4)",
                    params![request, number, call, id],
                ),
                None => Ok(true),
            },
        }
    }
}
