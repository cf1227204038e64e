//! Limits on requests in progress and on wrong secrets. Neither can shut the owner out.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use live_os::http::refuse;
use live_os::sync::locked;
use live_store::{Access, Role};

const MAX_PER_GUEST: usize = 256;
const MAX_FOR_ALL_GUESTS: usize = 1024;
const MAX_PER_OWNER_TOKEN: usize = 1024;
const MAX_FAILURES: u32 = 60;
const FAILURE_WINDOW: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Limits {
    /// Requests in progress, by the id of their access.
    in_progress: Mutex<HashMap<String, (Role, usize)>>,
    failures: Mutex<Option<(Instant, u32)>>,
    used: AtomicBool,
}

/// A request's place, until it is dropped.
pub struct Seat<'a> {
    limits: &'a Limits,
    access: String,
}

impl Limits {
    pub fn seat(&self, access: &Access) -> Result<Seat<'_>> {
        let mut in_progress = locked(&self.in_progress);
        let own = in_progress.get(&access.id).map_or(0, |(_, count)| *count);
        let guests: usize = in_progress.values().filter(|(role, _)| *role != Role::Owner).map(|(_, count)| count).sum();
        let full = match access.role {
            Role::Owner => own >= MAX_PER_OWNER_TOKEN,
            _ => own >= MAX_PER_GUEST || guests >= MAX_FOR_ALL_GUESTS,
        };
        if full {
            return Err(refuse(429, "too many requests are waiting; try again shortly"));
        }
        in_progress.insert(access.id.clone(), (access.role, own + 1));
        Ok(Seat { limits: self, access: access.id.clone() })
    }

    /// The refusal for a wrong token or code. A right one never comes here.
    pub fn wrong_secret(&self, message: &str) -> anyhow::Error {
        let mut failures = locked(&self.failures);
        let (since, count) =
            failures.filter(|(since, _)| since.elapsed() < FAILURE_WINDOW).unwrap_or((Instant::now(), 0));
        *failures = Some((since, count.saturating_add(1)));
        match count < MAX_FAILURES {
            true => refuse(401, message),
            false => refuse(429, "too many wrong tokens and codes; try again in a minute"),
        }
    }

    /// Whether anyone with a token has used the server since the last call, or still does.
    pub fn take_was_used(&self) -> bool {
        self.used.swap(false, Ordering::Relaxed) || !locked(&self.in_progress).is_empty()
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.limits.used.store(true, Ordering::Relaxed);
        locked(&self.limits.in_progress).retain(|access, (_, count)| {
            *count -= usize::from(*access == self.access);
            *count > 0
        });
    }
}
