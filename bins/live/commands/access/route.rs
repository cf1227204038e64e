//! Opening the route by which other devices reach the server.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use anyhow::{Context, Result, anyhow, bail};
use live_os::home::Home;
use live_os::program;
use live_session::server::{Route, RouteKind};

const DID_NOT_OPEN: &str = "the route did not open; see live.log";

#[derive(PartialEq)]
pub enum Wanted {
    /// On this address, or else on the local network's.
    Wifi(Option<String>),
    /// Through the program of this name.
    Tunnel(&'static str),
    Proxy(String),
}

impl Wanted {
    /// What would open this route again.
    fn from_route(route: Route) -> Self {
        match route.kind {
            RouteKind::Wifi { listen, .. } => Self::Wifi((!route.is_on_another_network()).then(|| listen.to_string())),
            RouteKind::Tailscale => Self::Tunnel("tailscale"),
            RouteKind::Cloudflared => Self::Tunnel("cloudflared"),
            RouteKind::Proxy { .. } => Self::Proxy(route.url),
        }
    }
}

/// Reuses the last route unless another is requested, since every device must pair again on a new address.
pub fn open(home: &Home, wanted: Option<Wanted>) -> Result<Route> {
    let wanted = match (wanted, Route::recorded(home).map(Wanted::from_route)) {
        (None, Some(last)) | (Some(Wanted::Wifi(None)), Some(last @ Wanted::Wifi(_))) => last,
        (wanted, _) => wanted.unwrap_or(Wanted::Wifi(None)),
    };
    let is_wanted = |route: &Route| wanted != Wanted::Wifi(None) && Wanted::from_route(route.clone()) == wanted;
    if let Some(route) = Route::working(home).filter(is_wanted) {
        return Ok(route);
    }
    if matches!(wanted, Wanted::Proxy(_)) && Route::recorded(home).is_some_and(|route| is_wanted(&route)) {
        // The proxy is set up for the recorded port, which only `resume` keeps.
        let resumed = start_front(home, &["resume"]);
        return Route::working(home).ok_or_else(|| resumed.err().unwrap_or_else(|| anyhow!(DID_NOT_OPEN)));
    }
    if let Wanted::Tunnel(tool) = wanted {
        Route::find_tunnel(tool).map_err(|error| anyhow!("{error}; install it, or use --wifi on the local network"))?;
    }
    Route::stop_front(home)?;
    match wanted {
        Wanted::Wifi(listen) => {
            start_front(home, &Vec::from_iter(["wifi", "--"].into_iter().chain(listen.as_deref())))?
        }
        Wanted::Tunnel(tool) => start_front(home, &[tool])?,
        Wanted::Proxy(url) => start_front(home, &["proxy", "--", &url])?,
    }
    Route::working(home).context(DID_NOT_OPEN)
}

fn start_front(home: &Home, args: &[&str]) -> Result<()> {
    let mut front = Route::start_front(home, args, Stdio::piped())?;
    for line in front.stdout.take().into_iter().flat_map(|stdout| BufReader::new(stdout).lines()) {
        let line = line?;
        match line.strip_prefix("live: ") {
            Some(error) => bail!("{error}"),
            None => program::say(line),
        }
    }
    Ok(())
}
