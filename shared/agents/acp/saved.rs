//! What reading the saved conversations of ACP agents has in common.

use std::io::{BufReader, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::interrupt;
use live_model::call::Call;
use live_model::event::NewEvent;

const TIMEOUT: Duration = Duration::from_secs(60);

pub fn saved_call(id: &str, tool: &str, input: &Value, cwd: &Path) -> NewEvent {
    Call { id: id.into(), ..super::describe(tool, input, cwd).0 }.event()
}

/// The JSON that an agent's command prints, or null if it prints none.
pub fn ask(command: &mut Command) -> Result<Value> {
    let name = command.get_program().display().to_string();
    // A file needs no thread to drain it, and the launcher must have none when it forks.
    let mut output = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(Stdio::null());
    let mut child = command.spawn().with_context(|| format!("cannot run {name}"))?;
    let has_ended = interrupt::wait_until(TIMEOUT, || Ok(child.try_wait()?.is_some()))?;
    let _ = child.kill().and_then(|()| child.wait());
    ensure!(has_ended, "{name} did not give its conversations within {} s", TIMEOUT.as_secs());
    output.rewind()?;
    Ok(serde_json::from_reader(BufReader::new(output)).unwrap_or_default())
}
