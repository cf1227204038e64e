//! Who answered a request, sent a message or made a rule.

/// Checks compare the id. The name is only for display, and two people may share one.
#[derive(Clone, Debug, PartialEq)]
pub struct Person {
    /// `owner`, `agent`, `live`, or the id of a guest's link. Empty if format 1 recorded only a name.
    pub id: String,
    pub name: String,
}

pub const OWNER: &str = "owner";

impl Person {
    /// The owner, on any of their devices.
    pub fn owner(name: impl Into<String>) -> Self {
        Self { id: OWNER.into(), name: name.into() }
    }

    /// A gated agent that runs `live send`. It has the owner's user name, but none of the owner's rights.
    pub fn agent(name: impl Into<String>) -> Self {
        Self { id: "agent".into(), name: name.into() }
    }

    /// `live` itself, passing something on in this name.
    pub fn live(name: impl Into<String>) -> Self {
        Self { id: "live".into(), name: name.into() }
    }

    /// A hub's member or guest. The prefix keeps a hub from naming anyone whom this machine knows.
    pub fn through_hub(id: &str, name: &str) -> Self {
        Self { id: format!("hub-{id}"), name: name.into() }
    }

    pub fn is_owner(&self) -> bool {
        self.id == OWNER
    }
}
