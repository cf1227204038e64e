//! The HTTP API and the page: routes, roles and masking, with no sockets and no storage.
//!
//! A machine implements [`Backend`], and a hub only [`Server`]: it relays the other routes to a session's machine.
//! Each drives one [`Exchange`] for each request. The exchange leaves reading the body and waiting to the server,
//! so an async one needs no thread for either.

mod assets;
mod auth;
pub mod backend;
mod context;
mod exchange;
mod handlers;
mod limits;
mod relayed;
mod replays;
pub mod reply;
pub mod routes;
mod view;

pub use backend::{Backend, Server};
pub use context::Context;
pub use exchange::{Api, Exchange};
pub use reply::{Response, Step, malformed_request};
pub use routes::{MAX_BODY_BYTES, describe_routes};
pub use view::View;
