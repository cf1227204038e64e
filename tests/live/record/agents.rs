//! Each agent's way through the checks of this folder.

use serde_json::json;

use super::*;
use crate::conformance::subjects::{CLAUDE, CODEX, GEMINI};

const MCP_PICTURE: &str = "[[tool mcp__table__picture {} ]]";

fn claude(line: &str, mode: &str, launch: subagents::Launch) -> Session {
    let session = Session::start(&CLAUDE, line, |world, server| {
        world.merge_json(world.home.join(".claude.json"), json!({"mcpServers": {"table": {"command": server}}}));
    });
    states::the_mode_is_named_before_the_first_turn(&session, mode);
    subagents::keep_the_session_working_and_alert_once(&session, launch);
    let read = tool("Read", json!({"file_path": session.world.project.join("a.png")}));
    results::pictures_are_files_for_the_owner(&session, &[MCP_PICTURE.into(), read]);
    results::a_form_is_answered_or_declined(&session);
    results::a_notebook_edit_has_its_diff(&session);
    session
}

fn agent_tool(task: &str, prompt: String) -> String {
    tool("Agent", json!({"description": task, "subagent_type": "general-purpose", "prompt": prompt}))
}

#[test]
fn claude_in_its_terminal() {
    // In its default mode a subagent ends by handing its report back.
    let session = claude("live claude", "auto", |task, script, report| {
        agent_tool(task, format!("{script} {}", tool("SubagentHandback", json!({"message": report}))))
    });
    let before = session.log().len();
    session.terminal.submit("/btw [[fail 429 slow down]]");
    session.terminal.wait_for_text("API error");
    session.terminal.keys(&["Escape"]);
    session.terminal.wait_until_gone("API error");
    states::a_switch_during_a_turn_holds(&session, "haiku");
    assert!(session.log()[before..].iter().all(|event| event["needs"].is_null()), "a side request is no turn");
    states::the_agent_warns_of_lost_events(&session);
    states::a_stop_is_no_crash(&session);
}

#[test]
fn claude_headless() {
    let launch = |task: &str, script: &str, report: &str| agent_tool(task, format!("{script} [[say {report}]]"));
    let session = claude("live --headless claude", "default", launch);
    let awaited = json!({"description": "Wait", "prompt": "[[say awaited]]", "run_in_background": false});
    session.send(&format!("{} [[say reported]]", tool("Agent", awaited)));
    session.finish_turn("reported");
    let log = session.log();
    assert!(
        texts(&log, "reply").ends_with(&["awaited", "reported"]) && texts(&log, "tool_result").ends_with(&["awaited"])
    );
    states::a_switch_during_a_turn_holds(&session, "haiku");
}

fn codex(line: &str) -> Session {
    let session = Session::start(&CODEX, line, |world, server| {
        let config = world.home.join(".codex/config.toml");
        world.write(&config, format!("{}\n[mcp_servers.table]\ncommand = '{server}'\n", world.read(&config).unwrap()));
        let rule = r#"prefix_rule(pattern = ["touch", "forbidden"], decision = "forbidden")"#;
        world.write(world.home.join(".codex/rules/default.rules"), rule);
    });
    states::the_mode_is_named_before_the_first_turn(&session, "default");
    // A fork starts with a copy of its parent's unfinished turn.
    subagents::keep_the_session_working_and_alert_once(&session, |task, script, report| {
        let (fork, message) = (if task == "first" { "none" } else { "all" }, format!("{script} [[say {report}]]"));
        tool("spawn_agent", json!({"task_name": task, "fork_turns": fork, "message": message}))
    });
    let view = tool("view_image", json!({"path": session.world.project.join("a.png")}));
    results::pictures_are_files_for_the_owner(&session, &[MCP_PICTURE.into(), view]);
    results::a_form_is_answered_or_declined(&session);
    session.send("[[run touch forbidden]] [[say refused]]");
    session.finish_turn("refused");
    assert_eq!(session.world.wait_for_event(&session.id, "tool_result", "did not run it")["unfinished"], true);
    session
}

#[test]
fn codex_in_its_terminal() {
    let session = codex("git init -q; live codex");
    let before = session.log().len();
    session.terminal.submit("/review [[run ls]] [[say reviewed]]");
    session.finish_turn("reviewed");
    states::a_switch_during_a_turn_holds(&session, "gpt-5.5");
    let since = &session.log()[before..];
    let counts = ["prompt", "reply", "tool_call", "tool_result", "turn_end"].map(|kind| of_kind(since, kind).len());
    assert_eq!(counts, [1, 2, 3, 3, 2], "the review and the turn after it are each recorded once");
    states::the_agent_warns_of_lost_events(&session);
    states::a_stop_is_no_crash(&session);
}

#[test]
fn codex_headless() {
    states::a_switch_during_a_turn_holds(&codex("live --headless codex"), "gpt-5.5");
}

#[test]
fn gemini_in_its_terminal() {
    let session = Session::start(&GEMINI, "live gemini", |world, server| {
        let servers = json!({"mcpServers": {"table": {"command": server}}});
        world.merge_json(world.home.join(".gemini/settings.json"), servers);
    });
    states::the_mode_is_named_before_the_first_turn(&session, "default");
    subagents::of_gemini_report_or_fail(&session);
    let calls = [tool("mcp_table_picture", json!({})), tool("read_file", json!({"file_path": "a.png"}))];
    results::pictures_are_files_for_the_owner(&session, &calls);
    states::the_agent_warns_of_lost_events(&session);
    states::a_stop_is_no_crash(&session);
}

#[test]
fn opencode_with_no_gate() {
    let subject = Subject { set_up: |world| world.set_up(Agent::OpenCode), ..CLAUDE };
    let session = Session::start(&subject, "live --headless --skip-permissions opencode", |_, _| {});
    states::the_mode_is_named_before_the_first_turn(&session, "default");
    let task =
        tool("task", json!({"description": "Count", "subagent_type": "general", "prompt": "[[say three files]]"}));
    session.send(&format!("{task} [[say invoked]]"));
    session.finish_turn("invoked");
    let end = session.world.wait_for_event(&session.id, "subagent_end", "Count");
    assert!(end["outcome"] == "done" && texts(&session.log(), "reply") == ["three files", "invoked"], "{end}");
    let read = tool("read", json!({"filePath": session.world.project.join("a.png")}));
    results::pictures_are_files_for_the_owner(&session, &[read]);
}
