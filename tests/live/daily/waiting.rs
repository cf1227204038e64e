//! `live wait`. The conformance suite also runs it after each agent's messages.

use serde_json::json;

use crate::support::*;

#[track_caller]
fn outcome(world: &World, session: &str) -> (i32, String) {
    let finished = world.try_live(&["wait", session, "--timeout", "0"]);
    (finished.code, finished.stdout.trim().into())
}

#[test]
fn a_message_counts_as_work_from_its_sending_to_the_end_of_its_turn() {
    let world = World::new();
    let scene = world.scene("talk");
    let (working, idle) = ((124, "working".into()), (0, "idle".into()));
    let last_message = || of_kind(&world.log(&scene.id), "message").last().unwrap()["message"].clone();
    scene.add([json!({"kind": "prompt", "text": "go"}), json!({"kind": "turn_end", "subagent": "helper"})]);
    assert_eq!(outcome(&world, &scene.id), working);
    scene.add([json!({"kind": "turn_end"})]);
    assert_eq!(outcome(&world, &scene.id), idle);

    world.live(&["send", "more"]);
    let mut waiter = world.spawn(&["live", "wait"]);
    assert_eq!(outcome(&world, &scene.id), working);
    scene.add([json!({"kind": "message_delivered", "message": last_message()})]);
    assert!(outcome(&world, &scene.id) == working && waiter.is_running());
    scene.add([json!({"kind": "turn_end"})]);
    assert_eq!(waiter.wait().ok(), "idle\n");

    scene.add([json!({"kind": "notice", "text": "429", "needs": "rate_limit"})]);
    assert_eq!(outcome(&world, &scene.id), (3, "blocked".into()));
    world.live(&["send", "try again"]);
    assert_eq!(outcome(&world, &scene.id), working);
    scene.add([json!({"kind": "message_delivered", "message": last_message()}), json!({"kind": "turn_end"})]);
    world.live(&["send", "lost"]);
    scene.add([json!({"kind": "message_failed", "message": last_message(), "reason": "no way in"})]);
    let failed = world.try_live(&["wait", "--json"]);
    assert!(failed.code == 4 && failed.stdout.contains("no way in"), "{failed:#?}");
}

#[test]
fn a_plain_command_is_done_when_it_asks_or_ends() {
    let world = World::new();
    let mut run =
        world.spawn(&["live", "sh", "-c", "until test -e go; do sleep 0.05; done; live-gate -- true; exit 3"]);
    let session = world.session();
    let mut waiter = world.spawn(&["live", "wait", &session]);
    assert_eq!(outcome(&world, &session).0, 124);
    world.write("go", "");
    let blocked = waiter.wait();
    assert!(blocked.code == 3 && blocked.stderr.contains("waits: run true"), "{blocked:#?}");
    world.answer_next("allow");
    let failed = world.try_live(&["wait", &session]);
    assert!(failed.code == 4 && failed.stderr.contains("exit code 3"), "{failed:#?}");
    run.wait();
    world.live(&["true"]);
    assert_eq!(outcome(&world, &world.session()), (0, "ended".into()));
}
