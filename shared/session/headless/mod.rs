//! Running an agent with no terminal, over a protocol of JSON lines.
//!
//! An agent's module gives a [`Harness`], which prepares the command and makes a [`Conversation`].
//! The launcher starts the program and calls the conversation, always from one thread, with a
//! [`Run`] that does what is the same for every agent: recording, streaming, asking and planning.

mod asking;
mod child;
mod harness;
mod model;
mod peer;
mod plan_state;
mod planning;
mod requests;
mod rpc;
mod run;
mod steering;
mod stream;
mod streaming;
mod turns;

pub use harness::{Conversation, Harness};
pub use model::{EFFORT, MODELS, Model};
pub use peer::{Peer, Stopper};
pub use plan_state::Planning;
pub use planning::EMULATED_PLAN_MODE;
pub use requests::{Asked, Verdict};
pub use rpc::RpcError;
pub use run::Run;
pub use turns::Turns;
