//! Calls that one hub passes to another. Each is for one link, so none waits for a machine to come back.
//!
//! Taking or withdrawing a call must wait for the disk. If a crash of the database undid either, the call could be
//! served twice, or after its caller was told that nothing was done.

use anyhow::Result;
use live_model::clock::{self, Millis};

use crate::db::{Sql, Tx};
use crate::topics;

/// A call that is older is not taken, since the hub that made it may have died before it could withdraw it.
const MAX_AGE: Millis = 10_000;
const KEPT_FOR: Millis = 5 * 60 * 1000;

pub fn add(tx: &Tx, id: &str, machine: &str, link: &str, request: &[u8]) -> Result<()> {
    tx.wake(topics::link(machine));
    tx.run(
        "INSERT INTO calls (id, link, made_at, request) VALUES ($1, $2, $3, $4)",
        &[&id, &link, &clock::now(), &request],
    )
}

pub fn any_waits(sql: &Sql, link: &str) -> Result<bool> {
    Ok(sql.one::<i64>("SELECT 1 FROM calls WHERE link = $1 AND taken = 0 LIMIT 1", &[&link])?.is_some())
}

/// The id and request of each call that waits for this link.
pub fn take(tx: &Tx, link: &str) -> Result<Vec<(String, Vec<u8>)>> {
    let sql = "UPDATE calls SET taken = 1 WHERE link = $1 AND taken = 0 AND made_at > $2 RETURNING id, request";
    tx.all(sql, &[&link, &(clock::now() - MAX_AGE)])
}

/// False if the call has been taken already.
pub fn withdraw(tx: &Tx, id: &str) -> Result<bool> {
    Ok(tx.one::<i64>("DELETE FROM calls WHERE id = $1 AND taken = 0 RETURNING 1", &[&id])?.is_some())
}

pub fn reply(tx: &Tx, id: &str, status: u16, body: &[u8]) -> Result<()> {
    tx.wake(topics::reply(id));
    tx.run("UPDATE calls SET status = $2, reply = $3 WHERE id = $1", &[&id, &i64::from(status), &body])
}

/// The status and body of the reply, if it has come.
pub fn collect(tx: &Tx, id: &str) -> Result<Option<(i64, Vec<u8>)>> {
    tx.one("DELETE FROM calls WHERE id = $1 AND status IS NOT NULL RETURNING status, reply", &[&id])
}

pub fn delete_abandoned(tx: &Tx) -> Result<()> {
    tx.run("DELETE FROM calls WHERE made_at < $1", &[&(clock::now() - KEPT_FOR)])
}
