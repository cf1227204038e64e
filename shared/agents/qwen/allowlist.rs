//! The `permissions` and `tools.exclude` in Qwen's settings, which are written much like Claude's.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::settings;
use crate::Allowlist;
use live_model::json::items_of;
use live_model::pattern::List;
use live_model::text::is_listed;

/// Their names start with `omni_`, and their aliases do not.
const MEDIA_TOOLS: &str = "downsample_image downscale_video downsample_audio extract_keyframes extract_audio clip_video \
    convert_image transcribe_audio clip_image clip_audio caption_image caption_audio ocr_image \
    understand_video_segments recall_media_memory";

pub fn read(project: &Path) -> Result<Vec<Allowlist>> {
    let read_folder = |(folder, is_of_project): (std::path::PathBuf, bool)| {
        let file = folder.join("settings.json");
        let saved = settings::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
        let mut allowlist = Allowlist::new(file, is_of_project);
        let lists = [List::Deny, List::Ask, List::Allow].map(|list| (list, &saved["permissions"][list.name()]));
        for (list, rules) in [(List::Deny, &saved["tools"]["exclude"])].into_iter().chain(lists) {
            items_of(rules).iter().filter_map(Value::as_str).for_each(|rule| add(&mut allowlist, list, rule.trim()));
        }
        Ok(allowlist)
    };
    [(settings::user_dir(None)?, false), (project.join(".qwen"), true)].into_iter().map(read_folder).collect()
}

fn add(allowlist: &mut Allowlist, list: List, rule: &str) {
    let (alias, argument) = rule.strip_suffix(')').and_then(|rule| rule.split_once('(')).unwrap_or((rule, ""));
    let name = tool_name(alias.trim());
    let limits_path = list != List::Allow && !argument.is_empty();
    let (tool, is_expressible) = match name.as_str() {
        "run_shell_command" => ("Bash", true),
        // A `Bash` pattern matches this tool's commands, and no pattern matches only those.
        "monitor" => ("Bash", false),
        "edit" | "write_file" => ("Edit", true),
        "notebook_edit" if limits_path => ("Edit", true),
        "read_file" => ("Read", true),
        "grep_search" if !argument.is_empty() => ("Read", true),
        "glob" | "list_directory" | "zoom_image" if limits_path => ("Read", true),
        "glob" if !argument.is_empty() => ("Read", false),
        "web_fetch" => ("WebFetch", true),
        "web_search" => ("WebSearch", true),
        "todo_write" => ("TodoWrite", true),
        // Commas join conditions on several arguments.
        "agent" => ("Agent", !argument.contains(',')),
        "skill" => ("Skill", !argument.contains(',')),
        other => (other, true),
    };
    match is_expressible {
        true => allowlist.add(list, &pattern(tool, argument)),
        false => allowlist.leave_out(list, &[tool], format!("{} {rule}", list.name())),
    }
}

/// The name that Qwen's calls carry. Most aliases are that name in camel case, with or without `Tool`.
fn tool_name(alias: &str) -> String {
    let name = match alias.strip_suffix("Tool").unwrap_or(alias) {
        "Bash" | "Shell" => "run_shell_command",
        "replace" => "edit",
        "Write" => "write_file",
        "Read" => "read_file",
        "Grep" | "SearchFiles" | "search_file_content" => "grep_search",
        "FindFiles" => "glob",
        "ListFiles" | "ReadFolder" => "list_directory",
        "TodoList" => "todo_write",
        "Task" | "task" => "agent",
        "Goal" => "get_goal",
        camel if camel.starts_with(char::is_uppercase) => {
            let words = camel.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()));
            let name = String::from_iter(words.skip(1));
            return if is_listed(MEDIA_TOOLS, &name) { format!("omni_{name}") } else { name };
        }
        _ => alias,
    };
    name.into()
}

fn pattern(tool: &str, argument: &str) -> String {
    match tool {
        _ if argument.is_empty() => tool.into(),
        // Qwen takes a command with no wildcard for a prefix.
        "Bash" if !argument.contains('*') => format!("Bash({argument} *)"),
        "WebFetch" if !argument.starts_with("domain:") => format!("WebFetch(domain:{argument})"),
        // Qwen looks for a bare name in its own folder only, and a pattern at any depth.
        "Read" | "Edit" if !argument.contains('/') => format!("{tool}(./{argument})"),
        _ => format!("{tool}({argument})"),
    }
}
