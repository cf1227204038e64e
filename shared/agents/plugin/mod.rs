//! What the agents that load a JavaScript plugin of ours have in common: OpenCode and Pi.
//!
//! The plugin, in `plugins/`, turns its agent's events into reports of one shape, which `plugins/common/types.d.ts`
//! describes. It sends them to the keeper over a socket, and takes orders the same way. It asks `live-gate` about calls.

mod agent;
mod driver;
pub mod gate;
mod link;
mod recorder;
mod source;
mod tools;

pub use agent::HasPlugin;
pub(crate) use agent::agent_methods;
pub use driver::PluginDriver;
pub use link::Link;
pub use recorder::Recorder;
pub use source::{Source, is_drop_in, remove_drop_in};
pub use tools::Tools;
