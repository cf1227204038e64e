//! Opening a link that holds a secret. Every user of the machine can read a command line, so the browser
//! is given a private file that redirects to the link.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Result;
use live_model::text;
use live_os::home::{self, Home};
use live_os::{env, process};
use live_store::CODE_LIFETIME;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
/// A failing opener exits at once, but a working one may run as long as the browser does.
const OPENER_TIMEOUT: Duration = Duration::from_secs(2);
const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn opener() -> String {
    env::text("BROWSER").unwrap_or_else(|| OPENER.into())
}

/// Returns whether the opener succeeded. `link` must need no HTML escaping, which holds for our own links.
pub fn open(home: &Home, link: &str) -> Result<bool> {
    let folder = home.join("open");
    remove_expired(&folder);
    let file = folder.join(format!("{}.html", text::new_id()));
    let page = format!(
        r#"<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0;url={link}">
<title>live</title>
<a href="{link}">Open live</a>
"#
    );
    home::replace_file(&file, page.as_bytes())?;
    let opened = run_opener(&format!("file://{}", percent_encode(file.as_os_str().as_bytes(), ESCAPED_IN_PATH)));
    if !opened {
        std::fs::remove_file(file)?;
    }
    Ok(opened)
}

/// A browser may read its file long after `live open` has ended, so the next `live open` cleans up.
fn remove_expired(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|found| found.modified()).ok().and_then(|at| at.elapsed().ok());
        if age.is_some_and(|age| age > CODE_LIFETIME) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

fn run_opener(url: &str) -> bool {
    let Ok(mut child) = process::spawn_detached(Command::new(opener()).arg(url), Stdio::null()) else { return false };
    let deadline = Instant::now() + OPENER_TIMEOUT;
    while Instant::now() < deadline {
        if let Ok(Some(status)) = child.try_wait() {
            return status.success();
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    true
}
