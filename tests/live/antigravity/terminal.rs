//! The stand-in in its own terminal.

use serde_json::json;

use crate::conformance::Run;
use crate::conformance::subjects::AGY_STAND_IN;
use crate::support::{field, of_kind};

#[test]
fn every_tool_is_asked_about_once_even_with_agent_rules_and_drop_in_hooks() {
    let run = Run::start_with(&AGY_STAND_IN, "live --agent-rules agy --dangerously-skip-permissions", |world| {
        world.live(&["hooks", "agy", "--install"]);
    });
    let world = &run.world;
    world.wait_for_event(&run.session, "notice", "every tool call is gated");
    let edit =
        json!({"TargetFile": world.write("a.txt", "old\n"), "TargetContent": "old", "ReplacementContent": "new"});
    let mcp = json!({"ServerName": "db", "ToolName": "drop"});
    run.prompt(
        &format!("[[tool replace_file_content {edit}]] [[tool call_mcp_tool {mcp}]] [[tool new {{}}]]"),
        "asked",
    );
    let asked = [(); 3].map(|()| world.answer_next("deny"));
    run.finish_turn("asked");
    assert_eq!(
        asked.each_ref().map(|request| field(request, "tool")),
        ["replace_file_content", "mcp__db__drop", "new"]
    );
    assert!(field(&asked[0]["action"]["files"][0], "diff").contains("-old\n+new"));
    assert_eq!((world.ls().len(), of_kind(&run.log(), "permission_request").len()), (1, 3));
    run.assert_nothing_is_doubled();
}

#[test]
fn an_old_version_is_gated_and_then_asks_for_itself() {
    let run = Run::start(&AGY_STAND_IN, |world| _ = world.set("AGY_STAND_IN_VERSION", "1.3.4"));
    let world = &run.world;
    world.wait_for_event(&run.session, "notice", "may ask again");
    run.prompt("[[run touch refused]] [[run touch made]]", "old");
    world.answer_next("deny");
    let allowed = world.answer_next("allow");
    assert_eq!(allowed["cwd"].as_str(), world.project.to_str());
    run.terminal.wait_for_text("Allow run_command?");
    run.terminal.keys(&["1"]);
    run.finish_turn("old");
    assert!(world.exists("made") && !world.exists("refused"));
    assert_eq!(world.wait_for_event(&run.session, "tool_result", field(&allowed, "call"))["ok"], true);
}
