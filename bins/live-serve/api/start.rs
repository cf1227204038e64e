//! Starting and resuming sessions from the page.
//!
//! Each gets a launcher of its own that outlives the server. The page only ever picks from lists and
//! gives checked names; its prompt reaches the agent as a message.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use live_agents::startable::{self, Startable};
use live_model::text;
use live_os::config::Config;
use live_os::http::refuse;
use live_os::{accounts, env, process, program};
use live_store::start::Announcement;
use live_store::{MAX_MESSAGE_BYTES, Message, State, check_name};
use serde::Deserialize;
use serde_json::json;

use crate::call::Call;
use crate::reply::Reply;

pub const SHELL: &str = "shell";
/// Stands for the agent that suits a local or custom model.
pub const AUTO: &str = "auto";
/// Each running agent takes some hundred megabytes.
const MAX_RUNNING: usize = 100;

#[derive(Deserialize)]
struct Wanted {
    folder: PathBuf,
    agent: String,
    model: Option<String>,
    effort: Option<String>,
    account: Option<String>,
    #[serde(default)]
    plan: bool,
    prompt: Option<String>,
    #[serde(default)]
    skip_permissions: bool,
    handoff: Option<String>,
}

pub fn options(call: &mut Call) -> Result<Reply> {
    let home = &call.app.home;
    let (config, startable) = (Config::load(home)?, startable::installed(home)?);
    let describe = |found: &Startable| {
        let accounts = accounts::names(home, &config, found.agent.profile().name);
        json!({"name": found.name, "label": found.label, "accounts": accounts, "headless": found.headless})
    };
    let mut agents: Vec<_> = startable.iter().map(describe).collect();
    if startable
        .iter()
        .filter_map(|found| found.agent.headless())
        .any(|harness| !harness.profile().endpoints.is_empty())
    {
        agents.push(json!({"name": AUTO, "label": "Best agent for a local model", "accounts": [], "headless": true}));
    }
    agents.push(json!({"name": SHELL, "label": "Shell", "accounts": [], "headless": false}));
    let folders: Vec<_> = call.app.folders.iter().map(|folder| folder.to_string_lossy()).collect();
    Reply::json(json!({"folders": folders, "agents": agents}))
}

/// The offered agent of this name, if it has this account.
pub fn agent(call: &Call, config: &Config, name: &str, account: Option<&str>) -> Result<Startable> {
    let found = startable::installed(&call.app.home)?.into_iter().find(|found| found.name == name);
    let found = found.ok_or_else(|| refuse(400, format!("{name:?} is not an agent that this machine offers")))?;
    if let Some(account) = account {
        let known = accounts::names(&call.app.home, config, found.agent.profile().name).contains(account);
        ensure!(known, refuse(400, format!("{name} has no account {account:?}")));
    }
    Ok(found)
}

pub fn start(call: &mut Call) -> Result<Reply> {
    let mut wanted: Wanted = call.json()?;
    for field in [&mut wanted.model, &mut wanted.effort, &mut wanted.account, &mut wanted.prompt, &mut wanted.handoff] {
        field.take_if(|text| text.trim().is_empty());
    }
    let folder = confined(call, &wanted.folder)?;
    ensure!(
        wanted.prompt.as_ref().is_none_or(|prompt| prompt.len() <= MAX_MESSAGE_BYTES),
        refuse(413, format!("a prompt holds at most {MAX_MESSAGE_BYTES} bytes"))
    );
    let session = launch(call, &folder, arguments(call, &wanted)?)?;
    let store = call.store()?;
    if let Some(text) = wanted.prompt {
        store.write(|tx| tx.name_untitled(&session, &text))?;
        // If the agent has failed already, the session says why.
        let sent = store.send(&session, Message { id: text::new_id(), from: call.person()?, text });
        sent.or_else(|error| if store.running_session(&session).is_ok() { Err(error) } else { Ok(()) })?;
    }
    Reply::json(json!({"session": store.session(&session)?}))
}

fn arguments(call: &Call, wanted: &Wanted) -> Result<Vec<String>> {
    let mut args = vec!["--detached".to_owned()];
    if let Some(id) = &wanted.handoff {
        args.push(format!("--handoff={}", call.store()?.find_session(id)?.id));
    }
    if wanted.agent == SHELL {
        ensure!(wanted.prompt.is_none(), refuse(400, "a shell takes no first prompt; type into its terminal"));
        args.extend(["--".into(), env::text("SHELL").unwrap_or_else(|| "/bin/sh".into())]);
        return Ok(args);
    }
    for (flag, what, value) in [("model", "a model name", &wanted.model), ("effort", "an effort", &wanted.effort)] {
        if let Some(value) = value {
            check_name(value, what)?;
            args.push(format!("--{flag}={value}"));
        }
    }
    let config = Config::load(&call.app.home)?;
    let name = match (wanted.agent.as_str(), &wanted.model) {
        (AUTO, None) => bail!(refuse(400, "pick a local model, or an agent")),
        (AUTO, Some(model)) => {
            startable::agent_for(&call.app.home, &config, model).map_err(|error| refuse(400, error.to_string()))?
        }
        (name, _) => name.into(),
    };
    let found = agent(call, &config, &name, wanted.account.as_deref())?;
    args.extend(wanted.account.iter().map(|account| format!("--account={account}")));
    let switches = [
        ("--headless", found.headless),
        ("--plan", wanted.plan),
        ("--skip-permissions", wanted.skip_permissions && found.headless),
    ];
    args.extend(switches.into_iter().filter(|(_, on)| *on).map(|(flag, _)| flag.into()));
    args.extend(["--".into(), found.name]);
    Ok(args)
}

pub fn resume(call: &mut Call) -> Result<Reply> {
    let session = call.session()?;
    let folder = confined(call, Path::new(&session.cwd))?;
    ensure!(session.state == State::Ended, refuse(409, "the session is still running"));
    let id = launch(call, &folder, ["resume", "--detached", "--headless", &session.id].map(String::from).into())?;
    Reply::json(json!({"session": call.store()?.session(&id)?}))
}

/// The folder with its links resolved, if that lies in one that the daemon was given.
fn confined(call: &Call, folder: &Path) -> Result<PathBuf> {
    let allowed = &call.app.folders;
    ensure!(!allowed.is_empty(), refuse(403, "to start sessions from the page, run `live daemon --dir FOLDER`"));
    let resolved = folder.canonicalize().ok().filter(|resolved| folder.is_absolute() && resolved.is_dir());
    resolved
        .filter(|resolved| allowed.iter().any(|root| resolved.starts_with(root)))
        .ok_or_else(|| refuse(403, format!("{} is not a folder within those of `live daemon --dir`", folder.display())))
}

/// Starts a launcher, and gives its session's id.
fn launch(call: &Call, folder: &Path, args: Vec<String>) -> Result<String> {
    let running = call.store()?.running_sessions()?.len();
    ensure!(running < MAX_RUNNING, refuse(429, format!("{MAX_RUNNING} sessions are running already")));
    let mut command = Command::new(program::sibling("live")?);
    command.args(args).current_dir(folder).env("PWD", folder).env(env::HOME, call.app.home.path()).env_remove(env::ACP);
    let mut launcher = process::spawn_detached(&mut command, Stdio::piped()).context("cannot start live")?;
    let line = launcher.stdout.take().and_then(|stdout| BufReader::new(stdout).lines().next());
    std::thread::spawn(move || launcher.wait());
    match serde_json::from_str(&line.context("live ended before the session began")??)? {
        Announcement::Session(id) => Ok(id),
        Announcement::Error(error) => Err(refuse(400, error)),
    }
}
