//! Wiring a run in Codex's own terminal, with each feature that the installed Codex proves to support.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use serde_json::json;

use super::args::Args;
use super::driver::CodexDriver;
use super::protocol;
use super::server::Server;
use super::steering::{Opening, Steering};
use super::wiring::{self, Wiring};
use crate::{Launch, Purpose};
use live_model::text;
use live_os::{env, paths};
use live_session::keeper::{Driver, Unsteerable};
use live_store::Gating;

/// A missing feature fails at once. A failure after this long means that Codex is stuck, so it is not retried ungated.
const STUCK_AFTER: Duration = Duration::from_secs(60);

pub fn wire(launch: &mut Launch) -> Result<Box<dyn Driver>> {
    add_options(launch);
    let args = Args::parse(&launch.words());
    if let Some(flag) = args.elsewhere() {
        ensure!(!launch.plan, "--plan cannot be combined with codex {flag}");
        launch.leave_ungated(own_prompts(format_args!("with {flag} its tools run on another server")));
        launch.record_rows = true;
        return Ok(Box::new(Unsteerable));
    }
    settle_gating(launch, &args)?;
    let mut hooks = args.unhooking().is_none().then_some(launch.gating);
    let server = if launch.purpose == Purpose::OneShot {
        // No gate depends on these hooks, and `exec` skips one that it does not trust.
        if let Some(gating) = hooks {
            launch.prepend(Wiring::with_patterns(gating, &[wiring::MESSAGES], launch.needs_pattern_gate())?.flags());
        }
        None
    } else {
        loop {
            let started = Instant::now();
            let fault = match attach(launch, &args, hooks) {
                Ok(server) => break server,
                Err(fault) if hooks.is_none() || started.elapsed() > STUCK_AFTER => return Err(fault),
                Err(fault) => fault,
            };
            // First the gate is given up, and then the hooks that only record.
            hooks = hooks.filter(|gating| *gating != Gating::Off).map(|_| Gating::Off);
            let why = text::one_line(&format!("{fault:#}"), 500);
            let too_old = "this Codex cannot be kept from typing into a running command; upgrade Codex";
            launch.leave_ungated(own_prompts(if why.contains(wiring::TTY_FEATURE) { too_old } else { &why }));
        }
    };
    launch.record_rows = hooks.is_none() && server.is_none();
    let Some(server) = server else {
        ensure!(!launch.plan, "--plan needs Codex's app server, which this run lacks; use /plan in Codex");
        brief_by_prompt(launch, &args);
        return Ok(Box::new(CodexDriver::new(None)));
    };
    let (plan, briefing) = (launch.plan, launch.briefing.take());
    let opening = (plan || briefing.is_some()).then(|| Opening { plan, briefing, prompt: take_prompt(launch) });
    Ok(Box::new(CodexDriver::new(Some(Steering::new(server, opening)))))
}

pub fn own_prompts(why: impl std::fmt::Display) -> String {
    format!("codex's own prompts approve tools this run: {why}")
}

/// Turns the gate off where the user has asked for that, and refuses flags that would get around it.
pub fn settle_gating(launch: &mut Launch, args: &Args) -> Result<()> {
    if args.never_asks() || env::flag("LIVE_CODEX_PERMS") == Some(false) {
        launch.gating = Gating::Off;
    }
    let conflict = match launch.gating {
        Gating::Every => args.unhooking().or(args.opening_stdin()),
        Gating::AgentRules => args.unhooking(),
        Gating::Off => None,
    };
    if let Some(flag) = conflict {
        bail!("`{}` would let Codex around the gate; drop it, or use `live --no-permissions`", args.spelling(flag));
    }
    Ok(())
}

/// Puts the launch's resume and model in Codex's own terms.
fn add_options(launch: &mut Launch) {
    let args = Args::parse(&launch.words());
    if let Some(id) = launch.resume.clone().filter(|_| args.subcommands.is_empty()) {
        launch.prepend(["resume".into(), id]);
    }
    if let Some(model) = launch.model.clone().filter(|_| args.flag("model").is_none()) {
        launch.prepend([format!("--model={model}")]);
    }
}

fn brief_by_prompt(launch: &mut Launch, args: &Args) {
    // With a picker, Codex would take the briefing for a conversation's name.
    let picks = args.continues() && args.conversation().is_none() && args.flag("last").is_none();
    if let Some(briefing) = launch.briefing.take_if(|_| !picks && !args.runs("review agents")) {
        let prompt = take_prompt(launch).map(|prompt| format!("\n\n{prompt}")).unwrap_or_default();
        launch.args.extend(args.separator.is_none().then(|| "--".into()));
        launch.args.push((briefing + &prompt).into());
    }
}

fn take_prompt(launch: &mut Launch) -> Option<String> {
    let index = Args::parse(&launch.words()).prompt()?;
    Some(launch.args.remove(index).to_string_lossy().into())
}

/// Wires these hooks, on a private server if there can be one, or fails because Codex does not load them.
fn attach(launch: &mut Launch, args: &Args, hooks: Option<Gating>) -> Result<Option<Server>> {
    let for_patterns = launch.needs_pattern_gate();
    let wiring =
        |hook_args: &[&str]| hooks.map(|gating| Wiring::with_patterns(gating, hook_args, for_patterns)).transpose();
    let own_flags = |wiring: &Option<Wiring>| wiring.as_ref().map(Wiring::flags).unwrap_or_default();
    let channel = env::channel_enabled();
    launch.has_restrictions &= hooks.is_none();
    let no_server = match args.in_process() {
        Some(flag) => format!("`{}` rules out a private app server", args.spelling(flag)),
        None => {
            let wiring = wiring(if channel { &[wiring::SERVER] } else { &[wiring::SERVER, wiring::MESSAGES] })?;
            let flags = [own_flags(&wiring), inherited_trust(launch), args.settings().collect()].concat();
            match Server::start(launch, &flags) {
                Ok(mut server) => {
                    wiring.map_or(Ok(()), |wiring| wiring.check(&server.call("hooks/list", json!({}))?))?;
                    // Attached to a server, the terminal neither asks about trust nor filters its picker by
                    // folder unless it is told the folder.
                    if args.flag("cd").is_none() && args.conversation().is_none() {
                        launch.prepend(["--cd".into(), launch.cwd.clone()]);
                    }
                    launch.prepend(["--remote", &server.address]);
                    return Ok(Some(server));
                }
                Err(error) => format!("{error:#}"),
            }
        }
    };
    let wiring = wiring(if channel { &[wiring::MESSAGES, wiring::CHANNEL] } else { &[wiring::MESSAGES] })?;
    if let Some(wiring) = &wiring {
        let mut peer = protocol::spawn(launch, &[wiring.flags(), args.settings().collect()].concat(), &[])?;
        protocol::shake_hands(&mut peer)?;
        wiring.check(&peer.call("hooks/list", json!({}))?)?;
    }
    launch.prepend([own_flags(&wiring), if channel { wiring::channel_flags()? } else { Vec::new() }].concat());
    launch.notices.push(format!("messages reach codex only while it works: {no_server}"));
    Ok(None)
}

/// Codex extends a repository's trust to the folders in it, but its attached terminal would ask again.
fn inherited_trust(launch: &Launch) -> Vec<String> {
    let account = launch.var(wiring::HOME_VARIABLE).map(Into::into);
    let config = wiring::config_file(account).map(|file| wiring::read_config(&file)).unwrap_or_default();
    let trust =
        |folder: &std::path::Path| config["projects"][folder.to_string_lossy().as_ref()]["trust_level"].as_str();
    let inherited = paths::Project::of(&launch.cwd)
        .and_then(|project| trust(&project.root).or_else(|| trust(project.main())))
        .filter(|_| trust(&launch.cwd).is_none());
    let folder = wiring::quote(&launch.cwd.to_string_lossy());
    wiring::settings(
        inherited.map(|level| format!("projects={{ {folder} = {{ trust_level = {} }} }}", wiring::quote(level))),
    )
}
