//! Terminals: screens, keys, typing and tmux.

mod alert;
mod client;
pub mod dialog;
pub mod keys;
pub mod popup;
mod reset;
mod screen;
pub mod tmux;
pub mod typing;

pub use alert::AlertStyle;
pub use client::{Request, Response, Terminal};
pub use reset::{RESET_MODES, restore};
pub use screen::{InputMode, Line, Screen};
