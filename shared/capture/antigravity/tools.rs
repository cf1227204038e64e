//! Antigravity's tools, under their names from 1.4.7 and from before.

use std::path::Path;

use serde_json::Value;

use live_model::call::{Action, Call, FileEdit};
use live_model::json::{items_of, text_of};

pub fn call(id: String, tool: &str, input: &Value, cwd: &Path, subagent: Option<String>) -> Call {
    let field = |names: &[&str]| names.iter().find_map(|name| input[name].as_str()).map(str::to_owned);
    let cwd = field(&["Cwd"]).map_or(cwd.to_owned(), |folder| cwd.join(folder));
    let file = field(&["Path", "TargetFile"]);
    let edit =
        |path, diff, content| Action::Edit { files: vec![FileEdit { path, diff, content, ..FileEdit::default() }] };
    let replacement = |path: &str, chunk: &Value| {
        let part = |names: [&str; 2]| names.iter().find_map(|name| chunk[name].as_str());
        let (old, new) = (part(["Target", "TargetContent"])?, part(["Replacement", "ReplacementContent"])?);
        Some(live_os::preview::replacement_diff(&cwd, path, old, new, chunk["AllowMultiple"] == true))
    };
    let known = match tool {
        "run_command" => field(&["CommandLine"])
            .map(|command| Action::Command { command, unsandboxed: input["BypassSandbox"] == true }),
        "write_file" | "write_to_file" => {
            file.zip(field(&["Content", "CodeContent"])).map(|(path, content)| edit(path, None, Some(content)))
        }
        "edit_file" | "replace_file_content" => {
            file.and_then(|path| Some(edit(path.clone(), Some(replacement(&path, input)?), None)))
        }
        "multi_replace_file_content" => file.and_then(|path| {
            let diffs = items_of(&input["ReplacementChunks"]).iter().map(|chunk| replacement(&path, chunk));
            let diff = diffs.collect::<Option<String>>().filter(|diff| !diff.is_empty())?;
            Some(edit(path, Some(diff), None))
        }),
        "read_file" | "view_file" | "list_dir" => {
            field(&["Path", "AbsolutePath", "DirectoryPath"]).map(|path| Action::Read { path })
        }
        "grep_search" | "find_by_name" => field(&["Path", "SearchPath", "SearchDirectory"]).map(|path| {
            let prints_files = tool == "grep_search" && !cwd.join(&path).is_file();
            Action::Search {
                path,
                pattern: field(&["Query", "Pattern"]).unwrap_or_default(),
                prints_files,
                globs: Vec::new(),
                skips_ignored: false,
            }
        }),
        "read_url_content" | "read_url" => field(&["Url"]).map(|url| Action::Fetch { url }),
        _ => None,
    };
    // Named in full, or a rule for one MCP tool would cover them all.
    let tool = match tool {
        "call_mcp_tool" => format!("mcp__{}__{}", text_of(&input["ServerName"]), text_of(&input["ToolName"])),
        _ => tool.into(),
    };
    let action =
        known.unwrap_or_else(|| Action::of_other_tool(&tool, field(&["Url", "Query", "query"]).unwrap_or_default()));
    Call { id, tool, input: input.clone(), action, cwd, subagent }
}

/// The path and diff of each file that a call is about to change. agy reports neither afterwards.
pub fn diffs(call: &Call) -> Vec<(String, String)> {
    let Action::Edit { files } = &call.action else { return Vec::new() };
    let diff = |file: &FileEdit| {
        let written = || {
            let before = live_os::preview::preview_file(&call.cwd.join(&file.path));
            live_model::text::unified_diff(&file.path, before.as_deref(), file.content.as_deref().unwrap_or_default())
        };
        (file.path.clone(), file.diff.clone().unwrap_or_else(written))
    };
    files.iter().map(diff).collect()
}

/// The call in a hook's payload, without an id.
pub fn hooked_call(payload: &Value, cwd: &Path) -> Call {
    call(String::new(), text_of(&payload["toolCall"]["name"]), &payload["toolCall"]["args"], cwd, None)
}
