//! Opening the front's listening socket for each kind of route.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use live_os::home::Home;
use live_session::server::{self, Route, RouteKind, Server};
use live_store::Store;
use rustls::ServerConfig;

use crate::certificate::Certificate;
use crate::limits::Limits;
use crate::relay::Relay;
use crate::{address, connections};

/// A front that is exiting can release its lock a moment before its port.
const REBIND_TIMEOUT: Duration = Duration::from_secs(2);
const REBIND_DELAY: Duration = Duration::from_millis(20);

/// Serves HTTPS on the local network. `listen` is an address, with or without a port.
pub fn wifi(home: &Home, server: &Server, listen: Option<&str>) -> Result<Route> {
    let listener = match listen.map(|listen| (listen, listen.parse::<SocketAddr>())) {
        Some((_, Ok(exact))) => rebind(exact).with_context(|| format!("cannot listen on {exact}"))?,
        Some((host, _)) => bind_near(server, host.parse().with_context(|| format!("cannot listen on {host}"))?)?,
        None => bind_near(server, address::on_local_network()?.into())?,
    };
    let listen = listener.local_addr()?;
    let host = if listen.ip().is_unspecified() { address::on_local_network()?.into() } else { listen.ip() };
    let certificate = Certificate::for_address(home, host)?;
    serve(home, listener, Some(certificate.server_config()?), Limits::WIFI)?;
    let url = format!("https://{}", SocketAddr::new(host, listen.port()));
    let url = url.strip_suffix(":443").unwrap_or(&url).into();
    Ok(Route { url, kind: RouteKind::Wifi { listen, fingerprint: certificate.fingerprint()? } })
}

/// Serves HTTP on loopback for the user's proxy. `previous` is the address that the proxy is already set up for.
pub fn proxy(home: &Home, server: &Server, url: String, previous: Option<SocketAddr>) -> Result<Route> {
    let listener = match previous.map(|previous| (previous, rebind(previous))) {
        None => bind_near(server, Ipv4Addr::LOCALHOST.into())?,
        Some((_, Ok(listener))) => listener,
        Some((previous, Err(error))) => {
            // The proxy now leads to whoever has that port, and their page could read a browser's token.
            Route::forget(home);
            Store::open(home)?.revoke_all(Some(&server.url()))?;
            bail!(
                "cannot listen on {previous} for your proxy: {error}. The route is closed, and its devices and links \
                 are revoked. Stop the proxy, then run `live phone --url {url}` for a new port"
            );
        }
    };
    let listen = Some(listener.local_addr()?);
    serve(home, listener, None, Limits::BEHIND_PROXY)?;
    Ok(Route { url, kind: RouteKind::Proxy { listen } })
}

/// Serves HTTP on any free loopback port, and returns a second handle to the socket.
pub fn tunnel(home: &Home) -> Result<TcpListener> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot listen on 127.0.0.1")?;
    serve(home, listener.try_clone()?, None, Limits::BEHIND_PROXY)?;
    Ok(listener)
}

fn serve(home: &Home, listener: TcpListener, tls: Option<ServerConfig>, limits: Limits) -> Result<()> {
    let home = home.clone();
    connections::start(listener, tls, Relay::new(limits, move || Some(server::running(&home)?.port)))
}

/// Binds the first free port after the server's. That is usually the same each time, which keeps
/// a paired browser's origin and a proxy's settings valid.
fn bind_near(server: &Server, host: IpAddr) -> Result<TcpListener> {
    let ports: Vec<_> = (1..=20).map(|offset| SocketAddr::new(host, server.port.wrapping_add(offset))).collect();
    TcpListener::bind(&*ports).with_context(|| format!("cannot listen on {host}"))
}

fn rebind(address: SocketAddr) -> std::io::Result<TcpListener> {
    let started = Instant::now();
    loop {
        match TcpListener::bind(address) {
            Err(_) if started.elapsed() < REBIND_TIMEOUT => std::thread::sleep(REBIND_DELAY),
            bound => return bound,
        }
    }
}
