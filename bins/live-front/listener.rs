//! Accepting connections from the local network, up to a limit.

use std::net::{IpAddr, SocketAddr, TcpListener};
use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::{Context, Result};
use live_os::home::Home;
use live_session::server::{Route, RouteKind, Server};
use rustls::ServerConfig;

use crate::certificate::Certificate;
use crate::{address, relay};

/// With a second descriptor each for the server, these fit in macOS's default limit of 256.
const MAX_CONNECTIONS: usize = 120;
/// A browser opens six.
const MAX_PER_PEER: usize = 24;
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);

/// `listen` is an address, with or without a port.
pub fn start(home: &Home, server: &Server, listen: Option<&str>) -> Result<Route> {
    let listener = bind(server, listen)?;
    let listen = listener.local_addr()?;
    let host = if listen.ip().is_unspecified() { address::on_local_network()?.into() } else { listen.ip() };
    let certificate = Certificate::for_address(home, host)?;
    let (home, tls) = (home.clone(), Arc::new(certificate.server_config()?));
    std::thread::spawn(move || accept(&home, &listener, &tls));
    let url = format!("https://{}", SocketAddr::new(host, listen.port()));
    let url = url.strip_suffix(":443").unwrap_or(&url).into();
    Ok(Route { url, kind: RouteKind::Wifi { listen, fingerprint: certificate.fingerprint()? } })
}

fn bind(server: &Server, listen: Option<&str>) -> Result<TcpListener> {
    if let Some(exact) = listen.and_then(|listen| listen.parse::<SocketAddr>().ok()) {
        return TcpListener::bind(exact).with_context(|| format!("cannot listen on {exact}"));
    }
    let host: IpAddr = match listen {
        Some(listen) => listen.parse().ok().with_context(|| format!("{listen} is not an IP address"))?,
        None => address::on_local_network()?.into(),
    };
    // The same port each time, since a paired browser is signed in to one origin.
    let ports: Vec<_> = (1..=20).map(|offset| SocketAddr::new(host, server.port.wrapping_add(offset))).collect();
    TcpListener::bind(&*ports).with_context(|| format!("cannot listen on {host}"))
}

fn accept(home: &Home, listener: &TcpListener, tls: &Arc<ServerConfig>) {
    // Each connection's thread owns its peer's address, so these go when they do.
    let mut open: Vec<Weak<IpAddr>> = Vec::new();
    loop {
        let Ok((stream, peer)) = listener.accept() else {
            std::thread::sleep(PAUSE_AFTER_ERROR);
            continue;
        };
        open.retain(|other| other.strong_count() > 0);
        let from_peer = open.iter().filter_map(Weak::upgrade).filter(|other| **other == peer.ip()).count();
        if open.len() < MAX_CONNECTIONS && from_peer < MAX_PER_PEER {
            let (home, tls, seat) = (home.clone(), Arc::clone(tls), Arc::new(peer.ip()));
            open.push(Arc::downgrade(&seat));
            let _ = std::thread::Builder::new().spawn(move || {
                let _ = relay::serve(&home, stream, tls);
                drop(seat);
            });
        }
    }
}
