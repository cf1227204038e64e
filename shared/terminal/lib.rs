//! Terminals: screens, keys, attaching, typing and tmux.

mod alert;
pub mod attach;
mod client;
pub mod console;
pub mod dialog;
pub mod fd;
pub mod keys;
pub mod leader;
pub mod popup;
mod reset;
mod screen;
pub mod tmux;
pub mod typing;

pub use alert::AlertStyle;
pub use client::{Request, Response, Terminal};
pub use reset::{RESET_ANY_SCREEN, restore};
pub use screen::{InputMode, Line, Screen};
