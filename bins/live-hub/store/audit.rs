//! The audit log. Its entries outlive the sessions, machines and members that they name.

use anyhow::Result;
use live_model::clock::{self, Millis};
use live_model::text;
use serde_json::{Value, json};

use crate::db::{Sql, Tx};

pub const PAGE: usize = 1000;

/// Records what `by` has just done. `member` is the id of the member who may read the entry, beside the admins.
pub fn record(tx: &Tx, member: &str, action: &str, by: &str, mut entry: Value) -> Result<()> {
    (entry["action"], entry["by"]) = (action.into(), by.into());
    record_once(tx, &text::new_id(), member, clock::now(), &entry)
}

/// Of the entries with one key, only the first is kept.
pub fn record_once(tx: &Tx, key: &str, member: &str, at: Millis, entry: &Value) -> Result<()> {
    let sql = "INSERT INTO audit (key, member, at, entry) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
    tx.run(sql, &[&text::digest(key), &member, &at, &entry.to_string()])
}

/// A page of the entries that follow `number`: those of one member, or all.
pub fn after(sql: &Sql, member: Option<&str>, number: i64) -> Result<Vec<Value>> {
    let whose = if member.is_some() { "member = $2" } else { "$2 IS NULL" };
    let query =
        format!("SELECT number, at, entry FROM audit WHERE number > $1 AND {whose} ORDER BY number LIMIT {PAGE}");
    let read = |(number, at, entry): (i64, Millis, String)| {
        let mut entry: Value = serde_json::from_str(&entry)?;
        (entry["number"], entry["at"]) = (json!(number), json!(at));
        Ok(entry)
    };
    sql.all(&query, &[&number, &member])?.into_iter().map(read).collect()
}
