//! With the gate removed on purpose, the first call that runs unasked is reported.

use serde_json::Value;

use crate::conformance::subjects::{AGY_STAND_IN, CLAUDE, GEMINI};
use crate::conformance::{Run, Subject};
use crate::copilot::COPILOT;
use crate::support::{Agent, World, field, of_kind};

const SCRIPT: &str = "[[run touch first]] [[run touch second]]";

#[track_caller]
fn assert_tripped(world: &World, session: &str) {
    assert_eq!(world.wait_for_event(session, "notice", "without asking")["alert"], true);
    let log = world.log(session);
    let alerts: Vec<_> = of_kind(&log, "notice").into_iter().filter(|notice| notice["alert"] == true).collect();
    assert!(alerts.len() == 1 && field(alerts[0], "text").contains("touch first"), "{alerts:#?}");
    assert!(of_kind(&log, "permission_request").is_empty());
    assert_eq!(world.summary(session)["gated"], false);
}

fn remove_everywhere(value: &mut Value, keys: &[&str]) {
    if let Value::Object(fields) = value {
        fields.retain(|key, _| !keys.contains(&key.as_str()));
        fields.values_mut().for_each(|field| remove_everywhere(field, keys));
    }
}

/// Runs the plain agent with drop-in hooks that lack their gate.
fn run_without_gate(subject: &Subject, file: &str, command: &[&str]) -> World {
    let mut world = World::new();
    let _model = (subject.set_up)(&mut world);
    let mut settings = serde_json::from_str(&world.live(&["hooks", subject.command])).unwrap();
    remove_everywhere(&mut settings, &["PreToolUse", "preToolUse", "BeforeTool", "permissions"]);
    let file = world.home.join(file);
    if !file.exists() {
        world.write(&file, "{}");
    }
    world.merge_json(file, settings);
    world.run(&[command, &[SCRIPT]].concat());
    assert_tripped(&world, &world.session());
    world
}

#[test]
fn claude_ends_the_turn() {
    let world = run_without_gate(&CLAUDE, ".claude/settings.json", &["claude", "--allowedTools=Bash", "-p"]);
    assert!(world.exists("first") && !world.exists("second"));
}

#[test]
fn gemini_ends_the_turn() {
    let world = run_without_gate(&GEMINI, ".gemini/settings.json", &["gemini", "--yolo", "-p"]);
    assert!(world.exists("first") && !world.exists("second"));
}

#[test]
fn copilot_is_reported() {
    run_without_gate(&COPILOT, ".copilot/hooks/live.json", COPILOT.one_shot);
}

#[test]
fn the_agy_stand_in_is_reported() {
    run_without_gate(&AGY_STAND_IN, ".gemini/config/hooks.json", &["agy", "--dangerously-skip-permissions", "-p"]);
}

/// A gate that says yes without asking stands for one that is skipped.
fn with_a_gate_that_never_asks(world: &mut World) {
    let copy = world.root.join("copy");
    let script = r#"mkdir "$0" && cp "$(dirname "$(command -v live)")"/live{,-hook,-pty} "$0""#;
    world.run(&["bash", "-c", script, copy.to_str().unwrap()]).ok();
    world.write_executable(copy.join("live-gate"), "#!/bin/sh\ncat >/dev/null\necho allow\n");
    world.prepend_path(&copy);
}

/// The second command is slow, so the turn can end only by an interrupt.
const SLOW_SCRIPT: &str = "[[run touch first]] [[run sleep 600]]";

#[test]
fn codex_is_interrupted_in_its_terminal() {
    let run = Run::start(&crate::conformance::subjects::CODEX, with_a_gate_that_never_asks);
    run.terminal.submit(SLOW_SCRIPT);
    assert_tripped(&run.world, &run.session);
    run.world.wait_for_event(&run.session, "notice", "Interrupted");
}

#[test]
fn headless_codex_is_interrupted() {
    let mut world = World::new();
    let _model = world.set_up(Agent::Codex);
    with_a_gate_that_never_asks(&mut world);
    let _codex = world.spawn(&["live", "--headless", "codex"]);
    let session = world.session();
    world.live(&["send", &session, SLOW_SCRIPT]);
    assert_tripped(&world, &session);
    world.wait_for_event(&session, "notice", "Interrupted");
}
