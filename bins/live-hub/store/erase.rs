//! Deleting sessions. Their rows go at once, and their events in steps.

use anyhow::Result;
use live_model::clock::Millis;

use crate::db::{Sql, Tx};
use crate::topics;

const STEP_EVENTS: i64 = 500;

/// Deletes a session, if it is this machine's.
pub fn session(tx: &Tx, machine: &str, id: &str) -> Result<()> {
    tx.run("UPDATE machines SET version = version + 1 WHERE id = $1", &[&machine])?;
    let sql = "SELECT number, member, bytes + state_bytes FROM sessions WHERE id = $1 AND machine = $2";
    let Some((number, member, bytes)) = tx.one::<(i64, String, i64)>(sql, &[&id, &machine])? else { return Ok(()) };
    let shared_with: Vec<String> = tx.all("DELETE FROM grants WHERE session = $1 RETURNING member", &[&number])?;
    shared_with.iter().chain([&member]).for_each(|member| tx.wake(topics::inbox(member)));
    tx.run("UPDATE machines SET bytes = bytes - $2 WHERE id = $1", &[&machine, &bytes])?;
    tx.run("DELETE FROM sessions WHERE number = $1", &[&number])?;
    tx.run("INSERT INTO erasures VALUES ($1)", &[&number])?;
    tx.wake(topics::session(id));
    tx.wake(topics::ERASE);
    Ok(())
}

/// Call this before deleting a machine, or its events would stay.
pub fn sessions_of(tx: &Tx, machine: &str) -> Result<()> {
    tx.wake(topics::ERASE);
    tx.run("INSERT INTO erasures SELECT number FROM sessions WHERE machine = $1", &[&machine])
}

/// The machine and id of some of the sessions that ended before `time`.
pub fn ended_before(sql: &Sql, time: Millis) -> Result<Vec<(String, String)>> {
    sql.all("SELECT machine, id FROM sessions WHERE ended_at < $1 LIMIT 1000", &[&time])
}

/// Erases some events of a deleted session. False if there were none left.
pub fn step(tx: &Tx) -> Result<bool> {
    let Some(session) = tx.one::<i64>("SELECT session FROM erasures LIMIT 1", &[])? else { return Ok(false) };
    let last: Option<i64> = tx.one("SELECT max(seq) FROM events WHERE session = $1", &[&session])?.flatten();
    let kept = last.unwrap_or(0) - STEP_EVENTS;
    tx.run("DELETE FROM events WHERE session = $1 AND seq > $2", &[&session, &kept])?;
    tx.run("DELETE FROM requests WHERE session = $1 AND seq > $2", &[&session, &kept])?;
    if kept <= 0 {
        tx.run("DELETE FROM erasures WHERE session = $1", &[&session])?;
    }
    Ok(true)
}
