//! Codes, tokens and guests' links.

use std::time::Duration;

use anyhow::{Result, ensure};
use live_api::backend::PushSubscription;
use live_model::access::{Access, AccessKind, MAX_NAME_CHARS, Role};
use live_model::clock::{self, Millis};
use live_model::person::Person;
use live_model::proof::HINT_BYTES;
use live_model::refusal::Refusal;
use live_model::{secret, text};

use super::{only, role_of};
use crate::db::{FromRow, Row, Sql, ToParam, Tx};
use crate::topics;

pub const CODE: &str = "code";
pub const DEVICE: &str = "device";
pub const TOKEN: &str = "token";
pub const SHARE: &str = "share";
/// A machine's secret. Its id is the machine's.
pub const MACHINE: &str = "machine";

const MAX_PER_MEMBER: i64 = 5000;

pub struct New<'a> {
    pub kind: &'static str,
    pub member: &'a str,
    pub name: &'a str,
    pub address: &'a str,
    /// The session and role of a guest.
    pub share: Option<(&'a str, Role)>,
    /// The access whose end also ends this one.
    pub made_by: Option<&'a str>,
    pub lifetime: Option<Duration>,
}

impl<'a> New<'a> {
    pub fn of(kind: &'static str, member: &'a str, name: &'a str, address: &'a str) -> Self {
        Self { kind, member, name, address, share: None, made_by: None, lifetime: None }
    }
}

/// Gives the id and the secret.
pub fn add(tx: &Tx, new: New) -> Result<(String, String)> {
    let New { kind, member, name, address, share, made_by, lifetime } = new;
    let count: Option<i64> = tx.one("SELECT count(*) FROM access WHERE member = $1", &[&member])?;
    ensure!(
        count < Some(MAX_PER_MEMBER),
        Refusal::TooMany(format!("a member has at most {MAX_PER_MEMBER} machines, devices, tokens and links"))
    );
    let (id, secret, now) = (text::new_id(), secret::new()?, clock::now());
    let name = text::visible(&text::one_line(name, MAX_NAME_CHARS));
    let (session, role) = (share.map(|(session, _)| session), share.map_or(Role::Owner, |(_, role)| role) as i64);
    let expires_at = lifetime.map(|lifetime| now + lifetime.as_millis() as Millis);
    tx.run(
        "INSERT INTO access (id, digest, kind, member, role, name, session, made_by, address, made_at, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
        &[&id, &text::digest(&secret), &kind, &member, &role, &name, &session, &made_by, &address, &now, &expires_at],
    )?;
    tx.wake(topics::access(member));
    Ok((id, secret))
}

struct Found(Access);

impl FromRow for Found {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self(Access {
            id: row.take()?,
            kind: match &*row.take::<String>()? {
                CODE => AccessKind::Code,
                DEVICE => AccessKind::Device,
                SHARE => AccessKind::Share,
                _ => AccessKind::Token,
            },
            role: role_of(row.take()?),
            name: row.take()?,
            session: row.take()?,
            made_at: row.take()?,
            expires_at: row.take()?,
            used_at: row.take()?,
            push: row.take()?,
            made_by: row.take()?,
            address: row.take()?,
            member: Some(Person { id: row.take()?, name: row.take()? }),
        }))
    }
}

/// Those that have not expired, by a condition on `$2`.
fn select(sql: &Sql, condition: &str, value: &dyn ToParam) -> Result<Vec<Access>> {
    let query = format!(
        "SELECT a.id, kind, role, a.name, session, a.made_at, expires_at, used_at, push IS NOT NULL, made_by, address,
            m.id, m.name
         FROM access a JOIN members m ON m.id = a.member WHERE (expires_at IS NULL OR expires_at > $1) AND {condition}"
    );
    Ok(sql.all(&query, &[&clock::now(), value])?.into_iter().map(|Found(access)| access).collect())
}

pub fn of_token(sql: &Sql, token: &str) -> Result<Option<Access>> {
    Ok(select(sql, "digest = $2 AND kind != 'code'", &text::digest(token))?.pop())
}

pub fn of_machine_secret(sql: &Sql, secret: &str) -> Result<Option<Access>> {
    Ok(select(sql, "digest = $2 AND kind = 'machine'", &text::digest(secret))?.pop())
}

pub fn is_valid(sql: &Sql, access: &Access) -> Result<bool> {
    let has_expired = access.expires_at.is_some_and(|at| at <= clock::now());
    Ok(!has_expired && sql.one::<i64>("SELECT 1 FROM access WHERE id = $1", &[&access.id])?.is_some())
}

/// A member's devices, tokens and shares, oldest first.
pub fn list(sql: &Sql, member: &str) -> Result<Vec<Access>> {
    select(sql, "member = $2 AND kind IN ('device', 'token', 'share') ORDER BY a.made_at", &member)
}

/// The digest of the secret whose digest starts with `hint`.
pub fn digest_by_hint(sql: &Sql, hint: &str) -> Result<Option<Vec<u8>>> {
    let query = "SELECT digest FROM access WHERE digest >= $1 AND digest < $1 || '~' AND (expires_at IS NULL OR expires_at > $2)";
    let found = if hint.len() == HINT_BYTES * 2 { sql.one::<String>(query, &[&hint, &clock::now()])? } else { None };
    let bytes =
        |hex: String| (0..hex.len()).step_by(2).map(|at| Ok(u8::from_str_radix(&hex[at..at + 2], 16)?)).collect();
    found.map(bytes).transpose()
}

/// Uses a code up, and gives its member and address.
pub fn spend_code(tx: &Tx, code: &str) -> Result<Option<(Person, String)>> {
    let sql = "DELETE FROM access WHERE digest = $1 AND kind = 'code' AND expires_at > $2 RETURNING member, address";
    let Some((id, address)) = tx.one::<(String, String)>(sql, &[&text::digest(code), &clock::now()])? else {
        return Ok(None);
    };
    let name = tx.one("UPDATE members SET joined = 1 WHERE id = $1 RETURNING name", &[&id])?;
    Ok(name.map(|name| (Person { id, name }, address)))
}

pub fn mark_used(tx: &Tx, id: &str) -> Result<()> {
    tx.run("UPDATE access SET used_at = $2 WHERE id = $1", &[&id, &clock::now()])
}

/// Ends a device, token or share, and all that it has made.
pub fn revoke(tx: &Tx, member: &str, prefix: &str) -> Result<Access> {
    let matching = list(tx, member)?.into_iter().filter(|access| access.id.starts_with(prefix));
    let access = only(matching.collect(), "device or link", prefix)?;
    tx.run("DELETE FROM access WHERE id = $1", &[&access.id])?;
    tx.wake(topics::access(member));
    Ok(access)
}

/// A browser that has signed in again has the same subscription, which must not get every push twice.
pub fn set_push(tx: &Tx, member: &str, id: &str, subscription: Option<&PushSubscription>) -> Result<()> {
    let json = subscription.map(serde_json::to_string).transpose()?;
    subscription.map_or(Ok(()), |subscription| forget_push(tx, member, subscription))?;
    tx.run("UPDATE access SET push = $2 WHERE id = $1", &[&id, &json])
}

pub fn forget_push(tx: &Tx, member: &str, subscription: &PushSubscription) -> Result<()> {
    tx.run(
        "UPDATE access SET push = NULL WHERE member = $1 AND push = $2",
        &[&member, &serde_json::to_string(subscription)?],
    )
}

/// The newest few of a member's subscriptions.
pub fn push_subscriptions(sql: &Sql, member: &str) -> Result<Vec<PushSubscription>> {
    let query = "SELECT push FROM access WHERE member = $1 AND push IS NOT NULL ORDER BY made_at DESC LIMIT 10";
    sql.all::<String>(query, &[&member])?.iter().map(|json| Ok(serde_json::from_str(json)?)).collect()
}

pub fn delete_expired(tx: &Tx) -> Result<()> {
    tx.run("DELETE FROM access WHERE expires_at < $1", &[&clock::now()])
}
