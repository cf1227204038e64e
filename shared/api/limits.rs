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
    in_progress: HashMap<String, usize>,
    /// How many of them are guests'.
    of_guests: usize,
    /// When the current window began, and the wrong secrets since then.
    failures: Option<(Instant, u32)>,
    was_used: bool,
}

/// Counts a request as in progress until it is dropped.
pub struct Permit {
    limits: Arc<Limits>,
    access: String,
    is_guest: bool,
}

impl Limits {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn permit(self: &Arc<Self>, access: &Access) -> Result<Permit> {
        let (mut counts, is_guest) = (self.counts(), access.role != Role::Owner);
        let own = counts.in_progress.get(&access.id).copied().unwrap_or(0);
        let has_room = match is_guest {
            false => own < MAX_PER_OWNER_TOKEN,
            true => own < MAX_PER_GUEST && counts.of_guests < MAX_FOR_ALL_GUESTS,
        };
        ensure!(has_room, Refusal::TooMany("too many requests are waiting; try again shortly".into()));
        counts.in_progress.insert(access.id.clone(), own + 1);
        counts.of_guests += usize::from(is_guest);
        Ok(Permit { limits: Arc::clone(self), access: access.id.clone(), is_guest })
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
        counts.of_guests -= usize::from(self.is_guest);
        if let Some((access, count)) = counts.in_progress.remove_entry(&self.access).filter(|(_, count)| *count > 1) {
            counts.in_progress.insert(access, count - 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use live_model::access::AccessKind;

    use super::*;

    /// Takes permits until one is refused.
    fn fill(limits: &Arc<Limits>, id: &str, role: Role) -> Vec<Permit> {
        let (name, session, made_at, expires_at, used_at, push, made_by, address, member) = Default::default();
        let (id, kind) = (id.into(), AccessKind::Share);
        let access =
            Access { id, kind, role, name, session, made_at, expires_at, used_at, push, made_by, address, member };
        std::iter::from_fn(|| limits.permit(&access).ok()).collect()
    }

    #[test]
    fn guests_share_their_requests_in_progress_and_each_owners_token_has_its_own() {
        let limits = Arc::default();
        let guests = ["a", "b", "c", "d", "e"].map(|id| fill(&limits, id, Role::Viewer));
        assert_eq!(guests.each_ref().map(Vec::len), [256, 256, 256, 256, 0]);
        assert_eq!(["f", "g"].map(|id| fill(&limits, id, Role::Owner)).map(|permits| permits.len()), [1024; 2]);
        drop(guests);
        assert_eq!(fill(&limits, "e", Role::Commenter).len(), 256);
    }

    #[test]
    fn sixty_wrong_secrets_are_told_so_in_each_minute() {
        let limits = Limits::default();
        let told = || (0..100).filter(|_| matches!(limits.wrong_secret(""), Refusal::Unauthenticated(_))).count();
        assert_eq!(told(), 60);
        limits.counts().failures.as_mut().unwrap().0 -= Duration::from_secs(60);
        assert_eq!(told(), 60);
    }
}
