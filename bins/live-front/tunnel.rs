//! Tailscale and cloudflared. Each runs as our child, so the route ends with us and leaves no settings behind.

use std::io::{BufReader, Write};
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, SyncSender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use live_os::lines;
use live_os::lock::Lock;
use live_session::server::{Route, RouteKind, Server};
use regex_lite::Regex;
use rustix::process::{self, Signal};

use crate::News;

/// Long enough to follow the link with which Tailscale has HTTPS turned on.
const PATIENCE: Duration = Duration::from_secs(180);
/// Past this the link is given all the same, since the program goes on trying.
const CONNECT_PATIENCE: Duration = Duration::from_secs(15);

pub struct Tool {
    program: &'static str,
    args: fn(&Server) -> Vec<String>,
    /// Finds the route's origin in a line of its output.
    origin: &'static str,
    /// What it prints once the origin can be reached, if it names the origin before that.
    connected: Option<&'static str>,
    /// Whether the person should see what it prints until then.
    asks_things: bool,
    kind: RouteKind,
}

pub const TAILSCALE: Tool = Tool {
    program: "tailscale",
    // The server's own port number leaves 443 to whatever else the user serves.
    args: |server| vec!["serve".into(), format!("--https={}", server.port), server.url()],
    origin: r"^(https://[\w.-]+:\d+)/$",
    connected: None,
    asks_things: true,
    kind: RouteKind::Tailscale,
};

pub const CLOUDFLARED: Tool = Tool {
    program: "cloudflared",
    // The rules of the user's own config.yml would take the place of `--url`, and publish other services.
    args: |server| {
        ["tunnel", "--config", "/dev/null", "--no-autoupdate", "--loglevel", "info", "--url", &server.url()]
            .map(Into::into)
            .into()
    },
    // It stands in a box. The address of Cloudflare's API, in an error, does not.
    origin: r"\|\s+(https://[\w.-]+)\s+\|",
    connected: Some("Registered tunnel connection"),
    asks_things: false,
    kind: RouteKind::Cloudflared,
};

/// Dropping it ends the tunnel.
pub struct Tunnel(Child);

impl Tunnel {
    /// The program holds the route's lock, so that `live phone --off` finds it even if we have been killed.
    pub fn open(
        tool: &Tool,
        server: &Server,
        lock: Lock,
        sender: SyncSender<News>,
        news: &Receiver<News>,
    ) -> Result<(Route, Self)> {
        let (name, (output, writer)) = (tool.program, std::io::pipe()?);
        let mut command = Command::new(Route::find_tunnel(name)?);
        // Started with no terminal, Tailscale's app for macOS would open its window instead.
        command.env("TAILSCALE_BE_CLI", "1");
        command.args((tool.args)(server)).stdin(lock).stdout(writer.try_clone()?).stderr(writer);
        let tunnel = Self(command.spawn().with_context(|| format!("cannot run {name}"))?);
        // It holds the pipe's other end, which would keep the output from ever ending.
        drop(command);
        std::thread::spawn(move || {
            let mut output = BufReader::new(output);
            let lines = std::iter::from_fn(|| lines::read_line(&mut output).ok()?);
            let lines = lines.map(|line| News::Line(String::from_utf8_lossy(&line).trim().into()));
            lines.chain([News::TunnelEnded]).try_for_each(|news| sender.send(news))
        });
        let origin = Regex::new(tool.origin)?;
        let found = read_until(tool, news, PATIENCE, |line| Some(origin.captures(line)?[1].to_lowercase()))?;
        let url = found.map_err(|last| anyhow!("{name} opened no route in {} s: {last}", PATIENCE.as_secs()))?;
        if let Some(sign) = tool.connected
            && let Err(last) = read_until(tool, news, CONNECT_PATIENCE, |line| line.contains(sign).then_some(()))?
        {
            let _ = writeln!(std::io::stdout(), "{name} has not connected yet, and goes on trying: {last}");
        }
        Ok((Route { url, kind: tool.kind.clone() }, tunnel))
    }
}

/// What `look` finds in the program's output, or the last line if the time runs out.
fn read_until<T>(
    tool: &Tool,
    news: &Receiver<News>,
    patience: Duration,
    look: impl Fn(&str) -> Option<T>,
) -> Result<Result<T, String>> {
    let (name, deadline, mut last) = (tool.program, Instant::now() + patience, String::new());
    loop {
        match news.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(News::Line(line)) if line.is_empty() => {}
            Ok(News::Line(line)) => {
                if let Some(found) = look(&line) {
                    return Ok(Ok(found));
                }
                if tool.asks_things {
                    let _ = writeln!(std::io::stdout(), "{name}: {line}");
                }
                last = line;
            }
            Ok(News::TunnelEnded) => bail!("{name} ended without opening a route: {last}"),
            Ok(News::Signal) => bail!("stopped before {name} opened a route"),
            Err(_) => return Ok(Err(last)),
        }
    }
}

impl Drop for Tunnel {
    fn drop(&mut self) {
        // The program may be a script that runs the real one, as `tailscale` often is on macOS.
        let _ = process::kill_process_group(process::getpid(), Signal::TERM);
        // Asked politely, cloudflared would go on serving the waiting polls for half a minute.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
