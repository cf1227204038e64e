//! A real session of an agent, in a home that is thrown away.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use live_agents::Stage;
use live_model::text;
use live_os::channels::Channels;
use live_os::home::Home;
use live_os::process::{self, Process};
use live_os::{env, program};
use live_store::Store;
use live_store::start::Announcement;
use live_terminal::Terminal;
use rustix::process::Signal;
use serde_json::json;
use tempfile::TempDir;

use super::model::Model;
use crate::launch::Target;

/// The only variables of the user's that get in. Any other may hold a key, or lead to the user's own folders.
const KEPT_VARIABLES: [&str; 5] = ["PATH", "LANG", "LC_ALL", "USER", "LOGNAME"];
const SHOWN_LINES: usize = 8;
const KILL_ROUNDS: usize = 200;

/// Dropping it ends every process that was started in it, and removes its files.
pub struct Sandbox {
    pub project: PathBuf,
    pub store: Store,
    pub session: String,
    launcher: Option<Child>,
    home: PathBuf,
    _model: Model,
    _folder: TempDir,
}

impl Sandbox {
    /// Starts the agent as `live AGENT` does, with nobody at its terminal.
    pub fn start(target: &Target) -> Result<Self> {
        // Not in TMPDIR, which can be too long for a socket's path.
        let folder = tempfile::Builder::new().prefix("live-prove-").tempdir_in("/tmp")?;
        let root = folder.path().canonicalize()?;
        let [home, project, tmp] = ["home", "project", "tmp"].map(|name| root.join(name));
        [&home, &project, &tmp].into_iter().try_for_each(fs::create_dir)?;
        let model = Model::bind()?;
        let stage = Stage { home: &home, project: &project, url: &model.url };
        let rehearsal = target.agent.rehearsal(&stage).with_context(|| {
            format!("live cannot point {} at a scripted model; plain `live doctor` checks what it can", target.name)
        })?;
        model.serve(rehearsal.shell_tools);
        for (path, text) in &rehearsal.files {
            let path = home.join(path);
            fs::create_dir_all(path.parent().unwrap_or(&home))?;
            fs::write(path, text)?;
        }
        let state = Home::at(&root.join("live"))?;
        let store = Store::open(&state)?;
        fs::write(state.join("agents.json"), json!([{"name": target.name, "command": target.program}]).to_string())?;
        Channels { desktop: Some(false), ..Channels::default() }.save(&state)?;

        let mut launcher = Command::new(program::sibling("live")?);
        launcher.env_clear().envs(KEPT_VARIABLES.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        launcher.envs([("HOME", &*home), ("TMPDIR", &tmp), (env::HOME, state.path())]).envs(rehearsal.env);
        launcher.envs([("SHELL", "/bin/sh"), ("LIVE_LOCAL_SERVERS", "0"), (env::CHECKPOINTS, "0")]);
        launcher.arg("--for-server").args(rehearsal.headless.then_some("--headless")).arg(&target.name);
        launcher.current_dir(&project).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut sandbox =
            Self { project, store, session: String::new(), launcher: None, home, _model: model, _folder: folder };
        let launcher = sandbox.launcher.insert(process::without_terminal(&mut launcher).spawn()?);
        let mut line = String::new();
        BufReader::new(launcher.stdout.as_mut().context("the launcher has no output")?).read_line(&mut line)?;
        match serde_json::from_str(&line).context("the launcher ended before the session began")? {
            Announcement::Session(id) => sandbox.session = id,
            Announcement::Error(error) => bail!("the session did not start: {error}"),
        }
        Ok(sandbox)
    }

    /// However far they have detached themselves, they keep our home.
    fn processes(&self) -> Vec<Process> {
        let is_ours = |found: &Process| {
            process::environment(found.id).iter().any(|(name, value)| name == "HOME" && *value == *self.home)
        };
        process::all().filter(is_ours).collect()
    }

    /// Kills the process that holds the open request, and gives its name.
    pub fn kill_gate(&mut self) -> Result<&'static str> {
        let gates = Vec::from_iter(self.processes().into_iter().filter(|found| found.name == "live-gate"));
        gates.iter().for_each(|gate| process::signal(gate.id, Signal::KILL));
        if !gates.is_empty() {
            return Ok("live-gate");
        }
        // An agent that asks over its protocol has the launcher for its gate.
        self.launcher.iter_mut().try_for_each(Child::kill)?;
        Ok("live")
    }

    /// The last lines on the agent's screen, as one.
    pub fn screen(&self) -> Option<String> {
        let screen = Terminal::of(self.store.home(), &self.session).ok()?.screen().ok()?;
        let has_words = |line: &&str| line.chars().any(char::is_alphanumeric);
        let mut lines = Vec::from_iter(screen.lines_upwards().filter(has_words).take(SHOWN_LINES));
        lines.reverse();
        Some(text::one_line(&lines.join(" / "), 500)).filter(|shown| !shown.is_empty())
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // In rounds, since a process may start another just before it dies.
        for left in std::iter::repeat_with(|| self.processes()).take(KILL_ROUNDS).take_while(|left| !left.is_empty()) {
            left.iter().for_each(|found| process::signal(found.id, Signal::KILL));
            std::thread::sleep(Duration::from_millis(10));
        }
        if let Some(launcher) = &mut self.launcher {
            let _ = launcher.kill().and_then(|()| launcher.wait());
        }
    }
}
