//! What stops each real agent, against the scripted model.

use rustix::process::Signal;
use serde_json::json;

use super::*;
use crate::conformance::subjects::{CLAUDE, CODEX, GEMINI};
use crate::conformance::{Run, Subject};

fn its_own_prompt_and_its_crash_are_told(subject: &'static Subject, line: &str, script: &str) {
    let run = Run::start_with(subject, line, |world| keep_notifications(world));
    let (world, session) = (&run.world, &run.session);
    world.live(&["send", session, script]);
    wait_for_need(world, session, "dialog");
    live_os::process::signal(world.store().session(session).unwrap().agent_pid.unwrap(), Signal::KILL);
    wait_for_need(world, session, "crash");
    wait_until("the crash to be told", || causes(&told(world)).contains(&"crash"));
}

fn a_dialog_at_its_start_needs_a_person(subject: &'static Subject, line: &str, need: &str) -> (Tmux, World) {
    let mut world = World::new();
    let _model = (subject.set_up)(&mut world);
    let terminal = Tmux::bare(&world);
    terminal.run(line);
    wait_for_need(&world, &world.session(), need);
    (terminal, world)
}

#[test]
fn claude_asks_by_itself() {
    let line = "live --no-permissions claude --permission-mode manual";
    its_own_prompt_and_its_crash_are_told(&CLAUDE, line, "[[run touch x]]");
}

#[test]
fn codex_asks_by_itself() {
    let call = json!({ "cmd": "touch x", "sandbox_permissions": "require_escalated", "justification": "May I?" });
    let line = "live --no-permissions codex -m gpt-5.5";
    its_own_prompt_and_its_crash_are_told(&CODEX, line, &format!("[[tool exec_command {call}]]"));
}

#[test]
fn gemini_asks_by_itself() {
    its_own_prompt_and_its_crash_are_told(&GEMINI, "live --no-permissions gemini", "[[run touch x]]");
}

#[test]
fn claude_asks_whether_to_trust_the_folder() {
    let (terminal, world) =
        a_dialog_at_its_start_needs_a_person(&CLAUDE, "mkdir ../new; cd ../new; live claude", "dialog");
    terminal.keys(&["Down"]);
    terminal.wait_for_text("❯ Yes");
    terminal.keys(&["Enter"]);
    wait_for_need(&world, &world.session(), Value::Null);
}

#[test]
fn codex_asks_for_a_sign_in() {
    let line = "perl -pi -e 's/^env_key.*/requires_openai_auth = true/' ~/.codex/config.toml; live codex";
    a_dialog_at_its_start_needs_a_person(&CODEX, line, "sign_in");
}

#[test]
fn gemini_asks_for_a_sign_in() {
    let line = "perl -ni -e 'print unless /selectedType/' ~/.gemini/settings.json; GEMINI_API_KEY= live gemini";
    a_dialog_at_its_start_needs_a_person(&GEMINI, line, "sign_in");
}
