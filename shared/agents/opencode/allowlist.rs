//! The `permission` in OpenCode's settings. The rules of single agents are not read, since a pattern holds for all.

use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value};

use super::own_settings;
use crate::Allowlist;
use live_model::pattern::List;

pub fn read(project: &Path) -> Result<Vec<Allowlist>> {
    let mut found = Vec::new();
    let folders = [(own_settings::user_dir()?, false), (project.into(), true), (project.join(".opencode"), true)];
    for (folder, is_of_project) in folders {
        for file in own_settings::files_in(&folder).into_iter().filter(|file| file.is_file()) {
            let saved = own_settings::read(&file)?;
            let mut allowlist = Allowlist::new(file, is_of_project);
            for (permission, rules) in by_pattern(&saved["permission"]) {
                add(&mut allowlist, &permission, &by_pattern(&rules));
            }
            found.push(allowlist);
        }
    }
    Ok(found)
}

/// One action stands for a rule that matches everything.
fn by_pattern(rules: &Value) -> Map<String, Value> {
    match rules {
        Value::String(_) => Map::from_iter([("*".into(), rules.clone())]),
        _ => rules.as_object().cloned().unwrap_or_default(),
    }
}

fn add(allowlist: &mut Allowlist, permission: &str, rules: &Map<String, Value>) {
    for (matched, action) in rules {
        let Ok(list) = serde_json::from_value::<List>(action.clone()) else { continue };
        // In OpenCode the other rules are exceptions to this one. Here an ask or a deny would outrank them.
        let is_fallback = matched == "*" && list != List::Allow && rules.len() > 1;
        match pattern(permission, matched).filter(|_| !is_fallback) {
            Some(pattern) => allowlist.add(list, &pattern),
            None => allowlist.skipped.push(format!("{} {permission} {matched}", list.name())),
        }
    }
}

fn pattern(permission: &str, matched: &str) -> Option<String> {
    let tool = match permission {
        "bash" => "Bash",
        "edit" => "Edit",
        "read" => "Read",
        "webfetch" => "WebFetch",
        "websearch" => "WebSearch",
        "task" => "Agent",
        "skill" => "Skill",
        _ => return None,
    };
    match tool {
        _ if matched == "*" => Some(tool.into()),
        "Edit" | "Read" => Some(format!("{tool}({})", path(matched)?)),
        "Bash" | "Agent" | "Skill" if !matched.contains('?') => Some(format!("{tool}({matched})")),
        _ => None,
    }
}

/// OpenCode's `*` also matches a slash, which a pattern's does in effect only at either end.
fn path(matched: &str) -> Option<String> {
    let is_plain = |text: &str| !text.contains(['*', '?', '[', '{', '$']);
    match matched.strip_prefix('*') {
        Some(name) => (!name.contains('/') && is_plain(&name.replace('*', ""))).then(|| matched.into()),
        None if !is_plain(matched.trim_end_matches('*')) => None,
        None if matched.starts_with("~/") => Some(matched.into()),
        None => Some(format!("{}{matched}", if matched.starts_with('/') { "/" } else { "./" })),
    }
}
