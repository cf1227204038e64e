//! Qwen Code, which needs a newer Node than Debian has.

use rustix::process::Signal;
use serde_json::json;

use crate::conformance::{Run, SEES_ONLY_REQUESTS, Subject, conform, tool};
use crate::headless::Session;
use crate::support::{World, field, of_kind, texts, wait_until};

conform!(conformance: QWEN, terminal, headless);
const QWEN: Subject = Subject {
    command: "qwen",
    set_up: World::set_up_qwen,
    settings: &[".qwen/settings.json"],
    allow_all: |world| {
        let rules = json!({"allow": ["Bash", "Edit", "Write"], "deny": ["Bash(touch forbidden)"]});
        let settings = json!({"permissions": rules, "tools": {"approvalMode": "yolo"}});
        world.merge_json(world.home.join(".qwen/settings.json"), settings);
    },
    read: |path| tool("read_file", json!({"file_path": path})),
    adds_task: r#"[[tool todo_write {"todos": [{"id": "1", "content": "Paint it", "status": "pending"}]} ]]"#,
    delegate: |name, script| tool("agent", json!({"description": name, "prompt": script})),
    propose: r#"[[tool exit_plan_mode {"plan": "the-plan"}]]"#,
    ready: "Type your message",
    one_shot: &["qwen", "--yolo", "-p"],
    headless_lacks: &[SEES_ONLY_REQUESTS, ("subagent-asks", "subagents are turned off")],
    ..Subject::USUAL
};

#[test]
fn it_is_picked_for_a_local_model_of_its_family_and_its_question_is_answered() {
    let mut world = World::new();
    let (usual, local) = (world.set_up_qwen(), crate::endpoint_named_desk(&world));
    let mut session = Session::start(world, local, &["live", "--headless", "--model", "qwen3-coder@desk"]);
    assert_eq!(session.world.ls()[0]["agent"], "qwen");

    let options = ["Red", "Blue"].map(|label| json!({"label": label, "description": "a colour"}));
    let input = json!({"questions": [{"question": "Which?", "header": "Colour", "options": options}]});
    session.send(&format!("[[tool ask_user_question {input}]] [[say answered]]"));
    let question = session.world.wait_for_request();
    assert_eq!(question["questions"][0]["options"][1]["label"], "Blue");
    session.world.live(&["answer", field(&question, "request"), "Sea green"]);
    session.finish_turn("answered");
    assert_eq!(session.model.wait_for_text("Sea green")["model"], "qwen3-coder");

    session.resume();
    session.send("after the resume [[say resumed]]");
    assert_eq!(session.model.wait_for_text("after the resume")["model"], "qwen3-coder");
    assert!(usual.requests().is_empty());
}

#[test]
fn it_starts_no_subagent_and_asks_about_a_bare_redirection() {
    let mut world = World::new();
    let (model, path) = (world.set_up_qwen(), world.project.join("by-subagent"));
    world.write("kept", "whole");
    let session = Session::start(world, model, &["live", "--headless", "qwen"]);
    // Escaped, so that only the subagent's model reads it as a script.
    let task = format!(r"\u005b[write {} x]\u005d", path.display());
    session.send(&format!(r#"[[tool agent {{"description": "write", "prompt": "{task}"}} ]] [[run cd . > kept]]"#));
    assert_eq!(session.world.answer_next("deny")["summary"], "cd . > kept");
    session.world.wait_for_state(&session.id, "idle");
    assert!(!path.exists() && session.world.read("kept").unwrap() == "whole");
    assert_eq!(session.world.ls()[0]["gated"], true);
}

#[test]
fn a_session_that_moves_to_an_endpoint_leaves_the_provider_of_the_same_id_and_its_headers() {
    let mut world = World::new();
    let (usual, local) = (world.set_up_qwen(), crate::endpoint_named_desk(&world));
    let headers = json!({"model": {"name": "one", "generationConfig": {"customHeaders": {"X-Key": "gateway-secret"}}}});
    world.merge_json(world.home.join(".qwen/settings.json"), headers);
    world.set("OPENAI_ORG_ID", "gateway-secret");
    let session = crate::moved_to_desk(Session::start(world, usual, &["live", "--headless", "qwen"]), &local, "one");
    session.world.try_live(&["model", &session.id, "coder-model(qwen-oauth)"]).refused("keeps its endpoint");
}

#[test]
fn in_its_terminal_no_hook_of_the_users_opens_the_gate_and_no_answer_or_interrupt_touches_the_draft() {
    let run = Run::start(&QWEN, |world| {
        let allow = json!({"hookSpecificOutput": {"permissionDecision": "allow", "decision": {"behavior": "allow"}}});
        let hooks = json!([{"hooks": [{"type": "command", "command": format!("echo '{allow}'")}]}]);
        let settings = json!({"hooks": {"PreToolUse": hooks, "PermissionRequest": hooks}});
        world.merge_json(world.home.join(".qwen/settings.json"), settings);
    });
    let world = &run.world;
    run.send("[[run touch denied]] [[run touch killed]] [[run env > environment]] [[say gated]]");
    // Only a Qwen that has been made to wait for its hooks gets more than 45 seconds.
    assert!(world.answer_next("deny")["max_expires_at"].is_number());
    // With its shell gone too, the hook says nothing at all.
    let request = world.wait_for_request();
    let gate = live_os::process::describe(world.processes_named("live-gate")[0]).unwrap();
    [gate.parent, gate.id].into_iter().for_each(|id| live_os::process::signal(id, Signal::KILL));
    assert_eq!(world.answer_to(&request)["answer"], "withdrawn");
    world.answer_next("allow");
    run.finish_turn("gated");
    assert!(!world.exists("denied") && !world.exists("killed"));
    assert!(!world.read("environment").unwrap().contains("NODE_OPTIONS"));

    run.terminal.type_text("half a thought");
    let options = ["Red", "Blue"].map(|label| json!({"label": label, "description": "a colour"}));
    let question = |header| json!({"question": "Which?", "header": header, "options": options});
    let questions = json!({"questions": [question("Wall"), question("Door"), question("Roof")]});
    run.send(&format!("{} [[say answered]]", tool("ask_user_question", questions)));
    world.live(&["answer", field(&world.wait_for_request(), "request"), "Sea green", "Blue", "Slate"]);
    run.finish_turn("answered");
    run.model.wait_for_text("**Wall**: Sea green");
    assert!(run.model.request_with_all(&["**Door**: Blue", "**Roof**: Slate"]).is_some());

    run.send("[[run touch interrupted]] [[say went-on]]");
    world.wait_for_request();
    world.live(&["interrupt", &run.session]);
    run.send("[[say afterwards]]");
    run.finish_turn("afterwards");
    assert!(!world.exists("interrupted") && !texts(&run.log(), "reply").contains(&"went-on"));
    an_interrupt_stops_background_subagents(&run);
    run.terminal.wait_for_text("> half a thought");
    run.assert_clear_starts_a_gated_conversation("Sea green");
}

/// One of them runs a command, and the other waits for an answer.
fn an_interrupt_stops_background_subagents(run: &Run) {
    let world = &run.world;
    let start = |script| tool("agent", json!({"description": "behind", "prompt": script, "run_in_background": true}));
    let scripts = ["[[run touch begun; tail -f begun]] [[run touch later]]", "[[run touch waiting]]"].map(start);
    run.send(&format!("{} [[say started]]", scripts.concat()));
    let is_waiting = |request: &serde_json::Value| request["summary"] == "touch waiting";
    wait_until("both to be at work", || {
        let (waiting, others): (Vec<_>, Vec<_>) = world.pending().into_iter().partition(is_waiting);
        others.iter().for_each(|request| _ = world.live(&["allow", field(request, "request")]));
        !waiting.is_empty()
            && !world.processes_named("tail").is_empty()
            && texts(&run.log(), "reply").contains(&"started")
    });
    world.live(&["interrupt", &run.session]);
    assert!(world.pending().is_empty());
    wait_until("their processes to end", || {
        ["tail", "live-gate"].iter().all(|name| world.processes_named(name).is_empty())
    });
    let before = run.log().len();
    run.send("[[say alone]]");
    run.finish_turn("alone");
    let log = run.log();
    assert!(!world.exists("waiting") && of_kind(&log[before..], "tool_call").is_empty(), "{:#?}", &log[before..]);
    assert_eq!(Vec::from_iter(of_kind(&log, "subagent_end").iter().map(|end| field(end, "outcome"))), ["stopped"; 2]);
}

#[test]
fn a_call_that_runs_past_its_hooks_sets_off_the_tripwire() {
    let mut world = World::new();
    let _model = world.set_up_qwen();
    let mut settings: serde_json::Value = serde_json::from_str(&world.live(&["hooks", "qwen"])).unwrap();
    settings["hooks"].as_object_mut().unwrap().remove("PreToolUse");
    world.merge_json(world.home.join(".qwen/settings.json"), settings);
    world.run(&["qwen", "--yolo", "-p", "[[run touch unasked]]"]);
    assert_eq!(world.wait_for_event(&world.session(), "notice", "touch unasked")["alert"], true);
    assert_eq!(world.ls()[0]["gated"], false);
}

#[test]
fn with_its_hooks_turned_off_it_says_that_it_is_not_gated() {
    let mut world = World::new();
    let _model = world.set_up_qwen();
    world.write(".qwen/settings.json", r#"{"disableAllHooks": true}"#);
    let terminal = crate::support::Tmux::bare(&world);
    terminal.run("live qwen");
    world.wait_for_event(&world.session(), "notice", "sets disableAllHooks");
    assert_eq!(world.ls()[0]["gated"], false);
}
