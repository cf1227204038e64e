//! A session as its hub may see it. Nothing of the log leaves for a hub but through here.

use anyhow::Result;
use live_api::{Server, View};
use live_link::protocol::{Current, MAX_EVENT_BYTES, MAX_EVENT_EXCESS_BYTES, Mirrored};
use live_model::access::Access;
use live_model::event::{Body, Event, NewEvent, Page};
use live_model::session::Session;
use live_model::{json, text};
use live_session::keeper;
use live_store::Store;
use serde::Serialize;
use serde_json::Value;

use crate::serve::app::App;
use crate::serve::changes;

/// What is left of each text in an event that is too large.
const SHORTENED_BYTES: usize = 64 << 10;
const MAX_STREAMING_BYTES: usize = 128 << 10;

/// How much more one message may hold. The event that goes past `bytes` is still taken.
/// Crowded JSON counts as its size in memory, which keeps the message within what a hub parses.
pub struct Room {
    pub events: usize,
    pub bytes: usize,
}

/// The session's state, and as many of the events after `seq` as there is room for.
pub fn session(
    app: &App,
    store: &Store,
    hub: &Access,
    session: &Session,
    seq: i64,
    room: &mut Room,
) -> Result<Mirrored> {
    let id = &session.id;
    let mut view = View::of(hub, store, id)?;
    let count = room.events.min((session.last_seq - seq) as usize);
    // Reading backwards bounds the count. A page of large events is cut at the wrong end, though.
    let mut page = store.events(id, Page::Before { seq: seq + count as i64 + 1, count })?;
    if page.len() < count {
        page = store.events(id, Page::After(seq))?;
    }
    page.truncate(count);
    let mut events = Vec::new();
    for event in view.range(page)? {
        if room.bytes == 0 {
            break;
        }
        let (event, bytes) = fitted(event)?;
        (room.events, room.bytes) = (room.events - 1, room.bytes.saturating_sub(bytes));
        events.push(event);
    }
    let expiry = |body| if let Body::PermissionRequest(asked) = body { Some(asked.expires_at) } else { None };
    let current = Current {
        open: store.open_requests_of(id)?.into_iter().map(|event| (event.seq, expiry(event.content.body))).collect(),
        sent: changes::sent_message_ids(store, id)?,
        held: keeper::hold_reason(store, id)?,
        streaming: view.streaming()?.map(|reply| text::shorten(&reply, MAX_STREAMING_BYTES)),
        can_start: app.can_start_in(session),
    };
    let mut session = view.session()?;
    // A prompt on the command line can be of any length.
    let has_room = |used: &mut usize, word: String| {
        *used += word.len() + 1;
        (*used < SHORTENED_BYTES).then_some(word)
    };
    session.command =
        session.command.iter().map(|word| text::shorten(word, SHORTENED_BYTES / 8)).scan(0, has_room).collect();
    room.bytes = room.bytes.saturating_sub(Size::of(&(&session, &current))?.total());
    Ok(Mirrored { session, events, current, stamp: None })
}

struct Size {
    text: usize,
    excess: usize,
}

impl Size {
    fn of(value: &impl Serialize) -> Result<Self> {
        let json = serde_json::to_vec(value)?;
        Ok(Self { text: json.len(), excess: json::excess_bytes(&json) })
    }

    fn total(&self) -> usize {
        self.text + self.excess
    }

    fn fits(&self, max_text: usize) -> bool {
        self.text <= max_text && self.excess <= MAX_EVENT_EXCESS_BYTES
    }
}

/// The event, shortened if need be, and its size. One that is shortened counts as masked, so a hub cannot allow it.
fn fitted(mut event: Event) -> Result<(Event, usize)> {
    let size = Size::of(&event)?;
    if size.fits(MAX_EVENT_BYTES) {
        return Ok((event, size.total()));
    }
    let mut json = serde_json::to_value(&event.content)?;
    shorten(&mut json);
    event.content = serde_json::from_value(json)?;
    if !Size::of(&event)?.fits(MAX_EVENT_BYTES - 100) {
        event.content = NewEvent::notice("This event is too large for the hub. Its machine has it whole.").content;
    }
    event.content.masked = true;
    let size = Size::of(&event)?;
    Ok((event, size.total()))
}

fn shorten(value: &mut Value) {
    match value {
        Value::String(whole) => *whole = text::shorten(whole, SHORTENED_BYTES),
        Value::Array(items) => items.iter_mut().for_each(shorten),
        Value::Object(fields) => fields.values_mut().for_each(shorten),
        _ => {}
    }
}
