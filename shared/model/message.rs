//! A message from a viewer to an agent.

use crate::event::{Body, NewEvent};
use crate::person::Person;

pub const MAX_MESSAGE_BYTES: usize = 256 * 1024;

#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub id: String,
    pub from: Person,
    pub text: String,
}

impl Message {
    /// The text for the agent. With the sender in front it can never be read as `!cmd` or `/cmd`.
    pub fn signed(&self) -> String {
        format!("[{}] {}", self.from.name, self.text)
    }

    /// The receipt that says the agent has the message.
    pub fn delivered(&self) -> NewEvent {
        NewEvent::new(Body::MessageDelivered { message: self.id.clone(), shown: false })
    }

    /// The receipt of a message that was only put on the terminal.
    pub fn shown(&self) -> NewEvent {
        NewEvent::new(Body::MessageDelivered { message: self.id.clone(), shown: true })
    }

    pub fn failed(&self, reason: &str) -> NewEvent {
        NewEvent::new(Body::MessageFailed { message: self.id.clone(), reason: reason.into() })
    }
}
