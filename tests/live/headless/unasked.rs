//! Calls that the real agents' own permission systems would let through.

use serde_json::{Value, json};

use super::connect;
use crate::support::{Agent, World, bin, field, of_kind};

const EMPTYING: [&str; 2] = ["cd . > kept", "> kept"];

fn custom_tool(file: &str) -> String {
    format!(
        "export default {{description: 'd', args: {{}}, execute: async () => `${{await Bun.write('{file}', 'x')}}`}}"
    )
}

#[track_caller]
fn deny_each(world: &World, session: &str, script: &str, summaries: &[&str]) {
    world.live(&["send", session, &format!("{script} [[say denied]]")]);
    for summary in summaries {
        assert_eq!(world.answer_next("deny")["summary"], *summary);
    }
    world.finish_turn(session, "denied");
}

#[test]
fn opencode_asks_about_redirections_custom_tools_and_every_file_of_a_patch() {
    let mut world = World::new();
    let _model = world.set_up(Agent::OpenCode);
    for file in ["kept", "gone", "source"] {
        world.write(file, "whole\n");
    }
    // The second replaces a built-in tool.
    for tool in ["deploy", "glob"] {
        world.write(format!(".opencode/tools/{tool}.js"), custom_tool(tool));
    }
    // `mode` is merged in after the launcher's settings, and only GPT models get `apply_patch`.
    let own =
        json!({"mode": {"build": {"permission": {"edit": "allow"}}}, "provider": {"mock": {"models": {"gpt-5": {}}}}});
    world.write("opencode.json", own.to_string());
    let (_launcher, session) = connect(&world, &["--headless", "--model", "mock/gpt-5", "opencode"]);

    let script = "[[run cd . > kept]] [[run > kept]] [[tool deploy {}]] [[tool glob {}]]";
    deny_each(&world, &session, script, &[&EMPTYING[..], &["deploy", "glob"]].concat());
    assert!(world.read("kept").unwrap() == "whole\n" && !world.exists("deploy") && !world.exists("glob"));

    let patch = "*** Begin Patch\n*** Add File: kept\n+new\n*** Delete File: gone\n\
        *** Update File: source\n*** Move to: target\n@@\n-whole\n+moved\n*** End Patch";
    let script =
        format!("[[run env > variables]] [[tool deploy {{}}]] [[tool apply_patch {}]]", json!({"patchText": patch}));
    world.live(&["send", &session, &format!("{script} [[say allowed]]")]);
    let [_, _, patching] = [(); 3].map(|()| world.answer_next("allow"));
    world.finish_turn(&session, "allowed");
    let shown = |file: &Value| format!("{} {}", field(file, "path").rsplit('/').next().unwrap(), file["effect"]);
    let files = Vec::from_iter(patching["action"]["files"].as_array().unwrap().iter().map(shown));
    assert_eq!(files, [r#"kept "overwrite""#, r#"gone "delete""#, "source null", r#"target "create""#]);
    assert!(world.exists("deploy") && world.exists("target") && !world.read("variables").unwrap().contains("_fetch_"));
    assert_eq!(of_kind(&world.log(&session), "permission_request").len(), 7, "each call asks once");
    assert_eq!(world.summary(&session)["gated"], true);
}

#[test]
fn opencode_cannot_edit_in_plan_mode_with_prompts_skipped_and_is_not_gated_without_its_plugin() {
    let mut world = World::new();
    let _model = world.set_up(Agent::OpenCode);
    world.write("kept", "whole");
    let (_launcher, session) = connect(&world, &["--headless", "--plan", "--skip-permissions", "opencode"]);
    world.live(&["send", &session, "[[run > kept]] [[write kept x]] [[say the-plan]]"]);
    assert_eq!(world.wait_for_request()["text"], "the-plan");
    assert_eq!(world.read("kept").unwrap(), "whole");

    let (pure, session) = connect(&world, &["--headless", "opencode", "acp", "--pure"]);
    pure.wait_for_text("did not load live's plugin");
    assert_eq!(world.summary(&session)["gated"], false);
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
