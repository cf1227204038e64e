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
/// They read files, but have no pattern name of their own.
const SEARCHES: &str = "list_directory glob grep_search read_many_files";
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
                    None if texts(&table, "decision") == ["allow"] => leave_out(&mut allowlist, List::Allow, &table),
                    None => leave_out(&mut allowlist, List::Deny, &table),
                }
            }
            found.push(allowlist);
        }
    }
    Ok(found)
}

fn texts<'a>(rule: &'a Table, key: &str) -> Vec<&'a str> {
    match rule.get(key) {
        Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect(),
        single => Vec::from_iter(single.and_then(Value::as_str)),
    }
}

fn add(allowlist: &mut Allowlist, list: List, rule: &Table) {
    let (tools, prefixes, modes) = (tools(list, rule), texts(rule, "commandPrefix"), texts(rule, "modes"));
    if !rule.keys().all(|key| is_listed(UNDERSTOOD, key))
        || !(modes.is_empty() || modes.contains(&"default"))
        || tools.iter().any(|tool| tool == "*")
    {
        return leave_out(allowlist, list, rule);
    }
    for prefix in &prefixes {
        allowlist.add_prefix(list, &Vec::from_iter(prefix.split_whitespace()));
    }
    tools.iter().filter(|_| prefixes.is_empty()).for_each(|tool| allowlist.add(list, tool));
}

fn leave_out(allowlist: &mut Allowlist, list: List, rule: &Table) {
    let tools = tools(list, rule);
    let reads = tools.iter().any(|tool| is_listed(SEARCHES, tool)).then_some("Read");
    let tools = Vec::from_iter(tools.iter().map(String::as_str).chain(reads));
    allowlist.leave_out(list, &tools, Value::from(rule.clone()).to_string());
}

/// The tools that a rule is about, as patterns name them.
fn tools(list: List, rule: &Table) -> Vec<String> {
    let (mut tools, server) = (texts(rule, "toolName"), texts(rule, "mcpName").pop());
    if tools.is_empty() {
        tools.push(if rule.contains_key("commandPrefix") { SHELL } else { "*" });
    }
    let name = |tool: &str| {
        let tool = if list == List::Allow { tool } else { current_name(tool) };
        let mcp =
            tool.strip_prefix(MCP_PREFIX).and_then(|rest| rest.split_once('_')).or(server.map(|server| (server, tool)));
        match (tool, mcp) {
            (_, Some((server, tool))) => format!("mcp__{server}__{tool}"),
            (SHELL, _) => "Bash".into(),
            ("write_file" | "replace", _) => "Edit".into(),
            ("read_file", _) => "Read".into(),
            ("web_fetch", _) => "WebFetch".into(),
            ("google_web_search", _) => "WebSearch".into(),
            _ => tool.into(),
        }
    };
    tools.into_iter().map(name).collect()
}

/// Gemini also excludes a tool by its class or its former name, which no call carries.
fn current_name(tool: &str) -> &str {
    match tool {
        "WriteFileTool" | "EditTool" => "write_file",
        "ReadFileTool" => "read_file",
        "ReadManyFilesTool" => "read_many_files",
        "LSTool" => "list_directory",
        "GlobTool" => "glob",
        "GrepTool" | "RipGrepTool" | "search_file_content" => "grep_search",
        "WebFetchTool" => "web_fetch",
        "WebSearchTool" => "google_web_search",
        other => other,
    }
}
