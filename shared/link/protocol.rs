//! All that passes between a machine and its hub.
//!
//! Each message is one binary WebSocket message: a line of JSON, then the body of a call or reply, if it has one.

use std::time::Duration;

use anyhow::{Result, ensure};
use live_model::access::Role;
use live_model::clock::Millis;
use live_model::event::Event;
use live_model::hub::Allow;
use live_model::json;
use live_model::session::Session;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::protocol::frame::Frame;
use tungstenite::protocol::frame::coding::{Data, OpCode};
use tungstenite::{Bytes, Message};

/// The path includes the protocol's version, so a hub can serve several.
pub const LINK_PATH: &str = "/api/hub/link/1";

/// Often enough that a proxy never takes the link for idle.
pub const BEAT: Duration = Duration::from_secs(15);
/// Either end closes a link on which it has heard nothing for this long.
pub const SILENCE: Duration = Duration::from_secs(45);

pub const MAX_UP_BYTES: usize = 8 << 20;
/// Room for an attachment.
pub const MAX_DOWN_BYTES: usize = 32 << 20;
/// A larger event is shortened, and counts as masked.
pub const MAX_EVENT_BYTES: usize = 2 << 20;
/// The most memory that a machine's parsed message may take beyond what usual JSON of its size does.
pub const MAX_UP_EXCESS_BYTES: usize = 20 << 20;
/// The same for one event. A terminal row with the most changes of style fits.
pub const MAX_EVENT_EXCESS_BYTES: usize = 16 << 20;
/// The most events in one message, and the most sessions.
pub const MAX_BATCH: usize = 500;
const MAX_CALLS: usize = 64;
const MAX_READS: usize = 48;
/// tungstenite's buffers grow to the largest frame, and never shrink. Small frames keep an idle link small.
const FRAME_BYTES: usize = 2000;

/// Why a session is refused when the hub's copy has changed under the link. A new link mends that.
pub const GAP: &str = "its events do not follow those that the hub holds";

/// From a machine to its hub.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Up {
    /// The first message.
    Hello { allow: Allow, can_start: bool, now: Millis },
    /// Sent at intervals, and at once for each call. It gives the machine's clock.
    Beat { now: Millis },
    /// The hub stores all of it in one transaction, and answers [`Down::Stored`].
    Mirror { sessions: Vec<Mirrored>, deleted: Vec<String> },
    /// The response to a call. Its body follows, which is JSON.
    Reply { call: u64, status: u16 },
    /// A notification for the member's devices, which is of use for this many seconds.
    Push { payload: Value, seconds: u64 },
}

/// From a hub to a machine.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Down {
    /// The answer to `Hello`: what the hub holds, and for how long it keeps a session that has ended.
    Welcome {
        held: Vec<Held>,
        retention: Option<Millis>,
    },
    Beat,
    /// The id of each session that was not stored, with the reason.
    Stored {
        refused: Vec<(String, String)>,
    },
    /// A request to the machine's HTTP API. Its body follows.
    Call(Call),
    /// The sessions that the machine's owner has on screen.
    OnScreen(Vec<String>),
    /// Why the hub is about to close the link.
    Goodbye(String),
}

/// A session's state, and the events that follow those that the hub holds. All of it is masked.
#[derive(Serialize, Deserialize)]
pub struct Mirrored {
    pub session: Session,
    pub events: Vec<Event>,
    pub current: Current,
    /// Set once an ended session has been sent whole. The hub gives it back in [`Held`].
    pub stamp: Option<String>,
}

/// What viewers see of a session, apart from its summary and its events.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Current {
    /// The `seq` of each open request, with the time at which it now expires.
    pub open: Vec<(i64, Option<Millis>)>,
    pub sent: Vec<String>,
    pub held: Option<String>,
    pub streaming: Option<String>,
    /// Whether the machine would resume it for the page.
    pub can_start: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Held {
    pub id: String,
    pub last_seq: i64,
    /// The time of that event. It differs if the machine has lost events and written others in their place.
    pub last_at: Millis,
    pub stamp: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Call {
    pub id: u64,
    /// By the machine's clock. A machine that reads the call later, as after a sleep, refuses it.
    pub not_after: Millis,
    pub method: String,
    /// The path and the query.
    pub target: String,
    pub idempotency_key: Option<String>,
    /// The session that the path names, and that the hub has found the caller to have `role` in.
    pub session: Option<String>,
    /// The id of the member, or of the guest's link.
    pub person: String,
    pub name: String,
    pub role: Role,
}

impl Call {
    /// Whether a machine that is serving this many calls has room for this one. Reads leave room for answers.
    pub fn fits_beside(&self, in_progress: usize) -> bool {
        in_progress < if self.method == "GET" { MAX_READS } else { MAX_CALLS }
    }
}

pub fn encode(message: &impl Serialize, body: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec(message)?;
    bytes.push(b'\n');
    bytes.extend(body);
    Ok(bytes)
}

fn json_line(bytes: &[u8]) -> &[u8] {
    bytes.split(|byte| *byte == b'\n').next().unwrap_or_default()
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8])> {
    let line = json_line(bytes);
    Ok((serde_json::from_slice(line)?, bytes.get(line.len() + 1..).unwrap_or_default()))
}

impl Up {
    /// Refuses crowded JSON unparsed. [`Down`] needs no such check, since it has no field that takes any JSON.
    pub fn decode(bytes: &[u8]) -> Result<(Self, &[u8])> {
        ensure!(json::excess_bytes(json_line(bytes)) <= MAX_UP_EXCESS_BYTES, "it has too many small JSON values");
        decode(bytes)
    }
}

/// The frames that carry an encoded message.
pub fn frames(bytes: Vec<u8>) -> impl Iterator<Item = Message> {
    let bytes = Bytes::from(bytes);
    (0..bytes.len()).step_by(FRAME_BYTES).map(move |start| {
        let (end, kind) =
            (bytes.len().min(start + FRAME_BYTES), if start == 0 { Data::Binary } else { Data::Continue });
        Message::Frame(Frame::message(bytes.slice(start..end), OpCode::Data(kind), end == bytes.len()))
    })
}

/// The settings of an end that receives messages of up to `max_bytes`.
pub fn config(max_bytes: usize) -> WebSocketConfig {
    let buffers = WebSocketConfig::default().read_buffer_size(2048).write_buffer_size(0);
    buffers.max_message_size(Some(max_bytes)).max_frame_size(Some(max_bytes))
}
