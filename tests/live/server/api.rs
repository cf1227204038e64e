//! The owner's use of the HTTP API.

use std::io::Read;

use live_model::event::Body;
use serde_json::{Value, json};

use super::*;

fn notices(count: usize) -> impl Iterator<Item = Body> {
    (0..count).map(|number| Body::Notice { text: format!("notice {number}") })
}

fn seqs(reply: &Value) -> Vec<i64> {
    list(reply, "events").iter().map(|event| event["seq"].as_i64().unwrap()).collect()
}

#[test]
fn a_code_signs_in_once_and_secrets_are_stored_hashed() {
    let world = World::new();
    let link = world.live(&["url"]);
    let (code, nobody) = (from_fragment(&link, "code"), Client::new(link.split_once("/#").unwrap().0, None));
    nobody.send("GET", "/api/me", Value::Null).refused(401, "live open");
    nobody.with_token(Some(code)).send("GET", "/api/me", Value::Null).refused(401, "wrong");

    let signed_in = nobody.post("/api/sign-in", json!({ "code": code, "name": "laptop" }));
    let token = field(&signed_in, "token");
    for used in [code, token] {
        nobody.send("POST", "/api/sign-in", json!({ "code": used })).refused(401, "has been used");
    }
    let device = nobody.with_token(Some(token));
    assert_eq!(device.get("/api/me")["role"], "owner");
    assert_eq!(device.get("/api/access")["devices"][0]["name"], "laptop");
    assert_eq!(world.run(&["grep", "-rF", token, world.live_home.to_str().unwrap()]).stdout, "");

    let link = world.live(&["url"]);
    world.sql().execute("UPDATE access SET expires_at = expires_at - 300000", []).unwrap();
    nobody.send("POST", "/api/sign-in", json!({ "code": from_fragment(&link, "code") })).refused(401, "expired");
}

#[test]
fn other_hosts_and_origins_are_refused_and_replies_carry_the_policy() {
    let world = World::new();
    let owner = world.owner();
    let with = |name, value| owner.try_send("GET", "/api/me", &[(name, value)], b"").unwrap();
    with("Host", "rebound.example").refused(403, "host name");
    with("Host", "127.0.0.1.example:80").refused(403, "host name");
    for origin in ["https://other.example", "http://127.0.0.1:1", "null"] {
        with("Origin", origin).refused(403, "other sites");
    }
    with("Origin", &owner.url).ok();
    let page = owner.with_token(None).send("GET", "/s/anything", Value::Null);
    assert_eq!(page.status, 200);
    assert!(page.headers["Content-Security-Policy"].to_str().unwrap().starts_with("default-src 'none'"));
    assert_eq!(page.headers["X-Content-Type-Options"], "nosniff");
}

#[test]
fn events_come_in_pages_with_no_gap_and_a_poll_waits_for_the_next() {
    let world = World::new();
    let (asking, owner) = (ask(&world, "true"), world.owner());
    asking.record(&world, notices(2500));
    let last = asking.last_seq(&owner);
    let mut seen = Vec::new();
    while seen.len() < last as usize {
        let page = seqs(&owner.get(&asking.path(&format!("/events?after={}", seen.len()))));
        assert!((1..=1000).contains(&page.len()));
        seen.extend(page);
    }
    assert_eq!(seen, (1..=last).collect::<Vec<_>>());
    assert_eq!(seqs(&owner.get(&asking.path("/events?last=2"))), [last - 1, last]);
    assert_eq!(seqs(&owner.get(&asking.path("/events?before=10&last=2"))), [8, 9]);
    assert_eq!(seqs(&owner.get(&asking.path("/events?last=5&kind=session_start"))), [1]);
    assert_eq!(seqs(&owner.get(&asking.path(&format!("/events?after={last}&wait=0.05")))), [0; 0]);
    for bad in ["after=x", "wait=-1", "wait=NaN", "last=-1"] {
        owner.send("GET", &asking.path(&format!("/events?{bad}")), Value::Null).refused(400, "`");
    }

    let (poll, version) = (asking.poll(&owner), owner.get("/api/changes")["version"].clone());
    asking.record(&world, notices(1));
    assert_eq!(seqs(&poll.join().unwrap().ok()), [last + 1]);
    assert_ne!(owner.get(&format!("/api/changes?after={version}&wait=55"))["version"], version);

    let packed = owner.try_send("GET", &asking.path("/events"), &[("Accept-Encoding", "gzip")], b"").unwrap();
    let mut unpacked = String::new();
    flate2::read::GzDecoder::new(&*packed.bytes).read_to_string(&mut unpacked).unwrap();
    assert!(unpacked.contains("notice 900") && packed.bytes.len() < unpacked.len() / 4);
}

#[test]
fn the_owner_answers_once_then_tidies_the_session() {
    let world = World::new();
    let (mut asking, owner) = (ask(&world, "touch made"), world.owner());
    let pending = list(&owner.get("/api/pending"), "requests");
    assert!(pending[0]["request"] == asking.request && field(&pending[0], "title").contains("touch made"));
    let known = list(&owner.get(&format!("/api/pending?known=other,{}", asking.request)), "requests").remove(0);
    assert!(known["request"] == asking.request && known["title"] == pending[0]["title"] && known["input"].is_null());
    assert_eq!(owner.get(&asking.path("/events?requests=0"))["requests"], json!([]));
    for _ in 0..2 {
        owner.post(&asking.path("/messages"), json!({ "id": "m/1", "text": "hello" }));
    }
    assert_eq!(texts(&world.log(&asking.session), "message"), ["hello"]);
    let attached =
        owner.try_send("POST", &asking.path("/attachments?name=../a%20b.png"), &[], b"picture").unwrap().ok();
    assert!(field(&attached, "path").ends_with("-.._a_b.png"));
    assert_eq!(world.read(field(&attached, "path")).unwrap(), "picture");
    owner.send("DELETE", &asking.path(""), Value::Null).refused(400, "still running");
    owner.send("POST", &asking.answer_path(), json!({ "answer": "maybe" })).refused(400, "allow, always or deny");

    owner.post(&asking.answer_path(), json!({ "answer": "always", "scope": "project" }));
    owner.send("POST", &asking.answer_path(), json!({ "answer": "deny" })).refused(409, "allowed by owner");
    assert!(asking.gate.wait().code == 0 && world.exists("made"));
    let rule = list(&owner.get("/api/rules"), "rules").remove(0);
    owner.send("DELETE", &format!("/api/rules/{}", field(&rule, "id")), Value::Null).ok();
    assert_eq!(owner.get("/api/rules")["rules"], json!([]));

    owner.send("PATCH", &asking.path(""), json!({ "title": "Renamed", "archived": true })).ok();
    assert_eq!(owner.get("/api/sessions")["sessions"], json!([]));
    assert_eq!(owner.get("/api/sessions?archived=1")["sessions"][0]["title"], "Renamed");
    owner.send("DELETE", &asking.path(""), Value::Null).ok();
    owner.send("GET", &asking.path("/events"), Value::Null).refused(404, "no session");
}

#[test]
fn a_repeated_key_gets_the_first_reply_and_no_other_request_may_use_it() {
    let world = World::new();
    let (scene, owner, other) = (world.scene("shared"), world.owner(), world.owner());
    let path = format!("/api/sessions/{}/shares", scene.id);
    let share = |client: &Client, key: &str, role: &str| {
        let body = format!(r#"{{"name": "reviewer", "role": "{role}"}}"#);
        client.try_send("POST", &path, &[("Idempotency-Key", key)], body.as_bytes()).unwrap()
    };
    let replies = std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(|| share(&owner, "one", "viewer").text())).map(|sent| sent.join().unwrap())
    });
    assert!(replies.iter().all(|reply| *reply == replies[0] && reply.contains("#token=")), "{replies:#?}");
    share(&owner, "one", "commenter").refused(400, "another request");
    share(&owner, &"k".repeat(65), "viewer").refused(400, "1 to 64");
    assert_eq!(list(&owner.get("/api/access"), "shares").len(), 1);
    assert_ne!(share(&other, "one", "viewer").text(), replies[0], "a key belongs to its token");
}
