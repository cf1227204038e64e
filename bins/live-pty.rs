//! `live-pty`. The relay's code is in `live`. Here is only the leader of the command's terminal: a second process
//! that does for the command what a shell would.
//!
//! The command cannot lead the terminal itself: its process group would be an orphan, for which the
//! kernel drops Ctrl-Z.

use std::ffi::OsString;
use std::fs::File;
use std::io::ErrorKind;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode};
use std::sync::{Arc, Once, OnceLock};
use std::thread;

use anyhow::{Context, Result, anyhow};
use libc::{SIGCONT, SIGHUP, SIGKILL};
use live_os::{memory, part, process, program, signals, suspend};
use live_terminal::leader::{KILL_DELAY, LEAD, Order, Report, receive, send};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Pid, getpgrp};
use rustix::termios::{tcgetpgrp, tcsetpgrp};

fn main() -> ExitCode {
    program::exit(run(&Vec::from_iter(std::env::args_os().skip(1))))
}

fn run(arguments: &[OsString]) -> Result<u8> {
    match arguments {
        [flag, link, _dashes, command @ ..] if flag == LEAD && !command.is_empty() => {
            lead(link.to_string_lossy().parse()?, command)
        }
        _ => Err(part::command("live-pty")?.args(arguments).exec())
            .context("cannot run live, which belongs beside live-pty"),
    }
}

fn lead(link: RawFd, command: &[OsString]) -> Result<u8> {
    // SAFETY: the relay opened this descriptor for us alone.
    let link = unsafe { UnixStream::from_raw_fd(link) };
    fcntl_setfd(&link, FdFlags::CLOEXEC)?;
    memory::use_one_heap();
    let mut orders = receive(link.try_clone()?);
    let Some(Order::Start { foreground }) = orders.next() else { return Ok(1) };
    let started = Arc::new(OnceLock::new());
    let signalled = Arc::clone(&started);
    signals::catch(signals::RELAYED, move |caught| Job::pass_on(signalled.wait(), caught.signal))?;
    let job = match Job::start(command, foreground) {
        Ok(job) => started.get_or_init(|| job),
        Err(error) => {
            program::print_error(&anyhow!("cannot run {}: {error}", command[0].display()));
            return Ok(if error.kind() == ErrorKind::NotFound { 127 } else { 126 });
        }
    };
    // Otherwise `tcsetpgrp` from the background would stop us with `SIGTTOU`.
    suspend::block_stop_signals();
    let ordered = Arc::clone(&started);
    let executing =
        thread::spawn(move || orders.chain([Order::HangUp]).for_each(|order| ordered.wait().execute(order)));
    let status = signals::wait_through_stops(job.id, |signal| {
        job.give_terminal_to(getpgrp());
        send(&link, &Report::Stopped { signal });
    })?;
    // Spare the command's background processes: send no `SIGHUP`, and take the foreground so that our exit sends none.
    job.hung_up.call_once(|| {});
    job.give_terminal_to(getpgrp());
    send(&link, &Report::Ended { wait_status: status.into_raw() });
    // On macOS our exit would revoke the terminal before the relay has read the rest.
    let _ = executing.join();
    Ok(0)
}

struct Job {
    /// The command's process id, and its group's.
    id: i32,
    terminal: Option<File>,
    hung_up: Once,
}

impl Job {
    fn start(command: &[OsString], foreground: bool) -> std::io::Result<Self> {
        let terminal = File::open("/dev/tty").ok();
        let wanted = terminal.as_ref().filter(|_| foreground).map(File::as_raw_fd);
        let mut child = Command::new(&command[0]);
        child.args(&command[1..]).process_group(0);
        // SAFETY: these calls are async-signal-safe, and the descriptor stays open.
        unsafe {
            child.pre_exec(move || {
                let mask = suspend::block_stop_signals();
                wanted.map(|fd| tcsetpgrp(BorrowedFd::borrow_raw(fd), getpgrp())).transpose()?;
                libc::pthread_sigmask(libc::SIG_SETMASK, &mask, std::ptr::null_mut());
                Ok(())
            })
        };
        let id = child.spawn()?.id() as i32;
        // A pipe must close when the command closes it.
        process::drop_standard_streams();
        Ok(Self { id, terminal, hung_up: Once::new() })
    }

    fn execute(&self, order: Order) {
        match order {
            // If the command is a shell, one of its own jobs may be in the foreground.
            Order::Foreground if self.foreground() == Some(getpgrp()) => {
                Pid::from_raw(self.id).into_iter().for_each(|group| self.give_terminal_to(group));
            }
            Order::Start { .. } | Order::Foreground => {}
            Order::Signal { signal, whole_group } => {
                signals::send(if whole_group { -self.id } else { self.id }, signal)
            }
            Order::HangUp => self.hang_up(),
        }
    }

    /// The terminal sends its signals to us while the command is in the background.
    fn pass_on(&self, signal: i32) {
        if signal == SIGHUP { self.hang_up() } else { signals::send(-self.id, signal) }
    }

    fn hang_up(&self) {
        self.hung_up.call_once(|| {
            let in_front = self.foreground().filter(|group| *group != getpgrp()).map(|group| group.as_raw_pid());
            let groups: Vec<i32> = in_front.filter(|group| *group != self.id).into_iter().chain([self.id]).collect();
            let signal_all = move |signal| groups.iter().for_each(|group| signals::send(-group, signal));
            signal_all(SIGHUP);
            signal_all(SIGCONT);
            thread::spawn(move || {
                thread::sleep(KILL_DELAY);
                signal_all(SIGKILL);
            });
        });
    }

    fn foreground(&self) -> Option<Pid> {
        tcgetpgrp(self.terminal.as_ref()?).ok()
    }

    fn give_terminal_to(&self, group: Pid) {
        let _ = self.terminal.as_ref().map(|terminal| tcsetpgrp(terminal, group));
    }
}
