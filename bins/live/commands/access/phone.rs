//! `live phone`: pairing the owner's other devices.

use std::net::{IpAddr, SocketAddr, UdpSocket};

use anyhow::{Context, Result, ensure};
use live_os::program::say;
use live_session::server::{self, Address, Route, RouteKind};
use live_store::{AccessKind, Store};
use serde_json::json;

use super::listing;
use super::route::{self, Wanted};
use crate::output;

const EXAMPLES: &str = "Examples:
  live phone               pair on the same Wi-Fi, or over the last route
  live phone --tailscale   pair from anywhere, with notifications
  live phone --list
  live phone --revoke 7c1e
  live phone --off";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Serve HTTPS on the local network. This is the default at first, and after --off
    #[arg(long, group = "action")]
    wifi: bool,
    /// The same, on this address, with or without a port
    #[arg(long, group = "action", value_name = "ADDRESS", value_parser = own_address)]
    listen: Option<String>,
    /// Serve your tailnet, through the installed Tailscale
    #[arg(long, group = "action")]
    tailscale: bool,
    /// Open a public quick tunnel, through the installed cloudflared
    #[arg(long, group = "action")]
    cloudflared: bool,
    /// Use your own proxy, which serves this address
    #[arg(long, group = "action", value_parser = origin)]
    url: Option<String>,
    /// Close the route. Devices stay paired
    #[arg(long, group = "action")]
    off: bool,
    /// List your devices and tokens
    #[arg(long, group = "action")]
    list: bool,
    /// Sign a device or token out, and end the links that it made
    #[arg(long, group = "action", value_name = "DEVICE")]
    revoke: Option<String>,
    /// Print JSON, and no QR code
    #[arg(long)]
    json: bool,
}

impl Args {
    fn wanted(&self) -> Option<Wanted> {
        match self {
            Self { url: Some(url), .. } => Some(Wanted::Proxy(url.clone())),
            Self { tailscale: true, .. } => Some(Wanted::Tunnel("tailscale")),
            Self { cloudflared: true, .. } => Some(Wanted::Tunnel("cloudflared")),
            Self { wifi: true, .. } | Self { listen: Some(_), .. } => Some(Wanted::Wifi(self.listen.clone())),
            _ => None,
        }
    }
}

pub fn run(store: &Store, args: Args) -> Result<()> {
    let home = store.home();
    if let Some(id) = &args.revoke {
        return listing::revoke(store, id);
    } else if args.list {
        return listing::print(store, args.json, |access| access.kind != AccessKind::Share);
    } else if args.off {
        let was_proxy = Route::recorded(home).is_some_and(|route| matches!(route.kind, RouteKind::Proxy { .. }));
        Route::stop_front(home)?;
        say(if was_proxy {
            "the proxy's address is no longer served; stop the proxy too"
        } else {
            "the route is closed"
        });
        return Ok(());
    }
    let server = server::ensure(home)?;
    let route = route::open(home, args.wanted())?;
    let address = Address::widest(home, &server);
    let link = address.with_code(None, &store.new_code(&address.url)?);
    if args.json {
        let mut printed = json!(route);
        printed["link"] = link.into();
        return output::json(&printed);
    }
    describe(&route);
    say("`live phone --list` shows your devices, and `live phone --off` closes the route");
    say("scan this with your phone; it works once, for five minutes, and signs that device in as you");
    // Printed last, because the QR code fills a 24-row terminal.
    output::styled(&format!("{link}\n{}", output::qr_code(&link)?))
}

fn describe(route: &Route) {
    match &route.kind {
        RouteKind::Wifi { fingerprint, .. } => {
            say("this route reaches phones on the same Wi-Fi; the browser will warn about live's own certificate");
            let pairs = fingerprint.as_bytes().chunks(2).map(|pair| String::from_utf8_lossy(pair).to_uppercase());
            say(format_args!("its SHA-256 fingerprint is {}", Vec::from_iter(pairs).join(":")));
            let installed = ["tailscale", "cloudflared"].into_iter().find(|tool| Route::find_tunnel(tool).is_ok());
            match installed {
                Some(tool) => say(format_args!("notifications need a trusted certificate: try `live phone --{tool}`")),
                None => say("notifications need a trusted certificate: use --tailscale, --cloudflared or --url"),
            }
        }
        RouteKind::Tailscale => say("this route reaches the devices of your tailnet, anywhere; notifications work"),
        RouteKind::Cloudflared => {
            say("this address is public, and Cloudflare can read the traffic; notifications work");
            say("it may take a minute to appear, and it changes when the tunnel is reopened; you are told then");
        }
        RouteKind::Proxy { listen } => {
            if let Some(listen) = listen {
                say(format_args!("set your proxy to forward {} to http://{listen}", route.url));
            }
            say(match route.url.starts_with("https:") {
                true => "notifications work if its certificate is a trusted one",
                false => "plain HTTP shows your token to the network, and cannot carry notifications",
            });
        }
    }
}

/// Checked here, so that a mistake does not close the route that is open.
fn own_address(address: &str) -> Result<String> {
    let host = address.parse().or_else(|_| address.parse().map(|with_port: SocketAddr| with_port.ip()));
    let host: IpAddr = host.ok().context("give it as 192.168.1.20 or 192.168.1.20:8443")?;
    UdpSocket::bind((host, 0)).ok().context("this machine has no such address")?;
    Ok(address.into())
}

/// Normalizes a URL to the form that a browser sends in `Origin`.
fn origin(url: &str) -> Result<String> {
    let uri: ureq::http::Uri = url.to_lowercase().parse()?;
    let (scheme, host) = uri.scheme_str().zip(uri.authority()).context("give it as https://HOST")?;
    ensure!(matches!(scheme, "http" | "https") && !host.as_str().contains('@'), "give it as https://HOST");
    ensure!(uri.path() == "/" && uri.query().is_none(), "the page needs a host name of its own, with no path");
    let default_port = if scheme == "https" { ":443" } else { ":80" };
    Ok(format!("{scheme}://{}", host.as_str().trim_end_matches(default_port)))
}
