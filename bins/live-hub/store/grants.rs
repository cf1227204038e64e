//! Sharing a session with a member, or with the team.

use anyhow::{Result, ensure};
use live_model::access::Role;
use live_model::person::Person;
use live_model::refusal::Refusal;
use serde_json::{Value, json};

use super::members::{self, TEAM};
use super::{audit, role_of};
use crate::db::{Sql, Tx};
use crate::topics;

pub fn list(sql: &Sql, session: &str) -> Result<Vec<Value>> {
    let query = "SELECT m.name, g.role FROM grants g JOIN sessions s ON s.number = g.session
        LEFT JOIN members m ON m.id = g.member WHERE s.id = $1 ORDER BY coalesce(m.folded, '')";
    let show =
        |(name, role): (Option<String>, i64)| json!({ "name": name.unwrap_or(TEAM.into()), "role": role_of(role) });
    Ok(sql.all(query, &[&session])?.into_iter().map(show).collect())
}

/// Gives the member `name` a role in a session of `owner`, or with `None` takes it away.
pub fn set(tx: &Tx, owner: &Person, session: &str, name: &str, role: Option<Role>) -> Result<()> {
    let member = if name.eq_ignore_ascii_case(TEAM) { String::new() } else { members::named(tx, name)?.id };
    ensure!(member != owner.id, Refusal::Invalid("this session is yours already".into()));
    ensure!(role != Some(Role::Owner), Refusal::Invalid("the role is viewer or commenter".into()));
    let number =
        tx.one::<i64>("UPDATE sessions SET version = version + 1 WHERE id = $1 RETURNING number", &[&session])?;
    let number = number.ok_or_else(|| Refusal::Unknown("the session has been deleted".into()))?;
    let before =
        tx.one::<i64>("DELETE FROM grants WHERE session = $1 AND member = $2 RETURNING role", &[&number, &member])?;
    match role {
        Some(role) => tx.run("INSERT INTO grants VALUES ($1, $2, $3)", &[&number, &member, &(role as i64)])?,
        None => ensure!(before.is_some(), Refusal::Unknown(format!("this session is not shared with {name}"))),
    }
    tx.wake(topics::session(session));
    tx.wake(topics::inbox(&member));
    let action = if role.is_some() { "share" } else { "unshare" };
    audit::record(tx, &owner.id, action, &owner.name, json!({ "session": session, "member": name, "role": role }))
}
