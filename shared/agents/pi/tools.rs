//! Pi's tools, in `live`'s terms.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use crate::own_files;
use crate::plugin::Tools;
use live_model::call::{Action, Call, FileEdit};
use live_model::json::{items_of, text_of};
use live_model::text::is_listed;
use live_os::{env, paths, preview};
use live_session::gate::Facts;

pub const TOOLS: Tools = Tools { action, facts, folder_argument: None };
pub const AGENT_DIR: &str = "PI_CODING_AGENT_DIR";

/// Not `codemode`: the calls that its script makes are gated, but it can also send text to any model.
const BOOKKEEPING: &str = "tool_search";

fn action(tool: &str, input: &Value, cwd: &Path) -> Option<Action> {
    let field = |name: &str| input[name].as_str().map(str::to_owned);
    let path = field("path").filter(|path| !path.is_empty());
    // Pi decodes such an address, so its text need not show the file.
    let path = match path.as_deref().and_then(|path| path.strip_prefix("file://")) {
        Some(plain) if plain.starts_with('/') && !plain.contains(['%', '?', '#', '\\', '\t', '\n', '\r']) => {
            Some(plain.into())
        }
        Some(_) => return None,
        None => path,
    };
    let folder = path.clone().unwrap_or_else(|| ".".into());
    let edit = |content| Some(Action::Edit { files: vec![FileEdit { content, ..FileEdit::new(path.clone()?) }] });
    match tool {
        "bash" | "powershell" => Some(Action::Command { command: field("command")?, unsandboxed: false }),
        "write" => edit(field("content")),
        "edit" => edit(None),
        "read" | "ls" => Some(Action::Read { path: folder }),
        "find" => Action::of_glob(&folder, input["pattern"].as_str()?),
        "grep" => {
            let (prints_files, globs) = (!paths::resolve(cwd, &folder).is_file(), Vec::from_iter(field("glob")));
            Some(Action::Search { path: folder, pattern: field("pattern")?, prints_files, globs, skips_ignored: true })
        }
        _ => None,
    }
}

fn facts(call: &Call) -> Facts {
    Facts {
        bookkeeping: is_listed(BOOKKEEPING, &call.tool),
        is_own_file: Some(is_own_file),
        known_as: match call.tool.as_str() {
            "find" | "grep" | "ls" | "read" => Some(("Read", "")),
            "subagent" => Some(("Agent", "agent")),
            _ => None,
        },
        // An edit whose file is not known.
        writes: is_listed("edit write", &call.tool),
        unprovable: (call.tool == "powershell").then_some("PowerShell commands cannot be proven"),
        preview: Some(with_preview),
        ..Facts::default()
    }
}

/// An installed skill, which the model is told to read, or a command's output that was too long to show.
fn is_own_file(real: &Path, _cwd: &Path) -> bool {
    let is_output = real.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"pi-bash-"))
        && real.parent() == Some(&paths::resolve(&std::env::temp_dir(), "."));
    let configs = [agent_dir(None), env::user_home().map(|home| home.join(".agents"))];
    is_output || configs.iter().flatten().any(|config| own_files::is_note_in(real, config, "skills"))
}

/// The folder of the user's settings, sign-ins and conversations.
pub fn agent_dir(account: Option<&Path>) -> Result<PathBuf> {
    let chosen = account.map(|folder| folder.to_string_lossy().into()).or_else(|| env::text(AGENT_DIR));
    chosen.map_or_else(|| Ok(env::user_home()?.join(".pi/agent")), |folder| Ok(paths::expand_home(&folder).into()))
}

/// Each replacement is matched against the file as it was, so their hunks follow each other under one heading.
fn with_preview(mut call: Call) -> Call {
    if let ("edit", Action::Edit { files }) = (call.tool.as_str(), &mut call.action) {
        for file in files {
            let mut whole = String::new();
            for edit in items_of(&call.input["edits"]) {
                let (old, new) = (text_of(&edit["oldText"]), text_of(&edit["newText"]));
                let diff = preview::replacement_diff(&call.cwd, &file.path, old, new, false);
                let start = if whole.is_empty() { 0 } else { diff.find("\n@@").map_or(diff.len(), |at| at + 1) };
                whole.push_str(&diff[start..]);
            }
            file.diff = Some(whole);
        }
    }
    call
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_call_shows_all_that_pi_would_touch() {
        let call = |tool, input| TOOLS.call("", tool, &input, Path::new("/nowhere"));
        assert_eq!(call("read", json!({"path": "file:///a/.env"})).action, Action::Read { path: "/a/.env".into() });
        assert!(matches!(call("read", json!({"path": "file:///a/%2eenv"})).action, Action::Other { .. }));
        let edits = json!([{"oldText": "a\n", "newText": "b\n"}, {"oldText": "c\n", "newText": "d\n"}]);
        let Action::Edit { files } = with_preview(call("edit", json!({"path": "f", "edits": edits}))).action else {
            panic!()
        };
        let lines =
            Vec::from_iter(files[0].diff.iter().flat_map(|diff| diff.lines()).filter(|line| !line.starts_with("@@")));
        assert_eq!(lines, ["--- f", "+++ f", "-a", "+b", "-c", "+d"]);
    }
}
