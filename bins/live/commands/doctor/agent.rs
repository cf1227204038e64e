//! The checks of the installed agents.

use std::panic::resume_unwind;
use std::path::{Path, PathBuf};

use anyhow::Result;
use live_agents::{Agent, Version};
use live_os::home::Home;
use live_os::{config, program};

use super::Finding;
use super::gate::{self, Outcome};
use crate::launch::Target;
use crate::output;

/// Agents are slow to start, so all are checked at once. Their findings come in order.
pub fn check_all(home: &Home, report: &mut impl FnMut(Finding) -> Result<()>) -> Result<()> {
    let Ok(entries) = config::agent_entries(home) else {
        return report(Finding::warning("agents", "not checked: none can start", "correct agents.json"));
    };
    let entered: Vec<&str> = entries.iter().map(|entry| entry.name.as_str()).collect();
    let known = live_agents::ALL.iter().filter_map(|agent| agent.profile().commands.first().copied());
    let installed = known.filter(|name| !entered.contains(name) && program::find(name.as_ref()).is_ok());
    let names: Vec<&str> = installed.chain(entered.iter().copied()).collect();
    if names.is_empty() {
        let cure = "install one that `live agents` lists, and sign in to it";
        return report(Finding::warning("agents", "none is on the PATH", cure));
    }
    let cwd = std::env::current_dir().unwrap_or_else(|_| "/".into());
    std::thread::scope(|scope| {
        let checks: Vec<_> = names.iter().map(|name| scope.spawn(|| check(home, name, &cwd))).collect();
        let mut findings =
            checks.into_iter().flat_map(|check| check.join().unwrap_or_else(|panic| resume_unwind(panic)));
        findings.try_for_each(report)
    })
}

fn check(home: &Home, name: &str, cwd: &Path) -> Vec<Finding> {
    let target = match Target::find(home, &[name.into()]) {
        Ok(target) => target,
        Err(error) => return vec![Finding::of(name, Err(error), "correct its `command` in agents.json")],
    };
    let (agent, program) = (target.agent, target.program.clone());
    // What an unknown command makes of `--version` cannot be known.
    if agent.profile().commands.is_empty() {
        return vec![Finding::ok(name, output::folder(&program.to_string_lossy()))];
    }
    let Some(version) = Version::ask(home, &program) else {
        let detail = format!("`{} --version` gives no version", program.display());
        return vec![Finding::fault(name, detail, format!("run that to see why, and install {name} again"))];
    };
    let version = match Version::tested(agent) {
        Some(tested) if tested == version => version.to_string(),
        Some(tested) => format!("{version} (live was tested on {tested})"),
        None => format!("{version} (live has not been run against the real program)"),
    };
    if live_agents::with_hooks(agent.profile().name).is_err() {
        return vec![Finding::ok(name, format!("{version}: it has no hooks to check"))];
    }
    let mut findings = match gate::prove(target, cwd) {
        Ok(Outcome::Held { notices }) => {
            let held =
                format!("{version}: the gate passed an allowed call, and stopped a denied and an unattended one");
            let cure = format!("upgrade {name}, or remove that cause");
            let warnings = notices.into_iter().map(|notice| Finding::warning(name, notice, &cure));
            [Finding::ok(name, held)].into_iter().chain(warnings).collect()
        }
        Ok(Outcome::Ungated { notices }) => {
            let why =
                notices.into_iter().next().unwrap_or("a variable or one of its arguments turns the gate off".into());
            let cure = format!("remove that cause, or upgrade {name}; until then, answer in {name}'s own terminal");
            vec![Finding::fault(name, format!("{version}: {why}"), cure)]
        }
        Err(error) => {
            let cure = format!("mend any fault above, then that cause; `live --no-permissions {name}` runs it ungated");
            vec![Finding::fault(name, format!("{version}: {error:#}"), cure)]
        }
    };
    findings.extend(foreign_drop_ins(name, agent, cwd));
    findings
}

/// Drop-in hooks name our executables by their path, which a move or a new installation changes.
fn foreign_drop_ins(name: &str, agent: &dyn Agent, cwd: &Path) -> Vec<Finding> {
    let ours = program::sibling("").unwrap_or_default();
    let files = live_agents::drop_ins(agent, cwd)
        .into_iter()
        .filter(|(_, text)| text.contains("/live-") && !text.contains(&*ours.to_string_lossy()));
    let warning = |(path, _): (PathBuf, String)| {
        let path = output::folder(&path.to_string_lossy());
        let detail =
            format!("the hooks in {path} call a live that is not this one; if it is gone, they deny every tool");
        Finding::warning(name, detail, format!("replace them with `live hooks {} --install`", agent.profile().name))
    };
    files.map(warning).collect()
}
