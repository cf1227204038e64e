//! A timer with which the kernel kills this process if it hangs.
//!
//! Some agents run a tool whose hook has timed out, but none runs one whose gate was killed. A thread could not do
//! this job, since it stops with its process.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

pub struct Watchdog {
    timer: Timer,
    started: Instant,
    lifetime: Duration,
}

impl Watchdog {
    /// Kills this process after `time`, unless [`Watchdog::allow`] is called first, and after `lifetime` in any case.
    /// Dropping it changes nothing.
    pub fn start(time: Duration, lifetime: Duration) -> Result<Self> {
        let timer = Timer::new().context("cannot set a time limit")?;
        let watchdog = Self { timer, started: Instant::now(), lifetime };
        watchdog.allow(time);
        Ok(watchdog)
    }

    /// Moves the kill to `time` from now.
    pub fn allow(&self, time: Duration) {
        // Zero would turn the timer off.
        self.timer.set(time.min(self.left()).clamp(Duration::from_millis(1), Duration::from_secs(i32::MAX as u64)));
    }

    /// What remains of the lifetime.
    pub fn left(&self) -> Duration {
        self.lifetime.saturating_sub(self.started.elapsed())
    }
}

#[cfg(target_os = "linux")]
struct Timer(libc::timer_t);

#[cfg(target_os = "linux")]
impl Timer {
    /// It sends `SIGKILL`, since no other signal ends a stopped process.
    fn new() -> std::io::Result<Self> {
        // SAFETY: zeroes are valid for both, and the call fills in `id`.
        unsafe {
            let (mut event, mut id): (libc::sigevent, _) = (std::mem::zeroed(), std::mem::zeroed());
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_SIGNAL, libc::SIGKILL);
            match libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut id) {
                0 => Ok(Self(id)),
                _ => Err(std::io::Error::last_os_error()),
            }
        }
    }

    fn set(&self, time: Duration) {
        // SAFETY: zeroes are a valid setting, and the timer is never deleted.
        unsafe {
            let mut setting: libc::itimerspec = std::mem::zeroed();
            (setting.it_value.tv_sec, setting.it_value.tv_nsec) = (time.as_secs() as _, time.subsec_nanos() as _);
            libc::timer_settime(self.0, 0, &setting, std::ptr::null_mut());
        }
    }
}

/// macOS has only `SIGALRM`, which ends a stopped process once that is continued.
#[cfg(not(target_os = "linux"))]
struct Timer;

#[cfg(not(target_os = "linux"))]
impl Timer {
    fn new() -> std::io::Result<Self> {
        Ok(Self)
    }

    fn set(&self, time: Duration) {
        // macOS refuses a longer time.
        const MAX_SECONDS: u64 = 100_000_000;
        // SAFETY: it takes only a number.
        unsafe { libc::alarm((time.as_secs() + 1).min(MAX_SECONDS) as _) };
    }
}
