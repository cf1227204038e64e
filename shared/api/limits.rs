//! Limits on requests in progress and on wrong secrets. Neither can shut the owner out.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use live_model::access::{Access, Role};
use live_model::refusal::Refusal;

const MAX_PER_GUEST: usize = 256;
const MAX_FOR_ALL_GUESTS: usize = 1024;
const MAX_PER_OWNER_TOKEN: usize = 1024;
const MAX_FAILURES: u32 = 60;
const FAILURE_WINDOW: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Limits(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    /// Requests in progress, by the id of their access.
    in_progress: HashMap<String, (Role, usize)>,
    /// When the current window began, and the wrong secrets since then.
    failures: Option<(Instant, u32)>,
    was_used: bool,
}

/// Counts a request as in progress until it is dropped.
pub struct Permit {
    limits: Arc<Limits>,
    access: String,
}

impl Limits {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn permit(self: &Arc<Self>, access: &Access) -> Result<Permit> {
        let in_progress = &mut self.counts().in_progress;
        let own = in_progress.get(&access.id).map_or(0, |(_, count)| *count);
        let guests: usize = in_progress.values().filter(|(role, _)| *role != Role::Owner).map(|(_, count)| count).sum();
        let has_room = match access.role {
            Role::Owner => own < MAX_PER_OWNER_TOKEN,
            _ => own < MAX_PER_GUEST && guests < MAX_FOR_ALL_GUESTS,
        };
        ensure!(has_room, Refusal::TooMany("too many requests are waiting; try again shortly".into()));
        in_progress.insert(access.id.clone(), (access.role, own + 1));
        Ok(Permit { limits: Arc::clone(self), access: access.id.clone() })
    }

    /// Counts a wrong token or code, and gives its refusal. A right one is never limited.
    pub fn wrong_secret(&self, message: &str) -> Refusal {
        let failures = &mut self.counts().failures;
        let (since, count) =
            failures.filter(|(since, _)| since.elapsed() < FAILURE_WINDOW).unwrap_or((Instant::now(), 0));
        *failures = Some((since, count.saturating_add(1)));
        match count < MAX_FAILURES {
            true => Refusal::Unauthenticated(message.into()),
            false => Refusal::TooMany("too many wrong tokens and codes; try again in a minute".into()),
        }
    }

    pub fn take_was_used(&self) -> bool {
        let mut counts = self.counts();
        std::mem::take(&mut counts.was_used) || !counts.in_progress.is_empty()
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut counts = self.limits.counts();
        counts.was_used = true;
        counts.in_progress.retain(|access, (_, count)| {
            *count -= usize::from(*access == self.access);
            *count > 0
        });
    }
}
