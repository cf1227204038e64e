//! The link between a machine and its hub: the protocol, and the machine's end of it.

mod endpoint;
pub mod membership;
pub mod protocol;
mod socket;

pub use endpoint::{Endpoint, trusted_roots};
pub use membership::Membership;
pub use socket::Socket;
