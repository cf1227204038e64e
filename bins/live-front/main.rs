//! `live-front`: the reverse proxy between other machines and `live-serve`, for every route of `live phone`.
//!
//! It reports progress and errors on stdout, to the `live phone` that started it, and closes stdout
//! once the route is open.

mod address;
mod certificate;
mod connections;
mod deadline;
mod events;
mod headers;
mod limits;
mod listen;
mod refusal;
mod relay;
mod tunnel;
mod upload;

use std::fs::File;
use std::io::Write;
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::Parser;
use live_os::doorbell::HEARTBEAT;
use live_os::home::Home;
use live_os::lock::Lock;
use live_os::program;
use live_session::gate::guard;
use live_session::server::{self, Route, RouteKind, Server};
use live_store::Store;

use events::Event;
use tunnel::Tunnel;

const LOCK_TIMEOUT: Duration = Duration::from_secs(5);

/// Serves the route that `live phone` sets up. It is not meant to be run by hand.
#[derive(Parser)]
#[command(name = "live-front", version, after_help = "Example:\n  live phone --wifi     starts `live-front wifi`")]
enum Mode {
    /// Serve HTTPS on the local network, or on this address
    Wifi { listen: Option<String> },
    /// Run `tailscale serve`
    Tailscale,
    /// Run a quick tunnel
    Cloudflared,
    /// Listen on loopback for the proxy that serves this address
    Proxy { url: String },
    /// Reopen the recorded route, after a restart, an upgrade or the end of its tunnel
    Resume,
}

fn main() -> ExitCode {
    // SAFETY: nothing has been opened yet.
    unsafe { live_os::process::close_inherited() };
    let mode = Mode::parse();
    let result = Home::from_env()
        .and_then(|home| run(&home, mode).inspect_err(|error| home.log(format_args!("phone route: {error:#}"))));
    if let Err(error) = &result {
        let _ = writeln!(std::io::stdout(), "live: {error:#}");
    }
    ExitCode::from(u8::from(result.is_err()))
}

fn run(home: &Home, mode: Mode) -> Result<()> {
    if !matches!(mode, Mode::Resume) {
        guard::require_outside_gated_session(&Store::open(home)?, "`live-front`")?;
    }
    live_os::process::raise_descriptor_limit();
    let (sender, events) = mpsc::sync_channel(1);
    events::forward_signals(sender.clone())?;
    let lock_path = Route::front_lock(home);
    let lock = Lock::take(&lock_path, LOCK_TIMEOUT)?.context("another `live phone` is opening a route")?;
    std::fs::write(&lock_path, std::process::id().to_string())?;
    let server = server::ensure(home)?;
    let open_tunnel = |tool, lock| -> Result<_> {
        let (route, tunnel) = Tunnel::open(tool, &server, listen::tunnel(home)?, lock, sender, &events)?;
        Ok((route, Some(tunnel)))
    };
    let (route, tunnel) = match (mode, Route::recorded(home).map(|route| (route.kind, route.url))) {
        (Mode::Wifi { listen }, _) => (listen::wifi(home, &server, listen.as_deref())?, None),
        (Mode::Proxy { url }, _) => (listen::proxy(home, &server, url, None)?, None),
        (Mode::Cloudflared, _) | (Mode::Resume, Some((RouteKind::Cloudflared, _))) => {
            open_tunnel(&tunnel::CLOUDFLARED, lock)?
        }
        (Mode::Tailscale, _) | (Mode::Resume, Some((RouteKind::Tailscale, _))) => {
            open_tunnel(&tunnel::TAILSCALE, lock)?
        }
        (Mode::Resume, Some((RouteKind::Wifi { listen, .. }, _))) => {
            (listen::wifi(home, &server, Some(&listen.to_string()))?, None)
        }
        (Mode::Resume, Some((RouteKind::Proxy { listen }, url))) => (listen::proxy(home, &server, url, listen)?, None),
        (Mode::Resume, None) => return Ok(()),
    };
    route.record(home)?;
    rustix::stdio::dup2_stdout(File::create("/dev/null")?)?;
    server::keep_running(home);
    wait_for_end(home, &route, &server, tunnel, &events)
}

/// Returns on a signal, when the route is forgotten or its state folder deleted, or after an upgrade.
fn wait_for_end(
    home: &Home,
    route: &Route,
    server: &Server,
    mut tunnel: Option<Tunnel>,
    events: &Receiver<Event>,
) -> Result<()> {
    let installed_at = || program::sibling("live-front").ok()?.metadata().and_then(|found| found.modified()).ok();
    let own_build = installed_at();
    while Route::recorded(home).as_ref() == Some(route) {
        match (events.recv_timeout(HEARTBEAT), &mut tunnel) {
            (Ok(Event::Signal) | Err(RecvTimeoutError::Disconnected), _) => break,
            (Ok(Event::TunnelEnded), _) => bail!("the tunnel has ended"),
            (Ok(Event::Line(line)), Some(tunnel)) => tunnel.check(&line)?,
            (Ok(Event::Line(_)) | Err(RecvTimeoutError::Timeout), _) => {}
        }
        // The server then starts a front of the new build.
        let is_replaced = installed_at().is_some_and(|now| Some(now) != own_build);
        if is_replaced || server::running(home).is_some_and(|now| !now.is_same_build(server)) {
            break;
        }
    }
    Ok(())
}
