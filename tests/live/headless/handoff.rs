//! `live handoff` and `--handoff`.

use serde_json::{Value, json};

use super::acp::opening;
use super::{connect, replaying, wait_until_heard};
use crate::support::{World, field};

fn call(id: &str, summary: &str) -> Value {
    json!({"kind": "tool_call", "call": id, "tool": "Bash", "summary": summary, "input": {}})
}

fn failure(id: &str, text: &str) -> Value {
    json!({"kind": "tool_result", "call": id, "ok": false, "text": text})
}

#[test]
fn a_briefing_says_what_was_wanted_changed_failed_and_denied() {
    let world = World::new();
    let mut gate = world.spawn(&["live-gate", "--", "git", "push"]);
    let request = world.wait_for_request();
    world.live(&["deny", field(&request, "request"), "--reason", "not yet"]);
    gate.wait();
    let denied = world.live(&["handoff", field(&request, "session")]);
    assert!(denied.contains("## What failed\n\nNone.\n") && denied.contains("git push (denied by owner: not yet)\n"));

    let scene = world.scene("title");
    scene.add([
        json!({"kind": "prompt", "text": "Fix the parser"}),
        json!({"kind": "file_diff", "call": "a", "path": "parse.rs", "diff": "--- a\n+++ b\n@@ -1 +1,2 @@\n-x\n+y\n+z\n"}),
        call("b", "cargo test"),
        failure("b", "1 test failed"),
        json!({"kind": "reply", "text": "One is left"}),
    ]);
    let briefing = world.live(&["handoff", &scene.id]);
    let expected = "## Goal\n\nFix the parser\n\n## Files changed\n\n- parse.rs (+2 -1)\n\n\
        ## What failed\n\n- Bash: cargo test\n  1 test failed\n\n## What was denied\n\nNone.\n\n\
        ## Latest turns\n\nUser: Fix the parser\n- Bash: cargo test\nAgent: One is left\n\n\
        (End of the handoff briefing)\n";
    assert!(briefing.ends_with(expected), "{briefing}");
    assert_eq!(world.live(&["handoff", &scene.end()]), briefing);
}

#[test]
fn a_long_session_fits_with_its_goal_and_its_last_turn() {
    let world = World::new();
    let (scene, filler) = (world.scene("title"), "語\u{1b}[2J😀\u{202e}".repeat(800));
    scene.add([json!({"kind": "prompt", "text": format!("The goal {filler}")})]);
    for number in 0..60 {
        let (id, text) = (number.to_string(), format!("Step {number} {filler}"));
        let diff = json!({"kind": "file_diff", "call": id, "path": text, "diff": ""});
        scene.add([call(&id, &text), failure(&id, &text), diff, json!({"kind": "reply", "text": text})]);
    }
    let briefing = world.live(&["handoff", &scene.id]);
    assert!((30_000..=40_000).contains(&briefing.len()), "{}", briefing.len());
    assert!(["## Goal\n\nThe goal", "Agent: Step 59", "more left out"].iter().all(|part| briefing.contains(part)));
    assert!(!briefing.contains(['\u{1b}', '\u{202e}']) && briefing == world.live(&["handoff", &scene.id]));
}

#[test]
fn an_agent_is_given_the_briefing_a_command_has_it_printed_and_the_sessions_link() {
    let world = replaying("goose", &opening(json!({})));
    let scene = world.scene("The title");
    scene.add([json!({"kind": "prompt", "text": "Fix the parser"})]);
    let first = scene.end();
    let briefing = world.live(&["handoff", &first]);
    world.try_live(&["--headless", "--handoff", "ffff-none", "goose"]).refused("ffff-none");
    let (_launcher, second) = connect(&world, &["--headless", "--handoff", &first[..8], "goose"]);
    world.live(&["send", &second, "carry on"]);
    let prompt = wait_until_heard(&world, "carry on")["params"]["prompt"].take();
    assert_eq!((&prompt[0]["text"], &prompt[1]["text"]), (&json!(briefing), &json!("[owner] carry on")));
    let sessions = world.ls();
    assert_eq!((&sessions[0]["handoff_from"], &sessions[1]["handoff_to"]), (&json!(first), &json!([second])));
    assert_eq!(sessions[0]["title"], "The title");

    let printed = world.try_live(&["--handoff", &second, "true"]);
    assert!(printed.stderr.contains("## Goal\n\nFix the parser\n") && printed.ok().is_empty());
}
