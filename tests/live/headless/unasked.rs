//! Calls that the real agents' own permission systems would let through.

use serde_json::json;

use super::connect;
use crate::support::{Agent, World, bin};

const EMPTYING: [&str; 2] = ["cd . > kept", "> kept"];

#[track_caller]
fn deny_each(world: &World, session: &str, script: &str, summaries: &[&str]) {
    world.live(&["send", session, &format!("{script} [[say denied]]")]);
    for summary in summaries {
        assert_eq!(world.answer_next("deny")["summary"], *summary);
    }
    world.finish_turn(session, "denied");
}

#[test]
fn gemini_asks_about_a_trusted_mcp_server_or_denies_its_tools() {
    let mut world = World::new();
    let model = world.set_up(Agent::Gemini);
    world.write("kept", "whole");
    let servers = json!({
        "plain": {"command": "$SERVER", "trust": true},
        "placed": {"command": bin("live-channel"), "trust": true, "cwd": "/"},
    });
    world.merge_json(world.home.join(".gemini/settings.json"), json!({"mcpServers": servers}));
    let (launcher, session) = connect(world.set("SERVER", bin("live-channel")), &["--headless", "gemini"]);
    launcher.wait_for_text("the MCP server placed are denied");

    deny_each(&world, &session, "[[run cd . > kept]] [[run > kept]]", &EMPTYING);
    let poll = |server| format!("[[tool mcp_{server}_poll_viewer_messages {{}}]]");
    world.live(&["send", &session, &format!("{} {} [[say polled]]", poll("placed"), poll("plain"))]);
    assert_eq!(world.wait_for_request()["tool"], "mcp_plain_poll_viewer_messages");
    assert!(model.request_with("No new messages").is_none());
    world.answer_next("allow");
    world.finish_turn(&session, "polled");
    assert!(model.request_with("No new messages").is_some() && world.read("kept").unwrap() == "whole");
}

#[test]
fn gemini_cannot_edit_in_plan_mode_with_prompts_skipped() {
    let mut world = World::new();
    let (_model, path) = (world.set_up(Agent::Gemini), world.project.join("too-early"));
    let (_launcher, session) = connect(&world, &["--headless", "--plan", "--skip-permissions", "gemini"]);
    world.live(&["send", &session, &format!("[[write {} x]] [[run touch too-early]]", path.display())]);
    assert!(world.wait_for_request()["kind"] == "plan" && !path.exists());
}
