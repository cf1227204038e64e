//! Locks between the threads of one process.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Ignores poisoning: a thread that panics must not take a terminal or a gate down with it.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
