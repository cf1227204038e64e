//! `live-front`: carries the phone route, as an HTTPS front on the local network or as a tunnel's parent.
//!
//! Until the route works it speaks on stdout, to the `live phone` that started it. Then it closes stdout.

mod address;
mod certificate;
mod listener;
mod relay;
mod tunnel;

use std::fs::File;
use std::io::Write;
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::Parser;
use live_os::doorbell::HEARTBEAT;
use live_os::home::Home;
use live_os::lock::Lock;
use live_session::gate::guard;
use live_session::server::{self, Route, RouteKind};
use live_store::Store;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use tunnel::Tunnel;

/// Carries the route that `live phone` sets up. It is not meant to be run by hand.
#[derive(Parser)]
#[command(name = "live-front", version, after_help = "Example:\n  live phone --wifi     starts `live-front wifi`")]
enum Wanted {
    /// Serve HTTPS on the local network, or on this address
    Wifi { listen: Option<String> },
    /// Run `tailscale serve`
    Tailscale,
    /// Run a quick tunnel
    Cloudflared,
    /// The recorded route, after a restart
    Resume,
}

/// What the main thread waits for.
pub enum News {
    /// A line that a tunnel's program printed.
    Line(String),
    TunnelEnded,
    Signal,
}

fn main() -> ExitCode {
    // SAFETY: nothing has been opened yet.
    unsafe { live_os::process::close_inherited() };
    let wanted = Wanted::parse();
    let result = Home::from_env()
        .and_then(|home| run(&home, wanted).inspect_err(|error| home.log(format_args!("phone route: {error:#}"))));
    if let Err(error) = &result {
        let _ = writeln!(std::io::stdout(), "live: {error:#}");
    }
    ExitCode::from(u8::from(result.is_err()))
}

fn run(home: &Home, wanted: Wanted) -> Result<()> {
    if !matches!(wanted, Wanted::Resume) {
        guard::require_outside_gated_session(&Store::open(home)?, "`live-front`")?;
    }
    let (sender, news) = mpsc::sync_channel(1);
    forward_signals(sender.clone())?;
    let lock_path = Route::front_lock(home);
    let lock = Lock::take(&lock_path, Duration::from_secs(5))?.context("another `live phone` is opening a route")?;
    std::fs::write(&lock_path, std::process::id().to_string())?;
    let wanted = match (wanted, Route::recorded(home).map(|route| route.kind)) {
        (Wanted::Resume, Some(RouteKind::Wifi { listen, .. })) => Wanted::Wifi { listen: Some(listen.to_string()) },
        (Wanted::Resume, Some(RouteKind::Tailscale)) => Wanted::Tailscale,
        (wanted, _) => wanted,
    };
    let server = server::ensure(home)?;
    let through =
        |tool, lock| Tunnel::open(tool, &server, lock, sender, &news).map(|(route, open)| (route, Some(open)));
    let (route, tunnel) = match wanted {
        Wanted::Wifi { listen } => (listener::start(home, &server, listen.as_deref())?, None),
        Wanted::Tailscale => through(&tunnel::TAILSCALE, lock)?,
        Wanted::Cloudflared => through(&tunnel::CLOUDFLARED, lock)?,
        Wanted::Resume => return Ok(()),
    };
    route.record(home)?;
    rustix::stdio::dup2_stdout(File::create("/dev/null")?)?;
    server::keep_running(home);
    // A deleted state folder takes the route with it.
    while Route::recorded(home).as_ref() == Some(&route) {
        match news.recv_timeout(HEARTBEAT) {
            Ok(News::Signal) | Err(RecvTimeoutError::Disconnected) => break,
            Ok(News::TunnelEnded) => bail!("the tunnel has ended"),
            Ok(News::Line(_)) | Err(RecvTimeoutError::Timeout) => {}
        }
        match (server::running(home), &tunnel) {
            (Some(now), Some(_)) if now.port != server.port => {
                bail!("another program took the server's port, so the tunnel to it was closed")
            }
            // An upgraded server starts a front of its own build.
            (Some(now), None) if !now.is_same_build(&server) => break,
            _ => {}
        }
    }
    Ok(())
}

fn forward_signals(sender: SyncSender<News>) -> Result<()> {
    let mut signals = Signals::new([SIGTERM, SIGINT, SIGHUP])?;
    std::thread::spawn(move || signals.forever().try_for_each(|_| sender.send(News::Signal)));
    Ok(())
}
