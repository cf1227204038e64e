//! Notifications on this machine's desktop.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use live_os::{process, program};

use super::notice::Notice;

const TIMEOUT: Duration = Duration::from_secs(5);
/// The text comes as arguments, and never as part of the script.
const APPLESCRIPT: [&str; 3] =
    ["on run argv", "display notification (item 3 of argv) with title (item 2 of argv)", "end run"];

pub struct Shown {
    /// By which it can be closed, if the desktop gave one.
    pub id: Option<u32>,
}

/// `None` if the machine has no program for it.
pub fn show(notice: &Notice) -> Result<Option<Shown>> {
    let has = |name: &str| program::find(name.as_ref()).is_ok();
    if has("notify-send") {
        // The body is markup, and notify-send reads backslash escapes in it.
        let body = notice.body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\\', "\\\\");
        let words = ["--print-id", "--app-name=live", "--", &notice.title, &body];
        // Before libnotify 0.7.10 there is no `--print-id`.
        let printed = run("notify-send", &words).or_else(|_| run("notify-send", &words[1..]))?;
        return Ok(Some(Shown { id: printed.trim().parse().ok() }));
    }
    if has("osascript") {
        // The first argument ends the options, whatever the title starts with.
        let script = APPLESCRIPT.into_iter().flat_map(|line| ["-e", line]);
        run("osascript", &script.chain(["live", &notice.title, &notice.body]).collect::<Vec<_>>())?;
        return Ok(Some(Shown { id: None }));
    }
    Ok(None)
}

pub fn close(id: u32) {
    let service = "call --session --dest org.freedesktop.Notifications --object-path /org/freedesktop/Notifications";
    let id = id.to_string();
    let call = ["--method", "org.freedesktop.Notifications.CloseNotification", &id];
    let _ = run("gdbus", &service.split(' ').chain(call).collect::<Vec<_>>());
}

fn run(name: &str, args: &[&str]) -> Result<String> {
    let output = process::output_with_timeout(Command::new(name).args(args), b"", TIMEOUT).context(name.to_owned())?;
    ensure!(output.status.success(), "{name} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
