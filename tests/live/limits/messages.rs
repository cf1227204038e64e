//! Messages, answers and attachments.

use live_session::keeper::Keeper;
use live_store::{Gating, NewSession};

use super::*;

#[test]
fn the_server_refuses_large_messages_attachments_and_queues() {
    let world = World::new();
    let scene = world.scene("limits");
    let owner = capped_server(&world);
    let path = |rest: &str| format!("/api/sessions/{}/{rest}", scene.id);
    let send =
        |id: usize, text: &str| owner.send("POST", &path("messages"), json!({"id": id.to_string(), "text": text}));
    send(0, &"x".repeat(256 * 1024 + 1)).refused(413, "at most 262144 bytes");
    scene.add((1..1000).map(|id| json!({"kind": "message", "message": id.to_string(), "from": "owner", "text": "hi"})));
    send(1000, &"x".repeat(256 * 1024)).ok();
    send(1001, "one too many").refused(413, "1000 messages are waiting");

    let attach = |bytes: usize| owner.try_send("POST", &path("attachments"), &[], &vec![0; bytes]).unwrap();
    let stored = attach(25 << 20).ok();
    sparse_file(&world, field(&stored, "path"), 500 << 20);
    attach(1).refused(413, "at most 500 MiB");
    assert_eq!(std::fs::read_dir(world.live_home.join("attachments").join(&scene.id)).unwrap().count(), 1);
    owner.get("/api/me");
}

#[test]
fn an_overlong_answer_leaves_its_request_open() {
    let world = World::new();
    let (scene, owner) = (world.scene("limits"), capped_server(&world));
    let mut gate = world.gated(&scene.id, &["true"]);
    let path = format!("/api/requests/{}/answer", field(&world.wait_for_request(), "request"));
    let deny = |bytes: usize| owner.send("POST", &path, json!({"answer": "deny", "reason": "x".repeat(bytes)}));
    deny(256 * 1024 + 1).refused(413, "at most 262144 bytes");
    deny(256 * 1024).ok();
    assert_eq!(gate.wait().code, 77);
}

#[test]
fn a_long_message_reaches_antigravity_in_steps() {
    let (mut world, scene) = in_a_scene();
    let text = "é".repeat(100_000);
    scene.add([json!({"kind": "message", "message": "1", "from": "owner", "text": text})]);
    world.set("LIVE_AGY_SESSION", &scene.id);
    let reply = capped(&world, "echo {} | live-hook agy PreInvocation").json().remove(0);
    let steps = Vec::from_iter(reply["injectSteps"].as_array().unwrap().iter().map(|step| field(step, "userMessage")));
    assert!(steps.iter().all(|step| step.len() <= 64 << 10) && steps.concat() == format!("[owner] {text}"));
}

#[test]
fn the_page_starts_no_session_with_an_overlong_prompt_or_past_a_hundred() {
    let world = World::new();
    let daemon = spawn_capped(&world, "live daemon --dir .");
    daemon.wait_for_text("serving");
    let (owner, store) = (world.owner(), world.store());
    let start = |prompt: String| {
        owner.send("POST", "/api/sessions", json!({"folder": world.project, "agent": "shell", "prompt": prompt}))
    };
    start("x".repeat(256 * 1024 + 1)).refused(413, "a prompt holds at most 262144 bytes");
    let _keepers = Vec::from_iter((0..100).map(|_| {
        let keeper = Keeper::claim(&store, None).unwrap();
        let (agent, command, cwd) = ("script".into(), Vec::new(), world.project.clone());
        keeper
            .begin(&store, &NewSession { title: None, agent, command, cwd, gating: Gating::Off, takes_prompts: false })
            .unwrap();
        keeper
    }));
    start(String::new()).refused(429, "100 sessions are running already");
}
