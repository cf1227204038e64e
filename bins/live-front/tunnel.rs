//! Tailscale and cloudflared. Each runs as our child, so the route ends with us and leaves no settings behind.

use std::io::{BufReader, Write};
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, SyncSender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use live_os::lines;
use live_os::lock::Lock;
use live_session::server::{Route, RouteKind, Server};
use regex_lite::Regex;
use rustix::process::{self, Signal};

use crate::events::Event;

/// Long enough for the user to follow Tailscale's link and turn HTTPS on.
const OPEN_TIMEOUT: Duration = Duration::from_secs(180);
/// After this the link is printed anyway, since the program keeps trying.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// A new tunnel can be refused once or twice before it is known everywhere.
const MAX_REFUSALS: u32 = 4;

pub struct Tool {
    program: &'static str,
    /// Takes the server, and the URL of our own listener.
    args: fn(&Server, &str) -> Vec<String>,
    /// A pattern that finds the route's origin in a line of its output.
    origin: &'static str,
    /// What it prints once the origin can be reached, if it names the origin before that.
    connected: Option<&'static str>,
    /// What it prints, again and again, once the other side has dropped the tunnel. It never exits over that.
    refused: Option<&'static str>,
    /// Whether to show its output while the route opens, because it may ask the user to do something.
    show_output: bool,
    kind: RouteKind,
}

pub const TAILSCALE: Tool = Tool {
    program: "tailscale",
    // Using the server's port number keeps the address stable, and leaves 443 free for the user.
    args: |server, front| vec!["serve".into(), format!("--https={}", server.port), front.into()],
    origin: r"^(https://[\w.-]+:\d+)/$",
    connected: None,
    refused: None,
    show_output: true,
    kind: RouteKind::Tailscale,
};

pub const CLOUDFLARED: Tool = Tool {
    program: "cloudflared",
    // Ingress rules in the user's config.yml would override `--url`, and publish other services.
    args: |_, front| {
        ["tunnel", "--config", "/dev/null", "--no-autoupdate", "--loglevel", "info", "--url", front]
            .map(Into::into)
            .into()
    },
    // The origin is printed inside a box, unlike the URL of Cloudflare's API in an error message.
    origin: r"\|\s+(https://[\w.-]+)\s+\|",
    connected: Some("Registered tunnel connection"),
    refused: Some(r#"Register tunnel error from server side error="Unauthorized"#),
    show_output: false,
    kind: RouteKind::Cloudflared,
};

/// Dropping it ends the tunnel.
pub struct Tunnel {
    program: Child,
    watchdog: Child,
    tool: &'static Tool,
    /// Since it last connected.
    refusals: u32,
}

impl Tunnel {
    /// Opens a tunnel to `front`. The program inherits the route's lock, so no new route opens while it runs.
    pub fn open(
        tool: &'static Tool,
        server: &Server,
        front: TcpListener,
        lock: Lock,
        sender: SyncSender<Event>,
        events: &Receiver<Event>,
    ) -> Result<(Route, Self)> {
        let (name, (output, writer)) = (tool.program, std::io::pipe()?);
        let mut command = Command::new(Route::find_tunnel(name)?);
        // Started with no terminal, Tailscale's app for macOS would open its window instead.
        command.env("TAILSCALE_BE_CLI", "1");
        command.args((tool.args)(server, &format!("http://{}", front.local_addr()?)));
        command.stdin(lock).stdout(writer.try_clone()?).stderr(writer);
        let mut watchdog = start_watchdog(front)?;
        // Otherwise the watchdog would kill us before we could report the error.
        let program = command.spawn().inspect_err(|_| drop(watchdog.kill()));
        let tunnel =
            Self { program: program.with_context(|| format!("cannot run {name}"))?, watchdog, tool, refusals: 0 };
        // `command` holds the pipe's write end, so the reader would never see EOF.
        drop(command);
        std::thread::spawn(move || {
            let mut output = BufReader::new(output);
            let lines = std::iter::from_fn(|| lines::read_line(&mut output).ok()?);
            let lines = lines.map(|line| Event::Line(String::from_utf8_lossy(&line).trim().into()));
            lines.chain([Event::TunnelEnded]).try_for_each(|event| sender.send(event))
        });
        let origin = Regex::new(tool.origin)?;
        let found = read_until(tool, events, OPEN_TIMEOUT, |line| Some(origin.captures(line)?[1].to_lowercase()))?;
        let url = found.map_err(|last| anyhow!("{name} opened no route in {} s: {last}", OPEN_TIMEOUT.as_secs()))?;
        if let Some(sign) = tool.connected
            && let Err(last) = read_until(tool, events, CONNECT_TIMEOUT, |line| line.contains(sign).then_some(()))?
        {
            let _ = writeln!(std::io::stdout(), "{name} has not connected yet, and keeps trying: {last}");
        }
        Ok((Route { url, kind: tool.kind.clone() }, tunnel))
    }

    /// Takes a line of the program's output, and fails if the tunnel is lost for good.
    pub fn check(&mut self, line: &str) -> Result<()> {
        let says = |sign: Option<&str>| sign.is_some_and(|sign| line.contains(sign));
        self.refusals = if says(self.tool.connected) { 0 } else { self.refusals + u32::from(says(self.tool.refused)) };
        ensure!(self.refusals < MAX_REFUSALS, "the tunnel was dropped: {line}");
        Ok(())
    }
}

/// Starts a shell that kills our process group when its stdin closes, which happens even if we get `SIGKILL`.
/// It holds the listening socket until then, so a tunnel can never lead to another program on that port.
fn start_watchdog(front: TcpListener) -> Result<Child> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &format!("read -r _; kill -s KILL -- -{}", std::process::id())]);
    shell.stdin(Stdio::piped()).stdout(OwnedFd::from(front)).spawn().context("cannot run /bin/sh")
}

/// The first match of `find` in the program's output, or else its last line when the timeout ends.
fn read_until<T>(
    tool: &Tool,
    events: &Receiver<Event>,
    timeout: Duration,
    find: impl Fn(&str) -> Option<T>,
) -> Result<Result<T, String>> {
    let (name, deadline, mut last) = (tool.program, Instant::now() + timeout, String::new());
    loop {
        match events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(Event::Line(line)) if line.is_empty() => {}
            Ok(Event::Line(line)) => {
                if let Some(found) = find(&line) {
                    return Ok(Ok(found));
                }
                if tool.show_output {
                    let _ = writeln!(std::io::stdout(), "{name}: {line}");
                }
                last = line;
            }
            Ok(Event::TunnelEnded) => bail!("{name} ended without opening a route: {last}"),
            Ok(Event::Signal) => bail!("stopped before {name} opened a route"),
            Err(_) => return Ok(Err(last)),
        }
    }
}

impl Drop for Tunnel {
    fn drop(&mut self) {
        // The program may be a script that runs the real one, as `tailscale` often is on macOS.
        let _ = process::kill_process_group(process::getpid(), Signal::TERM);
        // After `SIGTERM` alone, cloudflared would keep serving open long polls for 30 s.
        for child in [&mut self.program, &mut self.watchdog] {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_opens_no_route_in_time_is_given_up_with_its_last_line() {
        let (sender, events) = std::sync::mpsc::sync_channel(3);
        ["Starting", "Retrying", ""].into_iter().for_each(|line| sender.send(Event::Line(line.into())).unwrap());
        let found = read_until(&CLOUDFLARED, &events, Duration::from_millis(10), |_| None::<()>);
        assert_eq!(found.unwrap(), Err("Retrying".into()));
    }
}
