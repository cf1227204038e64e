//! The rules that a request offers, and the words that are shown for them.

use std::path::{Path, PathBuf};

use live_model::call::{Action, Call, marked_lines};
use live_model::rule::{Offer, Rule};
use live_model::text;
use live_os::paths::{self, resolve};

use super::{Cover, Grants, covers_whole, exact};
use crate::proof::{Need, Part, kind_label};

/// A person must be able to read the whole label.
const MAX_MEMBERS: usize = 6;
const MAX_SHOWN_CHARS: usize = 120;

/// How far the rule for one part reaches.
#[derive(Clone, Copy, PartialEq)]
enum Width {
    Words,
    Start,
    Kind,
}

/// The rules that would pass `call`, narrowest first. `parts` is empty where only a rule for the whole call counts.
pub fn offers(call: &Call, parts: &[Part], grants: Grants, project: Option<&Path>, high_risk: bool) -> Vec<Offer> {
    let open = match grants.cover(parts) {
        Cover::Open(open) if !high_risk && !parts.is_empty() => open,
        _ => Vec::new(),
    };
    let learned = |width| combined(open.iter().map(|(part, needs)| rules_for(part, needs, width, project)));
    let in_project = |make: fn(PathBuf) -> Rule| project.map(|project| make(project.to_owned()));
    let mut rules = match &call.action {
        Action::Command { .. } => {
            let is_check = |need: &&Need| matches!(need, Need::Run { kind: Some("checks"), .. });
            // Nobody repeats `npm test | tail` letter for letter, and the runner runs the project's code whatever its filter.
            let only_checks =
                parts.len() > 1 && !open.is_empty() && open.iter().all(|(_, needs)| needs.iter().any(is_check));
            let has_unknown = open.iter().any(|(part, _)| part.start.is_none() && part.words.is_some());
            vec![
                Some(exact(call)).filter(|_| !only_checks || learned(Width::Start).is_none()),
                learned(Width::Words).filter(|_| has_unknown && parts.len() > 1),
                learned(Width::Start).filter(|rule| parts.len() > 1 || !matches!(rule, Rule::Words { .. })),
                learned(Width::Kind).filter(|rule| parts.len() > 1 || !matches!(rule, Rule::Words { .. })),
            ]
        }
        Action::Edit { .. } => vec![Some(narrowest(call).rule), in_project(|project| Rule::EditsInside { project })],
        Action::Read { .. } | Action::Search { .. } => match open.as_slice() {
            [(_, needs)] if needs.iter().all(|need| matches!(need, Need::Read(_))) => {
                vec![in_project(|project| Rule::ReadsInside { project })]
            }
            _ => vec![Some(exact(call)), learned(Width::Start)],
        },
        _ => vec![Some(exact(call)), learned(Width::Start), Some(Rule::AnyInput { tool: call.tool.clone() })],
    };
    rules.dedup();
    let passes = |offer: &Offer| {
        let rules = [grants.rules, std::slice::from_ref(offer)].concat();
        covers_whole(&offer.rule, call, high_risk)
            || (!open.is_empty() && matches!(Grants { rules: &rules, ..grants }.cover(parts), Cover::Whole(_)))
    };
    let offer = |rule| Offer { label: label(&rule, call), rule };
    let offers: Vec<_> = rules.into_iter().flatten().map(offer).filter(passes).collect();
    if offers.is_empty() { vec![offer(exact(call))] } else { offers }
}

/// The rule for this call, or for edits of its files.
pub fn narrowest(call: &Call) -> Offer {
    let rule = match &call.action {
        Action::Edit { files } if !files.is_empty() => {
            Rule::EditFiles { paths: files.iter().map(|file| resolve(&call.cwd, &file.path)).collect() }
        }
        _ => exact(call),
    };
    Offer { label: label(&rule, call), rule }
}

/// One rule out of each part's. `None` if some part can have none.
fn combined(of_parts: impl Iterator<Item = Option<Vec<Rule>>>) -> Option<Rule> {
    let mut rules = Vec::new();
    for rule in of_parts.collect::<Option<Vec<_>>>()?.into_iter().flatten() {
        if rules.len() <= MAX_MEMBERS && !rules.contains(&rule) {
            rules.push(rule);
        }
    }
    match rules.len() {
        1 => rules.pop(),
        count => (2..=MAX_MEMBERS).contains(&count).then_some(Rule::All { rules }),
    }
}

fn rules_for(part: &Part, needs: &[&Need], width: Width, project: Option<&Path>) -> Option<Vec<Rule>> {
    let for_words = || {
        let words = part.words.clone().filter(|words| shown(words).chars().count() <= MAX_SHOWN_CHARS)?;
        Some(vec![Rule::Words { words, cwd: part.cwd.clone() }])
    };
    let for_start = || Some(Rule::CommandsStarting { words: part.start.clone()?, project: project?.to_owned() });
    if needs.is_empty() {
        return Some(for_start().into_iter().collect());
    }
    let for_need = |need: &&Need| match need {
        Need::Run { kind: Some(kind), .. } if width == Width::Kind => {
            Some(Rule::CommandKind { kind: (*kind).into(), project: project?.to_owned() })
        }
        Need::Write(path) if part.start.is_none() => Some(Rule::EditFiles { paths: vec![path.clone()] }),
        Need::Read(path) if part.start.is_none() => Some(Rule::ReadsOf { folder: path.clone() }),
        Need::Read(_) | Need::Write(_) | Need::Run { .. } => for_start(),
        Need::ReadOutside(path) => Some(Rule::ReadsOf { folder: folder_around(path, project)? }),
        Need::Fetch(host) => Some(Rule::Domain { host: host.clone() }),
        _ => None,
    };
    let for_needs = || needs.iter().map(for_need).collect::<Option<Vec<_>>>();
    if width == Width::Words { for_words().or_else(for_needs) } else { for_needs().or_else(for_words) }
}

/// The checkout or folder that holds `path`. Never one that holds the home folder or the project, nor all of a
/// hidden folder in the home folder, where programs keep their tokens.
fn folder_around(path: &Path, project: Option<&Path>) -> Option<PathBuf> {
    let home = resolve(path, "~");
    let is_narrow = |folder: &PathBuf| {
        let is_hidden_in_home = |name: &Path| {
            name.iter().count() == 1 && (name.to_string_lossy().starts_with('.') || name == Path::new("Library"))
        };
        !home.starts_with(folder)
            && !["/home", "/Users"].iter().any(|homes| folder.parent() == Some(Path::new(homes)))
            && !project.is_some_and(|project| project.starts_with(folder))
            && !folder.strip_prefix(&home).is_ok_and(is_hidden_in_home)
            && !["/etc", "/private/etc", "/var", "/run"].map(Path::new).contains(&folder.as_path())
    };
    let folder = if path.is_dir() { path } else { path.parent()? };
    let file = (!path.is_dir()).then(|| path.to_owned());
    paths::project_of(folder).into_iter().chain([folder.to_owned()]).find(is_narrow).or(file)
}

fn shown(words: &[String]) -> String {
    marked_lines(&shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default())
}

fn label(rule: &Rule, call: &Call) -> String {
    match rule {
        Rule::Command { command, cwd, unsandboxed } => {
            let how = if *unsandboxed { ", outside the sandbox" } else { "" };
            format!(
                "the command `{}` in {}{how}",
                text::one_line(&marked_lines(command), MAX_SHOWN_CHARS),
                cwd.display()
            )
        }
        Rule::EditFiles { paths } => {
            format!("edits of {}", paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(", "))
        }
        Rule::ReadsInside { project } => format!("reads inside {}, credentials aside", project.display()),
        Rule::ReadsOf { folder } => format!("reads of {}, credentials aside", folder.display()),
        Rule::SameInput { tool, .. } => format!("{tool} with exactly this input: {}", call.summary()),
        Rule::Words { words, cwd } => format!("exactly `{}` in {}", shown(words), cwd.display()),
        Rule::CommandsStarting { words, project } => {
            format!("`{}` with its usual options in {}", words.join(" "), project.display())
        }
        Rule::CommandKind { kind, project } => format!("{} in {}", kind_label(kind).unwrap_or(kind), project.display()),
        Rule::Pattern { list, pattern } => format!("{} {pattern}", list.name()),
        Rule::Domain { host } => format!("web pages from {host}"),
        Rule::EditsInside { project } => format!("edits inside {}", project.display()),
        Rule::AnyInput { tool } => format!("{tool} with any input"),
        Rule::All { rules } => {
            // The folder is named once, at the end.
            let labels: Vec<_> = rules.iter().map(|rule| label(rule, call)).collect();
            let place = labels.last().and_then(|last| last.rfind(" in /").map(|at| &last[at..])).unwrap_or_default();
            let is_shared = labels.iter().all(|label| label.ends_with(place));
            let ending = if is_shared { place } else { "" };
            labels.iter().map(|label| &label[..label.len() - ending.len()]).collect::<Vec<_>>().join(", and ") + ending
        }
    }
}
