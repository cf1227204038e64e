//! `live-hub serve`: starting the hub's tasks, and stopping them cleanly.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use live_api::Api;
use live_model::clock::Millis;
use live_os::lock::Lock;
use live_os::program::say;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::database::{self, Database};
use crate::hub::{Hub, Settings};
use crate::store::{machines, settings};
use crate::{chores, connections, routes};

/// All that blocks waits for one of the database's few connections, so more threads would only queue.
const MAX_BLOCKING_THREADS: usize = 32;
/// After a restart every machine comes back at about the same time.
const BACKLOG: i32 = 4096;

#[derive(clap::Args)]
pub struct Args {
    /// The address and port, such as 127.0.0.1:8700 behind a proxy, or 0.0.0.0:443 with a certificate
    #[arg(long, value_name = "ADDRESS")]
    listen: String,
    /// The address by which people reach the hub, such as https://hub.example.com
    #[arg(long, value_parser = database::origin)]
    url: Option<String>,
    /// Serve HTTPS with this certificate chain, in PEM form
    #[arg(long, value_name = "FILE", requires = "key")]
    cert: Option<PathBuf>,
    /// The certificate's private key, in PEM form
    #[arg(long, value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
    /// Delete a session this long after its end, such as 90d. By default the hub keeps what its machine keeps
    #[arg(long, value_name = "TIME", value_parser = live_os::env::parse_seconds)]
    retention: Option<u64>,
    /// How much one machine may store, in MiB
    #[arg(long, value_name = "MIB", default_value_t = 4096)]
    quota: u32,
    /// A push service to allow beside those of the common browsers
    #[arg(long, value_name = "HOST")]
    push_host: Vec<String>,
}

pub fn run(args: Args, database: Database) -> Result<()> {
    live_os::process::raise_descriptor_limit();
    let tls = args.cert.zip(args.key).map(|(certificate, key)| connections::tls(&certificate, &key)).transpose()?;
    let db = database.open(true)?;
    let lock = |folder: &live_os::home::Home| {
        Lock::take(&folder.join("hub.lock"), Duration::from_secs(2))?
            .context("another hub serves this folder; several need PostgreSQL")
    };
    let lock = db.folder().map(lock).transpose()?;
    let listener = TcpListener::bind(&args.listen).with_context(|| format!("cannot listen on {}", args.listen))?;
    socket2::SockRef::from(&listener).listen(BACKLOG)?;
    listener.set_nonblocking(true)?;
    let (address, scheme) = (listener.local_addr()?, if tls.is_some() { "https" } else { "http" });
    let local = if address.ip().is_unspecified() {
        SocketAddr::new(Ipv4Addr::LOCALHOST.into(), address.port())
    } else {
        address
    };
    let listening = format!("{scheme}://{local}");
    let given = db.write(|tx| {
        settings::set(tx, settings::LISTENING, &listening)?;
        args.url.iter().try_for_each(|url| settings::set(tx, settings::URL, url))?;
        settings::get(tx, settings::URL)
    })?;
    let settings = Settings {
        url_is_given: given.is_some(),
        url: given.unwrap_or_else(|| listening.clone()),
        retention: args.retention.map(|seconds| seconds as Millis * 1000),
        quota: i64::from(args.quota) << 20,
        push_hosts: args.push_host,
    };
    let hub = Arc::new(Hub::new(db, settings)?);
    // With the folder's lock, every earlier hub is known to be dead.
    hub.db.write(|tx| machines::heartbeat(tx, &hub.id, if lock.is_some() { Millis::MAX } else { 0 }))?;
    let (listened, signalled, mut signals) = (Arc::clone(&hub), Arc::clone(&hub), Signals::new([SIGTERM, SIGINT])?);
    hub.db.listen(move || listened.links.close_all())?;
    std::thread::spawn(move || signals.forever().for_each(|_| _ = signalled.stopping.send_replace(true)));

    let api = Arc::new(Api::new(Arc::clone(&hub), routes::all())?);
    let runtime =
        tokio::runtime::Builder::new_multi_thread().max_blocking_threads(MAX_BLOCKING_THREADS).enable_all().build()?;
    say(format_args!("serving {listening} (`live-hub invite NAME` makes a link; Ctrl-C stops)"));
    if tls.is_none() && !address.ip().is_loopback() {
        say("this is plain HTTP, which machines refuse; put a proxy with TLS before it, or give --cert and --key");
    }
    runtime.block_on(async {
        tokio::spawn(chores::beat(Arc::clone(&hub)));
        tokio::spawn(chores::tidy(Arc::clone(&hub)));
        connections::accept(&hub, api, listener.try_into()?, tls).await;
        anyhow::Ok(())
    })?;
    runtime.shutdown_timeout(Duration::from_secs(2));
    hub.db.write(|tx| machines::retire_hub(tx, &hub.id))?;
    say("stopped");
    Ok(())
}
