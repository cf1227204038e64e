//! Typing a viewer's text into a terminal so that it stays a message: never a key, a command, the
//! answer to a dialog or part of somebody's draft.

mod keyboard;
mod paste;
mod typist;

pub use keyboard::Keyboard;
pub use paste::{PASTE_DELAY, enter, escape_mentions, keyboard_is_idle, one_line};
pub use typist::{Obstacle, Prompt, Typist};
