//! `live uninstall`: removes what `live` installed, and leaves the user's own files.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use live_model::text;
use live_os::config::Config;
use live_os::home::Home;
use live_os::program::{self, say};
use live_os::{accounts, lock};
use live_session::server::{self, Route};
use live_store::Store;

use crate::output;

/// All that `live` makes in the state folder. `LIVE_HOME` may name a folder that holds more.
const OWN_FILES: &str = "live.db live.db-wal live.db-shm live.log live.log.1 attachments checkpoints spool run sock models open \
    versions.json server.json route.json certificate.json push.key \
    server.lock server-change.lock front.lock schema.lock drop-in.lock wiring.lock";

/// Remove what live installed into agents, and stop the server
#[derive(clap::Args)]
#[command(after_help = "That is Gemini's extension and Antigravity's plugin. \
The executables stay, and so do config.json, agents.json and the sign-ins of accounts.

Examples:
  live uninstall
  live uninstall --purge        also delete the history, after asking")]
pub struct Args {
    /// Also delete every session, rule, token and paired device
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
    let drop_ins = drop_ins(&home);
    // A failed step does not stop the others.
    let mut steps = remove_wiring(&home);
    steps.push(stop_server(&home));
    if purge && steps.last().is_some_and(Result::is_ok) {
        steps.push(delete_history(&home));
    }
    steps.iter().flatten().flatten().for_each(say);
    steps.iter().filter_map(|step| step.as_ref().err()).for_each(program::print_error);
    if steps.iter().all(|step| step.as_ref().is_ok_and(Vec::is_empty)) {
        say("nothing to remove");
    }
    // This succeeds only on an empty folder, such as one that this command has just made.
    if std::fs::remove_dir(home.path()).is_err() {
        let what = if home.join("live.db").exists() { "the history and your settings" } else { "your own files" };
        say(format_args!("kept {what} in {}", shown(home.path())));
    }
    for file in drop_ins {
        let danger = "once live's executables are gone, they deny every tool";
        say(format_args!("remove live's hooks from {} yourself: {danger}", shown(&file)));
    }
    Ok(steps.iter().any(Result::is_err).into())
}

fn shown(path: &Path) -> String {
    output::folder(&path.to_string_lossy())
}

fn own_files(home: &Home) -> impl Iterator<Item = PathBuf> {
    OWN_FILES.split_whitespace().map(|name| home.join(name)).filter(|path| path.symlink_metadata().is_ok())
}

fn confirm(home: &Home) -> Result<bool> {
    let question =
        format!("Delete every session, rule and paired device in {}? This cannot be undone.", shown(home.path()));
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

/// The settings files that hold our hooks: the user's, and those of each folder that a session ran in.
fn drop_ins(home: &Home) -> BTreeSet<PathBuf> {
    let recorded = || Store::open(home)?.session_folders();
    let recorded = home.join("live.db").exists().then(recorded).and_then(Result::ok).unwrap_or_default();
    let folders = recorded.into_iter().map(PathBuf::from).chain([std::env::current_dir().unwrap_or_default()]);
    let in_folder =
        |folder: PathBuf| live_agents::ALL.iter().flat_map(move |agent| live_agents::drop_ins(*agent, &folder));
    folders.flat_map(in_folder).map(|(path, _)| path).collect()
}

fn remove_wiring(home: &Home) -> Vec<Result<Vec<String>>> {
    let mut steps = Vec::new();
    let config = Config::load(home).unwrap_or_else(|error| {
        steps.push(Err(error.context("the accounts that config.json names were left as they are")));
        Config::default()
    });
    for agent in live_agents::ALL {
        let name = agent.profile().name;
        let names = accounts::names(home, &config, name);
        let folders = names.iter().filter_map(|account| accounts::folder(home, &config, name, account).ok());
        for account in [None].into_iter().chain(folders.map(Some)) {
            let removed = agent.uninstall(account.as_deref());
            steps.push(removed.map(|things| things.iter().map(|thing| format!("removed {thing}")).collect()));
        }
    }
    steps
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
    Ok(vec![format!("deleted the history in {}", shown(home.path()))])
}
