//! Machines, and which hub holds the link of each.

use anyhow::{Result, ensure};
use live_model::access::MAX_NAME_CHARS;
use live_model::clock::{self, Millis};
use live_model::hub::Allow;
use live_model::person::Person;
use live_model::refusal::Refusal;
use live_model::text;
use serde::Serialize;
use serde_json::json;

use super::{access, audit, erase, only};
use crate::db::{FromRow, Row, Sql, Tx};
use crate::topics;

const SELECT: &str = "SELECT m.id, m.name, member, members.name, allow, can_start, m.made_at, seen_at, bytes, link
    FROM machines m JOIN members ON members.id = member";

#[derive(Serialize)]
pub struct Machine {
    pub id: String,
    pub name: String,
    #[serde(skip)]
    pub member: String,
    pub owner: String,
    pub allow: Allow,
    pub can_start: bool,
    pub made_at: Millis,
    /// When its link last opened or closed.
    pub seen_at: Option<Millis>,
    pub bytes: i64,
    pub online: bool,
    #[serde(skip)]
    pub link: Option<String>,
}

impl FromRow for Machine {
    fn from_row(row: &mut Row) -> Result<Self> {
        let (id, name, member, owner, allow) = (row.take()?, row.take()?, row.take()?, row.take()?, row.take_json()?);
        let (can_start, made_at, seen_at, bytes) = (row.take()?, row.take()?, row.take()?, row.take()?);
        let link: Option<String> = row.take()?;
        Ok(Self { id, name, member, owner, allow, can_start, made_at, seen_at, bytes, online: link.is_some(), link })
    }
}

impl Machine {
    /// Whether the page can start a session on it now.
    pub fn starts_sessions(&self) -> bool {
        self.online && self.can_start && self.allow == Allow::All
    }
}

/// One member's machines, or all.
pub fn list(sql: &Sql, member: Option<&str>) -> Result<Vec<Machine>> {
    let whose = if member.is_some() { "member = $1" } else { "$1 IS NULL" };
    sql.all(&format!("{SELECT} WHERE {whose} ORDER BY folded, m.name, m.made_at"), &[&member])
}

pub fn get(sql: &Sql, id: &str) -> Result<Option<Machine>> {
    sql.one(&format!("{SELECT} WHERE m.id = $1"), &[&id])
}

/// The machine that has this name, or else whose id starts with it.
pub fn find(sql: &Sql, member: Option<&str>, wanted: &str) -> Result<Machine> {
    let (named, others): (Vec<_>, Vec<_>) = list(sql, member)?.into_iter().partition(|machine| machine.name == wanted);
    let by_id = others.into_iter().filter(|machine| machine.id.starts_with(wanted));
    only(if named.is_empty() { by_id.collect() } else { named }, "machine", wanted)
}

/// Gives the new machine's id and secret.
pub fn add(tx: &Tx, member: &Person, name: &str, address: &str) -> Result<(String, String)> {
    ensure!(
        !name.is_empty() && text::visible(&text::one_line(name, MAX_NAME_CHARS)) == name,
        Refusal::Invalid(format!("a machine's name has 1 to {MAX_NAME_CHARS} visible characters"))
    );
    let (id, secret) = access::add(tx, access::New::of(access::MACHINE, &member.id, name, address))?;
    let sql = "INSERT INTO machines (id, member, name, made_at) VALUES ($1, $2, $3, $4)";
    tx.run(sql, &[&id, &member.id, &name, &clock::now()])?;
    audit::record(tx, &member.id, "join", &member.name, json!({ "machine": name, "machine_id": id }))?;
    Ok((id, secret))
}

/// Removes a machine with its sessions, and the tokens and links that it has made.
pub fn remove(tx: &Tx, machine: &Machine, by: &str) -> Result<()> {
    let Machine { id, name, member, owner, .. } = machine;
    // This waits for a write of its link.
    tx.run("UPDATE machines SET link = NULL WHERE id = $1", &[id])?;
    wake(tx, id, member)?;
    erase::sessions_of(tx, id)?;
    tx.run("DELETE FROM machines WHERE id = $1", &[id])?;
    tx.run("DELETE FROM access WHERE id = $1", &[id])?;
    tx.wake(topics::access(member));
    audit::record(tx, member, "remove_machine", by, json!({ "machine": name, "machine_id": id, "owner": owner }))
}

/// Wakes the machine's link, and all who see whether it is online.
fn wake(tx: &Tx, id: &str, member: &str) -> Result<()> {
    let sql = "SELECT DISTINCT g.member FROM grants g JOIN sessions s ON s.number = g.session WHERE s.machine = $1";
    tx.all::<String>(sql, &[&id])?.iter().for_each(|member| tx.wake(topics::inbox(member)));
    [topics::link(id), topics::machine(id), topics::inbox(member)].into_iter().for_each(|topic| tx.wake(topic));
    Ok(())
}

/// Makes `link` the machine's one link. An earlier one can write nothing after this.
pub fn link(tx: &Tx, id: &str, hub: &str, link: &str, allow: Allow, can_start: bool) -> Result<Machine> {
    tx.run(
        "UPDATE machines SET hub = $2, link = $3, allow = $4, can_start = $5, seen_at = $6, version = version + 1 WHERE id = $1",
        &[&id, &hub, &link, &serde_json::to_string(&allow)?, &can_start, &clock::now()],
    )?;
    let machine = get(tx, id)?.ok_or_else(|| Refusal::Unauthenticated("this machine has been removed".into()))?;
    wake(tx, id, &machine.member)?;
    Ok(machine)
}

const UNLINK: &str = "UPDATE machines SET hub = NULL, link = NULL, seen_at = $1, version = version + 1";

/// Marks a machine as offline, unless it has a newer link.
pub fn unlink(tx: &Tx, id: &str, link: &str) -> Result<()> {
    let sql = format!("{UNLINK} WHERE id = $2 AND link = $3 RETURNING member");
    tx.one::<String>(&sql, &[&clock::now(), &id, &link])?.map_or(Ok(()), |member| wake(tx, id, &member))
}

/// Notes that this hub is running, and marks as offline the machines of each other hub that was last seen before `since`.
pub fn heartbeat(tx: &Tx, hub: &str, since: Millis) -> Result<()> {
    let now = clock::now();
    tx.run("INSERT INTO hubs VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET seen_at = $2", &[&hub, &now])?;
    let dead: Vec<String> = tx.all("SELECT id FROM hubs WHERE seen_at < $2 AND id != $1", &[&hub, &since])?;
    dead.iter().try_for_each(|dead| retire_hub(tx, dead))
}

pub fn retire_hub(tx: &Tx, hub: &str) -> Result<()> {
    tx.run("DELETE FROM hubs WHERE id = $1", &[&hub])?;
    let unlinked =
        tx.all::<(String, String)>(&format!("{UNLINK} WHERE hub = $2 RETURNING id, member"), &[&clock::now(), &hub])?;
    unlinked.iter().try_for_each(|(id, member)| wake(tx, id, member))
}
