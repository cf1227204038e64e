//! Reading a session's log, and waiting for more.

use anyhow::Result;
use live_model::clock;
use live_model::event::Page;
use serde::Deserialize;
use serde_json::json;

use crate::backend::{Server, Snapshot};
use crate::context::Context;
use crate::reply::{self, Step};
use crate::view::{Offered, View};

pub fn page(context: &Context<impl Server>) -> Result<Step> {
    let (backend, caller, id) = (&context.backend, context.caller()?, &context.session()?.id);
    let page = match (context.query("before")?, context.query("last")?) {
        (None, None) => Page::After(context.query("after")?.unwrap_or(0)),
        (before, last) => Page::Before { seq: before.unwrap_or(i64::MAX), count: last.unwrap_or(usize::MAX) },
    };
    let (kind, known_version) = (context.query::<String>("kind")?, context.query::<u64>("version")?);
    let wants_requests = context.query::<u8>("requests")? != Some(0);
    if context.is_first_step {
        backend.note_reading(caller, id, context.wait()?);
    }
    let events = |log: &dyn Snapshot| log.history().events_of_kind(id, page, kind.as_deref());
    if let Page::After(seq) = page {
        let has_news = |log: &dyn Snapshot| {
            let has_events = log.history().session(id)?.last_seq > seq && (kind.is_none() || !events(log)?.is_empty());
            Ok(has_events || known_version.map(|_| log.session_version(id)).transpose()? != known_version)
        };
        if let Some(wait) = context.wait_unless(Some(id), has_news)? {
            return Ok(wait);
        }
    }
    context.read(|log| {
        let requests = if wants_requests { log.open_requests_of(id)? } else { Vec::new() };
        let mut view = View::of(caller, log.history(), id)?;
        reply::json(json!({
            "version": log.session_version(id)?,
            "events": view.range(events(log)?)?,
            "session": Offered::new(context, view.session()?),
            "requests": view.events(requests)?,
            "sent": log.sent_message_ids(id)?,
            "held": log.hold_reason(id)?,
            "streaming": view.streaming()?,
            "watching": log.watching(id)?,
            "now": clock::now(),
        }))
    })
}

pub fn changes(context: &Context<impl Server>) -> Result<Step> {
    let (caller, known) = (context.caller()?, context.query::<u64>("after")?);
    let version = |log: &dyn Snapshot| match context.guest_session() {
        Some(session) => log.session_version(session),
        None => log.version(caller),
    };
    match context.wait_unless(context.guest_session(), |log| Ok(Some(version(log)?) != known))? {
        Some(wait) => Ok(wait),
        None => reply::json(json!({ "version": context.read(version)? })),
    }
}

pub fn presence(context: &Context<impl Server>) -> Result<Step> {
    #[derive(Deserialize)]
    struct Presence {
        visible: bool,
    }
    let Presence { visible } = context.json()?;
    context.backend.note_visible(context.caller()?, &context.session()?.id, visible);
    reply::done()
}
