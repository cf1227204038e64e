//! A message from a viewer to an agent.

use crate::event::{Body, NewEvent};

pub const MAX_MESSAGE_BYTES: usize = 256 * 1024;

#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub id: String,
    pub from: String,
    pub text: String,
    /// False for a message from a guest, from the agent or from `live` itself.
    pub by_owner: bool,
}

impl Message {
    /// The text for the agent. With the sender in front it can never be read as `!cmd` or `/cmd`.
    pub fn signed(&self) -> String {
        format!("[{}] {}", self.from, self.text)
    }

    /// The event that says that the agent has it.
    pub fn delivered(&self) -> NewEvent {
        NewEvent::new(Body::MessageDelivered { message: self.id.clone() })
    }

    pub fn failed(&self, reason: &str) -> NewEvent {
        NewEvent::new(Body::MessageFailed { message: self.id.clone(), reason: reason.into() })
    }
}
