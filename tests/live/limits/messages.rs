//! Messages, answers and attachments.

use std::io::{BufRead, BufReader, Write};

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

#[test]
fn each_route_takes_a_body_up_to_its_own_limit_and_no_crowded_json() {
    let world = World::new();
    let (scene, owner) = (world.scene("limits"), capped_server(&world));
    let path = |rest: &str| format!("/api/sessions/{}/{rest}", scene.id);
    let routes = [path("messages"), path("keys"), "/api/push".into(), "/api/proof".into(), path("presence")];
    for (route, kib) in routes.iter().zip([2048, 64, 8, 1, 1]) {
        let send = |bytes| owner.try_send("POST", route, &[], &vec![b'x'; bytes]).unwrap();
        send(kib << 10).refused(400, "JSON");
        // Only the head, since the server closes the connection on a body that it will not read.
        let mut stream = std::net::TcpStream::connect(owner.url.trim_start_matches("http://")).unwrap();
        let (token, bytes) = (owner.token.as_ref().unwrap(), (kib << 10) + 1);
        let head = format!("POST {route} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n");
        write!(stream, "{head}Content-Length: {bytes}\r\n\r\n{}", "x".repeat(bytes.min(2000))).unwrap();
        let status = BufReader::new(stream).lines().next().unwrap().unwrap();
        assert!(status.contains(" 413 "), "{route}: {status}");
    }
    let crowded = json!({"id": "1", "text": "hi", "rows": vec![json!({"a": 1}); 10_000]});
    owner.send("POST", &path("messages"), crowded).refused(413, "too many small values");
}

#[test]
fn an_attached_picture_of_over_8_mib_has_no_thumbnail() {
    let world = World::new();
    let (scene, owner) = (world.scene("limits"), capped_server(&world));
    for bytes in [8 << 20, (8 << 20) + 1] {
        let path = format!("/api/sessions/{}/attachments?name=shot.png", scene.id);
        owner.try_send("POST", &path, &[], &vec![0; bytes]).unwrap().ok();
        assert_eq!(scene.store.home().pictures_dir(&scene.id).read_dir().unwrap().count(), 1);
    }
}

#[test]
fn a_notification_has_60_characters_of_the_title_and_200_of_the_text() {
    let world = World::new();
    crate::alerts::keep_notifications(&world);
    let (scene, _owner) = (world.scene(&"é".repeat(70)), world.owner());
    let _gate = world.gated(&scene.id, &["echo", &"ü".repeat(150), &"ü".repeat(150)]);
    let notice = wait_for("the notification", || crate::alerts::told(&world).pop());
    let (title, body) = (field(&notice, "title").rsplit(" · ").next().unwrap(), field(&notice, "body"));
    assert_eq!([title, body].map(|text| (text.chars().count(), text.ends_with('…'))), [(60, true), (200, true)]);
}
