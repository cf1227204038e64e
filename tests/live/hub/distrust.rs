//! Neither end trusts the other: a stand-in machine misbehaves on a real hub, and a stand-in hub on a real machine.

use live_link::protocol::{self, Call, Down, GAP, Up};
use live_link::{Endpoint, Membership};
use live_model::access::Role;
use live_model::clock;
use live_model::hub::Allow;
use tokio_tungstenite::tungstenite;

use super::*;

pub fn a_machine_that_misbehaves_meets_limits(storage: Storage) {
    let hub = Hub::start(storage, &["--quota", "8"]);
    let [good, bad] = ["good", "bad"].map(|name| Simulated::join(&hub.invite(name)));
    let (behaving, misbehaving) = (Simulated::link(&good), Simulated::link(&bad));
    assert_eq!(behaving.mirror(Simulated::session("theirs", 1..3, "true")).unwrap(), None);

    let refusal = |session| misbehaving.mirror(session).unwrap().unwrap_or_default();
    assert!(refusal(Simulated::session("theirs", 3..4, "forged")).contains("another machine"));
    assert!(refusal(Simulated::session("../x y", 1..2, "")).contains("its id"));
    assert_eq!(refusal(Simulated::session("own", 1..3, "")), "");
    assert_eq!([2..4, 4..5].map(|seqs| refusal(Simulated::session("own", seqs, ""))), [GAP; 2]);
    misbehaving.socket.send(&Up::Mirror { sessions: Vec::new(), deleted: vec!["theirs".into()] }, &[]).unwrap();
    misbehaving.stored().unwrap();
    assert_eq!(texts(&copy(&good, "theirs").unwrap(), "notice"), ["true"; 2]);

    // A reply can neither sign a page out nor be a page of the hub's.
    std::thread::scope(|scope| {
        let asking = scope.spawn(|| bad.send("GET", "/api/sessions/own/turns", Value::Null));
        let Some((Down::Call(call), _)) = misbehaving.socket.receive(DEADLINE).unwrap() else { panic!("no call") };
        misbehaving.socket.send(&Up::Reply { call: call.id, status: 401 }, b"<script>").unwrap();
        let reply = asking.join().unwrap();
        assert!(reply.status == 502 && reply.headers["content-type"] == "application/json");
    });

    let large = "x".repeat(1 << 20);
    let first_refused =
        (3..).find(|seq| refusal(Simulated::session("own", [*seq], &large)).contains("filled its room"));
    assert_eq!(first_refused, Some(6));
    assert_eq!(behaving.mirror(Simulated::session("theirs", [3], &large)).unwrap(), None);
    let closed = misbehaving.mirror(Simulated::session("many", 1..502, "")).unwrap_err();
    assert!(closed.to_string().contains("at most 500 events"), "{closed}");

    // A newer link ends the older one, and a flood of links is held back.
    let links = [(); 6].map(|()| Simulated::link(&bad));
    assert!(links[0].mirror(Simulated::session("own", [6], "")).is_err());
    assert!(links[5].mirror(Simulated::session("huge", [1], &large.repeat(9))).is_err());
    let admin = Simulated::join(hub.run(&["invite", "admin", "--admin"]).ok().trim());
    assert!(!admin.send("GET", "/metrics", Value::Null).text().contains("live_hub_throttled_milliseconds_total 0\n"));
    assert_eq!(behaving.mirror(Simulated::session("theirs", [4], "still")).unwrap(), None);
}

#[test]
fn a_hub_that_is_broken_into_can_do_no_more_than_it_was_allowed() {
    let (machine, listener) = (World::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    machine.shell("mkdir ../private && cd ../private && live -- echo classified").ok();
    let (private, scene) = (machine.session(), machine.scene("work"));
    let _gate = machine.gated(&scene.id, &["touch", "made"]);
    let answer_path = format!("/api/requests/{}/answer", field(&machine.wait_for_request(), "request"));
    let hub = Endpoint::new(&format!("http://{}", listener.local_addr().unwrap()), None).unwrap();
    let [member, name, machine_id, secret] = ["dev", "laptop", "1", "secret"].map(String::from);
    let excluded = vec![machine.root.join("private")];
    let membership =
        Membership { hub, member, machine: name, machine_id, secret, allow: Allow::Answer, excluded, since: None };
    membership.save(scene.store.home()).unwrap();
    machine.owner();

    let mut socket = tungstenite::accept(listener.accept().unwrap().0).unwrap();
    socket.get_ref().set_read_timeout(Some(DEADLINE)).unwrap();
    socket.send(protocol::encode(&Down::Welcome { held: Vec::new(), retention: None }, &[]).unwrap().into()).unwrap();
    let mut send = |call: Call, body: Value| {
        socket.send(protocol::encode(&Down::Call(call), body.to_string().as_bytes()).unwrap().into()).unwrap();
        loop {
            let bytes = socket.read().unwrap().into_data();
            assert!(!String::from_utf8_lossy(&bytes).contains("classified"));
            if let (Up::Reply { status, .. }, _) = protocol::decode(&bytes).unwrap() {
                return status;
            }
        }
    };
    let call = |method: &str, target: &str| Call {
        id: 0,
        not_after: i64::MAX,
        method: method.into(),
        target: target.into(),
        idempotency_key: None,
        session: Some(scene.id.clone()),
        person: "1".into(),
        name: "somebody".into(),
        role: Role::Owner,
    };
    let path = |session: &str, rest: &str| format!("/api/sessions/{session}/{rest}");
    let allow = json!({ "answer": "allow" });
    let refused = [
        (call("GET", "/api/sessions"), 403),
        (call("GET", &path(&scene.id, "events")), 403),
        (call("POST", "/api/pass"), 403),
        (call("POST", &path(&scene.id, "shares")), 403),
        (call("POST", &path(&scene.id, "keys")), 403),
        (call("GET", &path(&private, "diff")), 403),
        (Call { session: None, ..call("GET", &path(&private, "diff")) }, 403),
        (Call { session: Some(private.clone()), ..call("GET", &path(&private, "diff")) }, 404),
        (Call { not_after: clock::now() - 1, ..call("POST", &answer_path) }, 409),
        (Call { name: "rule".into(), role: Role::Commenter, ..call("POST", &answer_path) }, 400),
    ];
    for (call, status) in refused {
        let target = call.target.clone();
        assert_eq!(send(call, allow.clone()), status, "{target}");
    }
    assert_eq!(send(call("POST", &answer_path), json!({ "answer": "allow", "trust": "edit" })), 403);
    assert_eq!(send(call("POST", &answer_path), allow), 200);
    assert_eq!(machine.wait_for_event(&scene.id, "permission_answer", "")["by"], "dev");
}
