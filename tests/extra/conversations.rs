//! Picking up a conversation that Qwen Code or Goose began alone.

use serde_json::json;

use crate::conformance::tool;
use crate::support::{ScriptedModel, Tmux, World, field, of_kind, texts};

/// `plain` is the agent's command for one prompt. `look` has it look at a picture, and perhaps add the task `Earlier`.
/// Gives the session, which has ended.
fn pick_up(world: &World, model: &ScriptedModel, plain: &[&str], look: &str) -> String {
    let (agent, script) = (plain[0], &*format!("[[run echo ran-alone]] {look} [[say plain]]"));
    world.run(&[plain, &[script]].concat()).ok();
    let (_daemon, owner) = world.daemon();
    let listed = owner.get(&format!("/api/conversations?agent={agent}&folder={}", world.project.display()));
    let picked = json!({"agent": agent, "folder": world.project, "conversation": listed["conversations"][0]["id"]});
    let session = field(&owner.post("/api/conversations/resume", picked)["session"], "id").to_owned();
    world.live(&["send", &session, "[[say carried on]]"]);
    world.finish_turn(&session, "carried on");
    assert!(model.wait_for_text("carried on").to_string().contains("ran-alone"));
    let log = world.log(&session);
    assert_eq!((texts(&log, "prompt"), texts(&log, "reply")), (vec![script], vec!["plain", "carried on"]));
    assert!(texts(&log, "tool_result")[0].contains("ran-alone"));
    assert_eq!(of_kind(&log, "picture").len(), 1);
    let info = world.live(&["info", &session]);
    assert!(info.contains("Context") && info.contains("[ ] Earlier") == look.contains("Earlier"), "{info}");

    let commands = format!("/api/sessions/{session}/commands");
    owner.post(&commands, json!({"text": "/clear"}));
    world.wait_for_state(&session, "idle");
    world.live(&["send", &session, "[[say afresh]]"]);
    world.finish_turn(&session, "afresh");
    assert!(!model.wait_for_text("afresh").to_string().contains("ran-alone"));
    world.live(&["stop", &session]);
    session
}

#[test]
fn qwen_is_picked_up_cleared_and_continued_in_its_terminal() {
    let mut world = World::new();
    let model = world.set_up_qwen();
    let look = tool("read_file", json!({"file_path": world.add_picture()}));
    let plan = tool("todo_write", json!({"todos": [{"id": "1", "content": "Earlier", "status": "pending"}]}));
    let session = pick_up(&world, &model, &["qwen", "--yolo"], &(look + &plan));
    let terminal = Tmux::bare(&world);
    terminal.run("live qwen --continue");
    terminal.wait_for_text("say afresh");
    assert_eq!((world.ls().len(), world.session()), (1, session));
}

#[test]
fn goose_is_picked_up_and_cleared() {
    let mut world = World::new();
    let model = crate::goose::set_up(&mut world);
    pick_up(&world, &model, &["goose", "run", "-t"], &tool("read_image", json!({"source": world.add_picture()})));
}
