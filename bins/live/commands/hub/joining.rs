//! Joining and leaving a hub, and setting what it may see and do.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use live_link::{Endpoint, Membership};
use live_model::clock;
use live_model::hub::Allow;
use live_os::home::Home;
use live_os::program::say;
use live_store::Store;
use serde::Deserialize;
use serde_json::{Value, json};

use super::status;
use crate::output;

const MAX_LISTED_PROJECTS: usize = 10;

#[derive(clap::Args)]
pub struct Join {
    /// From `live-hub invite` or `live hub pair`. With -, it is read from stdin
    link: String,
    /// What to call this machine. By default, its host name
    #[arg(long, value_name = "MACHINE")]
    name: Option<String>,
    /// What the hub may do. `answer` is enough to have commands run as you
    #[arg(long, default_value = "answer", value_parser = level())]
    allow: Allow,
    /// Send no sessions from this folder. It can be given several times
    #[arg(long, value_name = "FOLDER")]
    exclude: Vec<PathBuf>,
    /// Send none of the sessions that have ended already
    #[arg(long)]
    no_history: bool,
    /// Trust the certificates in this file, for a hub that no public authority has signed
    #[arg(long, value_name = "FILE")]
    ca: Option<PathBuf>,
    /// Only say which sessions would be sent
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct Allowing {
    #[arg(value_parser = level())]
    level: Allow,
}

#[derive(clap::Args)]
pub struct Folder {
    folder: PathBuf,
}

fn level() -> impl TypedValueParser<Value = Allow> {
    PossibleValuesParser::new(["watch", "answer", "all"]).try_map(|name| serde_json::from_value::<Allow>(name.into()))
}

/// A folder that is gone can still have sessions, but a mistyped one must not pass for excluded.
fn resolve(store: &Store, folder: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(folder)?;
    let has_sessions = store.session_folders()?.iter().any(|cwd| Path::new(cwd).starts_with(&absolute));
    folder
        .canonicalize()
        .ok()
        .or(has_sessions.then_some(absolute))
        .with_context(|| format!("there is no folder {}", folder.display()))
}

pub fn join(store: &Store, args: Join) -> Result<()> {
    #[derive(Deserialize)]
    struct Joined {
        id: String,
        secret: String,
        member: String,
    }
    let home = store.home();
    if let Some(joined) = Membership::load(home)? {
        bail!("this machine has joined {} already; run `live hub leave` first", joined.hub.url);
    }
    let link =
        if args.link == "-" { std::io::stdin().lines().next().context("stdin holds no link")?? } else { args.link };
    let (url, code) =
        link.trim().split_once("#code=").context("that is not a link from `live-hub invite` or `live hub pair`")?;
    let read =
        |path: PathBuf| std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()));
    let (member, machine_id, secret) = Default::default();
    let mut membership = Membership {
        hub: Endpoint::new(url, args.ca.map(read).transpose()?)?,
        machine: args.name.unwrap_or_else(|| rustix::system::uname().nodename().to_string_lossy().into()),
        allow: args.allow,
        excluded: args.exclude.iter().map(|folder| resolve(store, folder)).collect::<Result<_>>()?,
        since: args.no_history.then(clock::now),
        member,
        machine_id,
        secret,
    };
    if !args.dry_run {
        let reply =
            membership.hub.call("POST", "hub/machines", None, &json!({ "code": code, "name": membership.machine }))?;
        let joined: Joined = serde_json::from_value(reply).context("that is not a hub")?;
        (membership.machine_id, membership.secret, membership.member) = (joined.id, joined.secret, joined.member);
        say(format_args!("joined {} as {}'s machine {}", membership.hub.url, membership.member, membership.machine));
    }
    describe(store, &membership)?;
    say(format_args!("{}; `live hub allow` changes that", status::meaning(membership.allow)));
    if args.dry_run { Ok(()) } else { apply(home, &membership) }
}

fn describe(store: &Store, membership: &Membership) -> Result<()> {
    let mut counts = BTreeMap::<String, usize>::new();
    for session in store.all_sessions()?.iter().filter(|session| membership.sends(session)) {
        *counts.entry(output::folder(session.main_project().unwrap_or(&session.cwd))).or_default() += 1;
    }
    let recorded = match counts.values().sum::<usize>() {
        0 => "every new session",
        1 => "1 recorded session and every new one",
        count => &format!("{count} recorded sessions and every new one"),
    };
    say(format_args!(
        "{recorded} will be sent, with known kinds of secret masked; `live hub exclude FOLDER` leaves a project out"
    ));
    counts.iter().take(MAX_LISTED_PROJECTS).for_each(|(project, count)| say(format_args!("  {count:4}  {project}")));
    if counts.len() > MAX_LISTED_PROJECTS {
        say(format_args!("        and those of {} more projects", counts.len() - MAX_LISTED_PROJECTS));
    }
    membership.excluded.iter().for_each(|folder| say(format_args!("left out: {}", output::path(folder))));
    Ok(())
}

/// Saves the settings, and waits until the link is up under them.
fn apply(home: &Home, membership: &Membership) -> Result<()> {
    membership.save(home)?;
    let status = status::current(home, membership)?;
    if !status.online {
        say(format_args!(
            "the link is down, and is tried again: {}",
            status.problem.as_deref().unwrap_or("the hub does not answer")
        ));
    }
    Ok(())
}

pub fn allow(home: &Home, membership: Membership, Allowing { level }: Allowing) -> Result<()> {
    apply(home, &Membership { allow: level, ..membership })?;
    say(status::meaning(level));
    Ok(())
}

pub fn exclude(store: &Store, mut membership: Membership, Folder { folder }: Folder) -> Result<()> {
    let folder = resolve(store, &folder)?;
    membership.excluded.retain(|excluded| *excluded != folder);
    membership.excluded.push(folder);
    apply(store.home(), &membership).and_then(|()| describe(store, &membership))
}

pub fn include(store: &Store, mut membership: Membership, Folder { folder }: Folder) -> Result<()> {
    let folder = folder.canonicalize().or_else(|_| std::path::absolute(&folder))?;
    ensure!(
        membership.excluded.contains(&folder),
        "{} is not left out; `live hub status` lists what is",
        folder.display()
    );
    membership.excluded.retain(|excluded| *excluded != folder);
    apply(store.home(), &membership).and_then(|()| describe(store, &membership))
}

/// Gives what to tell the owner. It works while the hub is away too, since it is how an owner shuts a hub out.
pub fn leave(home: &Home, membership: &Membership) -> Result<String> {
    Membership::forget(home)?;
    Ok(match membership.call("DELETE", &format!("hub/machines/{}", membership.machine_id), &Value::Null) {
        Ok(_) => format!("left {}, which has deleted its copies of this machine's sessions", membership.hub.url),
        Err(error) => format!(
            "left, but the hub was not told ({error:#}); if its Settings still list this machine, remove it there"
        ),
    })
}
