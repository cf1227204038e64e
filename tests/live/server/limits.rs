//! Bad input and bad clients.

use std::io::Write;

use serde_json::{Value, json};

use super::*;

#[test]
fn wrong_secrets_are_rate_limited_and_the_owner_still_gets_in() {
    let world = World::new();
    let owner = world.owner();
    let wrong = owner.with_token(Some("wrong"));
    wrong.send("GET", "/api/me", Value::Null).refused(401, "wrong");
    assert!((0..200).any(|_| wrong.send("GET", "/api/me", Value::Null).status == 429));
    assert!((0..200).any(|_| wrong.send("POST", "/api/sign-in", json!({ "code": "wrong" })).status == 429));
    owner.get("/api/me");
    wrong.post("/api/sign-in", json!({ "code": from_fragment(&world.live(&["url"]), "code") }));
}

#[test]
fn oversized_bodies_are_refused_unread_and_stalled_clients_hold_nobody_up() {
    let world = World::new();
    let (asking, owner) = (ask(&world, "true"), world.owner());
    let start = |path: &str, rest: &str| {
        let (mut stream, token) = (connect(&owner.url), owner.token.as_ref().unwrap());
        write!(stream, "POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n{rest}").unwrap();
        stream
    };
    for path in ["/api/sign-in", &asking.path("/messages"), &asking.path("/attachments")] {
        assert!(status_line(&mut start(path, "Content-Length: 100000000000000\r\n\r\n")).contains(" 413 "));
    }
    let chunked = format!("Transfer-Encoding: chunked\r\n\r\n1000\r\n{}\r\n0\r\n\r\n", "x".repeat(0x1000));
    assert!(status_line(&mut start("/api/sign-in", &chunked)).contains(" 413 "));
    owner
        .send("POST", &asking.path("/messages"), json!({ "id": "1", "text": "x".repeat(300_000) }))
        .refused(413, "at most");
    for (depth, status) in [(1000, 400), (100_000, 413)] {
        owner.try_send("POST", &asking.path("/messages"), &[], &vec![b'['; depth]).unwrap().refused(status, "JSON");
    }

    let halves = ["Content-Len", "Content-Length: 5000\r\n\r\n{"];
    let _stalled = Vec::from_iter((0..40).map(|number| start(&asking.path("/messages"), halves[number % 2])));
    owner.post(&asking.answer_path(), json!({ "answer": "deny" }));
}

#[test]
fn a_guest_who_opens_too_many_polls_is_refused_and_the_owner_is_not() {
    let world = World::new();
    let (asking, owner) = (ask(&world, "true"), world.owner());
    let viewer = guest(&world, &asking.session, "viewer").0;
    // Vanished clients, which the server can only find out when their wait is over.
    let vanish = || {
        let (path, token) = (asking.path("/events?after=999&wait=55"), viewer.token.as_ref().unwrap());
        write!(connect(&owner.url), "GET {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\r\n")
            .unwrap();
    };
    wait_until("the guest's limit", || {
        (0..64).for_each(|_| vanish());
        viewer.send("GET", "/api/me", Value::Null).status == 429
    });
    owner.get("/api/me");
}

#[test]
fn a_long_list_of_sessions_comes_in_pages() {
    let world = World::new();
    let sql = r#"WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 120)
        INSERT INTO sessions (id, title, agent, command, cwd, started_at, updated_at, ended_at)
        SELECT 's' || i, iif(i % 2, 'odd', 'even'), 'sh', '[]', '/', i, i, i FROM n"#;
    drop(world.store());
    world.sql().execute(sql, []).unwrap();
    let owner = world.owner();
    for (query, step) in [("", 1), ("EVEN", 2)] {
        let mut ids: Vec<String> = Vec::new();
        loop {
            let page = owner.get(&format!("/api/sessions?q={query}&before={}", ids.last().map_or("", String::as_str)));
            assert!(list(&page, "sessions").len() <= 50);
            ids.extend(list(&page, "sessions").iter().map(|session| field(session, "id").into()));
            if page["more"] == false {
                break;
            }
        }
        assert_eq!(ids, Vec::from_iter((1..=120).rev().step_by(step).map(|number| format!("s{number}"))));
    }
}

#[test]
fn no_path_or_query_makes_the_server_fail() {
    let world = World::new();
    let (asking, owner) = (ask(&world, "true"), world.owner());
    let (viewer, server) = (guest(&world, &asking.session, "viewer").0, server_process(&world));
    let names = ["after", "before", "last", "kind", "version", "q", "archived", "wait", ""];
    #[rustfmt::skip]
    let values = [
        "", "0", "-1", "-0", "1e309", "NaN", "9223372036854775807", "-9223372036854775808", "18446744073709551615",
        "%", "%00", "%ff", "%22", "%27", "%25", "%2F", "%F0%9F%98%80", "+", "*", "=", "..", "output", "true",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    for round in 0..600 {
        let value =
            |rng: &mut fastrand::Rng| String::from_iter((0..rng.usize(1..3)).map(|_| rng.choice(values).unwrap()));
        let odd = format!("/api/sessions/{}/events", value(&mut rng));
        let path = rng.choice([&asking.path("/events"), "/api/sessions", "/api/changes", &odd]).unwrap().to_owned();
        let pairs = Vec::from_iter((0..3).map(|_| (rng.choice(names).unwrap(), value(&mut rng))));
        // With `last`, or with no version to compare, a request never waits.
        let kept = pairs.iter().filter(|(name, _)| *name != "wait" || path != "/api/changes");
        let query = String::from_iter(kept.map(|(name, value)| format!("{name}={value}&")));
        let last = if query.contains("wait=") { "last=1" } else { "" };
        let reply = [&owner, &viewer][round % 2].send("GET", &format!("{path}?{query}{last}"), Value::Null);
        assert!(matches!(reply.status, 200 | 400 | 403 | 404), "{path}?{query}: {}", reply.text());
    }
    assert_eq!(server_process(&world), server);
}
