//! `live uninstall`: removes what `live` installed, and leaves the user's own files.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use live_agents::Agent;
use live_agents::drop_in::DropIn;
use live_link::Membership;
use live_model::text;
use live_os::config::Config;
use live_os::home::Home;
use live_os::program::{self, say};
use live_os::{accounts, lines, lock, paths};
use live_session::server::{self, Route};
use live_store::Store;

use super::hooks::Installed;
use super::service::Service;
use crate::output;

/// All that `live` makes in the state folder. `LIVE_HOME` may name a folder that holds more.
const OWN_FILES: &str = "live.db live.db-wal live.db-shm live.log live.log.1 attachments announcements checkpoints \
    spool run sock models open versions.json installed-hooks.json server.json route.json certificate.json push.key \
    hub-status.json server.lock server-change.lock front.lock schema.lock drop-in.lock wiring.lock \
    opencode-plugin.js pi-plugin.js untested";

/// Remove the hooks, plugins and service, and stop the server
#[derive(clap::Args)]
#[command(after_help = "That is the drop-in hooks in agents' settings, Gemini's extension, Antigravity's plugin \
and the service of `live daemon --install`. \
The executables stay, and so do config.json, agents.json and the sign-ins of accounts.

Examples:
  live uninstall
  live uninstall --purge        also delete the history, after asking")]
pub struct Args {
    /// Also delete every session, rule, token and paired device, and leave the hub
    #[arg(long)]
    purge: bool,
    /// Purge without asking
    #[arg(long, short, requires = "purge")]
    yes: bool,
}

pub fn run(args: Args) -> Result<u8> {
    let home = Home::from_env()?;
    let purge = args.purge && own_files(&home).next().is_some() && (args.yes || confirm(&home)?);
    require_no_session(&home)?;
    // A failed step does not stop the others.
    let mut steps = remove_wiring(&home);
    steps.push(Service::of_this_system().and_then(|service| service.remove()));
    steps.extend(purge.then(|| leave_hub(&home)));
    steps.push(stop_server(&home));
    if purge && steps.last().is_some_and(Result::is_ok) {
        steps.push(delete_history(&home));
    }
    steps.iter().flatten().flatten().for_each(say);
    steps.iter().filter_map(|step| step.as_ref().err()).for_each(program::print_error);
    if steps.iter().all(|step| step.as_ref().is_ok_and(Vec::is_empty)) {
        say("nothing to remove");
    }
    // Removing the hooks took this lock, even in a folder that this command has just made.
    let _ = std::fs::remove_file(home.wiring_lock());
    // This succeeds only on an empty folder.
    if std::fs::remove_dir(home.path()).is_err() {
        let what = if home.join("live.db").exists() { "the history and your settings" } else { "your own files" };
        say(format_args!("kept {what} in {}", output::path(home.path())));
    }
    Ok(steps.iter().any(Result::is_err).into())
}

/// Otherwise the hub would keep its copies of the history.
fn leave_hub(home: &Home) -> Result<Vec<String>> {
    Membership::load(home)?.iter().map(|membership| super::hub::leave(home, membership)).collect()
}

fn own_files(home: &Home) -> impl Iterator<Item = PathBuf> {
    OWN_FILES.split_whitespace().map(|name| home.join(name)).filter(|path| path.symlink_metadata().is_ok())
}

fn confirm(home: &Home) -> Result<bool> {
    let question = format!(
        "Delete every session, rule and paired device in {}? This cannot be undone.",
        output::path(home.path())
    );
    crate::confirm::ask(&question)?.context("no answer, so nothing was removed; add --yes to purge without asking")
}

/// A running session would lose its hooks and restart the server. This checks locks, which work even if the log is damaged.
fn require_no_session(home: &Home) -> Result<()> {
    let folders = std::fs::read_dir(home.join("run")).into_iter().flatten().flatten();
    let ids = folders.filter_map(|folder| folder.file_name().into_string().ok());
    let running = ids.filter(|id| lock::is_held(&home.keeper_lock(id)));
    let running: Vec<_> = running.map(|id| format!("`live stop {}`", text::short_id(&id))).collect();
    ensure!(running.is_empty(), "a session is still running; first run {}", running.join(", "));
    Ok(())
}

/// The folders whose project settings may hold our hooks: the current one, and each that a session ran in.
fn project_folders(home: &Home) -> BTreeSet<PathBuf> {
    let recorded = || Store::open(home)?.session_folders();
    let recorded = home.join("live.db").exists().then(recorded).and_then(Result::ok).unwrap_or_default();
    let folders = recorded.into_iter().map(PathBuf::from).chain([std::env::current_dir().unwrap_or_default()]);
    folders.flat_map(|folder| paths::project_of(&folder).into_iter().chain([folder])).collect()
}

fn remove_wiring(home: &Home) -> Vec<Result<Vec<String>>> {
    let mut steps = Vec::new();
    let config = Config::load(home).unwrap_or_else(|error| {
        steps.push(Err(error.context("the accounts that config.json names were left as they are")));
        Config::default()
    });
    let projects = project_folders(home);
    for &agent in live_agents::ALL {
        let name = agent.profile().name;
        let names = accounts::names(home, &config, name);
        let folders = names.iter().filter_map(|account| accounts::folder(home, &config, name, account).ok());
        let accounts: Vec<_> = [None].into_iter().chain(folders.map(Some)).collect();
        for account in &accounts {
            let removed = agent.uninstall(account.as_deref());
            steps.extend(agent.drop_in_plugin(account.as_deref()).map(|file| remove_plugin(&file?)));
            steps.push(removed.map(|things| things.iter().map(|thing| format!("removed {thing}")).collect()));
        }
        let Some(drop_in) = agent.drop_in() else { continue };
        let of_accounts = accounts.iter().filter_map(|account| drop_in.file(account.as_deref()).ok());
        let files = of_accounts.chain(projects.iter().flat_map(|folder| agent.settings_files(folder)));
        match Installed::open(home) {
            Ok(mut installed) => steps.extend(remove_hooks(&mut installed, agent, drop_in, files.collect())),
            Err(error) => steps.push(Err(error)),
        }
    }
    steps
}

fn remove_plugin(file: &Path) -> Result<Vec<String>> {
    let shown = output::path(file);
    let removed = live_agents::remove_drop_in(file).with_context(|| format!("cannot remove {shown}"))?;
    Ok(Vec::from_iter(removed.then(|| format!("removed the plugin {shown}"))))
}

fn remove_hooks(
    installed: &mut Installed,
    agent: &dyn Agent,
    drop_in: &dyn DropIn,
    mut files: BTreeSet<PathBuf>,
) -> Vec<Result<Vec<String>>> {
    files.extend(installed.files());
    files.retain(|file| lines::read_file(file).is_ok_and(|text| live_agents::has_drop_ins(agent, &text)));
    let remove = |file: &PathBuf| match installed.remove(drop_in, file) {
        Ok(removed) => Ok(Vec::from_iter(removed.then(|| format!("removed the hooks from {}", output::path(file))))),
        Err(error) => Err(anyhow!("{error:#}; remove them yourself, or they deny every tool once live is gone")),
    };
    files.iter().map(remove).collect()
}

fn stop_server(home: &Home) -> Result<Vec<String>> {
    let mut done = Vec::from_iter(Route::recorded(home).map(|route| format!("closed the phone route {}", route.url)));
    done.extend(server::running(home).map(|server| format!("stopped the server at {}", server.url())));
    if !done.is_empty() {
        server::stop(home).context("cannot stop the server")?;
    }
    Ok(done)
}

fn delete_history(home: &Home) -> Result<Vec<String>> {
    // The socket folder is outside the state folder when that path is too long for a socket.
    for path in [home.socket_dir()?].into_iter().chain(own_files(home)) {
        let removed = if path.is_dir() { std::fs::remove_dir_all(&path) } else { std::fs::remove_file(&path) };
        match removed {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            removed => removed.with_context(|| format!("cannot remove {}", path.display()))?,
        }
    }
    Ok(vec![format!("deleted the history in {}", output::path(home.path()))])
}
