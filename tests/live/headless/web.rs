//! Sessions started from the page.

use std::os::unix::fs::symlink;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::acp::*;
use super::{heard, play, replaying, wait_until_heard};
use crate::support::{Client, field, texts, wait_until};

const START: &str = "/api/sessions";

fn start(owner: &Client, wanted: Value) -> String {
    field(&owner.post(START, wanted)["session"], "id").into()
}

#[test]
fn only_the_owner_starts_a_session_and_only_in_the_given_folders() {
    let world = replaying("goose", &opening(json!({})));
    let (project, wanted) = (&world.project, |folder| json!({"folder": folder, "agent": "goose"}));
    world.owner().send("POST", START, wanted(project.clone())).refused(403, "live daemon --dir");

    let (_daemon, owner) = world.daemon();
    let sibling = world.write(world.root.join("project-2/file"), "").with_file_name("");
    symlink(&sibling, project.join("way-out")).unwrap();
    let file = world.write("inner/file", "");
    let outside = [sibling, project.join(".."), project.join("way-out"), project.join("missing"), file, "inner".into()];
    for folder in outside {
        owner.send("POST", START, wanted(folder)).refused(403, "is not a folder within");
    }
    assert!(world.ls().is_empty());
    let session = start(&owner, wanted(project.join("inner")));
    assert_eq!(world.ls()[0]["cwd"], json!(project.join("inner")));

    let shared = world.share(&session, "commenter");
    for (token, status) in [(Some(field(&shared, "token")), 403), (None, 401)] {
        let resume = format!("{START}/{session}/resume");
        for (method, path) in [("POST", START), ("POST", &resume), ("GET", "/api/start"), ("GET", "/api/models")] {
            assert_eq!(owner.with_token(token).send(method, path, wanted(project.clone())).status, status, "{path}");
        }
    }
    world.shell("cd ../project-2 && live true").ok();
    let elsewhere = world.session();
    owner.send("POST", &format!("{START}/{elsewhere}/resume"), json!({})).refused(403, "is not a folder within");
}

#[test]
fn no_text_of_the_page_becomes_a_flag_or_a_shell_word() {
    let world = replaying("goose", &opening(json!({})));
    let (_daemon, owner) = world.daemon();
    for name in ["agent", "model", "effort", "account", "handoff"] {
        for text in ["--skip-permissions", "a b", "$(touch made)", "../up"] {
            let mut wanted = json!({"folder": world.project, "agent": "goose"});
            wanted[name] = text.into();
            let status = owner.send("POST", START, wanted).status;
            assert!(matches!(status, 400 | 404), "{name} {text}: {status}");
        }
    }
    owner.send("POST", START, json!({"folder": world.project, "agent": "sh"})).refused(400, "is not an agent");
    let shell = json!({"folder": world.project, "agent": "shell", "prompt": "touch made"});
    owner.send("POST", START, shell).refused(400, "a shell takes no first prompt");
    assert!(world.ls().is_empty());

    let (folder, prompt) = (world.write("--x $(touch made)/file", "").with_file_name(""), "--yolo; $(touch made)");
    start(&owner, json!({"folder": folder, "agent": "goose", "prompt": prompt}));
    assert_eq!(wait_until_heard(&world, "--yolo")["params"]["prompt"][0]["text"], format!("[owner] {prompt}"));
    assert_eq!(heard(&world)[0]["args"], json!(["acp"]));
    assert_eq!((&world.ls()[0]["title"], &world.ls()[0]["gated"]), (&json!(prompt), &json!(true)));
    assert!(!world.exists("made") && !folder.join("made").exists());
}

#[test]
fn a_session_outlives_the_server_and_is_resumed_from_the_page() {
    let call = json!({"toolCallId": "a", "kind": "execute", "title": "make"});
    let world = replaying("goose", &[opening(json!({})), asks(call), vec![says("built")], ends_turn()].concat());
    let (mut first, owner) = world.daemon();
    let session = start(&owner, json!({"folder": world.project, "agent": "goose", "prompt": "build it"}));
    let shell = start(&owner, json!({"folder": world.project, "agent": "shell"}));
    let request = world.wait_for_request();
    first.signal(Signal::KILL);
    first.wait();

    let (_second, owner) = world.daemon();
    owner.post(&format!("/api/requests/{}/answer", field(&request, "request")), json!({"answer": "allow"}));
    world.wait_for_event(&session, "reply", "built");
    let keys = || owner.send("POST", &format!("{START}/{shell}/keys"), json!({"text": "touch typed\r"}));
    wait_until("the shell to take keys", || keys().status == 200);
    world.wait_for_file("typed");

    let resume = format!("{START}/{session}/resume");
    owner.send("POST", &resume, json!({})).refused(409, "still running");
    world.live(&["stop", &session]);
    world.wait_for_state(&session, "ended");
    let load = [awaits("session/load"), says("built"), answers("session/load", json!({})), awaits("session/prompt")];
    play(&world, &[greeting(), load.into(), vec![says("back")], ends_turn()].concat());
    assert_eq!(owner.post(&resume, json!({}))["session"]["id"], session);
    world.live(&["send", &session, "again"]);
    assert_eq!(texts(&world.wait_for_events(&session, "turn_end", 2), "reply"), ["built", "back"]);
}

#[test]
fn skipping_the_prompts_runs_calls_unasked_but_not_ahead_of_a_plan() {
    let call = |id| asks(json!({"toolCallId": id, "kind": "execute", "title": "make"}));
    let steps = [opening(json!({})), call("early"), vec![says("the-plan")], ends_turn(), call("later")];
    let world = replaying("goose", &steps.concat());
    let (_daemon, owner) = world.daemon();
    start(
        &owner,
        json!({"folder": world.project, "agent": "goose", "prompt": "go", "plan": true, "skip_permissions": true}),
    );
    assert_eq!(world.answer_next("allow")["kind"], "plan");
    wait_until_heard(&world, "reject_once");
    wait_until_heard(&world, "allow_once");
    assert_eq!(world.ls()[0]["gated"], false);
}
