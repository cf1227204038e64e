//! What guests see and can do.

use live_model::event::Body;
use live_store::{Change, STREAMING};
use serde_json::{Value, json};

use super::*;

const SECRET: &str = "R2d2C3poBb8R2d2C3poBb8";

fn rows(text: &str) -> Vec<Body> {
    text.lines().map(|row| Body::Output { text: row.into(), spans: vec![] }).collect()
}

#[test]
fn guests_get_no_secret_by_any_route_and_the_owner_gets_them_all() {
    let world = World::new();
    let (asking, owner) = (ask(&world, &format!("deploy sk-{SECRET}")), world.owner());
    let (commenter, _) = guest(&world, &asking.session, "commenter");
    let diff = format!("+++ run.sh\n+DB_PASSWORD={SECRET}\n");
    asking.record(&world, [Body::FileDiff { call: "c".into(), path: "run.sh".into(), diff }]);
    let kind = "OPENSSH PRIVATE KEY";
    asking.record(&world, rows(&format!("-----BEGIN {kind}-----\n{SECRET}\n{SECRET}\n-----END {kind}-----")));
    let streamed = Change::note(STREAMING, format!("using sk-{SECRET} and sk-{}", &SECRET[..12]));
    world.store().record(&asking.session, vec![streamed]).unwrap();

    let events = asking.path("/events");
    // The last starts inside the private key.
    for path in ["/api/sessions", "/api/pending", &events, &format!("{events}?last=2")] {
        let shown = commenter.get(path).to_string();
        assert!(shown.contains("[masked]") && !shown.contains(&SECRET[..8]), "{path}: {shown}");
        assert!(owner.get(path).to_string().contains(SECRET), "{path}");
    }
    let found = |client: &Client, query: &str| list(&client.get(&format!("/api/sessions?q={query}")), "sessions").len();
    assert_eq!([found(&owner, &SECRET[..8]), found(&commenter, &SECRET[..8]), found(&commenter, "db_pass")], [1, 0, 1]);

    assert_eq!(commenter.get("/api/pending")["requests"][0]["masked"], true);
    commenter.send("POST", &asking.answer_path(), json!({ "answer": "allow" })).refused(403, "only the owner");
    assert_eq!(world.pending().len(), 1);
}

#[test]
fn our_own_links_and_qr_codes_never_reach_a_guest_through_a_recorded_terminal() {
    let world = World::new();
    let terminal = Tmux::bare(&world);
    terminal.resize(61, 50);
    terminal.run("live --no-permissions sh -c 'live url; live token; live phone --listen 127.0.0.1; echo printed'");
    let session = world.session();
    world.wait_for_state(&session, "ended");
    let events = format!("/api/sessions/{session}/events");
    let (whole, shown) = (world.owner().get(&events), guest(&world, &session, "viewer").0.get(&events));
    let drawn_rows = |reply: &Value| {
        texts(&list(reply, "events"), "output").iter().filter(|row| row.contains("▄") && row.contains("▀")).count()
    };
    assert!(whole.to_string().matches("Lv_").count() >= 12 && drawn_rows(&whole) > 12, "{whole}");
    assert!(!shown.to_string().contains("Lv_") && drawn_rows(&shown) == 0, "{shown}");
}

#[test]
fn a_commenter_steers_under_its_own_name_and_everyone_sees_who_watches() {
    let world = World::new();
    let (mut asking, owner) = (ask(&world, "touch made"), world.owner());
    let warned = world.try_live(&["share", &asking.session, "--role", "commenter", "--name", "reviewer"]);
    assert!(warned.stderr.contains("commands run as you") && warned.stderr.contains("this machine only"), "{warned:?}");
    let (reviewer, viewer) =
        (owner.with_token(Some(from_fragment(&warned.stdout, "token"))), guest(&world, &asking.session, "viewer").0);
    let watching = |client: &Client| client.get(&asking.path("/events?last=0"))["watching"].clone();
    assert_eq!(watching(&reviewer), json!(["reviewer"]));
    assert_eq!(watching(&owner), json!(["owner", "reviewer"]));
    reviewer.post(&asking.path("/presence"), json!({ "visible": false }));
    assert_eq!(watching(&viewer), json!(["owner", "viewer"]));

    reviewer.post(&asking.path("/messages"), json!({ "id": "1", "text": "looks fine", "from": "owner" }));
    assert_eq!(world.wait_for_event(&asking.session, "message", "looks fine")["from"], "reviewer");
    let always = |scope| reviewer.send("POST", &asking.answer_path(), json!({ "answer": "always", "scope": scope }));
    always("project").refused(403, "session only");
    let wider = json!({ "answer": "always", "offer": 1 });
    reviewer.send("POST", &asking.answer_path(), wider).refused(403, "wider rule");
    always("session").ok();
    assert!(asking.gate.wait().code == 0 && world.exists("made"));
    assert_eq!(viewer.get(&asking.path("/events?kind=permission_answer"))["events"][0]["by"], "reviewer");
}

#[test]
fn revoking_or_expiry_ends_a_waiting_poll() {
    let world = World::new();
    let (asking, owner) = (ask(&world, "true"), world.owner());
    let (viewer, share) = guest(&world, &asking.session, "viewer");
    let poll = asking.poll(&viewer);
    wait_until("the viewer's poll", || {
        list(&owner.get(&asking.path("/events")), "watching").contains(&json!("viewer"))
    });
    assert!(world.live(&["share", "--list"]).contains(&format!("viewer of {}", &asking.session[..8])));
    world.live(&["share", "--revoke", &share[..8]]);
    assert_eq!(poll.join().unwrap().status, 401);

    let link = world.live(&["share", &asking.session, "--expires", "2s"]);
    let brief = owner.with_token(Some(from_fragment(&link, "token")));
    assert_eq!(brief.send("GET", &asking.path("/events?after=999&wait=55"), Value::Null).status, 401);
    assert_eq!(world.live(&["share", "--list", "--json"]), "");

    for name in ["owner", "Rule", "a] [owner", " ", "a\u{202E}b"] {
        world.try_live(&["share", &asking.session, "--name", name]).refused("guest");
    }
    owner
        .send("POST", &asking.path("/shares"), json!({ "role": "owner", "name": "x" }))
        .refused(400, "viewer or commenter");
}

#[test]
fn revoking_a_commenter_takes_its_rules_and_waiting_messages_along() {
    let world = World::new();
    let (scene, owner) = (world.scene("shared"), world.owner());
    let (commenter, share) = guest(&world, &scene.id, "commenter");
    let mut gate = world.gated(&scene.id, &["true"]);
    let request = world.wait_for_request();
    commenter.post(&format!("/api/requests/{}/answer", field(&request, "request")), json!({ "answer": "always" }));
    gate.wait().ok();
    for (client, id) in [(&commenter, "theirs"), (&owner, "mine")] {
        client.post(&format!("/api/sessions/{}/messages", scene.id), json!({ "id": id, "text": "later" }));
    }
    assert_eq!(list(&owner.get("/api/rules"), "rules").len(), 1);

    world.live(&["share", "--revoke", &share]);
    assert_eq!(owner.get("/api/rules")["rules"], json!([]));
    let queued = world.store().queued_messages(&scene.id).unwrap();
    assert_eq!(Vec::from_iter(queued.iter().map(|message| &message.id)), ["mine"]);
}

#[test]
fn a_commenters_rule_ends_with_its_own_link() {
    let world = World::new();
    let scene = world.scene("shared");
    let start = || world.gated(&scene.id, &["true"]);
    let (commenter, mut gate) = (guest(&world, &scene.id, "commenter").0, start());
    let path = format!("/api/requests/{}/answer", field(&world.wait_for_request(), "request"));
    commenter.post(&path, json!({ "answer": "always" }));
    gate.wait().ok();
    let expire =
        |which: &str| world.sql().execute(&format!("UPDATE access SET expires_at = 1 WHERE {which}"), []).unwrap();
    let namesake = guest(&world, &scene.id, "commenter").1;
    expire(&format!("id = '{namesake}'"));
    start().wait().ok();

    let namesake = guest(&world, &scene.id, "commenter").1;
    expire(&format!("id != '{namesake}'"));
    assert_eq!(world.live(&["rules"]), "");
    let mut gate = start();
    world.answer_next("deny");
    assert_eq!(gate.wait().code, 77);
}

#[test]
fn a_guest_sees_no_secret_in_the_sessions_command_and_no_other_session() {
    let world = World::new();
    let (earlier, words) = (world.scene("earlier").end(), ["true", "curl", "-u", &format!("admin:a {SECRET}")]);
    world.live(&[&["--"], &words[..]].concat());
    let session = field(&world.ls()[0], "id").to_owned();
    world.store().write(|tx| tx.link_handoff(&earlier, &session)).unwrap();
    let shown = guest(&world, &session, "viewer").0.get(&format!("/api/sessions/{session}/events"));
    assert_eq!(shown["session"]["title"], "true curl -u admin:[masked]");
    assert!(!shown.to_string().contains(SECRET) && !shown.to_string().contains(&earlier), "{shown}");
}
