//! Qwen Code, which needs a newer Node than Debian has.

use serde_json::json;

use crate::conformance::{SEES_ONLY_REQUESTS, Subject, conform, tool};
use crate::headless::Session;
use crate::support::{ScriptedModel, World, field};

pub fn set_up(world: &mut World) -> ScriptedModel {
    let model = ScriptedModel::start(world);
    let url = format!("http://127.0.0.1:{}/v1", model.port);
    let provider = |id| json!({"id": id, "baseUrl": url, "envKey": "OPENAI_API_KEY"});
    let settings = json!({
        "$version": 4,
        "security": {"auth": {"selectedType": "openai"}},
        "model": {"name": "one"},
        "modelProviders": {"openai": [provider("one"), provider("two")]},
        "privacy": {"usageStatisticsEnabled": false},
        "general": {"enableAutoUpdate": false},
        "memory": {"enableManagedAutoMemory": false},
    });
    world.write(world.home.join(".qwen/settings.json"), settings.to_string());
    world.with_extra_programs().set("OPENAI_API_KEY", "test");
    model
}

conform!(conformance: QWEN, headless);
const QWEN: Subject = Subject {
    command: "qwen",
    set_up,
    settings: &[".qwen/settings.json"],
    allow_all: |world| {
        let rules = json!({"allow": ["Bash", "Edit", "Write"], "deny": ["Bash(touch forbidden)"]});
        let settings = json!({"permissions": rules, "tools": {"approvalMode": "yolo"}});
        world.merge_json(world.home.join(".qwen/settings.json"), settings);
    },
    read: |path| tool("read_file", json!({"file_path": path})),
    delegate: |name, script| tool("agent", json!({"description": name, "prompt": script})),
    propose: r#"[[tool exit_plan_mode {"plan": "the-plan"}]]"#,
    headless_lacks: &[SEES_ONLY_REQUESTS, ("subagent-asks", "subagents are turned off")],
    ..Subject::USUAL
};

#[test]
fn it_is_picked_for_a_local_model_of_its_family_and_its_question_is_answered() {
    let mut world = World::new();
    let (usual, local) = (set_up(&mut world), crate::endpoint_named_desk(&world));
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
    let (model, path) = (set_up(&mut world), world.project.join("by-subagent"));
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
    let (usual, local) = (set_up(&mut world), crate::endpoint_named_desk(&world));
    let headers = json!({"model": {"name": "one", "generationConfig": {"customHeaders": {"X-Key": "gateway-secret"}}}});
    world.merge_json(world.home.join(".qwen/settings.json"), headers);
    world.set("OPENAI_ORG_ID", "gateway-secret");
    let session = crate::moved_to_desk(Session::start(world, usual, &["live", "--headless", "qwen"]), &local, "one");
    session.world.try_live(&["model", &session.id, "coder-model(qwen-oauth)"]).refused("keeps its endpoint");
}
