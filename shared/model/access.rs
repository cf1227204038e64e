//! Who may use the server, and in which role.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::clock::Millis;
use crate::person::Person;

pub const CODE_LIFETIME: Duration = Duration::from_secs(5 * 60);

/// Each role can do all that those before it can.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    #[default]
    Viewer,
    Commenter,
    Owner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AccessKind {
    /// A single-use sign-in code, exchanged for a device's token.
    Code,
    Device,
    /// The owner's token for a script.
    Token,
    Share,
}

#[derive(Clone, Debug, Serialize)]
pub struct Access {
    pub id: String,
    pub kind: AccessKind,
    pub role: Role,
    pub name: String,
    /// The one session that a guest sees.
    pub session: Option<String>,
    pub made_at: Millis,
    pub expires_at: Option<Millis>,
    pub used_at: Option<Millis>,
    /// Whether it gets notifications.
    pub push: bool,
    /// The device or token that made this share. Revoking that revokes the share.
    pub made_by: Option<String>,
    /// The origin that its holder was given.
    pub address: Option<String>,
}

impl Access {
    /// Who holds it. All of the owner's devices and tokens are one person, and each guest's link is another.
    pub fn person(&self, owner_name: impl Into<String>) -> Person {
        match self.role {
            Role::Owner => Person::owner(owner_name),
            Role::Commenter | Role::Viewer => Person { id: self.id.clone(), name: self.name.clone() },
        }
    }
}

#[derive(Debug, Deserialize)]
pub struct NewShare {
    #[serde(default)]
    pub role: Role,
    pub name: String,
    /// In seconds.
    pub expires_in: Option<u64>,
}
