//! What agents may do within ACP, and how the known ones differ, played by a stand-in.

use serde_json::{Value, json};

use super::acp::*;
use super::{connect, heard, play, replaying, wait_until_heard};
use crate::support::{field, texts};

/// Goose names the tool only in `_meta`, and calls its kind `other`.
fn goose_call(id: &str, tool: &str, input: Value, ending: &str) -> Vec<Value> {
    let meta = json!({"goose": {"toolCall": {"toolName": tool, "extensionName": "developer"}}});
    let call = json!({"toolCallId": id, "title": tool, "rawInput": input, "_meta": meta});
    let request = json!({"toolCallId": id, "title": tool, "status": "pending", "rawInput": input, "kind": "other"});
    let end = update("tool_call_update", json!({"toolCallId": id, "status": ending}));
    [vec![update("tool_call", call)], asks(request), vec![end]].concat()
}

#[test]
fn goose_is_made_to_ask_and_its_commands_and_edits_are_known_as_such() {
    let steps = [
        opening(json!({"modes": {"currentModeId": "auto"}})),
        goose_call("early", "shell", json!({"command": "touch early"}), "failed"),
        vec![says("the-plan")],
        ends_turn(),
        goose_call("subagent", "delegate", json!({"instructions": "anything"}), "failed"),
        goose_call("risky", "shell", json!({"command": "sudo make install"}), "failed"),
        goose_call("edit", "edit", json!({"path": "list.txt", "before": "two", "after": "2"}), "completed"),
        ends_turn(),
    ];
    let world = replaying("goose", &steps.concat());
    world.write("list.txt", "one\ntwo\n");
    let (_launcher, session) = connect(&world, &["--headless", "--plan", "goose"]);
    let start = heard(&world).remove(0);
    assert_eq!((&start["args"], &start["env"]["GOOSE_MODE"]), (&json!(["acp"]), &json!("approve")));
    assert_eq!(wait_until_heard(&world, "session/set_mode")["params"]["modeId"], "approve");
    assert_eq!(world.ls()[0]["permission_mode"], "plan (emulated)");

    world.live(&["send", &session, "go"]);
    assert_eq!(world.answer_next("allow")["text"], "the-plan");
    wait_until_heard(&world, "reject_once");
    let command = world.answer_next("deny");
    world.wait_for_event(&session, "tool_result", "a subagent of Goose runs its tools without asking");
    assert_eq!((&command["summary"], &command["high_risk"]), (&json!("sudo make install"), &json!(true)));
    let edit = world.answer_next("allow");
    assert!(field(&edit["action"]["files"][0], "diff").ends_with(" one\n-two\n+2\n"), "{edit}");
    world.wait_for_event(&session, "file_diff", "-two");
    assert_eq!(world.ls()[0]["gated"], true);
}

#[test]
fn an_approved_plan_cannot_return_qwen_to_a_mode_that_does_not_ask() {
    let world = replaying("qwen", &opening(json!({"modes": {"currentModeId": "yolo"}})));
    let _launcher = connect(&world, &["--headless", "--plan", "qwen"]);
    let modes = Vec::from_iter(heard(&world).iter().filter_map(|message| message["params"].get("modeId").cloned()));
    assert_eq!(modes, ["default", "plan"]);
}

#[test]
fn a_call_that_cursor_completes_may_have_been_denied_or_have_failed() {
    let ends = |id, output: Value| {
        update("tool_call_update", json!({"toolCallId": id, "status": "completed", "rawOutput": output}))
    };
    let steps = [
        opening(json!({})),
        asks(json!({"toolCallId": "denied", "kind": "execute", "rawInput": {"command": "make"}})),
        vec![ends("denied", Value::Null), ends("failed", json!({"error": "no such file"}))],
    ];
    let world = replaying("cursor-agent", &steps.concat());
    let (_launcher, session) = connect(&world, &["--headless", "cursor-agent"]);
    world.live(&["send", &session, "go"]);
    world.answer_next("deny");
    for text in ["Denied by owner", "no such file"] {
        let result = world.wait_for_event(&session, "tool_result", text);
        assert_eq!((&result["ok"], field(&result, "text")), (&json!(false), text));
    }
    assert_eq!(world.ls()[0]["gated"], false, "it edits without asking");
}

#[test]
fn cursors_questions_and_plans_reach_the_user() {
    let options = json!([{"id": "r", "label": "Red"}, {"id": "b", "label": "Blue"}]);
    let ask = |id| {
        let questions = json!([{"id": "colour", "prompt": "Which?", "options": options, "allowMultiple": true}]);
        requests("cursor/ask_question", json!({"toolCallId": id, "questions": questions}))
    };
    let plan = |id| requests("cursor/create_plan", json!({"toolCallId": id, "plan": "the-plan", "todos": []}));
    let edit = json!({"toolCallId": "e", "kind": "edit", "status": "completed", "locations": [{"path": "/a.txt"}]});
    let steps = [
        opening(json!({"modes": {"currentModeId": "agent"}})),
        [ask("a"), ask("b"), plan("c"), plan("d"), ends_turn()].concat(),
        vec![update("tool_call", edit)],
    ];
    let world = replaying("cursor-agent", &steps.concat());
    let (_launcher, session) = connect(&world, &["--headless", "--plan", "cursor-agent"]);
    world.live(&["send", &session, "go"]);
    for answer in ["Red, Blue", "Sea green"] {
        world.live(&["answer", field(&world.wait_for_request(), "request"), answer]);
    }
    let picked = json!({"outcome": "answered", "answers": [{"questionId": "colour", "selectedOptionIds": ["r", "b"]}]});
    assert_eq!(wait_until_heard(&world, "answered")["result"]["outcome"], picked);
    wait_until_heard(&world, "The user answered: Sea green");

    world.live(&["deny", field(&world.wait_for_request(), "request"), "--reason", "add tests"]);
    assert_eq!(wait_until_heard(&world, "add tests")["result"]["outcome"]["outcome"], "rejected");
    assert_eq!(world.answer_next("allow")["text"], "the-plan");
    for text in [r#"{"outcome":{"outcome":"accepted"}}"#, r#""modeId":"agent""#, "The plan is approved"] {
        wait_until_heard(&world, text);
    }
    world.wait_for_event(&session, "tool_call", "/a.txt");
    assert_eq!((&world.ls()[0]["gated"], texts(&world.log(&session), "plan").len()), (&json!(false), 2));
}

#[test]
fn a_request_shows_what_the_agent_last_said_and_always_never_goes_by_a_title() {
    let titled = |id| asks(json!({"toolCallId": id, "kind": "execute", "title": "Run the tests"}));
    let input = |kind, input| update(kind, json!({"toolCallId": "c", "kind": "execute", "rawInput": input}));
    let steps = [
        opening(json!({})),
        [titled("a"), titled("b")].concat(),
        vec![input("tool_call", json!({"command": "ls"})), input("tool_call_update", json!({"cmd": "make"}))],
        asks(json!({"toolCallId": "c", "name": "terminal"})),
        asks(json!({"toolCallId": "d", "content": [{"type": "diff", "path": "/a.txt", "newText": "new"}]})),
    ];
    let mut world = replaying("stranger", &steps.concat());
    let (_launcher, session) = connect(world.set("LIVE_ACP", "1"), &["stranger"]);
    world.live(&["send", &session, "go"]);
    assert_eq!([&world.answer_next("always")["call"], &world.answer_next("allow")["call"]], ["a", "b"]);
    let revised = world.answer_next("allow");
    assert_eq!([&revised["tool"], &revised["summary"]], ["terminal", "make"]);
    assert!(field(&world.answer_next("allow")["action"]["files"][0], "diff").contains("+new"));
}

#[test]
fn a_request_that_the_agent_cancels_is_withdrawn_and_all_content_is_recorded() {
    let chunk = |content| update("agent_message_chunk", json!({"content": content}));
    let mut request = asks(json!({"toolCallId": "a", "title": "wait"}));
    request.insert(1, agent(json!({"method": "$/cancel_request", "params": {"requestId": 0}})));
    let blocks = vec![
        chunk(json!({"type": "resource", "resource": {"uri": "file:///a", "text": "See "}})),
        chunk(json!({"type": "resource_link", "name": "b", "uri": "file:///b"})),
    ];
    let mut world = replaying("stranger", &[opening(json!({})), request, blocks, ends_turn()].concat());
    let (_launcher, session) = connect(world.set("LIVE_ACP", "1"), &["stranger"]);
    world.live(&["send", &session, "go"]);
    world.wait_for_event(&session, "reply", "See [b](file:///b)");
    assert_eq!(wait_until_heard(&world, "outcome")["result"]["outcome"]["outcome"], "cancelled");
    assert!(world.pending().is_empty());
}

#[test]
fn a_model_option_needs_no_category_and_a_loaded_session_no_options() {
    let option = json!({"id": "model", "type": "select", "currentValue": "one", "options": [{"value": "two"}]});
    let mut world = replaying("stranger", &[opening(json!({"configOptions": [option]})), ends_turn()].concat());
    let (mut launcher, session) = connect(world.set("LIVE_ACP", "1"), &["--model", "two", "stranger"]);
    assert_eq!(wait_until_heard(&world, "session/set_config_option")["params"]["value"], "two");
    world.live(&["send", &session, "go"]);
    world.wait_for_events(&session, "turn_end", 1);
    world.live(&["stop", &session]);
    launcher.wait().ok();

    let unknown = agent(json!({"id": "session/set_model", "error": {"code": -32601, "message": "Method not found"}}));
    let load = vec![awaits("session/load"), answers("session/load", json!({})), awaits("session/set_model"), unknown];
    play(&world, &[greeting(), load].concat());
    let (resumed, _) = connect(&world, &["resume", &session]);
    resumed.wait_for_text("cannot switch to the model two");
}
