//! The `permissions` in Qwen's settings, which are written much like Claude's.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::settings;
use crate::Allowlist;
use live_model::json::items_of;
use live_model::pattern::List;

pub fn read(project: &Path) -> Result<Vec<Allowlist>> {
    let read_folder = |(folder, is_of_project): (std::path::PathBuf, bool)| {
        let file = folder.join("settings.json");
        let saved = settings::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
        let mut allowlist = Allowlist::new(file, is_of_project);
        for list in [List::Deny, List::Ask, List::Allow] {
            let rules = items_of(&saved["permissions"][list.name()]).iter().filter_map(Value::as_str);
            rules.for_each(|rule| allowlist.add(list, &pattern(rule.trim())));
        }
        Ok(allowlist)
    };
    [(settings::user_dir(None)?, false), (project.join(".qwen"), true)].into_iter().map(read_folder).collect()
}

fn pattern(rule: &str) -> String {
    let (tool, argument) = rule.strip_suffix(')').and_then(|rule| rule.split_once('(')).unwrap_or((rule, ""));
    let tool = match tool {
        "run_shell_command" | "Shell" | "ShellTool" => "Bash",
        "edit" | "EditTool" | "write_file" | "WriteFile" | "WriteFileTool" => "Edit",
        "read_file" | "ReadFile" | "ReadFileTool" => "Read",
        "web_fetch" | "WebFetchTool" => "WebFetch",
        "web_search" | "WebSearchTool" => "WebSearch",
        other => other,
    };
    match tool {
        _ if argument.is_empty() => tool.into(),
        // Qwen takes a command with no wildcard for a prefix.
        "Bash" if !argument.contains('*') => format!("Bash({argument} *)"),
        "WebFetch" if !argument.starts_with("domain:") => format!("WebFetch(domain:{argument})"),
        // Qwen looks for a bare name in its own folder only, and a pattern at any depth.
        "Read" | "Edit" | "Write" if !argument.contains('/') => format!("{tool}(./{argument})"),
        _ => format!("{tool}({argument})"),
    }
}
