//! What a caller is shown. The owner sees the log as it is, and guests and hubs see it masked.

use anyhow::Result;
use live_mask::{Masker, handoff};
use live_model::access::{Access, Role};
use live_model::event::{Body, Event};
use live_model::history::History;
use live_model::session::STREAMING;
use live_model::session::Session;
use serde::Serialize;

use crate::backend::Server;
use crate::context::Context;

/// A session, with what the caller may do with it.
#[derive(Serialize)]
pub struct Offered {
    #[serde(flatten)]
    session: Session,
    /// Whether the caller may resume it or hand it off.
    can_start: bool,
}

impl Offered {
    pub fn new(context: &Context<impl Server>, session: Session) -> Self {
        Self { can_start: context.is_owner() && context.backend.can_start_in(&session), session }
    }
}

/// A link or a rule, with the title of the session that it is for.
#[derive(Serialize)]
pub struct Titled<T> {
    #[serde(flatten)]
    item: T,
    session_title: Option<String>,
}

impl<T> Titled<T> {
    pub fn all(context: &Context<impl Server>, items: Vec<T>, session_of: fn(&T) -> Option<&str>) -> Result<Vec<Self>> {
        let caller = context.caller()?;
        context.read(|log| {
            let title = |item: &T| Some(View::of(caller, log.history(), session_of(item)?).ok()?.session().ok()?.title);
            Ok(items.into_iter().map(|item| Self { session_title: title(&item), item }).collect())
        })
    }
}

/// One session, as one caller sees it.
pub struct View<'a> {
    history: &'a dyn History,
    session: String,
    is_guest: bool,
    /// `None` if there is nothing to hide from this caller.
    masker: Option<Masker<'a>>,
    handoff: handoff::Filter,
}

impl<'a> View<'a> {
    pub fn of(caller: &Access, history: &'a dyn History, session: &str) -> Result<Self> {
        let masker =
            (!caller.sees_secrets() && !history.is_masked()).then(|| Masker::of(history, session)).transpose()?;
        Ok(Self {
            history,
            session: session.into(),
            is_guest: caller.role != Role::Owner,
            masker,
            handoff: handoff::Filter::default(),
        })
    }

    /// Terminal rows must come in order, since a secret can span several.
    pub fn event(&mut self, mut event: Event) -> Result<Event> {
        let Some(masker) = &mut self.masker else { return Ok(event) };
        // Before the comparison, because a hidden update does not make the event itself masked.
        event.content.hide_private_update();
        let mut shown = event.clone();
        self.handoff.hide(&mut shown.content.body);
        let mut shown = masker.event(&shown)?;
        shown.content.masked = shown != event;
        Ok(shown)
    }

    pub fn events(&mut self, events: Vec<Event>) -> Result<Vec<Event>> {
        events.into_iter().map(|event| self.event(event)).collect()
    }

    /// A range of the log, which may start in the middle of a secret or briefing that spans terminal rows.
    pub fn range(&mut self, events: Vec<Event>) -> Result<Vec<Event>> {
        let is_row = |event: &Event| matches!(event.content.body, Body::Output { .. });
        if let Some(masker) = self.masker.as_mut().filter(|_| events.iter().any(is_row)) {
            masker.start_at(&events[0])?;
            self.handoff = handoff::Filter::at(self.history, &self.session, events[0].seq)?;
        }
        self.events(events)
    }

    pub fn session(&self) -> Result<Session> {
        let mut session = self.history.session(&self.session)?;
        if self.is_guest {
            (session.worktree, session.branch) = (None, None);
        }
        let Some(masker) = &self.masker else { return Ok(session) };
        let mut shown = Session { handoff_from: None, handoff_to: Vec::new(), ..masker.session(&session)? };
        if let Some(title) = handoff::title(self.history, masker, &session, &shown.command)? {
            shown.title = title;
        }
        Ok(shown)
    }

    /// The reply that the agent is still writing.
    pub fn streaming(&self) -> Result<Option<String>> {
        let text = self.history.note(&self.session, STREAMING)?;
        let Some(masker) = &self.masker else { return Ok(text) };
        Ok(text.map(|text| masker.unfinished_text(&handoff::without_briefing(&text))))
    }
}
