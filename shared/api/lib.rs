//! The HTTP API and the page: routes, roles and masking, with no sockets and no storage.
//!
//! A server implements [`Backend`] for its storage, and drives one [`Exchange`] for each request. The exchange
//! leaves reading the body and waiting for changes to the server, so an async one needs no thread for either.

mod assets;
mod auth;
pub mod backend;
mod context;
mod exchange;
mod handlers;
mod limits;
mod replays;
mod reply;
mod routes;
mod view;

pub use backend::Backend;
pub use exchange::{Api, Exchange};
pub use reply::{Response, Step, malformed_request};
pub use routes::{MAX_BODY_BYTES, describe_routes};
