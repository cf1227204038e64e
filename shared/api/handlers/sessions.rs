//! Listing, renaming, archiving and deleting sessions.

use anyhow::Result;
use live_model::access::Access;
use live_model::event::Page;
use live_model::history::History;
use live_model::hub::Allow;
use live_model::search::{Hit, searchable};
use live_model::session::Session;
use serde::Serialize;
use serde_json::json;

use crate::backend::{Backend, Server, SessionChanges, SessionQuery};
use crate::context::Context;
use crate::reply::{self, Step};
use crate::view::{Offered, View};

const SESSIONS_PER_PAGE: usize = 50;

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    session: Offered,
    /// Where a search matched.
    #[serde(flatten)]
    hit: Option<Hit>,
}

pub fn list(context: &Context<impl Server>) -> Result<Step> {
    let (caller, search) = (context.caller()?, context.query::<String>("q")?.filter(|words| !words.trim().is_empty()));
    if let Some(id) = context.guest_session() {
        let found = context.read(|log| search_as_guest(caller, log.history(), id, search.as_deref()))?;
        return reply::json(json!({ "sessions": Vec::from_iter(found), "more": false }));
    }
    let archived = context.query::<u8>("archived")?.is_some_and(|archived| archived > 0);
    let query = SessionQuery { search, archived, before: context.query("before")?, limit: SESSIONS_PER_PAGE + 1 };
    let found = context.backend.list_sessions(caller, &query)?;
    let more = found.len() > SESSIONS_PER_PAGE;
    let listed = |(session, hit)| Listed { session: Offered::new(context, session), hit };
    let listed = found.into_iter().take(SESSIONS_PER_PAGE).map(listed);
    reply::json(json!({ "sessions": Vec::from_iter(listed), "more": more }))
}

/// The guest's one session, if its masked text matches. The index is not masked, so searching it would let a guest
/// guess a secret letter by letter.
fn search_as_guest(guest: &Access, history: &dyn History, id: &str, search: Option<&str>) -> Result<Option<Session>> {
    let search = search.unwrap_or_default().to_lowercase();
    let matches = |text: &str| {
        let text = text.to_lowercase();
        search.split_whitespace().all(|word| text.contains(word))
    };
    let mut view = View::of(guest, history, id)?;
    let session = view.session()?;
    let (mut found, mut seq) = (matches(&session.title), 0);
    while !found {
        let events = history.events(id, Page::After(seq))?;
        let Some(last) = events.last() else { return Ok(None) };
        seq = last.seq;
        found = view.events(events)?.into_iter().any(|shown| matches(&searchable(shown.content.body)));
    }
    Ok(Some(session))
}

pub fn change(context: &Context<impl Backend>) -> Result<Step> {
    let (caller, changes): (_, SessionChanges) = (context.caller()?, context.json()?);
    if changes.title.is_some() || changes.archived.is_some() {
        caller.require(Allow::Answer)?;
    }
    respond_with(context, &context.backend.change_session(caller, &context.session()?.id, changes)?)
}

/// Responds with a session as the caller may see it.
pub fn respond_with(context: &Context<impl Server>, session: &Session) -> Result<Step> {
    let shown = context.read(|log| View::of(context.caller()?, log.history(), &session.id)?.session())?;
    reply::json(json!({ "session": shown }))
}

pub fn delete(context: &Context<impl Backend>) -> Result<Step> {
    context.backend.delete_session(context.caller()?, &context.session()?.id)?;
    reply::done()
}
