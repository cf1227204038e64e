//! Who may use the server: sign-in codes, the owner's devices and tokens, and guests' shares.

use std::time::Duration;

use anyhow::{Result, ensure};
use rusqlite::{Params, params};
use serde::{Deserialize, Serialize};

use super::{Refusal, Store, Tx, json_column};
use crate::clock::{self, Millis};
use crate::{env, secret, text};

pub const CODE_LIFETIME: Duration = Duration::from_secs(5 * 60);
const MAX_NAME_CHARS: usize = 64;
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
    /// Opens nothing by itself. It is traded, once, for a device's token.
    Code,
    Device,
    /// The owner's, for a script.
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
}

#[derive(Debug, Deserialize)]
pub struct NewShare {
    #[serde(default)]
    pub role: Role,
    pub name: String,
    /// In seconds.
    pub expires_in: Option<u64>,
}

impl Store {
    /// All that has been handed out and still holds, oldest first. Codes are left out.
    pub fn access_list(&self) -> Result<Vec<Access>> {
        let mut all = self.access_where("TRUE ORDER BY made_at", [clock::now()])?;
        all.retain(|access| access.kind != AccessKind::Code);
        Ok(all)
    }

    /// What a bearer token opens, if anything.
    pub fn access_of(&self, token: &str) -> Result<Option<Access>> {
        Ok(self.access_with(token)?.filter(|access| access.kind != AccessKind::Code))
    }

    /// The access with this id, unless it is revoked or expired.
    pub fn access(&self, id: &str) -> Result<Option<Access>> {
        Ok(self.access_where("access.id = ?2", params![clock::now(), id])?.pop())
    }

    pub fn access_with(&self, secret: &str) -> Result<Option<Access>> {
        Ok(self.access_where("digest = ?2", params![clock::now(), secret::digest(secret)])?.pop())
    }

    /// `?1` is the time now.
    fn access_where(&self, condition: &str, params: impl Params) -> Result<Vec<Access>> {
        let sql = format!(
            "SELECT access.id, kind, role, name, sessions.id, made_at, expires_at, used_at, push IS NOT NULL
             FROM access LEFT JOIN sessions ON session = number
             WHERE (expires_at IS NULL OR expires_at > ?1) AND {condition}"
        );
        self.all(&sql, params, |row| {
            Ok(Access {
                id: row.get(0)?,
                kind: json_column(row, 1)?,
                role: json_column(row, 2)?,
                name: row.get(3)?,
                session: row.get(4)?,
                made_at: row.get(5)?,
                expires_at: row.get(6)?,
                used_at: row.get(7)?,
                push: row.get(8)?,
            })
        })
    }

    /// A code that signs one of the owner's devices in.
    pub fn new_code(&self) -> Result<String> {
        Ok(self.write(|tx| tx.grant(AccessKind::Code, Role::Owner, "", None, Some(CODE_LIFETIME)))?.1)
    }

    /// Trades a code for a device's token. `None` if the code is wrong, used or expired.
    pub fn sign_in(&self, code: &str, device: &str) -> Result<Option<String>> {
        // Read first, so that wrong codes never hold up the writers.
        let Some(code) = self.access_with(code)?.filter(|found| found.kind == AccessKind::Code) else {
            return Ok(None);
        };
        self.write(|tx| {
            if tx.run("DELETE FROM access WHERE id = ?1", [&code.id])? == 0 {
                return Ok(None);
            }
            Ok(Some(tx.grant(AccessKind::Device, Role::Owner, device, None, None)?.1))
        })
    }

    pub fn new_token(&self, name: &str) -> Result<(Access, String)> {
        self.write(|tx| tx.grant(AccessKind::Token, Role::Owner, name, None, None))
    }

    /// Lets a guest into one session, and gives the guest's token.
    pub fn share(&self, session: &str, share: &NewShare) -> Result<(Access, String)> {
        let invalid = |fault: &str| Refusal::Invalid(fault.into());
        let name = &text::one_line(&share.name, usize::MAX)[..];
        ensure!(share.role != Role::Owner, invalid("a guest's role is viewer or commenter"));
        // The name goes in brackets before each message that the agent reads.
        let plain = text::visible(name) == name && !name.contains(['[', ']']);
        ensure!(
            plain && (1..=MAX_NAME_CHARS).contains(&name.chars().count()),
            invalid(&format!("a guest's name has 1 to {MAX_NAME_CHARS} visible characters, and no square brackets"))
        );
        let owner = env::owner_name();
        ensure!(
            !RESERVED_NAMES.iter().chain([&owner.as_str()]).any(|taken| taken.eq_ignore_ascii_case(name)),
            invalid(&format!("a guest named {name} would be mistaken for you or for live; choose another name"))
        );
        ensure!(
            share.expires_in.is_none_or(|seconds| (1..=MAX_SHARE_SECONDS).contains(&seconds)),
            invalid("a share expires after one second to ten years")
        );
        let lifetime = share.expires_in.map(Duration::from_secs);
        self.write(|tx| tx.grant(AccessKind::Share, share.role, name, Some(tx.session_number(session)?), lifetime))
    }

    /// Revokes the device, token or share whose id starts with `prefix`. A commenter's rules and
    /// waiting messages go with it, since they would have the agent act for the guest later on.
    pub fn revoke(&self, prefix: &str) -> Result<()> {
        self.write(|tx| {
            let id = tx.complete_id("access", "device, token or share", prefix)?;
            if let Some(Access { role: Role::Commenter, session: Some(session), name, .. }) = tx.access(&id)? {
                let number = tx.session_number(&session)?;
                tx.run("DELETE FROM rules WHERE session = ?1 AND made_by = ?2", params![number, name])?;
                let theirs = tx.queued_messages(&session)?.into_iter().filter(|message| message.from == name);
                tx.append(&session, theirs.map(|message| message.failed("its sender's link was revoked")))?;
            }
            tx.run("DELETE FROM access WHERE id = ?1", [id]).map(drop)
        })
    }
}

impl Tx<'_> {
    fn grant(
        &self,
        kind: AccessKind,
        role: Role,
        name: &str,
        session: Option<i64>,
        lifetime: Option<Duration>,
    ) -> Result<(Access, String)> {
        let (id, secret, now) = (text::new_id(), secret::new()?, clock::now());
        self.remove_lapsed_rules()?;
        self.run("DELETE FROM access WHERE expires_at <= ?1", [now])?;
        self.run(
            "INSERT INTO access VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, NULL, NULL)",
            params![
                id,
                secret::digest(&secret),
                serde_json::to_string(&kind)?,
                serde_json::to_string(&role)?,
                text::one_line(name, MAX_NAME_CHARS),
                session,
                now,
                lifetime.map(|lifetime| now + lifetime.as_millis() as Millis),
            ],
        )?;
        Ok((self.access_where("access.id = ?2", params![now, id])?.remove(0), secret))
    }
}
