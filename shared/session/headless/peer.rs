//! Exchanging JSON lines with a headless agent.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use rustix::process::Signal;
use serde_json::Value;

use super::child::{Child, Output};
use crate::launch::Launch;
use live_os::{env, program};

/// Agents start in a few seconds, but their MCP servers and a long conversation can take far longer.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(120);
/// Slots for unread messages. When they are full, the agent has to wait.
const CHANNEL_CAPACITY: usize = 1024;
/// A longer message takes more than one slot.
const SLOT_BYTES: usize = 16 << 10;
/// How much an agent may send before the message that is awaited.
const MAX_BUFFERED: usize = 100_000;
const MAX_BUFFERED_BYTES: usize = 128 << 20;

enum Arrival {
    /// With the number of restarts so far, so that the output of an earlier process can be dropped.
    Output(u32, Output),
    /// A message that has come by another way than the agent's output.
    Aside(Value),
    Wake,
}

pub struct Peer {
    name: String,
    child: Child,
    starts: u32,
    arrivals: Receiver<Arrival>,
    stopper: Stopper,
    /// Messages that came while another was awaited, with their sizes.
    buffered: VecDeque<(Value, usize)>,
    /// Why a message could not be read, until the user is told.
    pub(super) skipped: Option<String>,
    closed: Option<Option<String>>,
    pub(super) last_id: u64,
    /// How long [`Peer::wait_for`] and [`Peer::call`] wait.
    pub timeout: Duration,
}

/// Lets other threads wake or stop the thread that talks to the agent.
#[derive(Clone)]
pub struct Stopper {
    arrivals: SyncSender<Arrival>,
    stopping: Arc<AtomicBool>,
}

impl Stopper {
    /// Ends the session, even one that still waits for its agent to start.
    pub fn stop(&self) {
        self.stopping.store(true, Ordering::Relaxed);
        self.wake();
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::Relaxed)
    }

    /// Has the conversation receive a message that has come by another way, such as from a plugin in the agent.
    pub fn pass_on(&self, message: Value) {
        let _ = self.arrivals.send(Arrival::Aside(message));
    }

    pub(super) fn wake(&self) {
        // If the channel is full, its reader is about to wake anyway.
        let _ = self.arrivals.try_send(Arrival::Wake);
    }
}

impl Peer {
    pub fn spawn(launch: &Launch) -> Result<Self> {
        let (sender, arrivals) = mpsc::sync_channel(CHANNEL_CAPACITY);
        Ok(Self {
            name: launch.program.file_name().unwrap_or_default().to_string_lossy().into(),
            child: start(launch, 0, sender.clone())?,
            starts: 0,
            arrivals,
            stopper: Stopper { arrivals: sender, stopping: Arc::default() },
            buffered: VecDeque::new(),
            skipped: None,
            closed: None,
            last_id: 0,
            timeout: env::start_timeout()?.unwrap_or(RESPONSE_TIMEOUT),
        })
    }

    pub(super) fn restart(&mut self, launch: &Launch) -> Result<()> {
        self.child.end();
        self.starts += 1;
        self.child = start(launch, self.starts, self.stopper.arrivals.clone())?;
        self.buffered.clear();
        self.closed = None;
        Ok(())
    }

    /// The program's name, for messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn pid(&self) -> i32 {
        self.child.pid()
    }

    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    /// Signals the agent's process group.
    pub fn signal(&self, signal: Signal) {
        self.child.signal(signal);
    }

    pub fn send(&mut self, message: &Value) -> Result<()> {
        let line = serde_json::to_string(&live_model::json::AsReceived(message))? + "\n";
        let written = self.child.write(line.into_bytes());
        written.map_err(|error| self.lost_connection(Some(error.to_string())))
    }

    /// Waits for the message that `wanted` picks. The others are received later, in their order.
    /// `what` completes "… did not answer".
    pub fn wait_for(&mut self, what: &str, wanted: impl Fn(&Value) -> bool) -> Result<Value> {
        self.wait_past(what, wanted, |_| false)
    }

    /// The same, dropping the messages that `unwanted` picks, such as the replay of an old conversation.
    pub fn wait_past(
        &mut self,
        what: &str,
        wanted: impl Fn(&Value) -> bool,
        unwanted: impl Fn(&Value) -> bool,
    ) -> Result<Value> {
        let deadline = Instant::now() + self.timeout;
        let (mut seen, mut bytes) = (0, 0);
        loop {
            let found = self.buffered.range(seen..).position(|(message, _)| wanted(message));
            if let Some((message, _)) = found.and_then(|index| self.buffered.remove(seen + index)) {
                return Ok(message);
            }
            self.buffered.pop_back_if(|(newest, _)| unwanted(newest));
            bytes += self.buffered.iter().skip(seen).map(|(_, size)| size).sum::<usize>();
            seen = self.buffered.len();
            self.check_open()?;
            ensure!(!self.stopper.is_stopping(), "the session was stopped");
            let left = deadline.saturating_duration_since(Instant::now());
            if seen > MAX_BUFFERED || bytes > MAX_BUFFERED_BYTES {
                let limit = format!("{MAX_BUFFERED} messages or {} MiB", MAX_BUFFERED_BYTES >> 20);
                return Err(self.fault(&format!("sent over {limit} without answering {what}")));
            }
            if left.is_zero() {
                let skipped = self.skipped.take().map(|why| format!(" (live skipped a message: {why})"));
                let (seconds, skipped) = (self.timeout.as_secs_f32(), skipped.unwrap_or_default());
                return Err(self.fault(&format!("did not answer {what} within {seconds} s{skipped}")));
            }
            self.listen(left);
        }
    }

    /// The next message, or `None` after `limit` or a wake. Fails once the agent is gone.
    pub(super) fn next(&mut self, limit: Duration) -> Result<Option<Value>> {
        if self.buffered.is_empty() {
            self.check_open()?;
            self.listen(limit);
        }
        Ok(self.buffered.pop_front().map(|(message, _)| message))
    }

    fn listen(&mut self, limit: Duration) {
        match self.arrivals.recv_timeout(limit) {
            Ok(Arrival::Output(start, _)) if start != self.starts => {}
            Ok(Arrival::Output(_, Output::Message(message, bytes))) => self.buffered.push_back((message, bytes)),
            Ok(Arrival::Output(_, Output::Skipped(why))) => self.skipped = Some(why),
            Ok(Arrival::Output(_, Output::Closed(fault))) => self.closed = Some(fault),
            Ok(Arrival::Aside(message)) => self.buffered.push_back((message, 0)),
            Ok(Arrival::Wake) | Err(_) => {}
        }
    }

    fn check_open(&mut self) -> Result<()> {
        self.closed.clone().map_or(Ok(()), |fault| Err(self.lost_connection(fault)))
    }

    fn lost_connection(&mut self, fault: Option<String>) -> anyhow::Error {
        let what = match (self.child.status(), fault) {
            (Some(status), _) => format!("exited with status {}", program::status_code(status)),
            (None, Some(fault)) => format!("cannot be talked to: {fault}"),
            (None, None) => "closed its output".into(),
        };
        self.fault(&what)
    }

    /// The agent's exit status, if it has gone by itself.
    pub fn exit_code(&mut self) -> Option<u8> {
        self.closed.as_ref().and_then(|_| self.child.status()).map(program::status_code)
    }

    /// An error that says what the agent did, with the end of its stderr.
    pub fn fault(&self, what: &str) -> anyhow::Error {
        match self.child.stderr_tail().as_str() {
            "" => anyhow!("{} {what}", self.name),
            words => anyhow!("{} {what}; it said: {words}", self.name),
        }
    }
}

fn start(launch: &Launch, number: u32, arrivals: SyncSender<Arrival>) -> Result<Child> {
    let on_output = move |output| {
        let extra_slots = if let Output::Message(_, bytes) = output { bytes / SLOT_BYTES } else { 0 };
        let _ = arrivals.send(Arrival::Output(number, output));
        let _ = (0..extra_slots).try_for_each(|_| arrivals.send(Arrival::Wake));
    };
    // Don't pass `LIVE_ACP` to a nested `live`.
    Child::spawn(launch.command().args(&launch.args).env_remove(env::ACP), on_output)
        .with_context(|| format!("cannot start {}", launch.program.display()))
}
