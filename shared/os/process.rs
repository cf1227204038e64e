//! Looking at other processes, and starting ones that outlive this one.

use std::ffi::{OsStr, OsString};
use std::io::{ErrorKind, Read, Seek, Write};
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Output, Stdio};
use std::thread::JoinHandle;

use rustix::io::FdFlags;
use rustix::process::{Pid, Resource, Rlimit, Signal, getpgid, getpgrp, getsid};

pub struct Process {
    pub id: i32,
    pub parent: i32,
    pub name: String,
}

impl Process {
    pub fn is_shell(&self) -> bool {
        is_shell(&self.name)
    }
}

pub fn is_shell(name: &str) -> bool {
    ["sh", "bash", "dash", "zsh", "fish"].contains(&name)
}

/// This process's parent, its parent, and so on.
pub fn ancestors() -> impl Iterator<Item = Process> {
    let parent = describe(std::os::unix::process::parent_id() as i32);
    std::iter::successors(parent, |child| describe(child.parent))
}

pub fn leads_its_group() -> bool {
    getpgrp() == rustix::process::getpid()
}

/// Whether a shell could continue this job: in an orphaned process group, the kernel drops Ctrl-Z.
pub fn has_job_control() -> bool {
    let mut above = ancestors().filter_map(|found| Pid::from_raw(found.id));
    let shell = above.find(|pid| getpgid(Some(*pid)).ok() != Some(getpgrp()));
    shell.is_some_and(|shell| getsid(Some(shell)).ok() == getsid(None).ok())
}

/// A process that is still running: `None` for one that has ended, reaped or not.
#[cfg(target_os = "linux")]
pub fn describe(id: i32) -> Option<Process> {
    let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
    let mut fields = rest.split(' ');
    let (state, parent) = (fields.next()?, fields.next()?.parse().ok()?);
    (state != "Z").then(|| Process { id, parent, name: name.to_owned() })
}

/// A process that is still running: `None` for one that has ended, reaped or not.
/// It does not ask `ps`, which is setuid and so cannot be run from an agent's sandbox.
#[cfg(target_os = "macos")]
pub fn describe(id: i32) -> Option<Process> {
    let size = size_of::<libc::proc_bsdshortinfo>() as i32;
    // SAFETY: the structure holds only numbers, and the call writes no more than `size` bytes to it.
    let (written, info) = unsafe {
        let mut info: libc::proc_bsdshortinfo = std::mem::zeroed();
        (libc::proc_pidinfo(id, libc::PROC_PIDT_SHORTBSDINFO, 0, (&raw mut info).cast(), size), info)
    };
    let name: Vec<u8> = info.pbsi_comm.iter().map(|byte| *byte as u8).take_while(|byte| *byte != 0).collect();
    let running = id > 0 && written == size && info.pbsi_status != libc::SZOMB;
    running.then(|| Process { id, parent: info.pbsi_ppid as i32, name: String::from_utf8_lossy(&name).into() })
}

/// Every process that is still running.
pub fn all() -> impl Iterator<Item = Process> {
    all_ids().into_iter().filter_map(describe)
}

#[cfg(target_os = "linux")]
fn all_ids() -> Vec<i32> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

#[cfg(target_os = "macos")]
fn all_ids() -> Vec<i32> {
    const MAX_ID: usize = 99_999;
    let mut ids = vec![0; MAX_ID];
    // SAFETY: the call writes no more than the given number of bytes to `ids`.
    let count = unsafe { libc::proc_listallpids(ids.as_mut_ptr().cast(), size_of_val(&ids[..]) as i32) };
    ids.truncate(count.max(0) as usize);
    ids
}

/// The variables that a process of this user started with. Empty if the system does not tell.
pub fn environment(id: i32) -> Vec<(OsString, OsString)> {
    let variable = |entry: &[u8]| {
        let equals = entry.iter().position(|byte| *byte == b'=')?;
        Some((OsStr::from_bytes(&entry[..equals]).into(), OsStr::from_bytes(&entry[equals + 1..]).into()))
    };
    environment_block(id).unwrap_or_default().split(|byte| *byte == 0).filter_map(variable).collect()
}

#[cfg(target_os = "linux")]
fn environment_block(id: i32) -> Option<Vec<u8>> {
    std::fs::read(format!("/proc/{id}/environ")).ok()
}

/// The block starts with the arguments, so an argument that contains `=` is read as a variable too.
#[cfg(target_os = "macos")]
fn environment_block(id: i32) -> Option<Vec<u8>> {
    const MAX_BYTES: usize = 1 << 20;
    let (mut name, mut block, mut length) =
        ([libc::CTL_KERN, libc::KERN_PROCARGS2, id], vec![0u8; MAX_BYTES], MAX_BYTES);
    // SAFETY: the call writes no more than `length` bytes to `block`, and then sets `length` to their number.
    let status = unsafe {
        libc::sysctl(name.as_mut_ptr(), 3, block.as_mut_ptr().cast(), &raw mut length, std::ptr::null_mut(), 0)
    };
    block.truncate(length);
    (status == 0).then_some(block)
}

/// Sends a signal to a process, which may have ended already.
pub fn signal(id: i32, signal: Signal) {
    if let Some(pid) = Pid::from_raw(id) {
        let _ = rustix::process::kill_process(pid, signal);
    }
}

/// Starts `command` with no terminal and outside any session, so that closing either leaves it running.
pub fn spawn_detached(command: &mut Command, stdout: Stdio) -> std::io::Result<Child> {
    command.env_remove(crate::env::SESSION).stdin(Stdio::null()).stdout(stdout).stderr(Stdio::null());
    without_terminal(command).spawn()
}

/// Makes `command` start a new process session, so that no terminal can signal it.
pub fn without_terminal(command: &mut Command) -> &mut Command {
    // SAFETY: `setsid` is async-signal-safe and touches no memory.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) }
}

/// Lets `command` inherit a descriptor, and returns its number. Keep it open until the command has started.
pub fn pass_descriptor(command: &mut Command, descriptor: &impl AsRawFd) -> RawFd {
    let number = descriptor.as_raw_fd();
    // SAFETY: `fcntl` is async-signal-safe, and fails on a descriptor that is closed.
    unsafe { command.pre_exec(move || Ok(rustix::io::fcntl_setfd(BorrowedFd::borrow_raw(number), FdFlags::empty())?)) };
    number
}

/// Sleeps until a process that is not our child has ended, polling every `pause` where the system has no pidfd.
pub fn wait_for_exit(id: i32, pause: std::time::Duration) {
    #[cfg(target_os = "linux")]
    if let Some(Ok(handle)) =
        Pid::from_raw(id).map(|pid| rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty()))
    {
        let _ = rustix::event::poll(&mut [rustix::event::PollFd::new(&handle, rustix::event::PollFlags::IN)], None);
    }
    while describe(id).is_some() {
        std::thread::sleep(pause);
    }
}

/// Runs a command to its end with `input` on stdin. Past `timeout`, it is killed with all that it started.
pub fn output_with_timeout(
    command: &mut Command,
    input: &[u8],
    timeout: std::time::Duration,
) -> std::io::Result<Output> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input).and_then(|()| stdin.rewind())?;
    let mut child = command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn()?;
    let (group, (sender, ended)) = (Pid::from_child(&child), std::sync::mpsc::channel());
    let (stdout, stderr) = (collect(child.stdout.take()), collect(child.stderr.take()));
    std::thread::spawn(move || {
        let [stdout, stderr] = [stdout, stderr].map(|reader| reader.join().unwrap_or_default());
        sender.send(child.wait().map(|status| Output { status, stdout, stderr }))
    });
    ended.recv_timeout(timeout).unwrap_or_else(|_| {
        let _ = rustix::process::kill_process_group(group, Signal::KILL);
        Err(std::io::Error::new(ErrorKind::TimedOut, format!("no answer within {} s", timeout.as_secs())))
    })
}

/// Reads a child's pipe up to a limit. The pipe is then closed.
fn collect(pipe: Option<impl Read + Send + 'static>) -> JoinHandle<Vec<u8>> {
    const MAX_BYTES: u64 = 16 << 20;
    std::thread::spawn(|| {
        let mut bytes = Vec::new();
        let _ = pipe.map(|pipe| pipe.take(MAX_BYTES).read_to_end(&mut bytes));
        bytes
    })
}

/// Closes inherited file descriptors. An inherited pipe would keep its reader waiting for as long as we run.
///
/// # Safety
/// Nothing in this process may own a descriptor yet, beyond the standard three.
pub unsafe fn close_inherited() {
    for descriptor in 3..256 {
        // SAFETY: the caller vouches that nothing owns it.
        unsafe { libc::close(descriptor) };
    }
}

/// Points stdin, stdout and stderr at `/dev/null`, so that this process keeps no terminal or pipe open.
pub fn drop_standard_streams() {
    if let Ok(null) = std::fs::File::options().read(true).write(true).open("/dev/null") {
        let _ = [rustix::stdio::dup2_stdin, rustix::stdio::dup2_stdout, rustix::stdio::dup2_stderr].map(|to| to(&null));
    }
}

/// Makes room for thousands of connections. macOS starts a process with 256 descriptors.
pub fn raise_descriptor_limit() {
    /// The most that macOS grants.
    const WANTED: u64 = 10240;
    let limit = rustix::process::getrlimit(Resource::Nofile);
    let wanted = limit.maximum.map_or(WANTED, |maximum| maximum.min(WANTED));
    let current = limit.current.map(|current| current.max(wanted));
    let _ = rustix::process::setrlimit(Resource::Nofile, Rlimit { current, ..limit });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_runs_too_long_is_killed_with_what_it_started() {
        let (mut reader, writer) = std::io::pipe().unwrap();
        let mut command = Command::new("/bin/sh");
        pass_descriptor(command.args(["-c", "sleep 3600 & sleep 3600"]), &writer);
        let error = output_with_timeout(&mut command, b"", std::time::Duration::from_millis(50)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TimedOut);
        drop(writer);
        // The pipe ends only when every process that holds it has.
        assert_eq!(reader.read(&mut [0]).unwrap(), 0);
    }
}
