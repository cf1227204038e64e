//! Meeting the needs of a call's parts with a level, rules and allow patterns.

use live_model::rule::{Offer, Rule};
use live_model::trust::Trust;

use crate::chosen::Patterns;
use crate::proof::{Need, Part};

/// All that a person has chosen to pass.
#[derive(Clone, Copy)]
pub struct Grants<'a> {
    pub trust: Trust,
    pub rules: &'a [Offer],
    pub patterns: &'a dyn Patterns,
    /// The parts are those of a command, not of a tool's call.
    pub is_command: bool,
}

pub enum Cover<'a> {
    /// The labels of all that was needed.
    Whole(Vec<String>),
    /// The parts that are left, each with its unmet needs.
    Open(Vec<(&'a Part, Vec<&'a Need>)>),
}

impl Grants<'_> {
    pub fn cover<'a>(&self, parts: &'a [Part]) -> Cover<'a> {
        let (mut labels, mut open) = (Vec::new(), Vec::new());
        for part in parts {
            let mut unmet = Vec::new();
            let chosen = self
                .rule_for(|rule| is_for_words(rule, part))
                .or_else(|| self.patterns.allows_words(part.words.as_ref()?));
            if let Some(label) = chosen {
                labels.push(label);
                continue;
            }
            for need in &part.needs {
                match self.meet(need, part) {
                    Some(label) if labels.contains(&label) => {}
                    Some(label) => labels.push(label),
                    None => unmet.push(need),
                }
            }
            open.extend((!unmet.is_empty()).then_some((part, unmet)));
        }
        if !open.is_empty() {
            return Cover::Open(open);
        }
        // Parts that touch nothing pass beside a chosen one. Alone they need a level, or a rule of their own.
        if labels.is_empty() {
            let own_rule = || parts.iter().find_map(|part| self.rule_for(|rule| is_for_start(rule, part)));
            labels.extend((self.trust >= Trust::Read).then(|| level_label(Trust::Read)).or_else(own_rule));
        }
        if labels.contains(&level_label(Trust::Edit)) {
            labels.retain(|label| *label != level_label(Trust::Read));
        }
        labels.dedup();
        if labels.is_empty() {
            Cover::Open(parts.iter().map(|part| (part, Vec::new())).collect())
        } else {
            Cover::Whole(labels)
        }
    }

    fn meet(&self, need: &Need, part: &Part) -> Option<String> {
        let (level, path) = match need {
            Need::Read(path) => (Some(Trust::Read), Some((path, false))),
            Need::Write(path) => (Some(Trust::Edit), Some((path, true))),
            Need::ReadOutside(path) => (None, Some((path, false))),
            _ => (None, None),
        };
        let is_met_by = |rule: &Rule| match (rule, need) {
            (Rule::ReadsOf { folder }, Need::Read(path) | Need::ReadOutside(path)) => path.starts_with(folder),
            (Rule::ReadsInside { project }, Need::Read(path)) => !self.is_command && path.starts_with(project),
            (Rule::EditsInside { project }, Need::Write(path)) => !self.is_command && path.starts_with(project),
            (Rule::EditFiles { paths }, Need::Write(path)) => part.start.is_none() && paths.contains(path),
            (Rule::Domain { host }, Need::Fetch(wanted)) => host == wanted,
            (Rule::CommandKind { kind, project }, Need::Run { kind: Some(wanted), .. }) => {
                kind == wanted && part.cwd.starts_with(project)
            }
            (_, Need::Read(_) | Need::Write(_) | Need::Run { .. }) => is_for_start(rule, part),
            _ => false,
        };
        let by_level = level.filter(|level| self.trust >= *level).map(level_label);
        by_level
            .or_else(|| self.rule_for(is_met_by))
            .or_else(|| path.and_then(|(path, writes)| self.patterns.allows_path(path, writes)))
    }

    fn rule_for(&self, matches: impl Fn(&Rule) -> bool) -> Option<String> {
        self.rules.iter().find(|offer| offer.rule.members().iter().any(&matches)).map(|offer| offer.label.clone())
    }
}

fn level_label(level: Trust) -> String {
    let what = if level == Trust::Edit { "only reads and edits" } else { "only reads" };
    format!("level {level}: it {what} inside the project")
}

fn is_for_words(rule: &Rule, part: &Part) -> bool {
    matches!(rule, Rule::Words { words, cwd } if part.words.as_ref() == Some(words) && part.cwd == *cwd)
}

fn is_for_start(rule: &Rule, part: &Part) -> bool {
    let (Rule::CommandsStarting { words, project }, Some(start)) = (rule, &part.start) else { return false };
    // A stored rule may have flags among its words, as in `git -C app status`.
    let is_written = start.iter().all(|word| words.contains(word))
        && part.words.as_ref().is_some_and(|given| given.starts_with(words));
    part.cwd.starts_with(project) && (words == start || is_written)
}
