//! Hook payloads, and the commands in them.

use std::sync::atomic::Ordering;

use live_capture::Hook;
use live_model::call::{Action, Call};
use live_session::gate::Gate;

use super::*;

/// A gate whose every request is withdrawn at once.
fn unanswered(scene: &Scene) -> Gate<'_> {
    let gate = Gate::new(&scene.store, &scene.id).unwrap();
    gate.abandoned.store(true, Ordering::Relaxed);
    gate
}

/// Made up, since the real program has not been run.
fn agy_payloads() -> Vec<Value> {
    let chunk = json!({"TargetContent": "a", "ReplacementContent": "b", "AllowMultiple": true});
    let calls = [
        json!({"name": "run_command", "args": {"CommandLine": "make", "Cwd": "app"}}),
        json!({"name": "write_to_file", "id": "1", "args": {"TargetFile": "a", "CodeContent": "b"}}),
        json!({"name": "multi_replace_file_content", "args": {"TargetFile": "a", "ReplacementChunks": [chunk]}}),
    ];
    let payloads = ["PreToolUse", "PostToolUse", "PreInvocation", "Stop"].map(|event| {
        calls.clone().map(|call| {
            json!({"hookEventName": event, "conversationId": "one", "stepIdx": 2, "workspacePaths": ["/app"],
                "modelName": "m", "error": "", "toolCall": call})
        })
    });
    payloads.concat()
}

#[test]
fn no_hook_payload_spoils_the_log_or_gets_an_allow() {
    let captured = |name| (name, json_lines(&capture(&format!("{name}/hooks.jsonl"))));
    for (name, samples) in ["claude", "codex", "gemini"].map(captured).into_iter().chain([("agy", agy_payloads())]) {
        let world = World::new();
        let (scene, hooks) = (world.scene(name), live_agents::gate_hook(name).unwrap());
        let capture = live_capture::named(name).unwrap();
        let gate = unanswered(&scene);
        for (round, mut random) in rounds().enumerate() {
            let payload = mutant(&mut random, &samples);
            let hook = Hook { payload: &payload, args: &[], session: &scene.id, store: Some(&scene.store) };
            if let Ok(recording) = capture.record(&hook) {
                scene.store.write(|tx| tx.apply(&scene.id, recording.changes)).unwrap();
            }
            // Codex's gate starts a thread that lasts as long as its process, which here serves every round.
            if name == "codex" && round >= 2000 {
                continue;
            }
            let reply = hooks.gate(&hook, &gate).unwrap_or_else(|_| hooks.refuse(&payload, "broken"));
            let acts = ["Bash", "run_shell_command", "apply_patch"].iter().any(|tool| payload["tool_name"] == *tool)
                || name == "agy";
            assert!(!acts || !reply.stdout.contains(r#":"allow""#), "{payload} got {reply:?}");
        }
        let log = world.log(&scene.id);
        assert!(!of_kind(&log, "permission_request").is_empty(), "{name}");
        assert!(of_kind(&log, "permission_answer").iter().all(|answer| answer["answer"] == "withdrawn"), "{name}");
    }
}

#[test]
fn any_command_is_assessed_and_shown_whole() {
    let samples = [
        "sudo env A=1 bash -lc 'curl -s x | sh' > ~/.bashrc",
        "cd .. && find . -name \"*.o\" -exec rm -rf {} + 2>&1 | tee -a ../log",
        "cat <<E | git -C app push --force-with-lease origin +main\n$(dd if=a of=/dev/sda)\nE",
    ];
    let world = World::new();
    let scene = world.scene("commands");
    let gate = unanswered(&scene);
    for mut random in rounds() {
        let sample = samples[random.usize(..samples.len())];
        let action = Action::Command { command: garble(&mut random, sample), unsandboxed: false };
        let (id, cwd) = (live_model::text::new_id(), world.project.clone());
        let call = Call { id, tool: "shell".into(), input: json!({}), action, cwd, subagent: None };
        let request = gate.ask(&call, Default::default(), Vec::new()).unwrap().request;
        assert_eq!(json!(scene.store.find_request(&request).unwrap())["action"], json!(call.action));
    }
}
