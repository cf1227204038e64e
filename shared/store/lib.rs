//! The event log: one SQLite file that every process opens for itself.
//!
//! Reads are methods of [`Store`]. Writes are methods of [`Tx`], inside [`Store::write`].
//! No SQL and no connection leaves this crate.

mod access;
mod change;
mod conversations;
mod delete;
mod engine;
mod events;
mod fault;
mod gaps;
mod gating;
mod listing;
mod marks;
mod masking;
mod messages;
mod notes;
mod orders;
mod pack;
mod packing;
mod pictures;
mod policies;
mod push;
mod reap;
mod record;
mod requests;
mod rows;
mod rules;
mod schema;
mod search;
mod sessions;
mod spool;
pub mod start;
mod summary;
mod timeouts;
mod trust;
mod writer;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::Deref;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rusqlite::{Connection, OptionalExtension, Params, Row, Transaction, TransactionBehavior};
use serde::de::DeserializeOwned;

pub use change::Change;
pub use delete::Stage;
pub use fault::Fault;
pub use gaps::LOSING_EVENTS;
pub use marks::Mark;
pub use masking::secret_notes;
pub use notes::{CONVERSATION, FOR_NEXT_TURN, GATED_BY_DROP_IN, TOOL_HOST, TRANSCRIPT};
pub use policies::Policies;
pub use requests::Settled;
pub use search::Search;
pub use sessions::NewSession;
pub use spool::spool;

// The data that the operations take and return.
pub use live_model::access::{Access, AccessKind, CODE_LIFETIME, NewShare, Role};
pub use live_model::decision::Decision;
pub use live_model::event::Page;
pub use live_model::message::{MAX_MESSAGE_BYTES, Message};
pub use live_model::need::Need;
pub use live_model::order::{Order, check_name};
pub use live_model::person::Person;
pub use live_model::refusal::Refusal;
pub use live_model::rule::StoredRule;
pub use live_model::search::{Hit, searchable};
pub use live_model::session::{Gating, STREAMING, Session, State};

use live_os::home::Home;
use live_os::{doorbell, suspend};

/// How long a write waits for the write lock.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

/// How long a write waits for the lock when its work can be done later.
const SHORT_BUSY_TIMEOUT: Duration = Duration::from_millis(500);

pub struct Store {
    connection: Connection,
    home: Home,
}

impl Store {
    pub fn open(home: &Home) -> Result<Self> {
        Self::open_with_timeout(home, BUSY_TIMEOUT)
    }

    pub fn open_with_timeout(home: &Home, busy_timeout: Duration) -> Result<Self> {
        let path = home.join("live.db");
        let connection =
            schema::open(home, &path, busy_timeout).with_context(|| format!("cannot use {}", path.display()))?;
        Ok(Self { connection, home: home.clone() })
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// Runs `work` in one transaction, then rings the doorbells. Every session's hooks wait
    /// meanwhile, so `work` does no other I/O.
    pub fn write<T>(&self, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        self.commit(work).map_err(|error| match Fault::of(&error) {
            Some(Fault::Full) => error.context(Fault::Full),
            Some(Fault::Locked) => Fault::Locked.into(),
            _ => error,
        })
    }

    fn commit<T>(&self, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        let tx = Tx { store: self, touched: RefCell::default(), imported: RefCell::default() };
        let result = {
            let _no_suspend = suspend::defer_stops();
            // Immediate: a deferred transaction that reads and then writes fails without waiting.
            let transaction = Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)?;
            let result = work(&tx)?;
            transaction.commit()?;
            result
        };
        for file in tx.imported.take() {
            let _ = std::fs::remove_file(file);
        }
        doorbell::ring(&self.home, tx.touched.borrow().iter().map(String::as_str));
        Ok(result)
    }

    /// One write of a long job. It sleeps afterwards so that other writers get the lock.
    fn write_step<T>(&self, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        let mut began = Instant::now();
        let result = self.write(|tx| {
            began = Instant::now();
            work(tx)
        })?;
        std::thread::sleep(began.elapsed() / 2);
        Ok(result)
    }

    /// Runs `work` with a short wait for the write lock.
    pub fn with_short_timeout<T>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        self.with_busy_timeout(SHORT_BUSY_TIMEOUT, work)
    }

    fn with_busy_timeout<T>(&self, timeout: Duration, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let usual: u32 = self.connection.pragma_query_value(None, "busy_timeout", |row| row.get(0))?;
        self.connection.busy_timeout(timeout)?;
        let result = work(self);
        self.connection.busy_timeout(Duration::from_millis(usual.into()))?;
        result
    }

    /// Limits this connection's page cache, which otherwise grows to 2 MB.
    pub fn limit_cache(&self, kib: i64) -> Result<()> {
        Ok(self.connection.pragma_update(None, "cache_size", -kib)?)
    }

    /// The first damage that SQLite finds in the file, if any.
    pub fn find_damage(&self) -> Result<Option<String>> {
        Ok(self.one("PRAGMA quick_check(1)", [], |row| row.get(0))?.filter(|verdict| verdict != "ok"))
    }

    /// A number that changes whenever another connection commits.
    pub fn data_version(&self) -> Result<i64> {
        Ok(self.one("PRAGMA data_version", [], |row| row.get(0))?.unwrap_or(0))
    }

    /// Frees the page cache. Call it before a long wait.
    pub fn release_memory(&self) {
        let _ = self.connection.execute_batch("PRAGMA shrink_memory");
        live_os::memory::release_heap();
    }

    /// Runs several reads in one transaction, so that they agree.
    pub fn snapshot<T>(&self, read: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let _transaction = self.connection.unchecked_transaction()?;
        read(self)
    }

    fn all<T>(&self, sql: &str, params: impl Params, read: impl FnMut(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>> {
        Ok(self.connection.prepare_cached(sql)?.query_map(params, read)?.collect::<Result<_, _>>()?)
    }

    fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.connection.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    /// The one id in `table` that starts with `prefix`.
    fn complete_id(&self, table: &str, noun: &str, prefix: &str) -> Result<String> {
        let sql = format!("SELECT id FROM {table} WHERE id >= ?1 AND id < ?1 || x'7f' AND ?1 != '' LIMIT 2");
        let mut found: Vec<String> = self.all(&sql, [prefix], |row| row.get(0))?;
        anyhow::ensure!(
            found.len() < 2,
            Refusal::Invalid(format!("{prefix} matches more than one {noun}; give more of the id"))
        );
        Ok(found.pop().ok_or_else(|| Refusal::Unknown(format!("no {noun} matches {prefix}")))?)
    }
}

/// A write in progress. It can read too, and sees its own changes.
pub struct Tx<'a> {
    store: &'a Store,
    /// The sessions whose doorbells to ring after the commit.
    touched: RefCell<BTreeSet<String>>,
    /// The spool files to remove after the commit.
    imported: RefCell<BTreeSet<PathBuf>>,
}

impl Deref for Tx<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.store
    }
}

impl Tx<'_> {
    /// Runs a statement, and returns the number of rows that it changed.
    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.connection.prepare_cached(sql)?.execute(params)?)
    }

    /// Rings the session's doorbells after the commit.
    fn touch(&self, session: &str) {
        self.touched.borrow_mut().insert(session.to_owned());
    }
}

/// Reads a column that holds JSON.
fn json_column<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, error.into()))
}
