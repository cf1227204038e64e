//! Listing, renaming, archiving and deleting sessions.

use anyhow::Result;
use live_store::{Hit, Session, Store};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::call::Call;
use crate::reply::Reply;
use crate::view::View;

const PAGE_SESSIONS: usize = 50;

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    session: Session,
    /// Where a search matched.
    #[serde(flatten)]
    hit: Option<Hit>,
}

pub fn list(call: &mut Call) -> Result<Reply> {
    let (store, query) = (call.store()?, call.query::<String>("q")?.filter(|query| !query.trim().is_empty()));
    if let Some(id) = call.guest_session() {
        let mut view = View::of(call, &store, id)?;
        let session = view.session()?;
        let matches = query.map_or(Ok(true), |query| guest_finds(&store, &mut view, &session, &query))?;
        return Reply::json(json!({ "sessions": Vec::from_iter(matches.then_some(session)), "more": false }));
    }
    let archived = call.query::<u8>("archived")?.is_some_and(|archived| archived > 0);
    let before = call.query::<String>("before")?.map(|id| store.session_number(&id)).transpose()?.unwrap_or(i64::MAX);
    let mut listed = Vec::new();
    if let Some(query) = query {
        let search = store.search(&query)?;
        for session in
            store.sessions_where("archived >= ?1 AND number < ?2 ORDER BY number DESC", (archived, before))?
        {
            listed.extend(search.find(&session)?.map(|hit| Listed { session, hit: Some(hit) }));
            if listed.len() > PAGE_SESSIONS {
                break;
            }
        }
    } else {
        let newest = "archived = ?1 AND number < ?2 ORDER BY number DESC LIMIT ?3";
        let sessions = store.sessions_where(newest, (archived, before, PAGE_SESSIONS as i64 + 1))?;
        listed.extend(sessions.into_iter().map(|session| Listed { session, hit: None }));
    }
    let more = listed.len() > PAGE_SESSIONS;
    listed.truncate(PAGE_SESSIONS);
    Reply::json(json!({ "sessions": listed, "more": more }))
}

/// Searches only what the guest can see. Whether the index matches would give a secret away, letter by letter.
fn guest_finds(store: &Store, view: &mut View, masked: &Session, query: &str) -> Result<bool> {
    let query = query.to_lowercase();
    let matches = |text: &str| {
        let text = text.to_lowercase();
        query.split_whitespace().all(|word| text.contains(word))
    };
    let mut found = matches(&masked.title);
    store.each_event(&masked.id, 0, |event| {
        found = found || matches(&live_store::searchable(view.event(event)?.event.content.body));
        Ok(())
    })?;
    Ok(found)
}

pub fn change(call: &mut Call) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Changes {
        title: Option<String>,
        archived: Option<bool>,
        seen_seq: Option<i64>,
    }
    let (id, Changes { title, archived, seen_seq }) = (call.session()?.id, call.json()?);
    let session = call.store()?.write(|tx| {
        title.map_or(Ok(()), |title| tx.rename_session(&id, &title))?;
        archived.map_or(Ok(()), |archived| tx.archive_session(&id, archived))?;
        seen_seq.map_or(Ok(()), |seq| tx.mark_seen(&id, seq))?;
        tx.session(&id)
    })?;
    Reply::json(json!({ "session": session }))
}

pub fn delete(call: &mut Call) -> Result<Reply> {
    let id = call.session()?.id;
    call.store()?.delete_sessions(&[id])?;
    Reply::done()
}
