//! The private app server that Codex's terminal attaches to, and our own connection to it.

use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rustix::process::Signal;
use serde_json::{Value, json};
use tungstenite::protocol::{Role, WebSocketConfig};
use tungstenite::{Message, WebSocket};

use super::protocol;
use crate::Launch;
use crate::headless::{Peer, RpcError};
use live_os::doorbell::Waker;
use live_os::lines::MAX_LINE_BYTES;
use live_os::process;
use live_os::sync::locked;

const CONNECT_PAUSE: Duration = Duration::from_millis(5);
const CALL_TIMEOUT: Duration = Duration::from_secs(20);
/// Notifications that we turn off, since the rollout has their content.
const UNWANTED: &[&str] = &[
    "item/agentMessage/delta",
    "item/plan/delta",
    "item/reasoning/summaryTextDelta",
    "item/reasoning/textDelta",
    "item/commandExecution/outputDelta",
    "turn/diff/updated",
];

/// Dropping it ends the server. If the launcher is killed, the watchdog of its [`Peer`] does.
pub struct Server {
    process: Peer,
    pub address: String,
    pub writer: Writer,
    responses: Receiver<Value>,
    news: Receiver<Value>,
    waker: Arc<OnceLock<Waker>>,
    last_id: u64,
    gone: bool,
}

#[derive(Clone)]
pub struct Writer(Arc<Mutex<WebSocket<UnixStream>>>);

impl Writer {
    pub fn send(&self, message: &Value) -> Result<()> {
        let mut socket = locked(&self.0);
        socket.send(Message::text(message.to_string())).context("cannot reach Codex's app server")
    }
}

impl Server {
    pub fn start(launch: &mut Launch, flags: &[String]) -> Result<Self> {
        let path = launch.home.session_socket(&launch.session, "codex")?;
        let address = format!("unix://{}", path.display());
        let mut process = protocol::spawn(launch, flags, &["--listen", &address])?;
        let (reader, writer) = connect(&mut process, &path).inspect_err(|_| process.signal(Signal::TERM))?;
        let ((respond, responses), (tell, news)) = (mpsc::channel(), mpsc::channel());
        let waker = Arc::<OnceLock<Waker>>::default();
        let seen_waker = Arc::clone(&waker);
        std::thread::spawn(move || listen(reader, &respond, tell, &seen_waker));
        let mut server = Self { process, address, writer, responses, news, waker, last_id: 0, gone: false };
        server.call("initialize", protocol::hello(UNWANTED))?;
        server.writer.send(&json!({"method": "initialized"}))?;
        Ok(server)
    }

    pub fn pid(&self) -> i32 {
        self.process.pid()
    }

    pub fn is_gone(&self) -> bool {
        self.gone
    }

    pub fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.last_id += 1;
        self.writer.send(&json!({"id": self.last_id, "method": method, "params": params}))?;
        // Until the session runs, the server is still starting.
        let timeout = if self.waker.get().is_some() { CALL_TIMEOUT } else { self.process.timeout };
        loop {
            match self.responses.recv_timeout(timeout) {
                Ok(response) if response["id"] == self.last_id => return RpcError::check(response),
                Ok(_) => {}
                Err(RecvTimeoutError::Timeout) => bail!("Codex's app server did not answer {method}"),
                Err(RecvTimeoutError::Disconnected) => return Err(self.process.fault("closed its app server")),
            }
        }
    }

    /// The next notification or request, if one has come. `waker` is rung for later ones.
    /// The end of the connection is an error, once.
    pub fn next(&mut self, waker: &Waker) -> Result<Option<Value>> {
        self.waker.get_or_init(|| waker.clone());
        match self.news.try_recv() {
            Err(mpsc::TryRecvError::Disconnected) if !std::mem::replace(&mut self.gone, true) => {
                Err(self.process.fault("closed its app server: quit it, and carry on with `live resume`"))
            }
            received => Ok(received.ok()),
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // After one signal it would let a running turn finish. Two of the same kind could merge into one.
        self.process.signal(Signal::TERM);
        self.process.signal(Signal::INT);
    }
}

fn connect(process: &mut Peer, path: &Path) -> Result<(WebSocket<UnixStream>, Writer)> {
    let deadline = Instant::now() + process.timeout;
    let stream = loop {
        match UnixStream::connect(path) {
            Ok(stream) => break stream,
            // Waiting on a dead process fails with its status and the end of its stderr.
            Err(_) if process::describe(process.pid()).is_none() => drop(process.wait_for("", |_| false)?),
            Err(_) if Instant::now() >= deadline => return Err(process.fault("did not start its app server")),
            Err(_) => std::thread::sleep(CONNECT_PAUSE),
        }
    };
    stream.set_write_timeout(Some(CALL_TIMEOUT))?;
    stream.set_read_timeout(Some(process.timeout))?;
    let config = WebSocketConfig::default().max_frame_size(Some(MAX_LINE_BYTES)).max_message_size(Some(MAX_LINE_BYTES));
    let (reader, _) = tungstenite::client::client_with_config("ws://localhost/", stream.try_clone()?, Some(config))
        .context("Codex's app server does not speak WebSocket")?;
    stream.set_read_timeout(None)?;
    Ok((reader, Writer(Arc::new(Mutex::new(WebSocket::from_raw_socket(stream, Role::Client, None))))))
}

fn listen(mut reader: WebSocket<UnixStream>, respond: &Sender<Value>, tell: Sender<Value>, waker: &OnceLock<Waker>) {
    let wake = || waker.get().into_iter().for_each(Waker::wake);
    while let Ok(frame) = reader.read() {
        let Ok(message) = live_model::json::parse(&frame.into_data()) else { continue };
        let _ = if message.get("method").is_some() { tell.send(message) } else { respond.send(message) };
        wake();
    }
    drop(tell);
    wake();
}
