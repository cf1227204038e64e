//! What stops each real agent, against the scripted model.

use rustix::process::Signal;
use serde_json::json;

use super::*;
use crate::conformance::subjects::{CLAUDE, CODEX, GEMINI};
use crate::conformance::{Run, Subject};

/// Claude would otherwise try a refused request again for minutes.
fn give_up_at_once(world: &mut World) {
    keep_notifications(world.set("CLAUDE_CODE_MAX_RETRIES", "0"));
}

fn each_failure_is_told_once(subject: &'static Subject) {
    let run = Run::start(subject, give_up_at_once);
    let (world, session) = (&run.world, &run.session);
    let failures =
        [("400 no such thing", "failed_turn"), ("401 no", "sign_in"), ("429 quota exceeded, limit: 0", "rate_limit")];
    for (index, (error, need)) in failures.into_iter().enumerate() {
        world.live(&["send", session, &format!("[[fail {error}]]")]);
        wait_for_need(world, session, need);
        wait_until_told(world, index + 1);
    }
    let body = field(&told(world)[0], "body").to_owned();
    assert!(body.contains("no such thing") && !body.contains('{'), "{body}");
    assert_eq!(causes(&told(world)), ["failed_turn", "sign_in", "rate_limit"]);
    world.assert_summaries_follow_from_events();
}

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
fn claude_fails() {
    each_failure_is_told_once(&CLAUDE);
}

#[test]
fn codex_fails() {
    each_failure_is_told_once(&CODEX);
}

#[test]
fn gemini_fails() {
    each_failure_is_told_once(&GEMINI);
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

#[test]
fn a_headless_run_is_stopped_by_a_time_out_and_tells_of_a_failure() {
    for agent in [Agent::Claude, Agent::Codex, Agent::OpenCode] {
        let mut world = World::new();
        let model = world.set_up(agent);
        give_up_at_once(world.set("LIVE_APPROVAL_TIMEOUT", "0.1"));
        let launcher = world.spawn(&["live", "--headless", agent.name()]);
        launcher.wait_for_text("agent connected");
        let session = world.session();
        world.live(&["send", &session, "[[fail 400 no such thing]]"]);
        wait_until_told(&world, 1);
        world.live(&["send", &session, "[[run touch late]] [[run touch another-way]]"]);
        world.wait_for_events(&session, "turn_end", 2);
        assert_eq!(causes(&wait_until_told(&world, 2)), ["failed_turn", "timed_out"], "{agent:?}");
        assert_eq!(of_kind(&world.log(&session), "permission_request").len(), 1, "{agent:?}");
        world.live(&["retry", &session]);
        model.wait_for_text("I did not refuse it");
    }
}
