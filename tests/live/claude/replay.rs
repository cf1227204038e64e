//! Payloads captured from the real Claude Code, and broken ones, fed to the hooks by hand.

use serde_json::{Value, json};

use super::story;
use crate::support::{Finished, Running, World, capture, field, json_lines, of_kind, texts, wait_until};

/// A world whose commands all write to one running session.
fn in_a_session() -> (World, String, Running) {
    let mut world = World::new();
    let (keeper, session) = world.idle_session();
    world.set("LIVE_SESSION", &session);
    (world, session, keeper)
}

fn bash(command: &str) -> String {
    json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "call-1"}).to_string()
}

fn decision(gate: Finished) -> Value {
    gate.json()[0]["hookSpecificOutput"]["permissionDecision"].clone()
}

#[test]
fn the_captured_session_replays() {
    let (world, session, _keeper) = in_a_session();
    let capture = capture("claude/hooks.jsonl");
    for payload in capture.lines() {
        assert_eq!(world.run_with_input(&["live-hook", "claude"], payload).ok(), "");
    }
    let events = world.log(&session);
    let first_turn = [
        "prompt",
        "reply Next: Bash.",
        "call Bash",
        "result true",
        "reply Next: Write.",
        "call Write",
        "result true",
        "file_diff",
        "reply Next: Read.",
        "call Read",
        "result true",
        "reply Next: Edit.",
        "call Edit",
        "result true",
        "file_diff",
        "reply Next: Bash.",
        "call Bash",
        "result false",
        "reply Next: Edit.",
        "call Edit",
        "result false",
        "reply All done.",
        "turn_end",
    ];
    assert_eq!(story(&events)[..first_turn.len()], first_turn);
    assert!(field(of_kind(&events, "file_diff")[1], "diff").ends_with("@@ -1,1 +1,1 @@\n-one\n+two\n"));
    let prompts =
        json_lines(&capture).iter().filter(|payload| payload["hook_event_name"] == "UserPromptSubmit").count();
    assert_eq!((of_kind(&events, "prompt").len(), of_kind(&events, "turn_end").len()), (prompts - 1, prompts));
    assert_eq!(of_kind(&events, "tool_call").len(), of_kind(&events, "tool_result").len());
    let of_subagent: Vec<_> = events.iter().filter(|event| event["subagent"].is_string()).cloned().collect();
    assert_eq!((texts(&of_subagent, "tool_result"), texts(&of_subagent, "reply")), (vec!["sub"], vec!["sub done"]));
    assert_eq!(world.ls()[0]["state"], "idle");
}

#[test]
fn a_bad_payload_harms_no_run_and_lets_no_tool_through() {
    let (world, session, _keeper) = in_a_session();
    let whole = bash("touch x");
    let nested = format!(r#"{{"hook_event_name":"PreToolUse","tool_input":{}"#, "[".repeat(100_000));
    let unknown = r#"{"hook_event_name":"FromTheFuture","tool_name":"Bash","tool_input":{}}"#;
    for payload in ["", &whole[..40], "[1]", "{}", unknown, r#"{"hook_event_name":"PreToolUse"}"#, &nested] {
        assert_eq!(decision(world.run_with_input(&["live-gate", "claude"], payload)), "deny", "{payload:.80}");
        assert_eq!(world.run_with_input(&["live-hook", "claude"], payload).ok(), "");
    }
    assert!(world.pending().is_empty() && world.live_log().contains("not JSON"));
    assert!(texts(&world.log(&session), "notice")[0].contains("could not record"));
}

#[test]
fn a_20_mb_output_is_shortened_and_a_20_mb_request_is_not() {
    let (world, session, _keeper) = in_a_session();
    let big = "x".repeat(20_000_000);
    let ran = json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_use_id": "0", "tool_response": {"stdout": big}});
    world.run_with_input(&["live-hook", "claude"], ran.to_string()).ok();
    assert!(texts(&world.log(&session), "tool_result")[0].contains("bytes left out"));

    let write = json!({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"file_path": "a", "content": big}});
    let payload = std::fs::File::open(world.write("payload", write.to_string())).unwrap();
    let mut gate = Running::start(world.command("live-gate").arg("claude").stdin(payload));
    assert!(world.answer_next("deny")["input"]["content"] == big);
    assert_eq!(decision(gate.wait()), "deny");
}

#[test]
fn events_of_a_locked_log_are_added_later_once_and_in_order() {
    let (world, session, _keeper) = in_a_session();
    let blocker = world.sql();
    blocker.execute_batch("BEGIN IMMEDIATE").unwrap();
    for prompt in ["one", "two", "three"] {
        let payload = json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt});
        world.run_with_input(&["live-hook", "claude"], payload.to_string()).ok();
    }
    // A writer can die between adding a spooled file and removing it.
    world.shell(r#"cp -r "$LIVE_HOME/spool" copy"#).ok();
    blocker.execute_batch("COMMIT").unwrap();
    world.wait_for_events(&session, "prompt", 3);
    world.shell(r#"mv copy/* "$LIVE_HOME/spool""#).ok();
    wait_until("an empty spool", || {
        assert_eq!(texts(&world.log(&session), "prompt"), ["one", "two", "three"]);
        std::fs::read_dir(world.live_home.join("spool")).unwrap().next().is_none()
    });
}

#[test]
fn the_rule_for_reads_does_not_cover_a_search_that_could_print_credentials() {
    let (mut world, session, _keeper) = in_a_session();
    let ask = |world: &World, id: &str, input: Value| {
        let call =
            json!({"hook_event_name": "PreToolUse", "tool_name": "Grep", "tool_input": input, "tool_use_id": id});
        let payload = std::fs::File::open(world.write(id, call.to_string())).unwrap();
        Running::start(world.command("live-gate").arg("claude").env("LIVE_SESSION", &session).stdin(payload))
    };
    let mut names = ask(world.unset("LIVE_SESSION"), "names", json!({"pattern": "KEY"}));
    assert_eq!(world.answer_next("always")["offers"][0]["rule"]["type"], "reads_inside");
    assert_eq!(decision(names.wait()), "allow");
    world.write(".env", "KEY=1");
    let mut lines = ask(&world, "lines", json!({"pattern": "KEY", "glob": ".env", "output_mode": "content"}));
    world.answer_next("deny");
    assert_eq!(decision(lines.wait()), "deny");
}

/// Runs a drop-in hook of a Claude that the test stands in for.
fn drop_in_hook(world: &mut World, payload: Value) -> String {
    world.set("CLAUDE_PID", std::process::id().to_string());
    world.run_with_input(&["live-hook", "claude", "--drop-in"], payload.to_string()).ok()
}

#[test]
fn drop_in_hooks_that_join_midway_do_not_repeat_the_conversation() {
    let mut world = World::new();
    let reply = |text| json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}});
    let path = world.write("projects/t.jsonl", format!("{}\n", reply("old")));
    drop_in_hook(&mut world, json!({"hook_event_name": "UserPromptSubmit", "prompt": "hi", "transcript_path": path}));
    let typed = json!({"type": "user", "message": {"content": "<bash-input>ls</bash-input>"}});
    world.write(&path, format!("{}\n{typed}\n{}\n", reply("old"), reply("new")));
    drop_in_hook(
        &mut world,
        json!({"hook_event_name": "Stop", "last_assistant_message": "new", "transcript_path": path}),
    );
    let events = world.log(&world.session());
    assert_eq!(story(&events), ["prompt", "reply new", "turn_end"]);
    assert_eq!(texts(&events, "notice"), ["Run in the terminal: ls"]);
}

#[test]
fn a_message_whose_hook_died_does_not_hold_up_the_next() {
    let mut world = World::new();
    let prompt = json!({"hook_event_name": "UserPromptSubmit", "prompt": "hi"});
    drop_in_hook(&mut world, prompt.clone());
    let session = world.session();
    world.live(&["send", &session, "lost"]);
    assert_eq!(world.store().claim_messages(&session, 1).unwrap().len(), 1);
    world.live(&["send", &session, "next"]);
    world.wait_for_event(&session, "message_failed", "");
    assert!(drop_in_hook(&mut world, prompt).contains("[owner] next"));
}

#[test]
fn a_turn_that_began_before_an_interrupts_hook_ended_shows_as_working() {
    let mut world = World::new();
    let status = world.home.join(format!(".claude/sessions/{}.json", std::process::id()));
    world.write(status, json!({"status": "busy", "statusUpdatedAt": live_model::clock::now()}).to_string());
    let path = world.write("projects/t.jsonl", "");
    for event in ["UserPromptSubmit", "Interrupt"] {
        drop_in_hook(&mut world, json!({"hook_event_name": event, "prompt": "hi", "transcript_path": path}));
    }
    let session = world.session();
    world.wait_for_event(&session, "turn_end", "");
    world.wait_for_state(&session, "working");
}

#[test]
fn an_agent_that_only_a_drop_in_hook_gates_cannot_answer() {
    let mut world = World::new();
    let script = format!("echo '{}' | live-gate claude --drop-in; live allow 0 2> refusal", bash("true"));
    let claude = world.write_executable("bin/claude", &format!("#!/bin/sh\n{script}\n"));
    let mut launcher = world.prepend_path(claude.parent().unwrap()).spawn(&["live", "claude", "-p", "hi"]);
    world.answer_next("allow");
    launcher.wait();
    assert!(world.read("refusal").unwrap().contains("inside a gated session"));
}

#[test]
fn a_backlog_in_the_spool_is_read_before_a_call_is_decided() {
    let (world, session, _keeper) = in_a_session();
    let mut first = world.spawn(&["sh", "-c", "echo \"$0\" | live-gate claude", &bash("touch x")]);
    world.answer_next("always");
    assert_eq!(decision(first.wait()), "allow");

    // A stopped keeper cannot import the backlog, which takes several batches.
    world.signal_named("live", rustix::process::Signal::STOP);
    let home = world.store().home().clone();
    let old = live_store::Change::Abandoned { subagent: None, reason: "an old interrupt".into() };
    (0..300).for_each(|_| live_store::spool(&home, &session, std::slice::from_ref(&old)).unwrap());
    live_store::spool(&home, &session, &[live_store::Change::PermissionMode("plan".into())]).unwrap();
    let mut second =
        world.spawn(&["sh", "-c", "echo \"$0\" | live-gate claude", &bash("touch x").replace("call-1", "call-2")]);
    assert_eq!(world.answer_next("deny")["call"], "call-2", "in plan mode the rule must not pass it");
    assert_eq!(decision(second.wait()), "deny");
    world.signal_named("live", rustix::process::Signal::CONT);
}

#[test]
fn hooks_of_the_running_turn_do_not_undo_a_model_switch() {
    let (world, session, _keeper) = in_a_session();
    let model_after = |event: &str, field: &str, model: &str| {
        let payload = json!({"hook_event_name": event, "prompt": "hi", field: model});
        world.run_with_input(&["live-hook", "claude"], payload.to_string()).ok();
        world.summary(&session)["model"].clone()
    };
    assert_eq!(model_after("UserPromptSubmit", "model", "opus"), "opus");
    assert_eq!(model_after("PostModelSwitch", "to_model", "haiku"), "haiku");
    assert_eq!(model_after("Stop", "model", "opus"), "haiku");
    assert_eq!(model_after("UserPromptSubmit", "model", "haiku"), "haiku");
    assert_eq!(model_after("Stop", "model", "sonnet"), "sonnet");
}
