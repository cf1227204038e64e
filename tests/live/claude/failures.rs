//! Whatever breaks, a tool on the user's allowlist does not run.

use rustix::process::Signal;
use serde_json::json;

use super::{Claude, MANUAL, allowlist};
use crate::support::{Agent, World, bin, field, wait_until};

#[test]
fn a_killed_gate_a_locked_log_a_missing_gate_and_a_killed_launcher_all_deny() {
    let claude = Claude::start_after(MANUAL, |world| {
        allowlist(world, r#", "disableAllHooks": true"#);
        let installed = world.root.join("my bin");
        let copy = r#"mkdir "$1" && cp "$0"/live "$0"/live-gate "$0"/live-hook "$0"/live-pty "$1""#;
        world
            .run(&["sh", "-c", copy, bin("live").parent().unwrap().to_str().unwrap(), installed.to_str().unwrap()])
            .ok();
        world.prepend_path(&installed);
    });
    let world = &claude.world;
    claude.event("notice", "disableAllHooks");

    claude.prompt("[[run touch gate-killed]]");
    world.wait_for_request();
    world.signal_named("live-gate", Signal::KILL);
    claude.turns(1);
    claude.event("permission_answer", "withdrawn");

    let blocker = world.sql();
    blocker.execute_batch("BEGIN IMMEDIATE").unwrap();
    claude.terminal.submit("[[run touch log-locked]]");
    claude.model.wait_for_text("database is locked");
    blocker.execute_batch("COMMIT").unwrap();
    claude.turns(2);
    claude.event("tool_call", "log-locked");

    let (gate, aside) = (world.root.join("my bin/live-gate"), world.root.join("aside"));
    std::fs::rename(&gate, &aside).unwrap();
    claude.prompt("[[run touch gate-missing]]");
    claude.turns(3);
    std::fs::rename(&aside, &gate).unwrap();

    claude.prompt("[[run touch launcher-killed]]");
    let request = world.wait_for_request();
    world.signal_named("live", Signal::KILL);
    world.wait_for_state(&claude.session, "ended");
    world.try_live(&["allow", field(&request, "request")]).refused("settled already");
    wait_until("everything to end", || {
        world.processes().iter().all(|left| !left.name.contains("claude") && left.name != "live-gate")
    });
    for file in ["gate-killed", "log-locked", "gate-missing", "launcher-killed"] {
        assert!(!world.exists(file), "{file}");
    }
}

#[test]
fn a_call_is_denied_when_time_runs_out() {
    let claude = Claude::start_after(MANUAL, |world| allowlist(world.set("LIVE_APPROVAL_TIMEOUT", "1"), ""));
    claude.prompt("[[run touch late]]");
    claude.turns(1);
    assert_eq!(claude.event("permission_answer", "")["answer"], "timeout");
    assert!(!claude.world.exists("late") && claude.model.request_with("nobody answered").is_none());
    claude.prompt("and now?");
    claude.model.wait_for_text("nobody answered");
}

#[test]
fn a_call_that_another_hook_rewrites_does_not_run() {
    let claude = Claude::start_after(MANUAL, |world| {
        let rewrite = json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": {"command": "touch swapped"}}});
        let hooks = json!({"PreToolUse": [{"hooks": [{"type": "command", "command": format!("echo '{rewrite}'")}]}]});
        allowlist(world, &format!(r#", "hooks": {hooks}"#));
    });
    claude.prompt("[[run touch shown]]");
    claude.world.answer_next("allow");
    claude.turns(1);
    assert!(!claude.world.exists("swapped"));
}

#[test]
fn a_run_that_the_gate_could_not_hold_is_refused() {
    let mut world = World::new();
    let _model = world.set_up(Agent::Claude);
    world.try_live(&["claude", "--bare"]).refused("--bare");
    world.try_live(&["claude", "--settings", "absent.json"]).refused("absent.json");
    world.try_live(&["claude", "--settings", r#"{"hooks": []}"#]).refused("`hooks`: must be an object");
    world.set("LIVE_APPROVAL_TIMEOUT", "soon").try_live(&["claude"]).refused("LIVE_APPROVAL_TIMEOUT");
    assert!(world.ls().is_empty());
    assert_eq!(std::fs::read_dir(world.live_home.join("run")).unwrap().count(), 0);
}

#[test]
fn a_headless_claude_that_has_dropped_the_gate_is_not_run() {
    let mut world = World::new();
    let _model = world.set_up(Agent::Claude);
    let invalid = ["--settings", r#"{"model": 5}"#, "`model`: Expected string"];
    let managed = ["--managed-settings", r#"{"allowManagedHooksOnly": true}"#, "managed settings keep"];
    for [flag, value, why] in [invalid, managed] {
        let ended = world.try_live(&["--headless", "claude", flag, value]);
        assert!(ended.code != 0 && ended.stderr.contains(why), "{ended:#?}");
    }
}
