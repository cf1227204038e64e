//! Agents that do not speak the protocol, act without asking, die, hang or are not signed in.

use serde_json::{Value, json};

use super::acp::*;
use super::{connect, play, replaying, wait_until_heard};
use crate::support::{Finished, World, field, texts};

fn any_agent(steps: &[Value]) -> World {
    let mut world = replaying("stranger", steps);
    world.set("LIVE_ACP", "1");
    world
}

/// Asserts that the newest session ended in an error with all these parts, in the terminal and in its log.
#[track_caller]
fn assert_failed(world: &World, ended: &Finished, parts: &[&str]) {
    let session = world.ls().remove(0);
    let log = world.log(field(&session, "id"));
    let said = [ended.stderr.lines().find(|line| line.starts_with("live: ")), texts(&log, "notice").pop()];
    let tells = |line: Option<&str>| parts.iter().all(|part| line.is_some_and(|line| line.contains(part)));
    assert!(said.into_iter().all(tells) && ended.code != 0 && session["state"] == "ended", "{ended:#?} {log:#?}");
}

#[test]
fn a_program_that_does_not_speak_acp_is_named() {
    let mut world = World::new();
    world.try_live(&["--headless", "cat"]).refused("if it speaks ACP, run it with LIVE_ACP=1");
    world.set("LIVE_ACP", "1");
    let hint = "speak ACP with these arguments?)";
    assert_failed(&world, &world.try_live(&["cat"]), &["live: acp: ", "(does cat ", hint]);
    let usage = world.try_live(&["sh", "-c", "echo usage: try again; exit 3"]);
    assert_failed(&world, &usage, &["live: acp: ", "status 3", "usage: try again", hint]);
    world.set("LIVE_START_TIMEOUT", "0.2");
    assert_failed(&world, &world.try_live(&["sleep", "600"]), &["did not answer initialize within 0.2 s", hint]);
    assert!(world.processes_named("sleep").is_empty());
}

#[test]
fn an_agent_that_is_not_signed_in_or_has_another_version_says_so() {
    let refusal = agent(json!({"id": "session/new", "error": {"code": -32000, "message": "Authentication required"}}));
    let world = replaying("goose", &[greeting(), vec![awaits("session/new"), refusal]].concat());
    let unsigned = world.try_live(&["--headless", "goose"]);
    assert_failed(&world, &unsigned, &["goose is not signed in (run `goose configure`", "Authentication required"]);
    play(&world, &[awaits("initialize"), answers("initialize", json!({"protocolVersion": 2}))]);
    assert_failed(&world, &world.try_live(&["--headless", "goose"]), &["protocol version 2"]);
}

#[test]
fn an_agent_that_dies_leaves_its_words_and_no_open_request() {
    let call = json!({"toolCallId": "a", "kind": "execute", "rawInput": {"command": "make"}});
    let death = [says("half a rep"), asks(call).remove(0), json!({"stderr": "out of\nmemory"}), json!({"exit": 9})];
    let world = any_agent(&[opening(json!({})), death.into()].concat());
    let (mut launcher, session) = connect(&world, &["stranger"]);
    world.live(&["send", &session, "go"]);
    let ended = launcher.wait();
    assert_failed(&world, &ended, &["stranger exited with status 9", "out of", "memory"]);
    assert_eq!((ended.code, texts(&world.log(&session), "reply"), world.pending()), (9, vec!["half a rep"], vec![]));
}

#[test]
fn an_agent_that_ignores_an_interrupt_is_ended() {
    let mut world = any_agent(&[opening(json!({})), vec![json!({"stderr": "deadlock"}), says("thinking")]].concat());
    world.set("LIVE_START_TIMEOUT", "8");
    let (mut launcher, session) = connect(&world, &["stranger"]);
    world.live(&["send", &session, "go"]);
    wait_until_heard(&world, "session/prompt");
    world.try_live(&["interrupt", &session]).refused("ended");
    assert_failed(&world, &launcher.wait(), &["stranger hangs", "deadlock"]);
}

#[test]
fn an_unanswered_call_is_rejected_and_one_made_without_asking_is_told_at_once() {
    let call = |id, kind| json!({"toolCallId": id, "kind": kind, "title": id, "status": "completed"});
    let steps = [
        opening(json!({})),
        vec![update("tool_call", call("look", "read"))],
        asks(json!({"toolCallId": "asked", "kind": "execute", "title": "make"})),
        ends_turn(),
        vec![update("tool_call", call("rm -r build", "execute"))],
    ];
    let mut world = any_agent(&steps.concat());
    world.set("LIVE_APPROVAL_TIMEOUT", "0.1");
    let (launcher, session) = connect(&world, &["stranger"]);
    launcher.wait_for_text("ACP agent connected — watch, message, and approve from the session page. Ctrl-C to end.");
    world.live(&["send", &session, "Tidy up"]);
    wait_until_heard(&world, "reject_once");
    world.wait_for_events(&session, "turn_end", 1);
    assert_eq!((&world.ls()[0]["gated"], &world.ls()[0]["title"]), (&json!(true), &json!("Tidy up")));

    world.live(&["send", &session, "more"]);
    let alert = world.wait_for_event(&session, "notice", "without asking, so this session is no longer gated");
    wait_until_heard(&world, "session/cancel");
    assert_eq!((&world.ls()[0]["gated"], &alert["alert"]), (&json!(false), &json!(true)));
}
