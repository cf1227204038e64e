//! OpenCode's tools, in `live`'s terms.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use crate::plugin::Tools;
use live_capture::codex::patch;
use live_model::call::{Action, Call, FileEdit};
use live_model::json::text_of;
use live_model::text::is_listed;
use live_os::{env, paths, preview};
use live_session::gate::Facts;

pub const TOOLS: Tools = Tools { action, facts, folder_argument: Some("workdir") };
pub const DATA_HOME: &str = "XDG_DATA_HOME";

/// A person answers the first two in a dialog. The others only report a bad call, and give a run's result.
const NOT_GATED: &str = "question plan_exit invalid StructuredOutput";
/// `execute` runs a script that can only call other tools, and each of those calls is gated.
const BOOKKEEPING: &str = "todowrite todoread execute";
const PATCH_HEADERS: [&str; 4] = ["*** Add File:", "*** Delete File:", "*** Update File:", "*** Move to:"];

fn action(tool: &str, input: &Value, cwd: &Path) -> Option<Action> {
    let field = |name: &str| input[name].as_str().map(str::to_owned);
    let edit = |content| Some(Action::Edit { files: vec![FileEdit { content, ..FileEdit::new(field("filePath")?) }] });
    let folder = input["path"].as_str().unwrap_or(".");
    match tool {
        "bash" => Some(Action::Command { command: field("command")?, unsandboxed: false }),
        "write" => edit(field("content")),
        "edit" if input["oldString"] == "" => edit(field("newString")),
        "edit" => edit(None),
        "apply_patch" => {
            let files = patch::edits(&with_plain_headers(input["patchText"].as_str()?), cwd);
            (!files.is_empty()).then_some(Action::Edit { files })
        }
        "read" | "lsp" => Some(Action::Read { path: field("filePath")? }),
        "glob" => Action::of_glob(folder, input["pattern"].as_str()?),
        "grep" => {
            // Given a file, or a path that does not exist, it searches the whole folder around it.
            let real = paths::resolve(&paths::without_dots(&cwd.join(folder)), ".");
            let path = if cwd.join(folder).is_dir() {
                folder.into()
            } else {
                if real.is_dir() { &real } else { real.parent()? }.to_str()?.into()
            };
            let globs = Vec::from_iter(field("include"));
            Some(Action::Search { path, pattern: field("pattern")?, prints_files: true, globs, skips_ignored: true })
        }
        "webfetch" => Some(Action::Fetch { url: field("url")? }),
        _ => None,
    }
}

/// The patch in Codex's spelling. OpenCode also takes a header with no space after the colon.
fn with_plain_headers(patch: &str) -> String {
    let mut plain = String::new();
    for line in patch.lines() {
        let header = PATCH_HEADERS.iter().find_map(|header| Some((header, line.strip_prefix(header)?)));
        match header {
            // JavaScript trims a byte order mark too.
            Some((header, path)) => {
                plain.extend([header, " ", path.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')])
            }
            None => plain.push_str(line),
        }
        plain.push('\n');
    }
    plain
}

fn facts(call: &Call) -> Facts {
    let starts_agent = call.tool == "task" && !attaches_files(text_of(&call.input["prompt"]), &call.cwd);
    Facts {
        exempt: is_listed(NOT_GATED, &call.tool),
        bookkeeping: is_listed(BOOKKEEPING, &call.tool) || starts_agent,
        is_own_file: Some(is_saved_output),
        known_as: match call.tool.as_str() {
            "task" => Some(("Agent", "subagent_type")),
            "skill" => Some(("Skill", "name")),
            "glob" | "grep" => Some(("Read", "")),
            "webfetch" => Some(("WebFetch", "")),
            "websearch" => Some(("WebSearch", "")),
            "todowrite" => Some(("TodoWrite", "")),
            _ => None,
        },
        preview: Some(with_preview),
        ..Facts::default()
    }
}

/// OpenCode reads each `@file` in a subagent's prompt, with no call. Such a path starts at the project's root.
fn attaches_files(prompt: &str, cwd: &Path) -> bool {
    prompt.split('@').skip(1).any(|rest| {
        let path = rest.split(|c: char| c.is_whitespace() || ['`', ',', '\u{feff}'].contains(&c)).next().unwrap_or("");
        let exists = |path: &str| !path.is_empty() && cwd.ancestors().any(|folder| folder.join(path).exists());
        path.starts_with('~') || path.contains("..") || exists(path) || exists(path.trim_end_matches('.'))
    })
}

/// A result that was too long to show is saved under a name that only its own conversation knows.
fn is_saved_output(real: &Path, _cwd: &Path) -> bool {
    data_home().is_ok_and(|data| real.parent() == Some(&paths::resolve(&data, "opencode").join("tool-output")))
}

pub fn data_home() -> Result<PathBuf> {
    env::text(DATA_HOME).map_or_else(|| Ok(env::user_home()?.join(".local/share")), |folder| Ok(folder.into()))
}

fn with_preview(mut call: Call) -> Call {
    let (old, new) = (text_of(&call.input["oldString"]), text_of(&call.input["newString"]));
    if let ("edit", false, Action::Edit { files }) = (call.tool.as_str(), old.is_empty(), &mut call.action) {
        for file in files {
            file.diff =
                Some(preview::replacement_diff(&call.cwd, &file.path, old, new, call.input["replaceAll"] == true));
        }
    }
    call
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_call_shows_all_that_opencode_would_touch() {
        let project = tempfile::tempdir().unwrap();
        std::fs::write(project.path().join("key.pem"), "").unwrap();
        let describe = |tool, input| TOOLS.describe(tool, &input, project.path());

        let patch = "*** Begin Patch\n*** Add File: a\n+x\n*** Delete File:b\n*** Update File:\tc\n*** Move to:\u{feff}d\n*** End Patch";
        assert_eq!(describe("apply_patch", json!({"patchText": patch})).0.summary(), "a, b, c, d");
        let searched = describe("grep", json!({"pattern": "x", "path": "key.pem"})).0;
        assert_eq!(searched.summary(), format!("x in {}", project.path().display()));
        assert_eq!(describe("bash", json!({"command": "ls", "workdir": "/etc"})).0.cwd, Path::new("/etc"));
        let prompts = ["Use @scope/package", "Look at @key.pem.", "And @~/x", "Or @../x"];
        assert_eq!(
            prompts.map(|prompt| describe("task", json!({"prompt": prompt})).1.bookkeeping),
            [true, false, false, false]
        );
    }
}
