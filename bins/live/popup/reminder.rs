//! Saying that requests still wait, after the popup was closed on them.

use anyhow::Result;
use live_model::clock::Millis;
use live_model::event::Event;
use live_store::Store;
use live_terminal::keys::{Key, RECALL, RECALL_NAME};

use super::console::{self, Console};
use super::view;
use crate::render::Deadline;

pub const SHOWN_FOR: Millis = 4000;

/// The deadline that comes first.
pub fn first_deadline(open: &[Event]) -> Option<Deadline> {
    open.iter().filter_map(|open| Deadline::of(&open.content.body)).min_by_key(|deadline| deadline.remind_at())
}

/// It holds no text of the agent's, so it can go into a tmux command.
pub fn text(open: &[Event], recallable: bool) -> String {
    let what =
        if open.len() == 1 { "A request still waits".into() } else { format!("{} requests still wait", open.len()) };
    let time = first_deadline(open).map(|deadline| format!(" ({} left)", deadline.left())).unwrap_or_default();
    let how = if recallable { format!("{RECALL_NAME} reopens the popup") } else { "See `live pending`".into() };
    format!("{what}{time}. {how}.")
}

/// Shows the text in a popup of its own, until any key. All keys but the recall key go to the agent.
/// Returns whether that one was pressed.
pub fn show(console: &mut Console, store: &Store, session: &str, open: &[Event]) -> Result<bool> {
    let (until, waiting) = (console.now() + SHOWN_FOR, store.open_request_ids(session)?);
    while console.now() < until && !console.is_ending() && store.open_request_ids(session)? == waiting {
        console::draw(&view::frame(&view::note(&text(open, true), console::size().0)));
        console.wait(Some(until))?;
        let mut presses = console.keyboard.read(console.now());
        let pressed = presses.iter().any(|press| press.key != Key::Report);
        let recalled = presses.iter().any(|press| press.key == RECALL);
        presses.retain(|press| press.key != RECALL);
        console.keyboard.pass_on(&presses)?;
        if pressed {
            return Ok(recalled);
        }
    }
    Ok(false)
}
