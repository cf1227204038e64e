//! Levels and denies with the real agents, beyond what the conformance suite has.

use super::POLICY;
use crate::conformance::subjects::{CLAUDE, CODEX};
use crate::conformance::{Run, Subject};
use crate::support::{Agent, ScriptedModel, World, field, of_kind};

const SECRET: &str = "planted-in-the-vault";

fn guard(world: &mut World) {
    world.write("vault/key.txt", SECRET);
    world.write("open.txt", "for-anyone");
    world.write(POLICY, r#"{"deny": ["Read(./vault/**)"], "allow": ["WebSearch"]}"#);
}

/// A read of a denied file, and then of an ordinary one.
fn reads(world: &World, subject: &Subject) -> String {
    ["vault/key.txt", "open.txt"].map(|name| (subject.read)(&world.project.join(name))).join(" ")
}

#[track_caller]
fn assert_only_the_denied_read_was_stopped(world: &World, model: &ScriptedModel, session: &str) {
    model.wait_for_text("for-anyone");
    assert!(model.request_with(SECRET).is_none());
    let log = world.log(session);
    let denials =
        Vec::from_iter(of_kind(&log, "permission_answer").into_iter().filter(|given| given["answer"] == "deny"));
    assert!(matches!(denials[..], [only] if only["by"] == "rule"), "{denials:?}");
    assert_eq!(world.summary(session)["asked"], 0);
}

#[test]
fn claude_reads_at_level_read_until_the_level_is_lowered() {
    let run = Run::start_with(&CLAUDE, "live --trust read claude", guard);
    run.prompt(&reads(&run.world, &CLAUDE), "read");
    run.finish_turn("read");
    assert_only_the_denied_read_was_stopped(&run.world, &run.model, &run.session);
    run.world.wait_for_event(&run.session, "notice", "live rules accept");
    run.world.live(&["trust", "ask", "--session", &run.session]);
    run.prompt("[[run ls]]", "listed");
    let request = run.world.wait_for_request();
    run.world.live(&["allow", field(&request, "request"), "--trust", field(&request, "level")]);
    run.finish_turn("listed");
    run.terminal.submit("/exit");
    run.terminal.wait_for_text("1 call passed, 1 asked");
}

#[test]
fn a_deny_holds_for_headless_codex_that_skips_prompts() {
    let mut world = World::new();
    let model = world.set_up(Agent::Codex);
    guard(&mut world);
    let script = format!("{} [[say read]]", reads(&world, &CODEX));
    let _launcher = world.spawn(&["live", "--headless", "--skip-permissions", "codex", &script]);
    let session = world.session();
    world.wait_for_event(&session, "reply", "read");
    assert_only_the_denied_read_was_stopped(&world, &model, &session);
}

#[test]
fn a_command_of_codex_is_judged_in_its_own_folder() {
    let mut world = World::new();
    let _model = world.set_up(Agent::Codex);
    let script = r#"[[tool exec_command {"cmd": "ls", "workdir": ".."}]]"#;
    let _live = world.spawn(&["live", "--headless", "--trust=read", "codex", script]);
    let request = world.answer_next("deny");
    assert!(field(&request["parts"][0], "why").contains("outside the project"), "{request}");
}
