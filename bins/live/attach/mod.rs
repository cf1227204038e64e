//! Being a session's terminal: for `live attach`, and for the `live` that started the session.

mod client;
mod key;
mod link;

use live_model::text;
use live_os::program;

pub use client::{Departure, Outcome, Role, run};
pub use key::DetachKey;
pub use link::Link;

/// Tells the person why the session has left this terminal, and how to get it back.
pub fn explain(departure: Departure, session: &str) {
    let cause = match departure {
        Departure::Key | Departure::Signal(_) => "detached",
        Departure::TakenOver => "another terminal took over",
        Departure::Stalled => "detached, since this terminal took no output",
    };
    let id = text::short_id(session);
    program::say(format_args!("{cause} — the session runs on, and `live attach {id}` brings it back"));
}
