//! The checks that concern no agent.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use live_link::Membership;
use live_os::config::{self, Config};
use live_os::home::Home;
use live_os::{env, process, program};
use live_session::server;
use live_store::{Fault, Store};

use super::Finding;
use crate::{output, popup};

const SIBLINGS: [&str; 9] = [
    "live-hook",
    "live-gate",
    "live-pty",
    "live-typer",
    "live-serve",
    "live-front",
    "live-hub",
    "live-channel",
    "live-tail-rollout",
];
const VERSION: &str = env!("CARGO_PKG_VERSION");
const TIMEOUT: Duration = Duration::from_secs(30);

pub fn executables() -> Finding {
    let check = || -> Result<String> {
        for name in SIBLINGS {
            let path = program::sibling(name)?;
            let output = process::output_with_timeout(Command::new(&path).arg("--version"), b"", TIMEOUT);
            let said = output.with_context(|| format!("cannot run {}", path.display()))?.stdout;
            let is_ours = String::from_utf8_lossy(&said).trim() == format!("{name} {VERSION}");
            ensure!(is_ours, "{} is not of version {VERSION}", path.display());
        }
        Ok(format!("{VERSION}, in {}", output::folder(&program::sibling("")?.components().as_path().to_string_lossy())))
    };
    Finding::of("executables", check(), "install live again: its executables belong in one folder")
}

pub fn settings(home: &Home) -> Finding {
    let check = || -> Result<String> {
        Config::load(home)?;
        config::agent_entries(home)?;
        env::start_timeout()?;
        Ok(format!("an unanswered call is denied after {} s", env::approval_timeout()?.as_secs_f64()))
    };
    Finding::of("settings", check(), "correct it, or remove it to get the default")
}

pub fn database(home: &Home) -> Finding {
    let path = output::folder(&home.join("live.db").to_string_lossy());
    let check = || -> Result<String> {
        let store = Store::open(home)?;
        if let Some(damage) = store.find_damage()? {
            anyhow::bail!("{path} is damaged: {damage}");
        }
        store.write(|_| Ok(())).with_context(|| format!("cannot write to {path}"))?;
        Ok(format!("{path} is sound, and can be written"))
    };
    let outcome = check();
    let cure = match outcome.as_ref().err().and_then(Fault::of) {
        Some(Fault::Locked) => "end the program that holds it open for writing".into(),
        Some(Fault::Full) => "free some space, as with `live rm --older-than 30d`".into(),
        Some(Fault::NotWritable) => {
            format!("make {path}* yours to write")
        }
        _ => format!("end your sessions and move {path}* away; live then starts an empty history"),
    };
    Finding::of("database", outcome, cure)
}

pub fn server(home: &Home) -> Finding {
    let check = || -> Result<String> {
        let url = server::ensure(home)?.url();
        let client: ureq::Agent =
            ureq::Agent::config_builder().proxy(None).timeout_global(Some(TIMEOUT)).build().into();
        client.get(&url).call().with_context(|| format!("{url} does not serve the page"))?;
        Ok(format!("the page is at {url}"))
    };
    Finding::of(
        "server",
        check(),
        "mend any fault above; `live daemon` runs the server in the foreground, with its errors",
    )
}

/// `None` on a machine that has joined no hub.
pub fn hub(home: &Home) -> Option<Finding> {
    let check = |membership: Membership| {
        let status = crate::commands::hub::status::current(home, &membership)?;
        ensure!(status.online && status.problem.is_none(), status.problem.unwrap_or("the hub does not answer".into()));
        Ok(format!("linked to {}, which is allowed `{}`", membership.hub.url, membership.allow))
    };
    Some(match Membership::load(home).transpose()?.and_then(check) {
        Ok(detail) => Finding::ok("hub", detail),
        Err(error) => {
            Finding::warning("hub", format!("{error:#}"), "all else works without it; `live hub leave` ends the link")
        }
    })
}

pub fn tmux() -> Finding {
    let cure = "install tmux 3.2 or later; until then, answer on the page or with `live allow`";
    match program::find("tmux".as_ref()).and_then(|_| popup::require_popups()) {
        _ if !env::popups_enabled() => Finding::ok("tmux", "not needed: LIVE_TMUX turns popups off"),
        Ok(()) => Finding::ok("tmux", "requests open a popup"),
        Err(error) => Finding::warning("tmux", format!("no popups: {error:#}"), cure),
    }
}
