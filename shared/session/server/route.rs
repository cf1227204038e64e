//! How other devices reach the server, and the links that lead there.

use std::net::{SocketAddr, UdpSocket};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use rustix::process::Pid;
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

use super::Server;
use live_os::home::{self, Home};
use live_os::{env, lock, process, program};

const FILE: &str = "route.json";

/// The route that `live phone` has set up. Without one, no other machine can reach the server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Route {
    /// An origin, such as `https://192.168.1.20:20443`.
    pub url: String,
    #[serde(flatten)]
    pub kind: RouteKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum RouteKind {
    /// `fingerprint` is the SHA-256 of the generated certificate, in lower-case hex.
    Wifi {
        listen: SocketAddr,
        fingerprint: String,
    },
    Cloudflared,
    Tailscale,
    /// `listen` is where the front waits for the user's proxy. It is missing in a route recorded by 0.2.0.
    Proxy {
        listen: Option<SocketAddr>,
    },
}

impl Route {
    pub fn recorded(home: &Home) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(home.join(FILE)).ok()?).ok()
    }

    /// The recorded route, if its front is running and this machine is still on its network.
    pub fn working(home: &Home) -> Option<Self> {
        let lock = Self::front_lock(home);
        // A front writes its lock file as it starts. Until it has recorded the route, a quick tunnel's address is the dead one's.
        let is_stale =
            |route: &Self| route.kind == RouteKind::Cloudflared && modified(&home.join(FILE)) < modified(&lock);
        Self::recorded(home).filter(|route| lock::is_held(&lock) && !route.is_on_another_network() && !is_stale(route))
    }

    /// The recorded route, if a new front should reopen it. A quick tunnel is public, so none outlives a reboot.
    pub fn resumable(home: &Home) -> Option<Self> {
        let is_from_this_boot = || modified(&home.join(FILE)) >= SystemTime::now().checked_sub(uptime());
        let is_wanted = |route: &Self| route.kind != RouteKind::Cloudflared || is_from_this_boot();
        Self::recorded(home).filter(|route| is_wanted(route) && !route.is_on_another_network())
    }

    /// Whether its address is no longer this machine's, as when a laptop has moved.
    pub fn is_on_another_network(&self) -> bool {
        matches!(self.kind, RouteKind::Wifi { listen, .. } if UdpSocket::bind((listen.ip(), 0)).is_err())
    }

    /// Finds `tailscale` or `cloudflared`. Tailscale's app for macOS puts nothing on the path.
    pub fn find_tunnel(name: &str) -> Result<PathBuf> {
        let app = Path::new("/Applications/Tailscale.app/Contents/MacOS/Tailscale");
        program::find(name.as_ref())
            .or_else(|error| (name == "tailscale" && app.exists()).then(|| app.into()).ok_or(error))
    }

    pub fn record(&self, home: &Home) -> Result<()> {
        home::replace_file(&home.join(FILE), &serde_json::to_vec(self)?)
    }

    pub fn forget(home: &Home) {
        let _ = std::fs::remove_file(home.join(FILE));
    }

    /// The lock held by `live-front` or its tunnel. The file contains the id of their process group.
    pub fn front_lock(home: &Home) -> PathBuf {
        home.join("front.lock")
    }

    /// Starts `live-front`, which closes its stdout once the route works or has failed.
    pub fn start_front(home: &Home, args: &[&str], stdout: Stdio) -> Result<Child> {
        let mut command = Command::new(program::sibling("live-front")?);
        command.args(args).env(env::HOME, home.path()).current_dir("/");
        process::spawn_detached(&mut command, stdout).context("cannot start live-front, which belongs beside live")
    }

    /// Forgets the route, and ends `live-front` if it runs.
    pub fn stop_front(home: &Home) -> Result<()> {
        // Forget it first so that the server does not reopen it, and again afterwards in case a front was just starting.
        Self::forget(home);
        Self::end_front(home)?;
        Self::forget(home);
        Ok(())
    }

    /// Ends `live-front`, unless that is this process. The server then starts another for the recorded route.
    pub(super) fn end_front(home: &Home) -> Result<()> {
        let lock = Self::front_lock(home);
        let holder = || std::fs::read_to_string(&lock).ok().and_then(|id| Pid::from_raw(id.parse().ok()?));
        if holder() == Some(rustix::process::getpid()) {
            return Ok(());
        }
        super::end_holder(&lock, |signal| {
            let _ = holder().map(|group| rustix::process::kill_process_group(group, signal));
        })
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|found| found.modified()).ok()
}

/// The time since the machine started, its sleep included.
fn uptime() -> Duration {
    #[cfg(target_os = "linux")]
    const CLOCK: ClockId = ClockId::Boottime;
    #[cfg(not(target_os = "linux"))]
    const CLOCK: ClockId = ClockId::Monotonic;
    clock_gettime(CLOCK).try_into().unwrap_or_default()
}

/// The origin that links start with.
pub struct Address {
    pub url: String,
    fingerprint: Option<String>,
}

impl Address {
    pub fn local(server: &Server) -> Self {
        Self { url: server.url(), fingerprint: None }
    }

    /// The phone route's address if one is open, and otherwise the loopback address.
    pub fn widest(home: &Home, server: &Server) -> Self {
        // A server that has just started is still bringing the front back, but a proxy's address never changes.
        let proxy = || Route::recorded(home).filter(|route| matches!(route.kind, RouteKind::Proxy { .. }));
        match Route::working(home).or_else(proxy) {
            Some(Route { url, kind: RouteKind::Wifi { fingerprint, .. } }) => {
                Self { url, fingerprint: Some(fingerprint) }
            }
            Some(Route { url, .. }) => Self { url, fingerprint: None },
            None => Self::local(server),
        }
    }

    /// A link with no secret, to a session or to the list of all.
    pub fn page(&self, session: Option<&str>) -> String {
        format!("{}/{}", self.url, session.map(|id| format!("s/{id}")).unwrap_or_default())
    }

    /// A link that signs the owner in, once.
    pub fn with_code(&self, session: Option<&str>, code: &str) -> String {
        self.with_secret(session, "code", code)
    }

    /// A guest's link.
    pub fn with_token(&self, session: &str, token: &str) -> String {
        self.with_secret(Some(session), "token", token)
    }

    /// The secret is in the fragment, which browsers send to no server or proxy.
    fn with_secret(&self, session: Option<&str>, name: &str, secret: &str) -> String {
        // Only `live join` reads the fingerprint, and only in a session's link. Omitting it keeps the QR code small.
        let pin =
            session.and(self.fingerprint.as_ref()).map(|fingerprint| format!("&fp={fingerprint}")).unwrap_or_default();
        format!("{}#{name}={secret}{pin}", self.page(session))
    }
}
