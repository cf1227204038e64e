//! How long a call is looked at. A few kilobytes of odd shell can keep the parser busy for minutes.

use rustix::time::{ClockId, Timespec, clock_gettime};

/// Of processor time, so that a busy machine labels nothing that an idle one would not.
const ALLOWED: Timespec = Timespec { tv_sec: 1, tv_nsec: 0 };

#[derive(Clone, Copy)]
pub struct Budget(Timespec);

impl Budget {
    pub fn start() -> Self {
        Self(clock_gettime(ClockId::ThreadCPUTime) + ALLOWED)
    }

    pub fn is_spent(self) -> bool {
        clock_gettime(ClockId::ThreadCPUTime) > self.0
    }
}
