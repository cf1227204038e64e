//! Starting the leader of the command's terminal, and giving it orders. Its own code is in `bins/live-pty.rs`.

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};

use anyhow::{Context, Result};
use live_os::{env, process, program};
use live_terminal::leader::{LEAD, Order, Report, receive, send};

use super::session::RunSession;
use super::streams::Streams;

/// The relay's handle on the leader. If the relay dies, the leader hangs up on the command.
pub struct Leader {
    process: Child,
    link: UnixStream,
}

impl Leader {
    pub fn spawn(
        command: &[OsString],
        session: &RunSession,
        streams: Streams,
        terminal: Option<&File>,
    ) -> Result<Self> {
        let (link, far_end) = UnixStream::pair()?;
        let mut leader = Command::new(program::sibling("live-pty")?);
        let (far, terminal) = (process::pass_descriptor(&mut leader, &far_end), terminal.map(File::as_raw_fd));
        leader.args([LEAD, &far.to_string(), "--"]).args(command).env(env::SESSION, &session.id);
        leader.stdin(streams.stdin).stdout(streams.stdout).stderr(streams.stderr);
        // SAFETY: these calls are async-signal-safe, and the descriptor stays open until after the spawn.
        unsafe {
            leader.pre_exec(move || {
                rustix::process::setsid()?;
                terminal.map(|fd| rustix::process::ioctl_tiocsctty(BorrowedFd::borrow_raw(fd))).transpose()?;
                Ok(())
            })
        };
        Ok(Self { process: leader.spawn().context("cannot start live-pty, which belongs beside live")?, link })
    }

    /// The process from which the command, and all that it starts, descend.
    pub fn id(&self) -> i32 {
        self.process.id() as i32
    }

    pub fn order(&self, order: &Order) {
        send(&self.link, order);
    }

    pub fn reports(&self) -> Result<impl Iterator<Item = Report> + Send + use<>> {
        Ok(receive(self.link.try_clone()?))
    }

    /// Tells the leader to exit, which closes the command's terminal.
    pub fn finish(mut self) -> Result<ExitStatus> {
        let _ = self.link.shutdown(std::net::Shutdown::Both);
        Ok(self.process.wait()?)
    }
}
