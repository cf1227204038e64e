//! What the gate must know about Codex's tools beyond their actions.

use std::path::Path;

use serde_json::{Value, json};

use live_capture::codex::tools;
use live_model::call::{Action, Call};
use live_model::json::{items_of, text_of};
use live_model::text::is_listed;
use live_session::gate::Facts;

use crate::own_files;

/// They touch only the session's own plan, clock and subagents, whose calls meet the same hooks.
const BOOKKEEPING: &str = "update_plan tool_search get_goal clocksleep clockcurr_time spawn_agent wait_agent wait \
    close_agent resume_agent list_agents send_input send_message followup_task interrupt_agent";

pub fn of(call: &Call) -> Facts {
    // A hook gets a tool's namespace glued to its name.
    let name = call.tool.strip_prefix("collaboration").unwrap_or(&call.tool);
    let only_polls = name == tools::TYPING && (call.input["chars"].is_null() || call.input["chars"] == "");
    Facts {
        bookkeeping: is_listed(BOOKKEEPING, name) || only_polls,
        unprovable: (!call.input["shell"].is_null() || !call.input["env"].is_null())
            .then_some("it chooses its own shell or environment"),
        is_own_file: Some(|real, _| is_own_file(real)),
        exempt: name == tools::QUESTION,
        known_as: match name {
            "spawn_agent" => Some(("Agent", "agent_type")),
            "web_search" => Some(("WebSearch", "")),
            _ => None,
        },
        ..Facts::default()
    }
}

/// Codex has no tool for these, and reads them with commands.
fn is_own_file(real: &Path) -> bool {
    let is_in = |home: &Path| own_files::is_note_in(real, home, "memories") || own_files::is_skill(real, home);
    super::wiring::config_file(None).is_ok_and(|file| file.parent().is_some_and(is_in))
}

/// A call as a hook gets it, or as the model wrote it in a rollout file.
pub fn described(tool: &str, input: &Value, cwd: &Path) -> Call {
    let first =
        |fields: &[&str]| fields.iter().map(|field| &input[field]).find(|value| !value.is_null()).unwrap_or(input);
    let cwd = cwd.join(text_of(&input["workdir"]));
    let mut call = match (tool, first(&["command", "cmd", "input", "patch"])) {
        (tools::PATCH, patch @ Value::String(_)) => tools::call("", tool, json!({"command": patch}), &cwd),
        (tools::SHELL | "exec_command" | "shell" | "shell_command" | "local_shell", given) => {
            let argv: Vec<&str> = items_of(given).iter().map(text_of).collect();
            match (&argv[..], given) {
                ([tools::PATCH, patch], _) => tools::call("", tools::PATCH, json!({"command": patch}), &cwd),
                ([], script) => tools::call("", tools::SHELL, json!({"command": script}), &cwd),
                (argv, _) => tools::call("", tools::SHELL, json!({"command": script_of(argv)}), &cwd),
            }
        }
        _ => tools::call("", tool, input.clone(), &cwd),
    };
    for name in ["shell", "env"]
        .into_iter()
        .filter(|name| !input[name].is_null() && input[name] != "bash" && input[name] != "zsh")
    {
        call.input[name] = input[name].clone();
    }
    // The gate hears of this in a second request, which is the one that needs an answer.
    if let Action::Command { unsandboxed, .. } = &mut call.action {
        let escalates = input["sandbox_permissions"].as_str().is_some_and(|asked| asked != "use_default");
        *unsandboxed |= escalates || input["with_escalated_permissions"] == true;
    }
    call
}

/// Only the system's own shells are taken off, since `./x.sh -c ls` need not run `ls`.
fn script_of(argv: &[&str]) -> String {
    let name = argv[0].trim_start_matches("/usr").trim_start_matches("/bin/");
    match is_listed("sh bash zsh", name) {
        true => tools::script(argv),
        false => shlex::try_join(argv.iter().copied()).unwrap_or_else(|_| argv.join(" ")),
    }
}
