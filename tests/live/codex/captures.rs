//! A real rollout and real hook payloads, replayed.

use std::io::Write;

use serde_json::Value;

use crate::conformance::replay::{Replay, assert_golden};
use crate::support::{World, capture, field, json_lines, of_kind, texts, wait_until};

#[test]
fn the_rollout_filter_gives_the_golden_events_and_skips_what_is_broken() {
    let world = World::new();
    let rollout = capture("codex/rollout.jsonl");
    world.write("whole.jsonl", &rollout);
    let events = world.run(&["live-tail-rollout", "whole.jsonl"]).json();
    assert_golden("codex/rollout.golden.jsonl", &events, &[]);
    let tokens: i64 = of_kind(&events, "usage").iter().map(|usage| usage["input_tokens"].as_i64().unwrap()).sum();
    assert_eq!(tokens, 1000, "the rollout's last total");

    let damaged = rollout.replacen('\n', "\n{\"cut\n\n{\"type\":\"new\",\"payload\":7}\n", 1) + "{\"half";
    let piped = world.run_with_input(&["live-tail-rollout", "-"], damaged);
    assert!(piped.stderr.starts_with("live: skipped line 2") && piped.stderr.lines().count() == 1, "{piped:?}");
    assert_eq!(piped.json(), events);
    world.run(&["live-tail-rollout", "missing.jsonl"]).refused("cannot read missing.jsonl");
    assert!(!world.live_home.exists());
}

#[test]
fn an_older_rollout_gives_commands_diffs_and_receipts_too() {
    let rollout = capture("codex/rollout-0.142.5.jsonl");
    // The filter's session has no id.
    let (before, after) = rollout.split_once("\"live:").unwrap();
    let rollout = format!("{before}\"live::{}", after.split_once(':').unwrap().1);
    let events = World::new().run_with_input(&["live-tail-rollout", "-"], rollout).json();
    assert_golden("codex/rollout-0.142.5.golden.jsonl", &events, &[]);
    assert_eq!((texts(&events, "prompt").len(), of_kind(&events, "message_delivered").len()), (1, 1));
}

#[test]
fn following_a_rollout_written_in_pieces_gives_the_same_events() {
    let world = World::new();
    let follower = world.spawn(&["live-tail-rollout", "--follow", "growing.jsonl"]);
    let mut file = std::fs::File::create(world.project.join("growing.jsonl")).unwrap();
    let (rollout, golden) = (capture("codex/rollout.jsonl"), capture("codex/rollout.golden.jsonl"));
    let mut written = 0;
    for (cut, shown) in [("Looking at the", "\"prompt\""), ("\"text\":\"f5", "b.txt")] {
        let cut = rollout.find(cut).unwrap();
        file.write_all(&rollout.as_bytes()[written..cut]).unwrap();
        follower.wait_for_text(shown);
        written = cut;
    }
    file.write_all(&rollout.as_bytes()[written..]).unwrap();
    wait_until("every event", || follower.stdout().matches('\n').count() == golden.lines().count());
    assert_eq!((json_lines(&follower.stdout()), follower.stderr()), (json_lines(&golden), String::new()));
}

#[test]
fn hook_payloads_give_the_golden_requests_and_a_broken_one_is_refused() {
    let replay = Replay::start("codex");
    for line in capture("codex/hooks.jsonl").lines() {
        let payload: Value = serde_json::from_str(line).unwrap();
        let expected = match field(&payload, "hook_event_name") {
            "PreToolUse" => "allow\n",
            "PermissionRequest" => {
                r#"{"hookSpecificOutput":{"decision":{"behavior":"allow"},"hookEventName":"PermissionRequest"}}"#
            }
            _ => "",
        };
        assert_eq!(replay.hook(if expected.is_empty() { "live-hook" } else { "live-gate" }, line).ok(), expected);
    }
    let log = replay.log();
    let requests: Vec<Value> = of_kind(&log, "permission_request").into_iter().cloned().collect();
    let varying =
        ["session", "seq", "at", "request", "call", "expires_at", "max_expires_at", "offers", "risks", "high_risk"];
    assert_golden("codex/hooks.golden.jsonl", &requests, &varying);
    // The capture is of several runs of Codex.
    let notices = texts(&log, "notice");
    assert!(notices.iter().all(|text| text.contains("conversation")), "{notices:?}");

    for broken in
        ["", "{\"hook_event_name\":\"PreToolUse\"", r#"{"hook_event_name":"New","tool_name":"x","tool_input":{}}"#]
    {
        let refused = replay.hook("live-gate", broken);
        assert!(refused.code == 2 && refused.stdout.is_empty() && refused.stderr.contains("denied"), "{refused:?}");
        assert_eq!(replay.hook("live-hook", broken).ok(), "");
    }
}

#[test]
fn with_no_server_a_rule_for_a_network_prompt_covers_no_other_host_and_no_escalation() {
    let (world, description) = (World::new(), "network-access https://a.test:443");
    let scene = world.scene("network");
    let prompt = |description: &str| {
        let input = serde_json::json!({"command": "./fetch", "description": description});
        let payload = serde_json::json!({"hook_event_name": "PermissionRequest", "cwd": world.project, "tool_name": "Bash", "tool_input": input});
        world.write("payload", payload.to_string());
        world.spawn(&["sh", "-c", &format!("LIVE_SESSION={} live-gate codex < payload", scene.id)])
    };
    let mut first = prompt(description);
    assert!(field(&world.answer_next("always"), "summary").contains("a.test"));
    assert!(first.wait().ok().contains("allow") && prompt(description).wait().ok().contains("allow"));
    for other in ["network-access https://b.test:443", "it needs to write elsewhere"] {
        let mut asking = prompt(other);
        world.answer_next("deny");
        assert!(asking.wait().ok().contains("deny"));
    }
}
