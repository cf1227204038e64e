//! Codex's app server, Antigravity's stream and MCP. `headless::captures` has ACP and Claude's stream.

use super::*;

/// Stands in for an agent: it answers each request alike, and prints the file `mutants` in its first turn.
const STAND_IN: &str = r#"#!/bin/bash
[ "$1" = --version ] && exec echo 1.4.7
while read -r line; do
    [[ $line =~ ^\{\"id\":([0-9]+),.*\"method\" ]] && echo "{\"id\": ${BASH_REMATCH[1]}, \"result\": {\"thread\": {\"id\": \"one\"}}}"
    [[ $line = *"go on"* ]] && { cat mutants & }
done"#;

/// `last_word` makes a notice that says "survived".
fn survives(agent: &str, samples: &[Value], last_word: Value) {
    let mut world = World::new();
    let stand_in = world.write_executable(world.root.join("stand-ins").join(agent), STAND_IN);
    world.prepend_path(stand_in.parent().unwrap());
    world.write("mutants", as_lines(&[mutants(samples), vec![last_word]].concat()));
    let launcher = world.spawn(&["live", "--headless", "--skip-permissions", agent]);
    launcher.wait_for_text("agent connected");
    world.live(&["send", &world.session(), "go on"]);
    launcher.wait_for_text("survived");
    assert!(!world.live_log().contains("cannot record") && !launcher.stderr().contains("panicked"));
    assert!(!of_kind(&world.log(&world.session()), "tool_call").is_empty());
}

#[test]
fn no_message_of_codex_ends_a_session() {
    let steps = json_lines(&capture("codex/app-server.jsonl"));
    let sent = steps.into_iter().filter(|step| step["dir"] == "recv").map(|mut step| step["msg"].take());
    // At a turn's end `live` would wait for the rollout, and there is none.
    let mut samples =
        Vec::from_iter(sent.filter(|message| message["params"].is_object() && message["method"] != "turn/completed"));
    samples.iter_mut().for_each(|message| message["params"]["threadId"] = "one".into());
    let error = json!({"threadId": "one", "willRetry": true, "error": {"message": "survived"}});
    survives("codex", &samples, json!({"method": "error", "params": error}));
}

#[test]
fn no_step_of_antigravity_ends_a_session() {
    let edit = json!({"Path": "a", "Target": "b", "Replacement": "c"});
    let steps = [
        json!({"step_type": "agent_response", "text_delta": "done"}),
        json!({"step_index": 1, "state": "ACTIVE", "tool_info": {"name": "edit_file", "parameters": edit}}),
        json!({"step_index": 2, "state": "ERROR", "tool_info": {"name": "run_command",
            "parameters": {"CommandLine": "make"}, "error": {"message": "failed"}}}),
        json!({"step_index": 1, "state": "DONE", "tool_info": {"name": "edit_file", "output": "ok"}}),
    ];
    let samples = steps.map(|step| json!({"event": "step_update", "step_update": step}));
    survives("agy", &samples, json!({"event": "result", "result": {"status": "ERROR", "error": "survived"}}));
}

#[test]
fn the_channel_answers_in_json_whatever_it_is_sent() {
    let params = json!({"protocolVersion": "2025-06-18", "name": "x", "_meta": {"io.modelcontextprotocol/protocolVersion": "2025-06-18"}});
    let samples = ["initialize", "server/discover", "tools/list", "tools/call"]
        .map(|method| json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
    let last = json!({"jsonrpc": "2.0", "id": "last", "method": "ping"});
    let replies =
        World::new().run_with_input(&["live-channel"], as_lines(&[mutants(&samples), vec![last]].concat())).json();
    assert_eq!(replies.last().unwrap()["id"], "last");
}
