//! Finding, starting and stopping the one `live-serve` of a state folder.
//!
//! Whoever starts it takes its lock and binds its port first, and hands both over. So the link is
//! known at once, and a request that comes early waits in the socket's queue.

mod route;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Once;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use rustix::process::Signal;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use socket2::{Domain, Socket, Type};

pub use route::{Address, Route, RouteKind};

use live_os::home::{self, Home};
use live_os::lock::{self, Lock};
use live_os::{env, process, program, suspend};
use live_store::Store;

/// Tells `live-serve` that its stdin is the listening socket, and its stdout the lock.
pub const ON_DEMAND: &str = "--on-demand";
/// Tells a daemon to exec its upgraded executable. Other processes ignore this signal by default.
pub const UPGRADE_SIGNAL: Signal = Signal::URG;

/// Below the ports that systems give to outgoing connections.
const PORTS: std::ops::Range<u16> = 20000..32000;
/// A client that reads nothing for this long loses its response, which frees its thread in the server.
const WRITE_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a process gets to exit after SIGTERM. The other waits here are multiples of it.
const EXIT_TIMEOUT: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(5);
const MAX_RESTART_PAUSE: Duration = Duration::from_secs(30);

/// `server.json`. It outlives the server, so that the next one takes the same port.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Server {
    pub port: u16,
    /// 0 until the process has started.
    pub pid: i32,
    /// Run by `live daemon`, not on demand.
    pub daemon: bool,
    executable: PathBuf,
    built: SystemTime,
}

impl Server {
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn recorded(home: &Home) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(home.join("server.json")).ok()?).ok()
    }

    pub fn record(&self, home: &Home) -> Result<()> {
        home::replace_file(&home.join("server.json"), &serde_json::to_vec(self)?)
    }

    pub fn is_same_build(&self, other: &Self) -> bool {
        (&self.executable, self.built) == (&other.executable, other.built)
    }

    /// Whether the `live-serve` beside this program should take its place. Of two installations the newer wins.
    fn is_outdated(&self) -> bool {
        installed().is_ok_and(|(executable, built)| match executable == self.executable {
            true => built != self.built,
            false => built > self.built && !self.daemon,
        })
    }
}

fn installed() -> Result<(PathBuf, SystemTime)> {
    let executable = program::sibling("live-serve")?;
    let built = executable.metadata().and_then(|found| found.modified());
    Ok((executable.clone(), built.with_context(|| format!("cannot run {}", executable.display()))?))
}

pub fn lock_path(home: &Home) -> PathBuf {
    home.join("server.lock")
}

/// The server, if one is running.
pub fn running(home: &Home) -> Option<Server> {
    lock::is_held(&lock_path(home)).then(|| Server::recorded(home))?
}

/// The running server, after starting one or replacing one of an older build.
pub fn ensure(home: &Home) -> Result<Server> {
    let changing = begin_change(home)?;
    match running(home) {
        Some(server) if !server.is_outdated() => Ok(server),
        Some(daemon) if daemon.daemon => {
            process::signal(daemon.pid, UPGRADE_SIGNAL);
            drop(changing);
            let deadline = Instant::now() + EXIT_TIMEOUT * 3;
            while Instant::now() < deadline && running(home).is_none_or(|server| server.is_outdated()) {
                std::thread::sleep(POLL_INTERVAL);
            }
            running(home).context("`live daemon` did not come back after its upgrade")
        }
        _ => start(home),
    }
}

fn start(home: &Home) -> Result<Server> {
    let (server, lock, listener) = replace_server(home, false)?;
    let mut command = Command::new(&server.executable);
    command.arg(ON_DEMAND).env(env::HOME, home.path()).env_remove(env::SESSION).current_dir("/");
    command.stdin(OwnedFd::from(listener)).stdout(lock).stderr(Stdio::null());
    process::without_terminal(&mut command);
    let mut child = command.spawn().with_context(|| format!("cannot run {}", server.executable.display()))?;
    std::thread::spawn(move || child.wait());
    Ok(server)
}

/// Makes this process the server, in place of one that was started on demand.
pub fn take_over(home: &Home) -> Result<(Server, Lock, TcpListener)> {
    let _changing = begin_change(home)?;
    if let Some(other) = running(home) {
        ensure!(!other.daemon, "`live daemon` is running already (process {}, at {})", other.pid, other.url());
    }
    replace_server(home, true)
}

/// Stops the server and what carries the phone route. A running session starts the server again.
pub fn stop(home: &Home) -> Result<()> {
    Route::stop_front(home)?;
    let _changing = begin_change(home)?;
    end_server(home)
}

/// Keeps the server running for as long as this process lives.
pub fn keep_running(home: &Home) {
    static STARTED: Once = Once::new();
    let home = home.clone();
    let watch = move || {
        suspend::block_stop_signals();
        let mut pause = Duration::ZERO;
        while home.path().exists() {
            let started = Instant::now();
            match ensure(&home) {
                Ok(_) => lock::wait_for_release(&lock_path(&home)),
                Err(error) => home.log(format_args!("cannot start the server: {error:#}")),
            }
            // Back off if the server keeps dying.
            let stable = started.elapsed() > MAX_RESTART_PAUSE;
            pause = (if stable { Duration::ZERO } else { pause * 2 }).clamp(POLL_INTERVAL * 10, MAX_RESTART_PAUSE);
            std::thread::sleep(pause);
        }
    };
    STARTED.call_once(|| drop(std::thread::spawn(watch)));
}

/// Held while a server is started or stopped, so that `server.json` always describes the lock's holder.
fn begin_change(home: &Home) -> Result<Lock> {
    Lock::take(&home.join("server-change.lock"), EXIT_TIMEOUT * 3)?
        .context("another process is stuck starting the server")
}

fn replace_server(home: &Home, daemon: bool) -> Result<(Server, Lock, TcpListener)> {
    let (executable, built) = installed()?;
    end_server(home)?;
    let listener = listen(home)?;
    let pid = if daemon { std::process::id() as i32 } else { 0 };
    let server = Server { port: listener.local_addr()?.port(), pid, daemon, executable, built };
    if Server::recorded(home).is_some_and(|last| !last.is_same_build(&server)) {
        // A front of the old build need not know that it should leave.
        Route::end_front(home).unwrap_or_else(|error| home.log(format_args!("cannot replace the front: {error:#}")));
    }
    if let Some(last) = Server::recorded(home).filter(|last| last.port != server.port) {
        abandon_port(home, last.port)?;
    }
    server.record(home)?;
    // Last, because others trust the recorded port whenever this lock is held.
    let lock = Lock::take(&lock_path(home), EXIT_TIMEOUT)?.context("the old server does not end")?;
    Ok((server, lock, listener))
}

/// Whoever holds our old port can serve a page that reads a browser's token, and receives what scripts,
/// proxies and tunnels send there. Only the Wi-Fi route is kept: Tailscale's address contains the old
/// port, and a proxy may still point at it.
fn abandon_port(home: &Home, port: u16) -> Result<()> {
    let wifi = Route::recorded(home).filter(|route| matches!(route.kind, RouteKind::Wifi { .. }));
    if wifi.is_none() {
        Route::forget(home);
    }
    Store::open(home)?.revoke_all(wifi.as_ref().map(|route| route.url.as_str()))?;
    home.log(format_args!(
        "another program has port {port}, so the devices, tokens and links that used it are revoked"
    ));
    Ok(())
}

fn end_server(home: &Home) -> Result<()> {
    end_holder(&lock_path(home), |signal| {
        process::signal(Server::recorded(home).map_or(0, |server| server.pid), signal)
    })
}

/// Ends the process that holds a lock: with SIGTERM, and after a timeout with SIGKILL.
fn end_holder(lock: &std::path::Path, send: impl Fn(Signal)) -> Result<()> {
    let started = Instant::now();
    while lock::is_held(lock) {
        ensure!(started.elapsed() < EXIT_TIMEOUT * 2, "the process that holds {} does not end", lock.display());
        send(if started.elapsed() < EXIT_TIMEOUT { Signal::TERM } else { Signal::KILL });
        std::thread::sleep(POLL_INTERVAL);
    }
    Ok(())
}

/// Binds the port of last time, or else the first free one from a place that depends on the state folder.
fn listen(home: &Home) -> Result<TcpListener> {
    let digest = Sha256::digest(home.path().as_os_str().as_bytes());
    let first = usize::from(u16::from_be_bytes([digest[0], digest[1]]));
    if let Some(last) = Server::recorded(home) {
        // A dying server lets go of its lock a moment before its port.
        for _ in 0..20 {
            match bind(last.port) {
                Ok(listener) => return Ok(listener),
                Err(_) => std::thread::sleep(POLL_INTERVAL),
            }
        }
    }
    let free = PORTS.cycle().skip(first % PORTS.len()).take(100).find_map(|port| bind(port).ok());
    free.map_or_else(|| bind(0), Ok).context("cannot listen on 127.0.0.1")
}

fn bind(port: u16) -> std::io::Result<TcpListener> {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None)?;
    socket.set_reuse_address(true)?;
    socket.bind(&SocketAddr::from((Ipv4Addr::LOCALHOST, port)).into())?;
    // A connection inherits these when it arrives, which may be before the server has started. A read timeout would
    // also end tiny_http's accept loop.
    socket.set_write_timeout(Some(WRITE_TIMEOUT))?;
    socket.set_keepalive(true)?;
    // Without this, a response on a kept-alive connection stalls for 40 ms.
    socket.set_tcp_nodelay(true)?;
    socket.listen(1024)?;
    Ok(socket.into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_connection_that_arrives_before_the_server_starts_is_neither_delayed_nor_endless() {
        let listener = super::bind(0).unwrap();
        let _client = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let (accepted, _) = listener.accept().unwrap();
        assert!(accepted.nodelay().unwrap() && accepted.write_timeout().unwrap() == Some(super::WRITE_TIMEOUT));
    }
}
