//! Who is watching each session, through any hub.

use std::collections::BTreeSet;

use anyhow::Result;
use live_model::clock::{self, Millis};

use crate::db::{Sql, Tx};
use crate::topics;

pub fn names(sql: &Sql, session: &str) -> Result<BTreeSet<String>> {
    let query = "SELECT name FROM watchers WHERE session = $1 AND until > $2";
    Ok(sql.all(query, &[&session, &clock::now()])?.into_iter().collect())
}

/// Notes that `access` watches until this time, which is now for one that leaves.
pub fn note(tx: &Tx, session: &str, access: &str, name: &str, until: Millis) -> Result<()> {
    let before = names(tx, session)?;
    let sql =
        "INSERT INTO watchers VALUES ($1, $2, $3, $4, NULL) ON CONFLICT (session, access) DO UPDATE SET until = $4";
    tx.run(sql, &[&session, &access, &name, &until])?;
    if names(tx, session)? != before {
        tx.wake(topics::session(session));
    }
    Ok(())
}

/// Has the session's machine told whether its owner is looking, so that it holds its notifications back.
pub fn set_on_screen(tx: &Tx, session: &str, access: &str, visible: bool) -> Result<()> {
    let Some(machine) = tx.one::<String>("SELECT machine FROM sessions WHERE id = $1", &[&session])? else {
        return Ok(());
    };
    tx.wake(topics::link(&machine));
    let sql = "UPDATE watchers SET on_screen_of = $3 WHERE session = $1 AND access = $2";
    tx.run(sql, &[&session, &access, &visible.then_some(machine)])
}

pub fn on_screen(sql: &Sql, machine: &str) -> Result<Vec<String>> {
    sql.all("SELECT DISTINCT session FROM watchers WHERE on_screen_of = $1 AND until > $2", &[&machine, &clock::now()])
}

pub fn delete_expired(tx: &Tx) -> Result<()> {
    tx.run("DELETE FROM watchers WHERE until < $1", &[&clock::now()])
}
