//! Claude's tools, in `live`'s terms.

use std::fmt::Write;
use std::path::Path;

use serde_json::Value;

use super::notebook;
use live_model::call::{self, Action, Call, FileEdit};
use live_model::event::{Body, NewEvent, Question};
use live_model::json::{items_of, text_of};
use live_model::{picture, text};

pub const QUESTION: &str = "AskUserQuestion";
pub const PLAN: &str = "ExitPlanMode";
/// With this a subagent gives its report to its caller. It does nothing else, so it is not gated.
pub const HANDBACK: &str = "SubagentHandback";

/// A person answers these in Claude's own dialog, so they need no allow.
pub fn is_dialog(tool: &str) -> bool {
    tool == QUESTION || tool == PLAN
}

/// Whether the tool takes the agent to another checkout.
pub fn moves(tool: &str) -> bool {
    tool == "EnterWorktree" || tool == "ExitWorktree"
}

/// Whether a result shows that a tool ran which needs an allow. Of the failures, only a command's does.
pub fn ran_gated(tool: &str, ok: bool, output: &str) -> bool {
    !is_dialog(tool) && tool != HANDBACK && (ok || output.starts_with("Exit code "))
}

pub fn call(id: &str, tool: &str, input: &Value, cwd: &Path, subagent: Option<String>) -> Call {
    Call {
        id: id.into(),
        tool: tool.into(),
        input: input.clone(),
        action: action(tool, input, cwd),
        cwd: cwd.into(),
        subagent,
    }
}

fn action(tool: &str, input: &Value, cwd: &Path) -> Action {
    let field = |name: &str| input[name].as_str().map(str::to_owned);
    let edit = |path: String, content| Action::Edit { files: vec![FileEdit { content, ..FileEdit::new(path) }] };
    let known = match tool {
        "Bash" | "PowerShell" | "Monitor" => field("command")
            .map(|command| Action::Command { command, unsandboxed: input["dangerouslyDisableSandbox"] == true }),
        "Write" => field("file_path").map(|path| edit(path, field("content"))),
        "Edit" | "MultiEdit" => field("file_path").map(|path| edit(path, None)),
        "NotebookEdit" => field("notebook_path").map(|path| edit(path, None)),
        "Read" => field("file_path").map(|path| Action::Read { path }),
        "Glob" => Action::of_glob(input["path"].as_str().unwrap_or("."), text_of(&input["pattern"])),
        "LS" => field("path").map(|path| Action::Read { path }),
        "Grep" => {
            let path = field("path").unwrap_or_else(|| ".".into());
            let prints_files = input["output_mode"] == "content" && !cwd.join(&path).is_file();
            // Claude splits its filter at spaces, and at commas outside braces.
            let filters = text_of(&input["glob"]).split_whitespace();
            let globs = filters
                .flat_map(|filter| filter.split(|c| c == ',' && !(filter.contains('{') && filter.contains('}'))));
            let globs = globs.filter(|glob| !glob.is_empty()).map(String::from).collect();
            let pattern = text_of(&input["pattern"]).into();
            Some(Action::Search { path, pattern, prints_files, globs, skips_ignored: true })
        }
        HANDBACK => Some(Action::Other { subject: "its report".into() }),
        "WebFetch" => field("url").map(|url| Action::Fetch { url }),
        _ => None,
    };
    known.unwrap_or_else(|| {
        let named = ["url", "query", "pattern", "description", "skill", "plan"].into_iter().find_map(field);
        let subject = named.or_else(|| input["questions"][0]["question"].as_str().map(str::to_owned));
        Action::of_other_tool(tool, subject.unwrap_or_default())
    })
}

/// Whether the call hands work to an agent in the cloud, which runs none of our hooks.
pub fn runs_elsewhere(call: &Call) -> bool {
    match call.tool.as_str() {
        "Agent" | "Task" => call.input["isolation"] == "remote",
        "RemoteTrigger" => !["list", "get", "list_runs", "get_run_log"].contains(&text_of(&call.input["action"])),
        _ => false,
    }
}

/// Adds the diff that an edit would make. It reads the file, so only a call that is asked about gets one.
pub fn with_preview(mut call: Call) -> Call {
    if let ("Edit", Action::Edit { files }) = (call.tool.as_str(), &mut call.action) {
        let (old, new) = (text_of(&call.input["old_string"]), text_of(&call.input["new_string"]));
        for file in files {
            file.diff = Some(live_os::preview::replacement_diff(
                &call.cwd,
                &file.path,
                old,
                new,
                call.input["replace_all"] == true,
            ));
        }
    }
    if let ("NotebookEdit", Action::Edit { files }) = (call.tool.as_str(), &mut call.action) {
        files.iter_mut().for_each(|file| file.diff = Some(notebook::preview(&call.cwd, &call.input)));
    }
    call
}

/// The report in a hand-back that was delivered, as its subagent's last reply.
pub fn report(call: &str, text: &str) -> NewEvent {
    NewEvent::new(Body::Reply { text: text.trim().into() }).once(format!("report:{call}"))
}

pub fn questions(input: &Value) -> Vec<Question> {
    let question = |asked: &Value| Question { multiple: asked["multiSelect"] == true, ..Question::read(asked) };
    items_of(&input["questions"]).iter().map(question).collect()
}

/// A question's input with its answers, which is how Claude takes them.
pub fn answered(mut input: Value, answers: &[String]) -> Value {
    let pairs = questions(&input).into_iter().zip(answers).map(|(asked, answer)| (asked.question, answer.as_str()));
    if input.is_object() {
        input["answers"] = pairs.collect();
    }
    input
}

/// The diff that a finished edit reports.
pub fn file_diff(id: &str, response: &Value) -> Option<NewEvent> {
    if let Some((path, diff)) = notebook::reported(response) {
        return Some(call::file_diff(id, path, diff));
    }
    let path = response["filePath"].as_str()?;
    let hunks = response["structuredPatch"].as_array()?;
    if response["type"] == "create" {
        return Some(call::file_diff(id, path, text::unified_diff(path, None, text_of(&response["content"]))));
    }
    let mut diff = format!("--- {path}\n+++ {path}\n");
    for hunk in hunks {
        let _ = writeln!(
            diff,
            "@@ -{},{} +{},{} @@",
            hunk["oldStart"], hunk["oldLines"], hunk["newStart"], hunk["newLines"]
        );
        diff.extend(items_of(&hunk["lines"]).iter().filter_map(Value::as_str).flat_map(|line| [line, "\n"]));
    }
    (!hunks.is_empty()).then(|| call::file_diff(id, path, diff))
}

/// A tool's result as text. Its shape differs from tool to tool.
pub fn output(response: &Value) -> String {
    match response {
        Value::Null => String::new(),
        Value::String(text) => text.trim_start_matches("<tool_use_error>").trim_end_matches("</tool_use_error>").into(),
        Value::Array(blocks) => blocks.iter().map(output).collect::<Vec<_>>().join("\n"),
        _ if response["stdout"].is_string() => {
            let streams = [text_of(&response["stdout"]), text_of(&response["stderr"])];
            streams.into_iter().filter(|stream| !stream.is_empty()).collect::<Vec<_>>().join("\n")
        }
        _ if response["type"] == "image" => picture::MARK.into(),
        _ if response["type"] == "pdf" => "[pdf]".into(),
        _ if response["notebook_path"].is_string() => match text_of(&response["error"]) {
            "" => format!("Wrote {}", text_of(&response["notebook_path"])),
            error => error.into(),
        },
        _ if response["structuredPatch"].is_array() => format!("Wrote {}", text_of(&response["filePath"])),
        _ if response["isAsync"] == true => "Started in the background".into(),
        _ if response["answers"].is_object() => answers(response).join("\n"),
        _ if response["plan"].is_string() => "The plan was approved".into(),
        _ => {
            let known = [
                &response["file"]["content"],
                &response["text"],
                &response["content"],
                &response["result"],
                &response["message"],
            ];
            known.into_iter().find(|value| !value.is_null()).map_or_else(|| format!("{response:#}"), output)
        }
    }
}

/// The answers that a finished question reports, in the order of its questions.
pub fn answers(response: &Value) -> Vec<String> {
    questions(response).iter().map(|asked| text_of(&response["answers"][&asked.question]).to_owned()).collect()
}
