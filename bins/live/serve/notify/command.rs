//! The `notify` command of `config.json`.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use live_os::{env, process};

use super::notice::Notice;

const COMMAND_TIMEOUT: Duration = Duration::from_secs(30);

/// The notification reaches the command on stdin and in variables, and never as part of its text.
pub fn run(script: &str, notice: &Notice) -> Result<()> {
    let mut command = Command::new("/bin/sh");
    // Its output is of no use, and could be endless.
    command.args(["-c", &format!("exec >/dev/null; {script}")]).current_dir(env::user_home()?);
    command.envs([("LIVE_TITLE", &notice.title), ("LIVE_BODY", &notice.body), ("LIVE_URL", &notice.url)]);
    let line = format!("{}\n", serde_json::to_string(notice)?);
    let output = process::output_with_timeout(&mut command, line.as_bytes(), COMMAND_TIMEOUT)
        .context("the notify command failed")?;
    ensure!(
        output.status.success(),
        "the notify command failed ({}): {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(())
}
