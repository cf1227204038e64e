//! The files in which agents keep their conversations.

use std::io::Write;

use live::agents::codex::rollout::Rollout;
use live::agents::{self, Hook};

use super::*;

#[test]
fn no_rollout_line_spoils_the_log() {
    let world = World::new();
    let (scene, samples) = (
        world.scene("rollout"),
        json_lines(&(capture("codex/rollout.jsonl") + &capture("codex/rollout-0.142.5.jsonl"))),
    );
    let rollout = Rollout { name: "rollout", session: &scene.id, subagent: None };
    for (offset, mut random) in (0..).zip(rounds()) {
        if let Ok(changes) = rollout.read(offset, mutant(&mut random, &samples).to_string().as_bytes()) {
            scene.store.write(|tx| tx.apply(&scene.id, changes)).unwrap();
        }
    }
    assert!(!of_kind(&world.log(&scene.id), "reply").is_empty());
}

/// Appends mutants of `samples` to a transcript, which the agent's hooks read.
fn is_followed(agent: &str, samples: &[Value]) {
    let world = World::new();
    let (scene, hooks) = (world.scene(agent), agents::named(agent).unwrap().hooks().unwrap());
    let path = world.write("transcript.jsonl", "");
    let run_hook = |event: &str| {
        let payload = json!({"hook_event_name": event, "hookEventName": event, "conversationId": "one",
            "transcript_path": path, "transcriptPath": path});
        let hook = Hook { payload: &payload, args: &[], session: &scene.id, store: Some(&scene.store) };
        let changes = hooks.record(&hook).unwrap().changes;
        scene.store.write(|tx| tx.apply(&scene.id, changes)).unwrap();
    };
    run_hook("SessionStart");
    let mut file = std::fs::File::options().append(true).open(&path).unwrap();
    for batch in mutants(samples).chunks(50) {
        file.write_all(as_lines(batch).as_bytes()).unwrap();
        run_hook("Stop");
    }
    assert!(!of_kind(&world.log(&scene.id), "thinking").is_empty() && world.live_log().is_empty());
}

#[test]
fn no_line_of_antigravitys_spoils_the_log() {
    is_followed(
        "agy",
        &[
            json!({"type": "USER_INPUT", "source": "USER_EXPLICIT", "step_index": 0, "content": "<USER_REQUEST>go</USER_REQUEST>"}),
            json!({"type": "PLANNER_RESPONSE", "step_index": 1, "thinking": "hm", "content": "done"}),
            json!({"type": "RUN_COMMAND", "source": "MODEL", "step_index": 2, "status": "ERROR", "content": "no"}),
        ],
    );
}
