//! The hub's limits on calls, uploads, tokens and crowded JSON. They are the same on both stores.

use std::io::Write;
use std::net::TcpStream;

use live_link::protocol::{Down, Up};
use live_model::clock;

use super::*;

fn crowded_call(objects: usize) -> Value {
    json!({"kind": "tool_call", "call": "c", "tool": "t", "summary": "", "input": vec![json!({"a": 1}); objects]})
}

#[test]
fn a_busy_machine_too_many_uploads_or_tokens_and_a_crowded_message_are_refused() {
    let hub = Hub::start(Storage::Sqlite, &[]);
    let member = Simulated::join(&hub.invite("dev"));
    let machine = Simulated::link(&member);
    machine.mirror(Simulated::session("own", [1], "")).unwrap();

    let read = || member.send("GET", "/api/sessions/own/turns", Value::Null);
    let write = || member.send("POST", "/api/sessions/own/messages", json!({"id": "1", "text": "hi"}));
    let take_call = || loop {
        if let (Down::Call(call), _) = machine.socket.receive(DEADLINE).unwrap().unwrap() {
            // A sign of life, after which the hub goes on waiting for the reply.
            machine.socket.send(&Up::Beat { now: clock::now() }, &[]).unwrap();
            break call.id;
        }
    };
    std::thread::scope(|scope| {
        let reads = Vec::from_iter((0..48).map(|_| (scope.spawn(read), take_call())));
        read().refused(429, "the machine is busy");
        let writes = Vec::from_iter((0..16).map(|_| (scope.spawn(write), take_call())));
        write().refused(429, "the machine is busy");
        for (caller, call) in reads.into_iter().chain(writes) {
            machine.socket.send(&Up::Reply { call, status: 200 }, b"{}").unwrap();
            caller.join().unwrap().ok();
        }
    });

    let uploads = [(); 17].map(|()| {
        let mut stream = TcpStream::connect(hub.url.trim_start_matches("http://")).unwrap();
        let head = "POST /api/sessions/own/attachments HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 10";
        write!(stream, "{head}\r\nAuthorization: Bearer {}\r\n\r\n", machine.secret).unwrap();
        stream.set_nonblocking(true).map(|()| stream).unwrap()
    });
    let status = |stream: &TcpStream| {
        let mut start = [0; 12];
        stream.peek(&mut start).ok().map(|_| String::from_utf8_lossy(&start).into_owned())
    };
    wait_until("a refusal", || uploads.iter().any(|stream| status(stream).is_some()));
    assert_eq!(Vec::from_iter(uploads.iter().filter_map(status)), ["HTTP/1.1 429"]);

    let fill = "WITH RECURSIVE n(i) AS (SELECT count(*) + 1 FROM access UNION SELECT i + 1 FROM n WHERE i < 4999)
        INSERT INTO access (id, digest, kind, member, role, name, made_by, address, made_at)
        SELECT 'id' || i, 'digest' || i, 'token', member, role, name, made_by, address, made_at
        FROM n, access WHERE kind = 'machine'";
    hub.sqlite().execute(fill, []).unwrap();
    let share = |name: &str| member.send("POST", "/api/sessions/own/shares", json!({ "name": name }));
    share("last").ok();
    share("past").refused(429, "at most 5000");

    let mut crowded = Simulated::session("own", [2], "");
    crowded.events[0].content = serde_json::from_value(crowded_call(31_000)).unwrap();
    let closed = machine.mirror(crowded).unwrap_err();
    assert!(closed.to_string().contains("too many small JSON values"), "{closed}");
}

#[test]
fn a_machine_keeps_crowded_events_and_large_replies_within_what_its_hub_takes() {
    let (hub, machine) = (Hub::start(Storage::Sqlite, &[]), World::new());
    let scene = machine.scene("crowded");
    // As text, the first six would fit one message.
    scene.add([5000, 5000, 5000, 5000, 5000, 5500, 25_000].map(crowded_call));
    let member = hub.join(&machine, "dev", &["--allow", "all"]);
    let events = wait_for("the hub's copy", || copy(&member, &scene.id).filter(|events| events.len() > 7));
    assert_eq!(of_kind(&events, "tool_call").len(), 6);
    assert!(texts(&events, "notice")[0].contains("too large for the hub"));
    assert_eq!(list(&member, &format!("/api/sessions/{}/events?after=1", scene.id), "events").len(), 2);

    // Each of these characters takes six in JSON.
    machine.write("escapes", "\u{1}".repeat(1_400_000));
    member
        .send("GET", &format!("/api/sessions/{}/file?path=escapes", scene.id), Value::Null)
        .refused(413, "at most 8 MiB");
}
