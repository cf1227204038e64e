//! `live rules import`

use anyhow::{Context, Result, bail};
use live_agents::Allowlist;
use live_model::person::Person;
use live_model::rule::Rule;
use live_model::text;
use live_os::{env, program};
use live_store::Store;

use super::listing::{cell, extent};
use crate::commands::trust::{policies_here, policies_of_project};
use crate::render::{BOLD, DIM, paint};
use crate::{confirm, output};

#[derive(clap::Args)]
pub struct Args {
    /// Only this agent's rules
    agent: Option<String>,
    /// Add the rules of your own settings for this project only, not for everywhere
    #[arg(long)]
    project: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub fn run(store: &Store, args: Args) -> Result<()> {
    let project = if args.project { policies_of_project(store)? } else { policies_here(store)? }.project;
    let folder = project.as_ref().map_or_else(std::env::current_dir, |project| Ok(project.into()))?;
    let agents = match &args.agent {
        Some(name) => {
            vec![live_agents::named(name).with_context(|| format!("{name} is not an agent; see `live agents`"))?]
        }
        None => live_agents::ALL.to_vec(),
    };
    let (mut offered, mut has_failed) = (false, false);
    for agent in agents {
        let found = agent.allowlists(&folder).inspect_err(program::print_error);
        has_failed |= found.is_err();
        let mut found = found.unwrap_or_default();
        found.retain(|found| !found.is_of_project || project.is_some());
        Allowlist::withhold_unbounded(&mut found);
        for allowlist in found {
            let scope = project.as_deref().filter(|_| allowlist.is_of_project || args.project);
            offered |= offer(store, allowlist, scope, args.yes)?;
        }
    }
    if has_failed {
        bail!("some settings could not be read");
    }
    if !offered {
        program::say("your agents' settings have no rules that live lacks");
    }
    Ok(())
}

/// Shows the rules of one file that are new, and adds them if the user agrees. Returns whether there were any.
fn offer(store: &Store, allowlist: Allowlist, project: Option<&str>, yes: bool) -> Result<bool> {
    let stored = store.rules()?.into_iter().filter(|rule| rule.project.is_none() || rule.project.as_deref() == project);
    let mut known = Vec::from_iter(stored.map(|stored| stored.rule));
    let mut new = allowlist.patterns;
    new.retain(|(list, pattern)| {
        known.push(Rule::Pattern { list: *list, pattern: pattern.clone() });
        !known[..known.len() - 1].contains(&known[known.len() - 1])
    });
    if new.is_empty() && allowlist.skipped.is_empty() && allowlist.withheld.is_empty() {
        return Ok(false);
    }
    let mut shown = paint(BOLD, &text::visible(&output::folder(&allowlist.file.to_string_lossy()))) + "\n";
    for (list, pattern) in &new {
        let (style, name) = cell(*list);
        shown += &format!("  {}  {}\n", paint(style, &format!("{name:5}")), text::visible(&pattern.to_string()));
    }
    for rule in &allowlist.skipped {
        shown += &paint(DIM, &format!("  left out, since no pattern says the same: {}", text::one_line(rule, 200)));
        shown += "\n";
    }
    for pattern in &allowlist.withheld {
        let pattern = text::one_line(&pattern.to_string(), 200);
        shown += &paint(DIM, &format!("  left out, since an ask or deny that may limit it is too: allow {pattern}"));
        shown += "\n";
    }
    output::styled(&shown)?;
    if new.is_empty() {
        return Ok(false);
    }
    let rules = format!("{} {} for {}", new.len(), if new.len() == 1 { "rule" } else { "rules" }, extent(project));
    match if yes { Some(true) } else { confirm::ask(&format!("Add {rules}, for every agent?"))? } {
        Some(true) => {
            let by = Person::owner(env::owner_name());
            store.write(|tx| {
                new.into_iter().try_for_each(|(list, pattern)| tx.add_pattern(project, list, pattern, &by))
            })?;
            program::say(format_args!("added {rules}"));
        }
        Some(false) => {}
        None => program::say("nothing was added; --yes adds without asking"),
    }
    Ok(true)
}
