//! Starting and resuming sessions from the page.
//!
//! Each gets a launcher of its own that outlives the server. The page only ever picks from lists and
//! gives checked names; its prompt reaches the agent as a message.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use live_agents::startable::{self, Startable};
use live_api::backend::{Accounts, AgentOption, StartOptions, StartRequest};
use live_model::access::Access;
use live_model::message::Message;
use live_model::order::check_name;
use live_model::refusal::Refusal;
use live_model::session::{Session, State};
use live_model::text;
use live_os::config::Config;
use live_os::paths::{self, Project};
use live_os::{accounts, env, process, program};
use live_session::worktree;
use live_store::start::Announcement;

use crate::serve::app::App;

pub const SHELL: &str = "shell";
/// Stands for the agent that suits a local or custom model.
pub const AUTO: &str = "auto";
/// Each running agent takes some hundred megabytes.
const MAX_RUNNING: usize = 100;
/// The note that holds the key of the request that started a session.
const START_KEY: &str = "start_key";

pub fn options(app: &App) -> Result<StartOptions> {
    let home = &app.home;
    let (config, startable) = (Config::load(home)?, startable::installed(home)?);
    let describe = |found: &Startable| {
        let accounts = accounts::names(home, &config, found.agent.profile().name);
        AgentOption {
            name: found.name.clone(),
            label: found.label.clone(),
            accounts: Vec::from_iter(accounts),
            headless: found.headless,
        }
    };
    let special = |name: &str, label: &str, headless| AgentOption {
        name: name.into(),
        label: label.into(),
        accounts: Vec::new(),
        headless,
    };
    let mut agents: Vec<_> = startable.iter().map(describe).collect();
    if startable.iter().filter_map(|found| found.agent.headless()).any(|harness| !harness.endpoint_apis().is_empty()) {
        agents.push(special(AUTO, "Best agent for a local model", true));
    }
    agents.push(special(SHELL, "Shell", false));
    let folders = app.folders.iter().map(|folder| folder.to_string_lossy().into()).collect();
    Ok(StartOptions { folders, agents })
}

/// The offered agent of this name, if it has this account.
pub fn agent(app: &App, config: &Config, name: &str, account: Option<&str>) -> Result<Startable> {
    let found = startable::installed(&app.home)?.into_iter().find(|found| found.name == name);
    let found = found.ok_or_else(|| Refusal::Invalid(format!("{name:?} is not an agent that this machine offers")))?;
    if let Some(account) = account {
        let known = accounts::names(&app.home, config, found.agent.profile().name).contains(account);
        ensure!(known, Refusal::Invalid(format!("{name} has no account {account:?}")));
    }
    Ok(found)
}

pub fn start(app: &App, caller: &Access, request: StartRequest) -> Result<Session> {
    let key = format!("start-{}", request.key.clone().unwrap_or_else(text::new_id));
    let started = app.store()?.session_with_note(START_KEY, &key)?;
    let session = match started {
        Some(session) => session.id,
        None => {
            let folder = allowed_folder(app, paths::expand_home(&request.folder.to_string_lossy()).as_ref())?;
            let session = launch(app, &folder, arguments(app, &request)?)?;
            // Before the prompt is sent, so that a retry after a crash never runs it in a second session.
            app.store()?.write(|tx| tx.set_note(&session, START_KEY, Some(&key)))?;
            session
        }
    };
    let store = app.store()?;
    if let Some(text) = request.prompt {
        // If the agent has failed already, the session says why.
        let sent = store.send(&session, Message { id: key, from: app.person(caller), text });
        sent.or_else(|error| if store.running_session(&session).is_ok() { Err(error) } else { Ok(()) })?;
    }
    store.session(&session)
}

fn arguments(app: &App, request: &StartRequest) -> Result<Vec<String>> {
    let mut args = vec!["--for-server".to_owned()];
    if let Some(id) = &request.handoff {
        args.push(format!("--handoff={}", app.store()?.find_session(id)?.id));
    }
    args.extend(request.trust.filter(|_| !request.skip_permissions).map(|level| format!("--trust={level}")));
    args.extend(match (request.worktree, &request.worktree_name) {
        (false, _) => None,
        (true, None) => Some("--worktree".into()),
        (true, Some(name)) => Some(format!("--worktree={}", worktree::check_name(name)?)),
    });
    if request.agent == SHELL {
        ensure!(
            request.prompt.is_none(),
            Refusal::Invalid("a shell takes no first prompt; type into its terminal".into())
        );
        args.extend(["--".into(), env::text("SHELL").unwrap_or_else(|| "/bin/sh".into())]);
        return Ok(args);
    }
    for (flag, what, value) in [("model", "a model name", &request.model), ("effort", "an effort", &request.effort)] {
        if let Some(value) = value {
            check_name(value, what)?;
            args.push(format!("--{flag}={value}"));
        }
    }
    let config = Config::load(&app.home)?;
    let name = match (request.agent.as_str(), &request.model) {
        (AUTO, None) => bail!(Refusal::Invalid("pick a local model, or an agent".into())),
        (AUTO, Some(model)) => {
            startable::agent_for(&app.home, &config, model).map_err(|error| Refusal::Invalid(error.to_string()))?
        }
        (name, _) => name.into(),
    };
    let found = agent(app, &config, &name, request.account.as_deref())?;
    args.extend(request.account.iter().map(|account| format!("--account={account}")));
    let switches = [
        ("--headless", found.headless),
        ("--plan", request.plan),
        ("--skip-permissions", request.skip_permissions && found.headless),
    ];
    args.extend(switches.into_iter().filter(|(_, on)| *on).map(|(flag, _)| flag.into()));
    args.extend(["--".into(), found.name]);
    Ok(args)
}

pub fn resume(app: &App, session: &Session) -> Result<Session> {
    let folder = folder_of(app, session)?;
    ensure!(session.state == State::Ended, Refusal::TooLate("the session is still running".into()));
    ensure!(session.resumable, Refusal::Invalid("this session has no conversation to resume".into()));
    let id = launch(app, &folder, ["resume", "--for-server", "--headless", &session.id].map(String::from).into())?;
    app.store()?.session(&id)
}

/// The folder from which a session is carried on, if the page may start one there.
pub fn folder_of(app: &App, session: &Session) -> Result<PathBuf> {
    let cwd = Path::new(&session.cwd);
    let in_main = session
        .project
        .as_ref()
        .zip(session.main_project())
        .and_then(|(root, main)| Some(Path::new(main).join(cwd.strip_prefix(root).ok()?)));
    // A worktree may be gone, and the launcher then makes it again.
    allowed_folder(app, in_main.as_deref().filter(|_| !cwd.exists()).unwrap_or(cwd))
}

/// The folder with its symlinks resolved. Fails unless it is inside one that the daemon was given, or is
/// the same folder in a worktree.
pub fn allowed_folder(app: &App, folder: &Path) -> Result<PathBuf> {
    let allowed = &app.folders;
    ensure!(
        !allowed.is_empty(),
        Refusal::Forbidden("to start sessions from the page, run `live daemon --dir FOLDER`".into())
    );
    let resolved = folder.canonicalize().ok().filter(|resolved| folder.is_absolute() && resolved.is_dir());
    let outside =
        || Refusal::Forbidden(format!("{} is not a folder within those of `live daemon --dir`", folder.display()));
    let is_within = |folder: &Path| allowed.iter().any(|root| folder.starts_with(root));
    let in_main = |folder: &Path| {
        let project = Project::of(folder)?;
        Some(project.main().join(folder.strip_prefix(&project.root).ok()?))
    };
    let is_allowed = |folder: &PathBuf| is_within(folder) || in_main(folder).is_some_and(|same| is_within(&same));
    Ok(resolved.filter(is_allowed).ok_or_else(outside)?)
}

/// Starts a launcher, and gives its session's id.
pub fn launch(app: &App, folder: &Path, args: Vec<String>) -> Result<String> {
    let running = app.store()?.running_sessions()?.len();
    ensure!(running < MAX_RUNNING, Refusal::TooMany(format!("{MAX_RUNNING} sessions are running already")));
    let mut command = Command::new(program::sibling("live")?);
    command.args(args).current_dir(folder).env("PWD", folder).env(env::HOME, app.home.path()).env_remove(env::ACP);
    let mut launcher = process::spawn_detached(&mut command, Stdio::piped()).context("cannot start live")?;
    let line = launcher.stdout.take().and_then(|stdout| BufReader::new(stdout).lines().next());
    std::thread::spawn(move || launcher.wait());
    match serde_json::from_str(&line.context("live ended before the session began")??)? {
        Announcement::Session(id) => Ok(id),
        Announcement::Error(error) => bail!(Refusal::Invalid(error)),
    }
}
