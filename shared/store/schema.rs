//! Opening the database file: creating it, migrating it, or refusing it.

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rusqlite::Connection;
use rusqlite::config::DbConfig;

use super::{BUSY_TIMEOUT, engine};
use live_os::home::Home;
use live_os::lock::Lock;
use live_os::{env, suspend};

/// Step N takes the format from version N + 1 to N + 2 in one transaction, so a killed step is simply run again.
/// A released step never changes. A new log is made in the newest format, from `schema.sql`.
const MIGRATIONS: &[&str] = &[include_str!("schema-2.sql"), include_str!("schema-3.sql"), include_str!("schema-4.sql")];
const VERSION: i64 = MIGRATIONS.len() as i64 + 1;

/// SQLite's default.
const PAGE_BYTES: i64 = 4096;

/// `secure_delete` overwrites deleted text. The size limit stops a burst of writes from leaving a huge WAL, and is
/// above the WAL's usual size at a checkpoint. On macOS only a full sync reaches the disk.
const SETTINGS: &str = "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON;
    PRAGMA journal_size_limit = 8388608; PRAGMA checkpoint_fullfsync = ON";

pub fn open(home: &Home, path: &Path, busy_timeout: Duration) -> Result<Connection> {
    if !path.exists() {
        // SQLite would make it readable by all. Only a new file is opened here: closing a
        // descriptor drops the locks that this process's other connections hold on the file.
        let _ = OpenOptions::new().write(true).create_new(true).mode(0o600).open(path);
    }
    let _no_suspend = suspend::defer_stops();
    engine::configure();
    let connection = Connection::open(path)?;
    connection.busy_timeout(busy_timeout)?;
    // Until the file is known to be ours, closing it must not write to it.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    if version(&connection)? < VERSION {
        // Processes that race to create the file fail despite the busy time-out.
        let _lock = Lock::take(&home.join("schema.lock"), BUSY_TIMEOUT)?.context("another process is upgrading it")?;
        migrate(&connection)?;
    }
    connection.execute_batch(SETTINGS)?;
    limit_size(&connection, env::max_log_mib()?)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    Ok(connection)
}

/// Makes writes that would grow the file past this size fail as they do on a full disk.
pub(super) fn limit_size(connection: &Connection, mebibytes: u32) -> Result<()> {
    let pages = (i64::from(mebibytes) * (1 << 20) / PAGE_BYTES).min(u32::MAX.into());
    Ok(connection.pragma_update(None, "max_page_count", pages)?)
}

fn version(connection: &Connection) -> Result<i64> {
    let found: i64 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    ensure!(
        found <= VERSION,
        "a newer version of live wrote it (format {found}, this one reads {VERSION}); upgrade live"
    );
    Ok(found)
}

fn migrate(connection: &Connection) -> Result<()> {
    let found = version(connection)?;
    if found <= 0 {
        let tables: i64 = connection.query_row("SELECT count(*) FROM sqlite_schema", [], |row| row.get(0))?;
        ensure!(found == 0 && tables == 0, "it is another program's database");
        connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")?;
        return run_step(connection, include_str!("schema.sql"), VERSION);
    }
    // The old search index holds pieces of text, which must not stay in free pages.
    connection.execute_batch("PRAGMA secure_delete = ON")?;
    (found..VERSION).try_for_each(|from| run_step(connection, MIGRATIONS[from as usize - 1], from + 1))
}

fn run_step(connection: &Connection, sql: &str, version: i64) -> Result<()> {
    Ok(connection.execute_batch(&format!("BEGIN IMMEDIATE; {sql}; PRAGMA user_version = {version}; COMMIT"))?)
}
