//! Every setting that `live` reads from the environment.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

/// Holds the session's id for everything that runs inside it.
pub const SESSION: &str = "LIVE_SESSION";
pub const HOME: &str = "LIVE_HOME";
/// Runs the command as an ACP agent.
pub const ACP: &str = "LIVE_ACP";
/// Set to 0 to take no checkpoints.
pub const CHECKPOINTS: &str = "LIVE_CHECKPOINTS";
pub const MAX_LOG: &str = "LIVE_MAX_LOG_MIB";

const DEFAULT_MAX_LOG_MIB: u32 = 32 * 1024;
const DEFAULT_APPROVAL_TIMEOUT: Duration = Duration::from_secs(8 * 60);
/// No tool call waits longer, however it is extended. Agents count hook time-outs in 32-bit milliseconds,
/// and ours must end before theirs.
pub const LONGEST_WAIT: Duration = Duration::from_secs(7 * 24 * 3600);
const MAX_APPROVAL_SECONDS: f64 = LONGEST_WAIT.as_secs_f64();

/// A variable's text. An empty variable counts as unset.
pub fn text(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// A variable that turns something on or off, if it is set.
pub fn flag(name: &str) -> Option<bool> {
    text(name).map(|value| !matches!(value.to_lowercase().as_str(), "0" | "false" | "no" | "off"))
}

/// Reads a length of time such as `2h`, for an option.
pub fn parse_seconds(time: &str) -> Result<u64> {
    let span: jiff::Span = time.parse().context("give it as 30m, 2h or 7d")?;
    Ok(span.to_duration(&jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC))?.as_secs().try_into()?)
}

pub fn session() -> Option<String> {
    text(SESSION)
}

pub fn user_home() -> Result<PathBuf> {
    std::env::home_dir().context("cannot find your home folder: set HOME")
}

/// Where `live --worktree` makes its worktrees. They hold the user's work, so they stay out of the state folder.
pub fn worktrees_dir() -> Result<PathBuf> {
    let data = text("XDG_DATA_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    Ok(data.map_or_else(|| user_home().map(|home| home.join(".local/share")), Ok)?.join("live/worktrees"))
}

/// The name under which the owner's answers and messages are recorded.
pub fn owner_name() -> String {
    text("USER").or_else(|| text("LOGNAME")).unwrap_or_else(|| "owner".into())
}

/// How long a tool call waits for an answer before it is denied.
pub fn approval_timeout() -> Result<Duration> {
    Ok(seconds("LIVE_APPROVAL_TIMEOUT")?.unwrap_or(DEFAULT_APPROVAL_TIMEOUT))
}

/// How long a headless agent gets to answer, if the user has set it.
pub fn start_timeout() -> Result<Option<Duration>> {
    seconds("LIVE_START_TIMEOUT")
}

fn seconds(name: &str) -> Result<Option<Duration>> {
    let Some(value) = text(name) else { return Ok(None) };
    let seconds = value.trim().parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= MAX_APPROVAL_SECONDS);
    seconds.map(Duration::from_secs_f64).map(Some).with_context(|| {
        format!("{name} must be a number of seconds above 0 and up to {MAX_APPROVAL_SECONDS}, not {value:?}")
    })
}

/// The log's maximum size in MiB.
pub fn max_log_mib() -> Result<u32> {
    let Some(value) = text(MAX_LOG) else { return Ok(DEFAULT_MAX_LOG_MIB) };
    let size = value.trim().parse().ok().filter(|size| *size > 0);
    size.with_context(|| format!("{MAX_LOG} must be a whole number of MiB above 0, not {value:?}"))
}

/// Whether requests open a popup in the session's terminal.
pub fn popups_enabled() -> bool {
    flag("LIVE_TMUX").unwrap_or(true)
}

/// The pane of the user's tmux that this process was started in, or inherited the variables of.
pub fn tmux_pane() -> Option<String> {
    text("TMUX").and(text("TMUX_PANE"))
}

/// Whether messages may wake an idle agent. If not, they wait until a hook runs.
pub fn channel_enabled() -> bool {
    flag("LIVE_CHANNEL").unwrap_or(true)
}

/// Whether messages are typed into a command that `live` does not know, if that is set.
pub fn type_comments() -> Option<bool> {
    flag("LIVE_TYPE_COMMENTS")
}
