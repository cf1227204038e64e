//! What "Always allow" covers.

mod command;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::shell::plain_words;
use command::known_start;
use live_model::call::{Action, Call, marked_lines};
use live_model::rule::{Offer, Rule};
use live_model::text;
use live_os::paths::resolve;

pub fn covers(rule: &Rule, call: &Call, high_risk: bool) -> bool {
    let inside = |path: &str, project: &Path| resolve(&call.cwd, path).starts_with(project);
    match (rule, &call.action) {
        (Rule::Command { .. }, Action::Command { .. }) | (Rule::SameInput { .. }, _) => *rule == exact(call),
        (Rule::EditFiles { paths }, Action::Edit { files }) => {
            let paths: HashSet<_> = paths.iter().collect();
            !files.is_empty() && files.iter().all(|file| paths.contains(&resolve(&call.cwd, &file.path)))
        }
        _ if high_risk => false,
        (Rule::ReadsInside { project }, action) => action.read_path().is_some_and(|path| inside(path, project)),
        (Rule::EditsInside { project }, Action::Edit { files }) => {
            !files.is_empty() && files.iter().all(|file| inside(&file.path, project))
        }
        (Rule::CommandsStarting { words, project }, Action::Command { command, unsandboxed: false }) => {
            // Most rules are for another program, and need no parse.
            let same_program = words.first().is_some_and(|program| command.trim_start().starts_with(program));
            let given = same_program.then(|| plain_words(command)).flatten().unwrap_or_default();
            // A rule of an older release may have any words, so the command itself is checked.
            let known = known_start(&given).is_some_and(|start| words.starts_with(start));
            inside(".", project) && known && given.starts_with(words)
        }
        (Rule::AnyInput { tool }, action) => action.is_opaque() && *tool == call.tool,
        _ => false,
    }
}

fn label(rule: &Rule, call: &Call) -> String {
    match rule {
        Rule::Pattern { list, pattern } => format!("{} {pattern}", list.name()),
        Rule::Command { command, cwd, unsandboxed } => {
            let how = if *unsandboxed { ", outside the sandbox" } else { "" };
            format!("the command `{}` in {}{how}", text::one_line(&marked_lines(command), 120), cwd.display())
        }
        Rule::EditFiles { paths } => {
            format!("edits of {}", paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(", "))
        }
        Rule::ReadsInside { project } => format!("reads inside {}, credentials aside", project.display()),
        Rule::SameInput { tool, .. } => format!("{tool} with exactly this input: {}", call.summary()),
        Rule::CommandsStarting { words, project } => {
            format!("plain commands that start with `{}` in {}", words.join(" "), project.display())
        }
        Rule::EditsInside { project } => format!("edits inside {}", project.display()),
        Rule::AnyInput { tool } => format!("{tool} with any input"),
    }
}

/// The rules that could be made from `call`, narrowest first.
pub fn offers(call: &Call, project: Option<&Path>, high_risk: bool) -> Vec<Offer> {
    let in_project = |make: fn(PathBuf) -> Rule| project.map(|project| make(project.to_owned()));
    let mut rules = vec![exact(call)];
    match &call.action {
        Action::Command { command, .. } => {
            let words = plain_words(command).and_then(|words| known_start(&words).map(<[_]>::to_vec));
            let wider = |(words, project): (_, &Path)| Rule::CommandsStarting { words, project: project.to_owned() };
            rules.extend(words.zip(project).map(wider));
        }
        Action::Edit { files } => {
            let paths = files.iter().map(|file| resolve(&call.cwd, &file.path)).collect();
            rules.insert(0, Rule::EditFiles { paths });
            rules.truncate(if files.is_empty() { 2 } else { 1 });
            rules.extend(in_project(|project| Rule::EditsInside { project }));
        }
        action if action.is_opaque() => rules.push(Rule::AnyInput { tool: call.tool.clone() }),
        _ => {
            let reads = in_project(|project| Rule::ReadsInside { project });
            if let Some(reads) = reads.filter(|rule| covers(rule, call, high_risk)) {
                rules = vec![reads];
            }
        }
    }
    rules.retain(|rule| covers(rule, call, high_risk));
    rules.into_iter().map(|rule| Offer { label: label(&rule, call), rule }).collect()
}

/// The rule for this call and no other.
fn exact(call: &Call) -> Rule {
    let cwd = resolve(&call.cwd, ".");
    match &call.action {
        Action::Command { command, unsandboxed } => {
            Rule::Command { command: command.clone(), cwd, unsandboxed: *unsandboxed }
        }
        action => {
            // A link can be pointed elsewhere while the input stays the same.
            let target = action.read_path().map_or_else(PathBuf::new, |path| resolve(&call.cwd, path));
            let digest = text::digest(format!("{}{}", call.input, target.display()));
            Rule::SameInput { tool: call.tool.clone(), digest, cwd }
        }
    }
}
