//! The database, be it SQLite or PostgreSQL: connections, transactions, and the wake-ups that follow a commit.
//!
//! Everything here blocks. The statements themselves are in `store`, written once for both.

mod connection;
mod postgresql;
mod sqlite;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use live_os::doorbell::{self, Doorbell};
use live_os::home::Home;
use live_os::program;
use live_os::sync::locked;
use r2d2::{ManageConnection, NopErrorHandler, Pool, PooledConnection};
use rustix::event::{PollFd, PollFlags};

use crate::topics::Topics;
use connection::Connection;
pub use connection::{FromRow, Row, ToParam};

const POOL_SIZE: u32 = 12;
const CHECKOUT_TIMEOUT: Duration = Duration::from_secs(5);
const RECONNECT_PAUSE: Duration = Duration::from_millis(250);

enum Location {
    Folder(Home),
    Postgres(Box<postgresql::Server>),
}

#[derive(Clone)]
struct Opener {
    location: Arc<Location>,
    /// Counts the times that PostgreSQL has come back. A connection from before is of no use.
    generation: Arc<AtomicU64>,
}

impl Opener {
    fn open(&self) -> Result<Box<dyn Connection>> {
        Ok(match &*self.location {
            Location::Folder(folder) => Box::new(sqlite::open(&folder.join("hub.db"))?),
            Location::Postgres(server) => Box::new(server.connect()?),
        })
    }
}

impl ManageConnection for Opener {
    type Connection = (Box<dyn Connection>, u64);
    type Error = std::io::Error;

    fn connect(&self) -> std::io::Result<Self::Connection> {
        let generation = self.generation.load(Ordering::Relaxed);
        Ok((self.open().map_err(|error| std::io::Error::other(format!("{error:#}")))?, generation))
    }

    fn is_valid(&self, (_, generation): &mut Self::Connection) -> std::io::Result<()> {
        let is_current = *generation == self.generation.load(Ordering::Relaxed);
        is_current.then_some(()).ok_or_else(|| std::io::ErrorKind::ConnectionReset.into())
    }

    fn has_broken(&self, (connection, _): &mut Self::Connection) -> bool {
        connection.is_broken()
    }
}

pub struct Db {
    opener: Opener,
    pool: Pool<Opener>,
    /// SQLite takes one writer, and its own wait for the lock sleeps for whole milliseconds.
    writer: Option<Mutex<()>>,
    pub topics: Topics,
}

impl Db {
    pub fn in_folder(folder: Home) -> Result<Self> {
        Self::open(Location::Folder(folder))
    }

    pub fn on_postgres(url: &str, ca: Option<&str>) -> Result<Self> {
        Self::open(Location::Postgres(postgresql::Server::new(url, ca)?.into()))
    }

    fn open(location: Location) -> Result<Self> {
        let writer = matches!(location, Location::Folder(_)).then(Mutex::default);
        let opener = Opener { location: location.into(), generation: Arc::default() };
        // A wrong address or password fails at once, and not after the pool's retries.
        opener.open()?;
        let pool = Pool::builder().max_size(POOL_SIZE).min_idle(Some(1)).connection_timeout(CHECKOUT_TIMEOUT);
        let pool = pool.error_handler(Box::new(NopErrorHandler)).build_unchecked(opener.clone());
        Ok(Self { opener, pool, writer, topics: Topics::default() })
    }

    /// The folder of a hub on SQLite.
    pub fn folder(&self) -> Option<&Home> {
        if let Location::Folder(folder) = &*self.opener.location { Some(folder) } else { None }
    }

    /// A connection on which each statement stands alone. Never take a second while holding one.
    pub fn read(&self) -> Result<Sql> {
        Ok(Sql(self.pool.get().context("cannot reach the database")?.into()))
    }

    /// Runs `work` in one transaction, and then wakes the topics that it has named.
    pub fn write<T>(&self, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        self.transact(true, work)
    }

    /// The same without waiting for the disk, for what a machine would send again or nobody would miss.
    pub fn write_quickly<T>(&self, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        self.transact(false, work)
    }

    fn transact<T>(&self, durable: bool, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        let writing = self.writer.as_ref().map(locked);
        let mut tx = Tx { sql: self.read()?, topics: RefCell::default(), is_committed: false };
        tx.with(|connection| connection.begin(durable))?;
        let result = work(&tx)?;
        let topics = tx.topics.take();
        let topics = Vec::from_iter(topics.iter().map(String::as_str));
        tx.with(|connection| connection.notify(&topics).and_then(|()| connection.batch("COMMIT")))?;
        tx.is_committed = true;
        drop((tx, writing));
        self.topics.wake(topics);
        Ok(result)
    }

    /// Runs those of `migrations` that have not been run.
    pub fn migrate(&self, migrations: &[&str]) -> Result<()> {
        self.write(|tx| {
            tx.with(|connection| connection.lock_schema())?;
            tx.with(|connection| {
                connection.batch("CREATE TABLE IF NOT EXISTS migrations (number BIGINT PRIMARY KEY)")
            })?;
            let done: i64 = tx.one("SELECT count(*) FROM migrations", &[])?.unwrap_or(0);
            ensure!(done <= migrations.len() as i64, "a newer live-hub has used this database; upgrade this one");
            (1i64..).zip(migrations).skip(done as usize).try_for_each(|(number, sql)| {
                tx.with(|connection| connection.migrate(sql))?;
                tx.run("INSERT INTO migrations VALUES ($1)", &[&number])
            })
        })
    }

    pub fn scrub(&self) -> Result<()> {
        let _writing = self.writer.as_ref().map(locked);
        self.read()?.with(|connection| connection.scrub())
    }

    /// Tells the hub that serves a SQLite file that another process has written to it.
    pub fn ring(&self) {
        self.folder().into_iter().for_each(|folder| doorbell::ring(folder, []));
    }

    /// Starts passing on other processes' wake-ups. `on_return` is called when PostgreSQL is back after an outage, in
    /// which wake-ups, and the last quick writes, may have been lost.
    pub fn listen(&self, on_return: impl Fn() + Send + 'static) -> Result<()> {
        let (Opener { location, generation }, topics) = (self.opener.clone(), self.topics.clone());
        let bell = self.folder().map(Doorbell::for_all).transpose()?;
        let (started, has_started) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            let mut started = Some(started);
            while let Location::Postgres(server) = &*location {
                let ready = || {
                    if started.take().is_none() {
                        generation.fetch_add(1, Ordering::Relaxed);
                        program::say("PostgreSQL is back");
                        on_return();
                        topics.wake_all();
                    }
                };
                let _ = server.connect().and_then(|connection| connection.listen(ready, |topic| topics.wake([topic])));
                std::thread::sleep(RECONNECT_PAUSE);
            }
            drop(started);
            while let Some(bell) = &bell {
                let _ = rustix::event::poll(&mut [PollFd::new(bell, PollFlags::IN)], None);
                bell.wait(Duration::ZERO);
                topics.wake_all();
            }
        });
        // Ends when the sender is dropped.
        has_started.iter().for_each(|()| {});
        Ok(())
    }
}

pub struct Sql(RefCell<PooledConnection<Opener>>);

impl Sql {
    fn with<T>(&self, work: impl FnOnce(&mut dyn Connection) -> T) -> T {
        work(&mut *self.0.borrow_mut().0)
    }

    pub fn all<T: FromRow>(&self, sql: &str, params: &[&dyn ToParam]) -> Result<Vec<T>> {
        let params = Vec::from_iter(params.iter().map(|param| param.to_param()));
        let rows = self.with(|connection| connection.query(sql, &params))?;
        rows.into_iter().map(|row| T::from_row(&mut Row(row.into_iter()))).collect()
    }

    pub fn one<T: FromRow>(&self, sql: &str, params: &[&dyn ToParam]) -> Result<Option<T>> {
        Ok(self.all(sql, params)?.into_iter().next())
    }
}

pub struct Tx {
    sql: Sql,
    topics: RefCell<BTreeSet<String>>,
    is_committed: bool,
}

impl Tx {
    pub fn run(&self, sql: &str, params: &[&dyn ToParam]) -> Result<()> {
        self.all::<Option<i64>>(sql, params).map(drop)
    }

    /// Wakes a topic, on every hub, after the commit.
    pub fn wake(&self, topic: impl Into<String>) {
        self.topics.borrow_mut().insert(topic.into());
    }
}

impl Deref for Tx {
    type Target = Sql;

    fn deref(&self) -> &Sql {
        &self.sql
    }
}

impl Drop for Tx {
    fn drop(&mut self) {
        if !self.is_committed {
            let _ = self.with(|connection| connection.batch("ROLLBACK"));
        }
    }
}
