//! Inviting, listing and removing members.

use std::time::Duration;

use anyhow::{Result, ensure};
use live_model::access::check_person_name;
use live_model::clock::{self, Millis};
use live_model::refusal::Refusal;
use live_model::text;
use serde::Serialize;
use serde_json::json;

use super::{access, audit, machines};
use crate::db::{FromRow, Row, Sql, Tx};
use crate::topics;

/// Stands for every member where a session is shared.
pub const TEAM: &str = "team";
const INVITATION_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);
const SELECT: &str = "SELECT id, name, admin, joined, made_at FROM members";

#[derive(Serialize)]
pub struct Member {
    pub id: String,
    pub name: String,
    pub admin: bool,
    /// Whether an invitation has been used.
    pub joined: bool,
    pub made_at: Millis,
}

impl FromRow for Member {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self { id: row.take()?, name: row.take()?, admin: row.take()?, joined: row.take()?, made_at: row.take()? })
    }
}

pub fn list(sql: &Sql) -> Result<Vec<Member>> {
    sql.all(&format!("{SELECT} ORDER BY folded"), &[])
}

pub fn find(sql: &Sql, name: &str) -> Result<Option<Member>> {
    sql.one(&format!("{SELECT} WHERE folded = $1"), &[&name.to_lowercase()])
}

pub fn named(sql: &Sql, name: &str) -> Result<Member> {
    Ok(find(sql, name)?.ok_or_else(|| Refusal::Unknown(format!("no member is named {name}")))?)
}

pub fn is_admin(sql: &Sql, id: &str) -> Result<bool> {
    Ok(sql.one("SELECT admin FROM members WHERE id = $1", &[&id])?.unwrap_or(false))
}

/// Makes the member if need be, and gives a link for them. It never takes `admin` away.
pub fn invite(tx: &Tx, name: &str, admin: bool, address: &str, by: &str) -> Result<String> {
    check_person_name(name, "member")?;
    ensure!(
        !name.eq_ignore_ascii_case(TEAM),
        Refusal::Invalid("`team` stands for all members; choose another name".into())
    );
    tx.run(
        "INSERT INTO members (id, name, folded, admin, made_at) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (folded) DO UPDATE SET admin = CASE WHEN $4 = 1 THEN 1 ELSE members.admin END",
        &[&text::new_id(), &name, &name.to_lowercase(), &admin, &clock::now()],
    )?;
    let member = named(tx, name)?;
    let new = access::New::of(access::CODE, &member.id, "invitation", address);
    let (_, code) = access::add(tx, access::New { lifetime: Some(INVITATION_LIFETIME), ..new })?;
    audit::record(tx, &member.id, "invite", by, json!({ "member": member.name, "admin": member.admin }))?;
    tx.wake(topics::TEAM);
    Ok(format!("{address}/#code={code}"))
}

/// The same for an admin, who must get no way into another's sessions: only the newest link to a new member works.
pub fn invite_new(tx: &Tx, name: &str, admin: bool, address: &str, by: &str) -> Result<String> {
    // The update waits for an invitation that is being used just now.
    let sql = "UPDATE members SET admin = admin WHERE folded = $1 RETURNING id, joined";
    if let Some((id, joined)) = tx.one::<(String, bool)>(sql, &[&name.to_lowercase()])? {
        let reason = format!("{name} is a member already, and makes further links with `live hub pair`");
        ensure!(!joined, Refusal::Forbidden(reason));
        tx.run("DELETE FROM access WHERE member = $1", &[&id])?;
        tx.run("DELETE FROM grants WHERE member = $1", &[&id])?;
    }
    invite(tx, name, admin, address, by)
}

/// Removes a member with their machines, sessions, devices and links.
pub fn remove(tx: &Tx, name: &str, by: &str) -> Result<()> {
    let Member { id, name, .. } = named(tx, name)?;
    machines::list(tx, Some(&id))?.iter().try_for_each(|machine| machines::remove(tx, machine, by))?;
    tx.run("DELETE FROM grants WHERE member = $1", &[&id])?;
    tx.run("DELETE FROM members WHERE id = $1", &[&id])?;
    tx.wake(topics::access(&id));
    tx.wake(topics::TEAM);
    audit::record(tx, &id, "remove_member", by, json!({ "member": name }))
}
