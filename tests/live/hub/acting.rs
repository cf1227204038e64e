//! Answers, messages and the rest, relayed to a machine.

use rustix::process::Signal;

use super::*;
use crate::server::notifications::{Phone, subscription};

/// What each level adds. Every other route of a machine needs `all`, unless the hub serves it itself.
const WATCH: &[&str] = &["GET turns", "GET diff", "GET diff/file", "PATCH ", "GET worktree", "GET trust"];
const ANSWER: &[&str] = &[
    "POST messages",
    "DELETE messages/{message}",
    "POST answer",
    "POST extend",
    "POST retry",
    "POST interrupt",
    "POST attachments",
];
const ON_THE_HUB: &[&str] = &[
    "/api/sign-in",
    "/api/proof",
    "/api/pass",
    "/api/me",
    "/api/changes",
    "/api/pending",
    "GET /api/sessions ",
    "/events ",
    "/presence ",
    "/shares ",
    "/api/access",
    "/api/push",
    "/api/notify/test",
];

pub fn people_act_within_what_the_machine_allows(storage: Storage) {
    let (hub, machine) = (Hub::start(storage, &[]), World::new());
    let member = hub.join(&machine, "dev", &["--name", "laptop"]);
    let ended = machine.scene("ended").end();
    let scene = machine.scene("work");
    let session = &scene.id;
    member.send("POST", "/api/push", subscription("https://intranet.example/hook")).refused(400, "sends no pushes to");
    let phone = Phone::subscribe(&member, 201);

    let (mut gate, request) = ask(&machine, &member, session, &["touch", "made"]);
    assert_eq!(json!([request["machine"], request["owner"], request["online"]]), json!(["laptop", "dev", true]));
    let push = phone.next();
    assert_eq!(
        json!([push["title"], push["request"]]),
        json!(["Permission requested · work · laptop", request["request"]])
    );
    answer(&member, &request, "always").refused(403, "live hub allow all");
    assert_eq!(answer(&member, &request, "allow").ok()["by"], "dev");
    // Accepted means recorded, on the machine and in the hub's copy.
    assert_eq!((machine.pending().len(), list(&member, "/api/pending", "requests").len()), (0, 0));
    assert!(gate.wait().code == 0 && machine.exists("made"));
    answer(&member, &request, "deny").refused(409, "allowed by dev");
    assert_eq!(phone.next()["settled"], request["request"]);

    let (mut gate, masked) = ask(&machine, &member, session, &["echo", SECRET]);
    assert!(masked["masked"] == true && !masked.to_string().contains(SECRET));
    answer(&member, &masked, "allow").refused(403, "masked, so it can be allowed only on its own machine");
    answer(&member, &masked, "deny").ok();
    assert_ne!(gate.wait().code, 0);

    for _ in 0..2 {
        member.post(&format!("/api/sessions/{session}/messages"), json!({ "id": "once", "text": "hello" }));
    }
    assert_eq!(texts(&copy(&member, session).unwrap(), "message"), ["hello"]);
    let answers = Vec::from_iter(
        machine.try_live(&["hub", "audit"]).json().into_iter().filter(|entry| entry["action"] == "answer"),
    );
    let told = ["by", "answer", "summary", "machine"].map(|name| answers[0][name].clone());
    assert_eq!((answers.len(), json!(told)), (2, json!(["dev", "allow", "touch made", "laptop"])));
    assert!(!hub.run(&["audit"]).ok().contains(SECRET));

    let table = machine.run(&["live-serve", "--routes"]).ok();
    let mut routes = Vec::from_iter(table.lines().filter(|route| !ON_THE_HUB.iter().any(|own| route.contains(own))));
    routes.sort_by_key(|route| route.starts_with("DELETE /api/sessions/{session} "));
    for (level, allowed) in [("watch", WATCH.to_vec()), ("answer", [WATCH, ANSWER].concat()), ("all", Vec::new())] {
        machine.live(&["hub", "allow", level]);
        for route in &routes {
            let [method, pattern, _] = Vec::from_iter(route.split(' '))[..] else { panic!("{route}") };
            let rest =
                pattern.strip_prefix("/api/sessions/{session}").or(pattern.strip_prefix("/api/requests/{request}"));
            let is_allowed = level == "all"
                || rest.is_some_and(|rest| allowed.contains(&&*format!("{method} {}", rest.trim_start_matches('/'))));
            let path = pattern.replace("{session}", &ended).replace("{request}", field(&request, "request"));
            let reply = member.send(method, &path.replace(['{', '}'], "x"), json!({}));
            let is_refused = reply.status == 403 && reply.text().contains("live hub allow");
            assert!(is_refused != is_allowed && reply.status < 500, "{route} under {level}: {}", reply.text());
        }
    }
    assert_eq!((session_ids(&member), machine.ls().len()), (vec![session.clone()], 1));

    // An answer for a machine that is offline is refused, and does not arrive later.
    let (_gate, request) = ask(&machine, &member, session, &["touch", "late"]);
    let server = live_session::server::running(scene.store.home()).unwrap().pid;
    live_os::process::signal(server, Signal::STOP);
    if storage == Storage::Sqlite {
        answer(&member, &request, "allow").refused(504, "has not confirmed");
        live_os::process::signal(server, Signal::CONT);
        member.get(&format!("/api/sessions/{session}/trust"));
    }
    live_os::process::signal(server, Signal::KILL);
    wait_until_online(&member, session, false);
    answer(&member, &request, "allow").refused(409, "laptop is offline");
    assert_eq!(machine.hub_status()["online"], true);
    answer(&member, &request, "deny").ok();
    assert!(!machine.exists("late"));
}

#[test]
fn claude_is_started_steered_and_answered_through_a_hub() {
    let (hub, mut machine, other) = (Hub::start(Storage::Sqlite, &[]), World::new(), World::new());
    let _model = machine.set_up(Agent::Claude);
    let _daemon = machine.daemon();
    hub.join(&other, "dev", &[]);
    let member = hub.join(&machine, "dev", &["--name", "box", "--allow", "all"]);
    let wanted =
        json!({ "folder": machine.project, "agent": "claude", "prompt": "[[run touch made]] [[say finished]]" });
    member.send("POST", "/api/sessions", wanted.clone()).refused(400, "several machines");
    let session = field(&member.post("/api/sessions?machine=box", wanted)["session"], "id").to_owned();
    assert_eq!(session_ids(&member), [session.as_str()]);
    answer(&member, &wait_for("a request", || list(&member, "/api/pending", "requests").pop()), "allow").ok();
    machine.finish_turn(&session, "finished");
    member.post(&format!("/api/sessions/{session}/messages"), json!({ "id": "next", "text": "[[say again]]" }));
    machine.finish_turn(&session, "again");
    assert_eq!(texts(&caught_up(&machine, &member, &session), "reply"), ["finished", "again"]);
    assert_eq!(list(&member, &format!("/api/sessions/{session}/diff"), "files")[0]["path"], "made");

    // The terminal is masked as the log is.
    let shell = member.post("/api/sessions?machine=box", json!({ "folder": machine.project, "agent": "shell" }));
    let path = |rest| format!("/api/sessions/{}/{rest}", field(&shell["session"], "id"));
    machine.write("key", format!("key {SECRET}\n"));
    wait_until("the terminal", || member.send("POST", &path("keys"), json!({ "text": "cat key\r" })).status == 200);
    wait_until("the masked key", || member.get(&path("screen")).to_string().contains("key [masked]"));
    assert!(!member.get(&path("file?path=key")).to_string().contains(SECRET));
}
