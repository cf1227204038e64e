//! Keeps Ctrl-Z from stopping a process inside a write, which would block every session.

use std::mem::MaybeUninit;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

static WRITES: RwLock<()> = RwLock::new(());

/// The terminal's stop signals stay pending until this is dropped.
pub struct DeferredStops {
    mask_before: libc::sigset_t,
    _writing: RwLockReadGuard<'static, ()>,
}

/// This is enough in a single-threaded process. A multi-threaded one must also catch or ignore `SIGTSTP`,
/// and stop through [`stop_between_writes`].
pub fn defer_stops() -> DeferredStops {
    let writing = WRITES.read().unwrap_or_else(PoisonError::into_inner);
    DeferredStops { mask_before: block_stop_signals(), _writing: writing }
}

impl Drop for DeferredStops {
    fn drop(&mut self) {
        // SAFETY: the mask was filled in by `pthread_sigmask`.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.mask_before, std::ptr::null_mut()) };
    }
}

/// Blocks the terminal's stop signals in this thread and those it starts, and returns the previous mask.
pub fn block_stop_signals() -> libc::sigset_t {
    let (mut stops, mut before) = (MaybeUninit::uninit(), MaybeUninit::zeroed());
    // SAFETY: `sigemptyset` initialises `stops`, and `pthread_sigmask` fills `before`.
    unsafe {
        libc::sigemptyset(stops.as_mut_ptr());
        for signal in [libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU] {
            libc::sigaddset(stops.as_mut_ptr(), signal);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, stops.as_ptr(), before.as_mut_ptr());
        before.assume_init()
    }
}

/// Stops this process once none of its threads is writing, and returns when it is continued.
pub fn stop_between_writes() {
    let _no_writes = WRITES.write().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: zeroes are an empty mask and the default action, and each call fills in the old one.
    unsafe {
        let mut blocked = std::mem::zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, std::ptr::null(), &mut blocked);
        if libc::sigismember(&blocked, libc::SIGTSTP) == 1 {
            libc::raise(libc::SIGSTOP);
            return;
        }
        // Prefer `SIGTSTP`: after `SIGSTOP`, a shell that runs us in a loop goes on to the next iteration.
        let (default, mut caught) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigaction(libc::SIGTSTP, &default, &mut caught);
        libc::raise(libc::SIGTSTP);
        libc::sigaction(libc::SIGTSTP, &caught, std::ptr::null_mut());
    }
}
