//! Secrets end with whatever made them, stay off command lines, and go to our server alone.

use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};

use live_model::event::Answer;
use live_model::person::Person;
use live_store::Decision;
use serde_json::json;

use super::*;

fn status(client: &Client) -> u16 {
    client.send("GET", "/api/me", Value::Null).status
}

/// Has `guest` answer a new request with Always.
fn make_rule(world: &World, session: &str, guest: &Client) {
    let mut gate = world.gated(session, &["true"]);
    let path = format!("/api/requests/{}/answer", field(&world.wait_for_request(), "request"));
    guest.post(&path, json!({ "answer": "always" }));
    gate.wait().ok();
    assert_eq!(world.store().rules().unwrap().len(), 1);
}

/// The front would start the server again before the port could be taken. A signal does not stop every thread at
/// once: the one that waits for the server's lock could still get it, and would then keep it while it is stopped.
fn freeze_front(world: &World) {
    const EACH_THREAD: &str = if cfg!(target_os = "linux") { "-L" } else { "-ww" };
    world.signal_named("live-front", rustix::process::Signal::STOP);
    for id in world.processes_named("live-front") {
        let states = || world.run(&["ps", EACH_THREAD, "-o", "state=", "-p", &id.to_string()]).ok();
        wait_until("the front to stop", || states().lines().all(|state| state.starts_with('T')));
    }
}

/// Kills the server, and answers on its port as a stranger would. Gives all that the stranger receives.
fn take_port(world: &World, url: &str) -> Arc<Mutex<String>> {
    kill_server(world);
    let stranger = wait_for("the port", || tiny_http::Server::http(&url["http://".len()..]).ok());
    let received = Arc::<Mutex<String>>::default();
    let noted = Arc::clone(&received);
    std::thread::spawn(move || {
        for mut request in stranger.incoming_requests() {
            let body = std::io::read_to_string(request.as_reader()).unwrap();
            *noted.lock().unwrap() += &format!("{} {:?} {body}\n", request.url(), request.headers());
            let _ = request.respond(tiny_http::Response::from_string(r#"{"proof": "", "pass": "", "token": ""}"#));
        }
    });
    received
}

#[test]
fn revoking_a_device_ends_its_links_with_their_rules_and_messages() {
    let world = World::new();
    let (scene, phone) = (world.scene("shared"), world.owner());
    let path = |rest: &str| format!("/api/sessions/{}/{rest}", scene.id);
    let shared = phone.post(&path("shares"), json!({ "role": "commenter", "name": "reviewer" }));
    let commenter = phone.with_token(Some(from_fragment(field(&shared, "link"), "token")));
    let with_pass = commenter.with_token(Some(field(&commenter.post("/api/pass", json!({})), "pass")));
    let unrelated = guest(&world, &scene.id, "viewer").0;
    make_rule(&world, &scene.id, &with_pass);
    commenter.post(&path("messages"), json!({ "id": "m1", "text": "later" }));

    let said = world.try_live(&["phone", "--revoke", field(&phone.get("/api/me"), "id")]).stderr;
    assert!(said.contains("made for reviewer"), "{said}");
    assert_eq!([&phone, &commenter, &with_pass, &unrelated].map(status), [401, 401, 401, 200]);
    assert!(world.store().rules().unwrap().is_empty() && world.store().queued_messages(&scene.id).unwrap().is_empty());
}

#[test]
fn a_commenters_rule_never_outlives_its_link() {
    let world = World::new();
    let (scene, store) = (world.scene("shared"), world.store());
    let (commenter, share) = guest(&world, &scene.id, "commenter");
    make_rule(&world, &scene.id, &commenter);
    world.sql().execute("UPDATE access SET expires_at = 1", []).unwrap();
    world.live(&["share", "--revoke", &share]);
    assert!(store.rules().unwrap().is_empty());

    // An answer that was on its way when the link ended.
    let _gate = world.gated(&scene.id, &["true"]);
    let request = store.find_request(field(&world.wait_for_request(), "request")).unwrap();
    let late = store
        .answer(&request, Decision::new(Answer::Always), &Person { id: share, name: "commenter".into() })
        .unwrap_err();
    assert!(late.to_string().contains("has ended") && store.rules().unwrap().is_empty());
}

#[test]
fn open_hands_the_browser_a_private_file_or_prints_the_link() {
    let mut world = World::new();
    let browser = world.write_executable("browser", "#!/bin/sh\nprintf %s \"$*\" > given.new; mv given.new given");
    assert_eq!(world.set("BROWSER", browser).live(&["open"]), "");
    let given = world.wait_for_file("given");
    let file = percent_encoding::percent_decode_str(given.strip_prefix("file://").unwrap()).decode_utf8().unwrap();
    assert!(!given.contains("Lv_") && world.read(&*file).unwrap().contains("/#code=Lv_"));
    assert_eq!(std::fs::metadata(&*file).unwrap().permissions().mode() & 0o077, 0);

    std::fs::File::open(&*file).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(world.set("BROWSER", "no-such-browser").live(&["open"]).contains("/#code=Lv_"));
    assert_eq!(std::fs::read_dir(world.live_home.join("open")).unwrap().count(), 0);
}

#[test]
fn join_keeps_its_link_out_of_the_process_list() {
    let world = World::new();
    let (_agent, session) = world.idle_session();
    let shared = world.share(&session, "commenter");
    let link = field(&shared, "link");
    world.run_with_input(&["live", "join"], format!("{link}\nfrom a pipe\n")).ok();
    assert_eq!(world.wait_for_event(&session, "message", "from a pipe")["from"], "guest");
    World::new().run_with_input(&["live", "join"], "").refused("LIVE_LINK");

    let terminal = Tmux::bare(&world);
    terminal.run("live join");
    terminal.wait_for_text("Paste a link");
    terminal.run(link);
    terminal.wait_for_text("joined as guest");

    let watcher = world.spawn(&["live", "watch", link]);
    watcher.wait_for_text("from a pipe");
    let listed = world.run(&["ps", "-ww", "-o", "args=", "-p", &watcher.id().to_string()]).ok();
    assert!(listed.trim().ends_with("live watch"), "{listed}");
}

#[test]
fn a_stranger_on_the_port_gets_no_secret_and_what_used_that_port_is_revoked() {
    let world = World::new();
    let (scene, owner) = (world.scene("shared"), world.owner());
    let (shared, code) = (world.share(&scene.id, "viewer"), world.live(&["url", &scene.id]));
    let watcher = world.spawn(&["live", "watch", field(&shared, "link")]);
    watcher.wait_for_text("watching");
    let old_pass = owner.with_token(Some(field(&owner.post("/api/pass", json!({})), "pass")));
    world.live(&["phone", "--url", "https://proxy.example"]);

    freeze_front(&world);
    let received = take_port(&world, &owner.url);
    wait_until("the watcher's challenge", || received.lock().unwrap().contains("/api/proof"));
    for link in [field(&shared, "link"), code.trim()] {
        world.try_live(&["watch", link]).refused("not the server that made this link");
    }
    for secret in [field(&shared, "token"), from_fragment(&code, "code")] {
        assert!(!received.lock().unwrap().contains(secret));
    }

    let moved = world.owner();
    world.signal_named("live-front", rustix::process::Signal::CONT);
    let at_new_port = |token: Option<&str>| status(&moved.with_token(token));
    let tokens = [owner.token.as_deref(), shared["token"].as_str(), old_pass.token.as_deref(), moved.token.as_deref()];
    assert_eq!(tokens.map(at_new_port), [401, 401, 412, 200]);
    moved.send("POST", "/api/sign-in", json!({ "code": from_fragment(&code, "code") })).refused(401, "has been used");
    assert!(world.live(&["share", &scene.id]).starts_with(&moved.url), "the proxy leads to the stranger");
}

#[test]
fn a_phone_on_wifi_stays_paired_when_the_port_is_taken() {
    let world = World::new();
    let owner = world.owner();
    let route = world.try_live(&["phone", "--listen", "127.0.0.1", "--json"]).json().remove(0);
    let paired = owner.post("/api/sign-in", json!({ "code": from_fragment(field(&route, "link"), "code") }));
    freeze_front(&world);
    take_port(&world, &owner.url);
    let moved = world.owner();
    world.signal_named("live-front", rustix::process::Signal::CONT);
    let tokens = [paired["token"].as_str(), owner.token.as_deref()];
    assert_eq!(tokens.map(|token| status(&moved.with_token(token))), [200, 401]);
}
