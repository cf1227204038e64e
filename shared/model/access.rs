//! Who may use the server, and in which role.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::clock::Millis;
use crate::hub::Allow;
use crate::person::Person;
use crate::refusal::Refusal;
use crate::text;

pub const CODE_LIFETIME: Duration = Duration::from_secs(5 * 60);
pub const MAX_NAME_CHARS: usize = 64;
const MAX_SHARE_SECONDS: u64 = 10 * 366 * 24 * 3600;
/// Answers are recorded under these names when no person gave them.
const RESERVED_NAMES: &[&str] = &["terminal", "rule", "live"];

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
    /// Someone who acts through the hub, which may do this much. It is never stored.
    Hub(Allow),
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
    /// On a hub: the member who holds it, or who made the share.
    #[serde(skip)]
    pub member: Option<Person>,
}

impl Access {
    /// Who holds it. All of the owner's devices and tokens are one person, and each guest's link is another.
    pub fn person(&self, owner_name: impl Into<String>) -> Person {
        match self.role {
            Role::Owner => Person::owner(owner_name),
            Role::Commenter | Role::Viewer => Person { id: self.id.clone(), name: self.name.clone() },
        }
    }

    pub fn is_through_hub(&self) -> bool {
        matches!(self.kind, AccessKind::Hub(_))
    }

    /// Secrets are masked for guests, and in all that leaves for a hub.
    pub fn sees_secrets(&self) -> bool {
        self.role == Role::Owner && !self.is_through_hub()
    }

    /// Fails for someone who acts through a hub that may not do this much.
    pub fn require(&self, needed: Allow) -> Result<()> {
        let AccessKind::Hub(allowed) = self.kind else { return Ok(()) };
        let reason = format!(
            "this needs `{needed}`, and the machine allows its hub `{allowed}`; to change that, run `live hub allow {needed}` on it"
        );
        ensure!(allowed >= needed, Refusal::Forbidden(reason));
        Ok(())
    }
}

/// Checks the name of a `kind` of person, such as a guest. It goes in brackets before each message that the agent reads.
pub fn check_person_name(name: &str, kind: &str) -> Result<()> {
    let is_plain =
        text::visible(name) == name && text::one_line(name, usize::MAX) == name && !name.contains(['[', ']']);
    ensure!(
        is_plain && (1..=MAX_NAME_CHARS).contains(&name.chars().count()),
        Refusal::Invalid(format!(
            "a {kind}'s name has 1 to {MAX_NAME_CHARS} visible characters, and no square brackets"
        ))
    );
    ensure!(!RESERVED_NAMES.iter().any(|taken| taken.eq_ignore_ascii_case(name)), mistakable(name, kind));
    Ok(())
}

fn mistakable(name: &str, kind: &str) -> Refusal {
    Refusal::Invalid(format!("a {kind} named {name} would be mistaken for you or for live; choose another name"))
}

#[derive(Debug, Deserialize)]
pub struct NewShare {
    #[serde(default)]
    pub role: Role,
    pub name: String,
    /// In seconds.
    pub expires_in: Option<u64>,
}

impl NewShare {
    /// Checks the share, and gives the guest's name and how long the link lasts.
    pub fn checked(&self, owner_name: &str) -> Result<(String, Option<Duration>)> {
        let name = text::one_line(&self.name, usize::MAX);
        ensure!(self.role != Role::Owner, Refusal::Invalid("a guest's role is viewer or commenter".into()));
        check_person_name(&name, "guest")?;
        ensure!(!owner_name.eq_ignore_ascii_case(&name), mistakable(&name, "guest"));
        ensure!(
            self.expires_in.is_none_or(|seconds| (1..=MAX_SHARE_SECONDS).contains(&seconds)),
            Refusal::Invalid("a share expires after one second to ten years".into())
        );
        Ok((name, self.expires_in.map(Duration::from_secs)))
    }
}
