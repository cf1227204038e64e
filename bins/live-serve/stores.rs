//! The server's connections to the log. A request that waits holds none.

use std::ops::Deref;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use live_os::home::Home;
use live_os::sync::locked;
use live_store::Store;

/// Connections kept open between requests, and the number in use from which a request would rather wait for one.
const POOL_SIZE: usize = 4;
/// Then it opens one more, so that long searches hold nobody up.
const PATIENCE: Duration = Duration::from_millis(250);
const CACHE_KIB: i64 = 128;

/// A connection with a small cache. SQLite's default would have each of them grow by 2 MB as the log is read.
pub fn open(home: &Home) -> Result<Store> {
    let store = Store::open(home)?;
    store.sql().pragma_update(None, "cache_size", -CACHE_KIB)?;
    Ok(store)
}

/// One event can wake hundreds of viewers. They take turns, which costs less than a connection each.
#[derive(Default)]
pub struct Pool {
    stock: Mutex<Stock>,
    returned: Condvar,
}

#[derive(Default)]
struct Stock {
    idle: Vec<Store>,
    lent: usize,
}

impl Pool {
    pub fn lend(&self, home: &Home) -> Result<LentStore<'_>> {
        let is_out = |stock: &mut Stock| stock.idle.is_empty() && stock.lent >= POOL_SIZE;
        let waited = self.returned.wait_timeout_while(locked(&self.stock), PATIENCE, is_out);
        let (mut stock, _) = waited.unwrap_or_else(PoisonError::into_inner);
        stock.lent += 1;
        let mut lent = LentStore { store: stock.idle.pop(), pool: self };
        drop(stock);
        if lent.store.is_none() {
            lent.store = Some(open(home)?);
        }
        Ok(lent)
    }
}

pub struct LentStore<'a> {
    store: Option<Store>,
    pool: &'a Pool,
}

impl Deref for LentStore<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.store.as_ref().expect("it is lent only with a connection")
    }
}

impl Drop for LentStore<'_> {
    fn drop(&mut self) {
        let mut stock = locked(&self.pool.stock);
        stock.lent -= 1;
        if stock.idle.len() < POOL_SIZE {
            stock.idle.extend(self.store.take());
        }
        self.pool.returned.notify_one();
    }
}
