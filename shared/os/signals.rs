//! Wrapping a child process: catching the signals meant for it, and exiting as it did.

use std::mem::MaybeUninit;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use anyhow::{Context, Result};
use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGTTIN, SIGTTOU, SIGUSR1, SIGUSR2};
use rustix::process::{Pid, Resource, Rlimit, WaitOptions};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use crate::program;

/// The signals that are passed on to a command.
pub const RELAYED: &[i32] = &[SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGTSTP, SIGTTIN, SIGTTOU];

#[derive(Clone, Copy, Debug)]
pub struct Caught {
    pub signal: i32,
    /// The process that sent it, or 0 for the terminal.
    pub sender: i32,
}

/// Catches `signals` from now on, and passes them to `each` on a thread of their own. An ignored
/// signal, such as `SIGHUP` under `nohup`, stays ignored, so that children inherit that.
pub fn catch(signals: &[i32], mut each: impl FnMut(Caught) + Send + 'static) -> Result<()> {
    let wanted: Vec<i32> = signals.iter().copied().filter(|signal| !is_ignored(*signal)).collect();
    let (report, caught) = std::sync::mpsc::channel();
    std::thread::spawn(move || match SignalsInfo::<WithRawSiginfo>::new(wanted) {
        Ok(mut signals) => {
            let _ = report.send(Ok(()));
            // SAFETY: the kernel fills in the sender, or zeroes it, for all of these signals.
            signals.forever().for_each(|info| each(Caught { signal: info.si_signo, sender: unsafe { info.si_pid() } }));
        }
        Err(error) => drop(report.send(Err(error))),
    });
    caught.recv()?.context("cannot catch signals")
}

fn is_ignored(signal: i32) -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: with no new action, `sigaction` only fills in the old one.
    unsafe {
        libc::sigaction(signal, std::ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}

/// Signals a process, or a whole group if `target` is negative. It may have ended already.
pub fn send(target: i32, signal: i32) {
    // SAFETY: `kill` touches no memory.
    unsafe { libc::kill(target, signal) };
}

/// Waits for a child's end, calling `stopped` with the signal each time that it is suspended.
pub fn wait_through_stops(child: i32, mut stopped: impl FnMut(i32)) -> Result<ExitStatus> {
    loop {
        let found = rustix::io::retry_on_intr(|| rustix::process::waitpid(Pid::from_raw(child), WaitOptions::UNTRACED));
        let (_, status) = found.ok().flatten().context("cannot wait for the command")?;
        match status.stopping_signal() {
            Some(signal) => stopped(signal),
            None => return Ok(ExitStatus::from_raw(status.as_raw())),
        }
    }
}

/// If a signal killed the child, raises it here too, since shells treat that differently.
/// Otherwise returns its exit code.
pub fn exit_like(status: ExitStatus) -> u8 {
    if let Some(signal) = status.signal() {
        // A core dump of this process would replace the child's.
        let _ = rustix::process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    program::status_code(status)
}
