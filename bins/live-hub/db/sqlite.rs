//! The store of a hub that runs alone.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rusqlite::types::ValueRef;

use super::connection::{Connection, Param, Value};

const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Sqlite {
    connection: rusqlite::Connection,
    is_durable: bool,
}

pub fn open(path: &Path) -> Result<Sqlite> {
    let open = || -> Result<_> {
        let connection = rusqlite::Connection::open(path)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.set_prepared_statement_cache_capacity(100);
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;
             PRAGMA secure_delete = ON; PRAGMA cache_size = -512",
        )?;
        Ok(Sqlite { connection, is_durable: true })
    };
    open().with_context(|| format!("cannot use {}", path.display()))
}

impl Connection for Sqlite {
    fn query(&mut self, sql: &str, params: &[Param]) -> Result<Vec<Vec<Value>>> {
        let mut statement = self.connection.prepare_cached(&sql.replace('$', "?"))?;
        let columns = statement.column_count();
        for (index, param) in (1..).zip(params) {
            match param {
                Param::Int(number) => statement.raw_bind_parameter::<usize, _>(index, number)?,
                Param::Text(text) => statement.raw_bind_parameter(index, text.as_deref())?,
                Param::Bytes(bytes) => statement.raw_bind_parameter(index, bytes)?,
            }
        }
        let read = |row: &rusqlite::Row, column| {
            Ok(match row.get_ref(column)? {
                ValueRef::Null => Value::Null,
                ValueRef::Integer(number) => Value::Int(number),
                ValueRef::Text(text) => Value::Text(String::from_utf8(text.into())?),
                ValueRef::Blob(bytes) => Value::Bytes(bytes.into()),
                ValueRef::Real(_) => bail!("no column holds a fraction"),
            })
        };
        let rows = statement.raw_query();
        rows.and_then(|row| (0..columns).map(|column| read(row, column)).collect()).collect()
    }

    fn batch(&mut self, sql: &str) -> Result<()> {
        Ok(self.connection.execute_batch(sql)?)
    }

    fn begin(&mut self, durable: bool) -> Result<()> {
        if durable != self.is_durable {
            self.batch(if durable { "PRAGMA synchronous = FULL" } else { "PRAGMA synchronous = NORMAL" })?;
            self.is_durable = durable;
        }
        self.batch("BEGIN IMMEDIATE")
    }

    /// A transaction holds the whole file already.
    fn lock_schema(&mut self) -> Result<()> {
        Ok(())
    }

    fn migrate(&mut self, sql: &str) -> Result<()> {
        self.batch(&sql.replace("SERIAL", "INTEGER PRIMARY KEY AUTOINCREMENT"))
    }

    /// There are no other hubs.
    fn notify(&mut self, _: &[&str]) -> Result<()> {
        Ok(())
    }

    fn scrub(&mut self) -> Result<()> {
        self.batch("PRAGMA wal_checkpoint(TRUNCATE)")
    }

    fn is_broken(&self) -> bool {
        !self.connection.is_autocommit()
    }
}
