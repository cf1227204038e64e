//! What a caller is shown. The owner sees the log as it is, and a guest sees it masked.

use anyhow::Result;
use live_model::event::{Body, Event};
use live_model::mask::{Masker, handoff};
use live_store::{Session, Store};
use serde::Serialize;

use crate::call::Call;

#[derive(Serialize)]
pub struct Shown {
    #[serde(flatten)]
    pub event: Event,
    /// Part of it is hidden from this caller, who therefore cannot answer it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub masked: bool,
}

/// One session, as one caller sees it.
pub struct View<'a> {
    store: &'a Store,
    session: String,
    /// `None` for the owner.
    masker: Option<Masker<'a>>,
    handoff: handoff::Filter,
}

impl<'a> View<'a> {
    pub fn of(call: &Call, store: &'a Store, session: &str) -> Result<Self> {
        let masker = (!call.is_owner()).then(|| Masker::of(store, session)).transpose()?;
        Ok(Self { store, session: session.into(), masker, handoff: handoff::Filter::default() })
    }

    /// Give it terminal rows in order.
    pub fn event(&mut self, event: Event) -> Result<Shown> {
        let Some(masker) = &mut self.masker else { return Ok(Shown { event, masked: false }) };
        let mut shown = event.clone();
        self.handoff.hide(&mut shown.content.body);
        let shown = masker.event(&shown)?;
        Ok(Shown { masked: shown != event, event: shown })
    }

    pub fn events(&mut self, events: Vec<Event>) -> Result<Vec<Shown>> {
        events.into_iter().map(|event| self.event(event)).collect()
    }

    /// A stretch of the log, which may start in the middle of a secret or briefing that spans terminal rows.
    pub fn stretch(&mut self, events: Vec<Event>) -> Result<Vec<Shown>> {
        let is_row = |event: &Event| matches!(event.content.body, Body::Output { .. });
        if let Some(masker) = self.masker.as_mut().filter(|_| events.iter().any(is_row)) {
            masker.start_at(&events[0])?;
            self.handoff = handoff::Filter::at(self.store, &self.session, events[0].seq)?;
        }
        self.events(events)
    }

    pub fn session(&self) -> Result<Session> {
        let session = self.store.session(&self.session)?;
        let Some(masker) = &self.masker else { return Ok(session) };
        let mut shown = Session { handoff_from: None, handoff_to: Vec::new(), ..masker.session(&session)? };
        if let Some(title) = handoff::title(self.store, masker, &session, &shown.command)? {
            shown.title = title;
        }
        Ok(shown)
    }

    /// The reply that the agent is still writing.
    pub fn streaming(&self) -> Result<Option<String>> {
        let text = self.store.note(&self.session, live_store::STREAMING)?;
        let Some(masker) = &self.masker else { return Ok(text) };
        Ok(text.map(|text| masker.unfinished_text(&handoff::without_briefing(&text))))
    }
}

/// The messages that the agent holds in its own queue, and that can no longer be withdrawn.
pub fn sent_ids(store: &Store, session: &str) -> Result<Vec<String>> {
    Ok(store.sent_messages(session)?.into_iter().map(|message| message.id).collect())
}
