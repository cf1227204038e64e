//! Shared by `live-hook` and `live-gate`: reading the payload and finding its session.

use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::{has_no_hooks, identify};
use live_model::json;
use live_os::lines::MAX_LINE_BYTES;
use live_os::lock::Lock;
use live_os::{env, process, program};
use live_store::{Gating, Session, Store};

/// Marks a hook that comes from the user's own settings, not from the launcher.
pub const DROP_IN: &str = "--drop-in";

/// Marks a gate that is asked only where the agent's own rules would ask.
pub const AGENT_RULES: &str = "--agent-rules";

/// Marks a gate whose hook has a time-out above [`env::LONGEST_WAIT`], where earlier releases wrote a shorter one.
pub const LONG_TIMEOUT: &str = "--long-timeout";

/// Marks a gate that sees every call, but stops only those that an ask or deny pattern matches.
pub const PATTERNS_ONLY: &str = "--patterns-only";

/// Marks drop-in hooks whose gate is asked about every call.
pub const GATED: &str = "--gated";

/// The flags after the agent's name in a drop-in hook. Any hook may start the session, so each carries its gating.
pub fn drop_in_flags(gating: Gating) -> &'static [&'static str] {
    match gating {
        Gating::Every => &[DROP_IN, GATED],
        Gating::AgentRules => &[DROP_IN, AGENT_RULES],
        Gating::Off => &[DROP_IN],
    }
}

const KEEPER_START_TIMEOUT: Duration = Duration::from_secs(10);

/// The command line of a hook: `AGENT [--drop-in] [ARGS…]`.
pub struct HookRun {
    pub agent: &'static str,
    agent_pid: fn() -> Option<i32>,
    pub drop_in: bool,
    pub args: Vec<String>,
}

pub enum FoundSession {
    /// The agent was started by `live AGENT`, whose own hooks already record this session.
    BesideLauncher(Box<Session>),
    /// A session that drop-in hooks made.
    Own(String),
}

impl HookRun {
    pub fn new(agent: &str, mut args: Vec<String>) -> Result<Self> {
        let found = identify(agent).with_context(|| has_no_hooks(agent))?;
        let drop_in = args.first().is_some_and(|first| first == DROP_IN);
        args.drain(..usize::from(drop_in));
        Ok(Self { agent: found.name, agent_pid: found.pid, drop_in, args })
    }

    /// The session that a launcher wired this hook to.
    pub fn wired_session(&self) -> Option<String> {
        env::session().filter(|_| !self.drop_in)
    }

    /// Finds the session of a hook that no launcher wired, starting one for a new agent process.
    pub fn find_session(&self, store: &Store, payload: &Value) -> Result<FoundSession> {
        let nearest_program = || process::ancestors().find(|found| !found.is_shell()).map(|found| found.id);
        let pid = (self.agent_pid)().or_else(nearest_program).context("cannot tell which process the agent is")?;
        let launched = env::session().and_then(|id| store.running_session(&id).ok());
        let runs_hook =
            |agent: &str| agent == self.agent || identify(agent).is_some_and(|other| (other.runs_foreign_hook)());
        if let Some(session) = launched.filter(|session| runs_hook(&session.agent) && is_launched_agent(store, session))
        {
            return Ok(FoundSession::BesideLauncher(session.into()));
        }
        let existing = || -> Result<Option<String>> {
            let sessions = store.sessions_of_process(self.agent, pid)?;
            Ok(sessions.into_iter().map(|session| session.id).find(|id| store.keeper_alive(id)))
        };
        if let Some(session) = existing()? {
            return Ok(FoundSession::Own(session));
        }
        // Hooks run concurrently. The lock stops each from starting its own keeper.
        let _starting = Lock::take(&store.home().join("drop-in.lock"), KEEPER_START_TIMEOUT)?
            .context("timed out waiting for another hook to start the session")?;
        existing()?.map_or_else(|| self.start_keeper(store, pid, payload), Ok).map(FoundSession::Own)
    }

    fn start_keeper(&self, store: &Store, pid: i32, payload: &Value) -> Result<String> {
        let cwd = payload["cwd"].as_str().map(PathBuf::from).map_or_else(std::env::current_dir, Ok)?;
        let mut command = Command::new(program::sibling("live")?);
        command.arg("keep").args(self.args.iter().find(|arg| [GATED, AGENT_RULES].contains(&arg.as_str())));
        command.args(["--", self.agent, &pid.to_string()]).arg(cwd).env(env::HOME, store.home().path());
        let mut keeper = process::spawn_detached(&mut command, Stdio::piped()).context("cannot start the keeper")?;
        let announced = keeper.stdout.take().and_then(|stdout| BufReader::new(stdout).lines().next());
        Ok(announced.context("the keeper did not start")??)
    }
}

/// Whether this hook's agent is the one that the launcher started, and not one that it ran as a tool.
/// Only wrapper scripts sit between the launcher and its agent. A nested agent has a shell and another agent above it.
fn is_launched_agent(store: &Store, session: &Session) -> bool {
    let Some(top) = store.tool_host(&session.id).ok().flatten().or(session.agent_pid) else { return true };
    let mut above: Vec<_> = process::ancestors().take_while(|found| found.id != top).collect();
    above.extend(process::describe(top));
    above.dedup_by_key(|found| found.is_shell());
    above.iter().filter(|found| !found.is_shell() && !found.name.starts_with("live")).count() <= 1
}

/// Reads a hook's payload from stdin.
pub fn read_payload() -> Result<Value> {
    let mut stdin = std::io::stdin().lock();
    let mut bytes = Vec::new();
    stdin.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_to_end(&mut bytes).context("cannot read the payload")?;
    ensure!(bytes.len() <= MAX_LINE_BYTES, "the payload is larger than {} MiB", MAX_LINE_BYTES >> 20);
    let payload = json::parse(&bytes).context("the payload is not JSON")?;
    ensure!(payload.is_object(), "the payload is not a JSON object");
    Ok(payload)
}
