//! The server's connections to the log. A long poll holds none while it waits.

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use live_os::home::Home;
use live_store::Store;
use r2d2::{ManageConnection, NopErrorHandler, PooledConnection};
use scheduled_thread_pool::ScheduledThreadPool;

/// One event can wake hundreds of viewers. Taking turns costs less than a connection for each.
const POOL_SIZE: u32 = 4;
/// After this long a request opens a connection of its own, so that long searches hold nobody up.
const CHECKOUT_TIMEOUT: Duration = Duration::from_millis(250);
const CACHE_KIB: i64 = 128;

/// A connection with a small cache. With SQLite's default, each would grow by 2 MB as the log is read.
pub fn open(home: &Home) -> Result<Store> {
    let store = Store::open(home)?;
    store.limit_cache(CACHE_KIB)?;
    Ok(store)
}

pub struct Pool {
    home: Home,
    pool: r2d2::Pool<Opener>,
}

impl Pool {
    pub fn new(home: &Home) -> Self {
        // An idle server has no pooled connections until it needs one, one thread to open them, and no timers.
        let builder = r2d2::Pool::builder().max_size(POOL_SIZE).min_idle(Some(0)).idle_timeout(None).max_lifetime(None);
        let builder =
            builder.thread_pool(Arc::new(ScheduledThreadPool::new(1))).error_handler(Box::new(NopErrorHandler));
        Self { home: home.clone(), pool: builder.test_on_check_out(false).build_unchecked(Opener(home.clone())) }
    }

    pub fn get(&self) -> Result<PooledStore> {
        match self.pool.get_timeout(CHECKOUT_TIMEOUT) {
            Ok(pooled) => Ok(PooledStore::Shared(pooled)),
            Err(_) => open(&self.home).map(PooledStore::Extra),
        }
    }
}

pub enum PooledStore {
    Shared(PooledConnection<Opener>),
    Extra(Store),
}

impl Deref for PooledStore {
    type Target = Store;

    fn deref(&self) -> &Store {
        match self {
            Self::Shared(store) => store,
            Self::Extra(store) => store,
        }
    }
}

pub struct Opener(Home);

impl ManageConnection for Opener {
    type Connection = Store;
    type Error = std::io::Error;

    fn connect(&self) -> std::io::Result<Store> {
        open(&self.0).map_err(std::io::Error::other)
    }

    // A connection to a local file cannot break.
    fn is_valid(&self, _: &mut Store) -> std::io::Result<()> {
        Ok(())
    }

    fn has_broken(&self, _: &mut Store) -> bool {
        false
    }
}
