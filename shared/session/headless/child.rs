//! The process of a headless agent. It never outlives the launcher, and the end of its stderr is kept.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal};
use serde_json::Value;

use live_model::json;
use live_os::sync::locked;
use live_os::{lines, process};

/// How much of the end of stderr, and of stray text on stdout, goes into an error.
const TAIL_BYTES: usize = 2000;
/// How long an agent gets to save its conversation, after its input closes and again after SIGTERM.
const GRACE: Duration = Duration::from_secs(2);
/// How long the last of a dead agent's output may take to arrive. Its children can hold the pipes open.
const DRAIN: Duration = Duration::from_secs(1);
const WRITE_TIMEOUT: Duration = Duration::from_secs(30);

/// A watchdog that kills the agent's process group at EOF on its stdin, which any death of the launcher causes.
/// macOS has no parent-death signal, and Linux's does not reach the agent's children.
const WATCHDOG: &str = r#"read -r _; kill -s TERM -- "-$1" && sleep 2 && kill -s KILL -- "-$1""#;

pub enum Output {
    /// A message, and its size in bytes.
    Message(Value, usize),
    /// A message that could not be read, and why.
    Skipped(String),
    /// The output has ended. Holds the read error, if there was one.
    Closed(Option<String>),
}

pub struct Child {
    group: Pid,
    input: Option<Sender<Vec<u8>>>,
    written: Receiver<io::Result<()>>,
    exited: Receiver<ExitStatus>,
    status: Option<ExitStatus>,
    tail: Tail,
    stderr_closed: Receiver<()>,
    watchdog: std::process::Child,
}

impl Child {
    /// Starts `command` with no terminal, and passes what it prints to `on_output`, from other threads.
    pub fn spawn(command: &mut Command, on_output: impl Fn(Output) + Clone + Send + 'static) -> Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = process::without_terminal(command).spawn()?;
        let group = Pid::from_child(&child);
        let watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG, "live-watchdog", &child.id().to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .inspect_err(|_| drop(child.kill()))?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((mut stdin, stdout), mut stderr) = pipes.context("it has no pipes")?;

        let ((input, to_write), (wrote, written)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
        thread::spawn(move || to_write.iter().try_for_each(|line| wrote.send(stdin.write_all(&line))));

        let tail = Tail::default();
        let (mut errors, (stderr_open, stderr_closed)) = (tail.clone(), mpsc::channel());
        thread::spawn(move || (io::copy(&mut stderr, &mut errors), stderr_open).0);

        let (stray, report, (stdout_open, stdout_closed)) = (tail.clone(), on_output.clone(), mpsc::channel::<()>());
        thread::spawn(move || {
            let fault = read_messages(stdout, stray, &report).err();
            report(Output::Closed(fault.map(|error| error.to_string())));
            drop(stdout_open);
        });

        let (exit, exited) = mpsc::channel();
        thread::spawn(move || {
            let _ = child.wait().map(|status| exit.send(status));
            if stdout_closed.recv_timeout(DRAIN) == Err(mpsc::RecvTimeoutError::Timeout) {
                on_output(Output::Closed(None));
            }
        });
        Ok(Self { group, input: Some(input), written, exited, status: None, tail, stderr_closed, watchdog })
    }

    pub fn pid(&self) -> i32 {
        self.group.as_raw_pid()
    }

    pub fn write(&mut self, line: Vec<u8>) -> Result<()> {
        self.input.as_ref().and_then(|input| input.send(line).ok()).context("its input is closed")?;
        let Ok(result) = self.written.recv_timeout(WRITE_TIMEOUT) else {
            self.input = None;
            bail!("it does not read its input");
        };
        Ok(result?)
    }

    /// The exit status, if the agent ends within a moment.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.status = self.status.or_else(|| self.exited.recv_timeout(GRACE).ok());
        self.status
    }

    /// The end of what it wrote to stderr, without colours.
    pub fn stderr_tail(&self) -> String {
        if self.status.is_some() {
            let _ = self.stderr_closed.recv_timeout(DRAIN);
        }
        let bytes: Vec<u8> = locked(&self.tail.0).iter().copied().collect();
        anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string().trim().to_owned()
    }

    pub fn signal(&self, signal: Signal) {
        let _ = rustix::process::kill_process_group(self.group, signal);
    }

    /// Closes the agent's input, and ends whatever of its process group is left after that.
    pub fn end(&mut self) {
        if self.watchdog.stdin.is_none() {
            return;
        }
        self.input = None;
        for signal in [Signal::TERM, Signal::KILL] {
            self.status();
            self.signal(signal);
        }
        let _ = self.watchdog.kill();
        let _ = self.watchdog.wait();
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.end();
    }
}

fn read_messages(stdout: impl Read, mut stray: Tail, report: impl Fn(Output)) -> io::Result<()> {
    let mut reader = BufReader::new(stdout);
    loop {
        let line = match lines::read_up_to_limit(&mut reader) {
            Ok(Some(line)) => line,
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                report(Output::Skipped(error.to_string()));
                reader.skip_until(b'\n')?;
                continue;
            }
            ended => return ended.map(drop),
        };
        let (parsed, bytes) = (json::parse(&line), line.len());
        match parsed {
            Ok(message @ Value::Object(_)) => {
                drop(line);
                report(Output::Message(message, bytes));
            }
            Err(error) if line.starts_with(b"{\"") => report(Output::Skipped(error.to_string())),
            _ => stray.write_all(&line)?,
        }
    }
}

#[derive(Clone, Default)]
struct Tail(Arc<Mutex<VecDeque<u8>>>);

impl Write for Tail {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut kept = locked(&self.0);
        kept.extend(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
        let excess = kept.len().saturating_sub(TAIL_BYTES);
        kept.drain(..excess);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
