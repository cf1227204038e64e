//! Starting the server's threads, and deciding when it exits.

use std::fs::File;
use std::net::TcpListener;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use live_api::Api;
use live_os::doorbell::{Doorbell, HEARTBEAT};
use live_os::home::Home;
use live_os::{env, program};
use live_session::server::{self, Route, Server};
use live_store::{Access, AccessKind, Store};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::app::App;
use super::{housekeeping, http, hub, notify, pool, reaper, route};

/// How long a server that was started on demand stays with no running session, viewer or phone route.
const LINGER: Duration = Duration::from_secs(10 * 60);

/// Takes the socket and the lock that `server::ensure` passed as stdin and stdout, so that child processes do not inherit them.
pub fn inherit(home: &Home) -> Result<(Server, OwnedFd, TcpListener)> {
    // SAFETY: nothing has been opened yet.
    unsafe { live_os::process::close_inherited() };
    let listener = std::io::stdin().as_fd().try_clone_to_owned()?.into();
    let lock = std::io::stdout().as_fd().try_clone_to_owned()?;
    let null = File::options().read(true).write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdin(&null)?;
    rustix::stdio::dup2_stdout(&null)?;
    let mut server = Server::recorded(home).context("server.json is missing")?;
    server.pid = std::process::id() as i32;
    server.record(home)?;
    Ok((server, lock, listener))
}

/// Serves until a signal comes, the state folder goes, or nothing has needed the server for a while.
pub fn run(home: &Home, server: Server, listener: TcpListener, folders: Vec<PathBuf>) -> Result<()> {
    let (executable, configured_linger) = (program::sibling("live-serve")?, configured_linger()?);
    let linger = configured_linger.unwrap_or(LINGER);
    // The lock file changes or vanishes when the state folder is deleted.
    let lock_inode = || server::lock_path(home).metadata().map(|found| found.ino()).ok();
    let first_inode = lock_inode();
    live_os::process::raise_descriptor_limit();
    live_os::memory::release_heap();
    exit_on_panic(home.clone());
    let bell = Doorbell::for_all(home)?;
    let signal = catch_signals(&bell)?;
    let store = pool::open(home)?;
    let app = Arc::new(App::new(home, server, folders));
    app.hub.refresh(home);
    reaper::start(&app)?;
    housekeeping::start(&app);
    notify::start(&app)?;
    route::keep_open(home.clone());
    let api = Arc::new(Api::new(Arc::clone(&app), live_api::routes::of_machine())?);
    http::start(&app, &api, listener)?;
    hub::start(&app, &api);

    let (mut needed_at, mut checked_at) = (Instant::now(), Instant::now());
    while signal.load(Ordering::Relaxed) == 0 && lock_inode() == first_inode {
        if let Err(error) = app.changes.check(&store, &app.presence) {
            home.log(format_args!("the server cannot read the log: {error:#}"));
        }
        app.hub.refresh(home);
        if live_os::announcement::is_waiting(home) {
            app.changes.wake();
        }
        if checked_at.elapsed() >= HEARTBEAT.min(linger) {
            checked_at = Instant::now();
            let was_used = api.take_was_used();
            if was_used || is_needed(&app, &store) || configured_linger.is_none() && has_local_browser(&app, &store) {
                needed_at = checked_at;
            } else if needed_at.elapsed() >= linger {
                break;
            }
            if was_used { live_os::memory::release_heap() } else { live_os::memory::release_heap_and_code() }
        }
        bell.wait(linger);
    }
    if app.server.daemon && signal.load(Ordering::Relaxed) == server::UPGRADE_SIGNAL.as_raw() as usize {
        drop(bell);
        return Err(Command::new(executable).args(std::env::args_os().skip(1)).exec()).context("cannot upgrade");
    }
    Ok(())
}

fn configured_linger() -> Result<Option<Duration>> {
    let seconds = env::text("LIVE_SERVER_LINGER").map(|seconds| seconds.parse::<u32>()).transpose();
    let seconds = seconds.context("LIVE_SERVER_LINGER must be a whole number of seconds")?;
    Ok(seconds.map(|seconds| Duration::from_secs(seconds.max(1).into())))
}

fn is_needed(app: &App, store: &Store) -> bool {
    app.server.daemon
        || app.hub.membership().is_some()
        || Route::resumable(&app.home).or_else(|| Route::working(&app.home)).is_some()
        || store.running_sessions().is_ok_and(|sessions| !sessions.is_empty())
}

/// A browser gives its token to any page that comes from our port, so the port is held while one is signed in.
fn has_local_browser(app: &App, store: &Store) -> bool {
    let is_local = |access: &Access| access.address.as_ref().is_none_or(|address| *address == app.server.url());
    store.access_list().is_ok_and(|all| all.iter().any(|access| access.kind == AccessKind::Device && is_local(access)))
}

/// Gives the number of the signal that asked the server to end, or 0.
fn catch_signals(bell: &Doorbell) -> Result<Arc<AtomicUsize>> {
    let caught = Arc::new(AtomicUsize::new(0));
    let mut signals = Signals::new([SIGTERM, SIGINT, SIGHUP, server::UPGRADE_SIGNAL.as_raw()])?;
    let (noted, waker) = (Arc::clone(&caught), bell.waker());
    std::thread::spawn(move || {
        for signal in &mut signals {
            noted.store(signal as usize, Ordering::Relaxed);
            waker.wake();
        }
    });
    Ok(caught)
}

/// A server that has lost a thread may never accept again, and a new one is started in its place.
fn exit_on_panic(home: Home) {
    std::panic::set_hook(Box::new(move |panic| {
        home.log(format_args!("the server stopped: {panic}"));
        program::print_error(&anyhow::anyhow!("the server stopped: {panic}"));
        std::process::exit(1);
    }));
}
