//! Reading a session's log, and waiting for more.

use anyhow::Result;
use live_model::clock;
use live_store::{Page, Store};
use serde::Deserialize;
use serde_json::json;

use crate::call::Call;
use crate::hub;
use crate::reply::Reply;
use crate::view::{self, View};

const MAX_PRESENCE_BYTES: usize = 1024;

pub fn page(call: &mut Call) -> Result<Reply> {
    let (id, presence) = (call.session()?.id, &call.app.presence);
    let page = match (call.query("before")?, call.query("last")?) {
        (None, None) => Page::After(call.query("after")?.unwrap_or(0)),
        (before, last) => Page::Before { seq: before.unwrap_or(i64::MAX), count: last.unwrap_or(usize::MAX) },
    };
    let (kind, known_version) = (call.query::<String>("kind")?, call.query::<u64>("version")?);
    presence.reading(call, &id, call.wait()?);
    if let Page::After(seq) = page {
        call.wait_until(Some(&id), |store| {
            let version = known_version.map(|_| hub::session_version(store, presence, &id)).transpose()?;
            let has_news = store.session(&id)?.last_seq > seq
                && (kind.is_none() || !store.events_of_kind(&id, page, kind.as_deref())?.is_empty());
            Ok(has_news || version != known_version)
        })?;
    }
    let wants_requests = call.query::<u8>("requests")? != Some(0);
    call.store()?.snapshot(|store| {
        let requests = if wants_requests { store.open_requests_of(&id)? } else { Vec::new() };
        let mut view = View::of(call, store, &id)?;
        Reply::json(json!({
            "version": hub::session_version(store, presence, &id)?,
            "events": view.stretch(store.events_of_kind(&id, page, kind.as_deref())?)?,
            "session": view.session()?,
            "requests": view.events(requests)?,
            "sent": view::sent_ids(store, &id)?,
            "streaming": view.streaming()?,
            "watching": presence.watching(&id),
            "now": clock::now(),
        }))
    })
}

pub fn changes(call: &mut Call) -> Result<Reply> {
    let known = call.query::<u64>("after")?;
    let version = |store: &Store| match call.guest_session() {
        Some(session) => hub::session_version(store, &call.app.presence, session),
        None => Ok(call.app.hub.topic(None).count()),
    };
    call.wait_until(call.guest_session(), |store| Ok(Some(version(store)?) != known))?;
    Reply::json(json!({ "version": version(&*call.store()?)? }))
}

pub fn presence(call: &mut Call) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Showing {
        visible: bool,
    }
    let Showing { visible } = call.json_up_to(MAX_PRESENCE_BYTES)?;
    call.app.presence.showing(call, &call.session()?.id, visible);
    Reply::done()
}
