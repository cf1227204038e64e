//! The files in which agents keep their conversations.

use std::io::Write;

use live_capture::Hook;
use live_capture::codex::rollout::Rollout;

use super::*;

#[test]
fn no_rollout_line_spoils_the_log() {
    let world = World::new();
    let (scene, samples) = (
        world.scene("rollout"),
        json_lines(&(capture("codex/rollout.jsonl") + &capture("codex/rollout-0.142.5.jsonl"))),
    );
    let rollout = Rollout { name: "rollout", session: &scene.id, author: &Default::default() };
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
    let (scene, hooks) = (world.scene(agent), live_capture::named(agent).unwrap());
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
fn no_line_of_claudes_spoils_the_log() {
    let blocks = json!([
        {"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "done"}, {"type": "tool_use", "id": "1"},
    ]);
    let usage = json!({"input_tokens": 1, "cache_read_input_tokens": 2, "output_tokens": 3});
    let message = json!({"id": "m", "content": blocks, "usage": usage, "stop_reason": "end_turn"});
    is_followed(
        "claude",
        &[
            json!({"type": "assistant", "uuid": "a", "timestamp": "2026-01-01T00:00:00Z", "message": message}),
            json!({"type": "user", "uuid": "b", "message": {"content": "<bash-input>ls</bash-input>"}}),
        ],
    );
}

#[test]
fn no_line_of_geminis_spoils_the_log() {
    let call = json!({"id": "1", "name": "replace", "status": "error", "args": {"file_path": "a", "old_string": "b"},
        "result": [{"functionResponse": {"response": {"error": "no"}}}]});
    is_followed(
        "gemini",
        &[
            json!({"type": "gemini", "id": "a", "content": [{"text": "done"}], "model": "m", "toolCalls": [call],
            "thoughts": [{"subject": "hm", "description": "so"}], "tokens": {"input": 1, "output": 2, "thoughts": 3}}),
            json!({"type": "gemini", "id": "b", "tokens": {"input": 1, "output": 2, "thoughts": 3}}),
            json!({"type": "info", "id": "c", "content": "Request cancelled."}),
        ],
    );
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
