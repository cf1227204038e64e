//! The tool lists in Gemini's settings, and the rules in its policy files.

use std::path::Path;

use anyhow::{Context, Result};
use toml::{Table, Value};

use super::settings;
use super::user_rules::{self, UserRule};
use crate::Allowlist;
use live_capture::gemini::tools::{MCP_PREFIX, SHELL};
use live_model::json::items_of;
use live_model::pattern::List;
use live_model::text::is_listed;
use live_os::lines;

/// A rule with any other key has a condition that no pattern can express.
const UNDERSTOOD: &str = "toolName commandPrefix mcpName decision priority modes denyMessage allowRedirection";
const LISTS: [(List, &str, &str); 3] = [
    (List::Deny, "exclude", "deny"),
    (List::Ask, "confirmationRequired", "ask_user"),
    (List::Allow, "allowed", "allow"),
];

pub fn read(project: &Path) -> Result<Vec<Allowlist>> {
    let mut found = Vec::new();
    for (folder, is_of_project) in [(settings::user_dir(None)?, false), (project.join(".gemini"), true)] {
        let mut allowlist = Allowlist::new(folder.join("settings.json"), is_of_project);
        let saved = settings::read(&allowlist.file)?;
        for (list, key, _) in LISTS {
            let entries = items_of(&saved["tools"][key]).iter().filter_map(|entry| entry.as_str());
            entries.for_each(|entry| add(&mut allowlist, list, &user_rules::tool_rule(entry)));
        }
        found.push(allowlist);
        for file in user_rules::policy_files(&folder.join("policies"))? {
            let read = || user_rules::tables(&lines::read_file(&file)?);
            let tables = read().with_context(|| format!("cannot read {}", file.display()))?;
            let mut allowlist = Allowlist::new(file, is_of_project);
            for table in tables {
                let rule = UserRule::new(table.clone(), 0);
                match LISTS.iter().find(|(.., decision)| rule.as_ref().is_some_and(|rule| rule.decision() == *decision))
                {
                    Some((list, ..)) => add(&mut allowlist, *list, &table),
                    None => allowlist.skipped.push(Value::from(table).to_string()),
                }
            }
            found.push(allowlist);
        }
    }
    Ok(found)
}

fn add(allowlist: &mut Allowlist, list: List, rule: &Table) {
    let texts = |key: &str| match rule.get(key) {
        Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect(),
        single => Vec::from_iter(single.and_then(Value::as_str)),
    };
    let (tools, prefixes, modes) = (texts("toolName"), texts("commandPrefix"), texts("modes"));
    let server = texts("mcpName").pop();
    let is_for_every_tool = server.is_none() && tools.contains(&"*");
    if !rule.keys().all(|key| is_listed(UNDERSTOOD, key))
        || !(modes.is_empty() || modes.contains(&"default"))
        || is_for_every_tool
    {
        return allowlist.skipped.push(Value::from(rule.clone()).to_string());
    }
    for prefix in &prefixes {
        allowlist.add_prefix(list, &Vec::from_iter(prefix.split_whitespace()));
    }
    let tools = if tools.is_empty() && server.is_some() { vec!["*"] } else { tools };
    for tool in tools.into_iter().filter(|_| prefixes.is_empty()) {
        let mcp =
            tool.strip_prefix(MCP_PREFIX).and_then(|rest| rest.split_once('_')).or(server.map(|server| (server, tool)));
        let pattern = match (tool, mcp) {
            (_, Some((server, tool))) => &format!("mcp__{server}__{tool}"),
            (SHELL, _) => "Bash",
            ("write_file" | "replace", _) => "Edit",
            ("read_file", _) => "Read",
            ("web_fetch", _) => "WebFetch",
            ("google_web_search", _) => "WebSearch",
            _ => tool,
        };
        allowlist.add(list, pattern);
    }
}
