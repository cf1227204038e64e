//! What is particular to Codex. The rest is in the conformance suites.

mod captures;
mod channel;
mod guards;
mod headless;
mod terminal;
mod wiring;

use serde_json::json;

use crate::conformance::Run;
use crate::conformance::subjects::CODEX;
use crate::support::{World, agents_dir};

fn start(line: &str, prepare: impl FnOnce(&mut World)) -> Run {
    Run::start_with(&CODEX, line, prepare)
}

fn quit(run: &Run) {
    run.terminal.submit("/quit");
    run.world.wait_for_state(&run.session, "ended");
}

/// A script step that asks to run outside the sandbox. Inside it, `.git` cannot be written.
fn escalate(file: &str) -> String {
    let input = json!({"cmd": format!("touch .git/{file}"), "sandbox_permissions": "require_escalated", "justification": "why"});
    format!("[[tool exec_command {input}]]")
}

const QUESTION: &str = r#"[[tool request_user_input {"questions": [{"id": "db", "header": "Store", "question": "Which one?", "options": [{"label": "SQLite", "description": "a file"}, {"label": "Postgres", "description": "a server"} ] } ] } ]]"#;

/// Puts a stand-in for an older Codex on the path: the real one, after `script` has seen its arguments.
fn wrap_codex(world: &mut World, script: &str) {
    let real = agents_dir().join("node_modules/.bin/codex");
    let wrapper = format!("#!/usr/bin/env bash\n{script}\nexec '{}' \"$@\"\n", real.display());
    let path = world.write_executable(world.root.join("older/codex"), &wrapper);
    world.prepend_path(path.parent().unwrap());
}

/// Codex leaves a key that it does not know out of a hook's hash.
const LACKS_ON_FAILURE: &str = r#"set -- "${@//onFailure/unknownKey}""#;
