//! The `prefix_rule(…)` calls in Codex's `rules/*.rules`.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::wiring;
use crate::Allowlist;
use live_model::json::{items_of, text_of};
use live_model::pattern::List;
use live_os::lines;

const MAX_ALTERNATIVES: usize = 256;

pub fn read(project: &Path) -> Result<Vec<Allowlist>> {
    let mut found = Vec::new();
    let own = wiring::config_file(None)?.with_file_name("rules");
    for (folder, is_of_project) in [(own, false), (project.join(".codex/rules"), true)] {
        let mut files =
            Vec::from_iter(std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()));
        files.retain(|file| file.is_file() && file.extension().is_some_and(|extension| extension == "rules"));
        files.sort();
        for file in files {
            let text = lines::read_file(&file).with_context(|| format!("cannot read {}", file.display()))?;
            let mut allowlist = Allowlist::new(file, is_of_project);
            for (arguments, is_unconditional) in calls(&text) {
                let parsed = jsonc_parser::parse_to_serde_value(&format!("{{{arguments}}}"), &Default::default()).ok();
                let list = parsed.as_ref().and_then(list_of);
                let plain = list.zip(parsed).filter(|_| is_unconditional);
                if plain.and_then(|(list, rule)| add(&mut allowlist, list, &rule)).is_none() {
                    // A rule that cannot be read may forbid something.
                    allowlist.leave_out(list.unwrap_or(List::Deny), &["Bash"], format!("prefix_rule({arguments})"));
                }
            }
            found.push(allowlist);
        }
    }
    Ok(found)
}

/// The arguments of each call, as the inside of a loose JSON object, and whether the call starts its line.
/// The files are Starlark, which is not run here, so any other call may be under a condition.
fn calls(text: &str) -> Vec<(String, bool)> {
    let (mut found, mut current, mut quote, mut chars) = (Vec::new(), String::new(), None, text.chars());
    let (mut is_inside, mut starts_line) = (false, false);
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(_), '\\') => current.extend([c].into_iter().chain(chars.next())),
            (Some(open), _) => {
                quote = Some(open).filter(|_| c != open);
                current.push(c);
            }
            (None, '#') => current.extend(chars.find(|c| *c == '\n')),
            (None, '(') if !is_inside => {
                let line = current.rsplit('\n').next().unwrap_or_default().trim_end();
                (is_inside, starts_line) = (line.ends_with("prefix_rule"), line == "prefix_rule");
                current.clear();
            }
            (None, ')') if is_inside => {
                found.push((std::mem::take(&mut current), starts_line));
                is_inside = false;
            }
            (None, _) => {
                quote = matches!(c, '"' | '\'').then_some(c);
                current.push(if c == '=' { ':' } else { c });
            }
        }
    }
    found
}

fn list_of(rule: &Value) -> Option<List> {
    match text_of(&rule["decision"]) {
        "" | "allow" => Some(List::Allow),
        "prompt" => Some(List::Ask),
        "forbidden" => Some(List::Deny),
        _ => None,
    }
}

fn add(allowlist: &mut Allowlist, list: List, rule: &Value) -> Option<()> {
    let mut prefixes: Vec<Vec<&str>> = vec![Vec::new()];
    for place in rule["pattern"].as_array()? {
        let choices = place
            .as_str()
            .map_or_else(|| items_of(place).iter().map(Value::as_str).collect(), |word| Some(vec![word]))?;
        prefixes =
            prefixes.iter().flat_map(|start| choices.iter().map(move |word| [&start[..], &[*word]].concat())).collect();
        if prefixes.len() > MAX_ALTERNATIVES {
            return None;
        }
    }
    prefixes.iter().for_each(|words| allowlist.add_prefix(list, words));
    Some(())
}
