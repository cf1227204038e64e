//! Raw connections to the server, which runs under a memory cap.

use std::io::{Read, Write};
use std::net::TcpStream;

use super::*;

fn capped_owner(world: &World) -> Client {
    let printed = world.shell(&format!("{MEMORY_CAP}; live token --json")).json().remove(0);
    Client::new(field(&printed, "url"), Some(field(&printed, "token")))
}

fn send(owner: &Client, bytes: &str) -> TcpStream {
    let mut stream = connect(&owner.url);
    stream.write_all(bytes.as_bytes()).unwrap();
    stream
}

#[test]
fn endless_heads_and_bodies_are_refused() {
    let world = World::new();
    let (owner, server) = (capped_owner(&world), server_process(&world));
    let (chunk, line) = (format!("10000\r\n{}\r\n", "0".repeat(0x10000)), "x".repeat(0x10000));
    let cases = [
        ("/api/sign-in", "Transfer-Encoding: chunked\r\n\r\n", &*chunk, " 413 "),
        ("/api/sign-in", "Transfer-Encoding: chunked\r\n\r\n1;", &line, " 400 "),
        ("/api/push", "Transfer-Encoding: chunked\r\n\r\n", &chunk, " 401 "),
        ("/api/sign-in", "Content-Length: 100000000000000\r\n\r\n", &chunk, " 413 "),
        ("/api/sign-in", "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n", &chunk, " 400 "),
        ("/", "Long: ", &line, " 431 "),
        ("/", "", "Many: x\r\n", " 431 "),
    ];
    let senders = cases.map(|(path, rest, repeated, status)| {
        let mut stream = send(&owner, &format!("POST {path} HTTP/1.1\r\nHost: localhost\r\n{rest}"));
        let (mut sending, repeated) = (stream.try_clone().unwrap(), repeated.to_owned());
        let sender = std::thread::spawn(move || while sending.write_all(repeated.as_bytes()).is_ok() {});
        assert!(status_line(&mut stream).contains(status), "{path} {rest}");
        sender
    });
    wait_until("the connections' end", || senders.iter().all(|sender| sender.is_finished()));
    owner.get("/api/me");
    assert_eq!(server_process(&world), server);
}

#[test]
fn connections_with_no_token_give_way_to_the_owner_and_to_a_waiting_viewer() {
    live_os::process::raise_descriptor_limit();
    let world = World::new();
    let (owner, server) = (capped_owner(&world), server_process(&world));
    let asking = ask(&world, "true");
    let poll = asking.poll(&guest(&world, &asking.session, "viewer").0);
    wait_until("the viewer", || list(&owner.get(&asking.path("/events?last=0")), "watching").len() == 2);

    // More threads than fit under the cap.
    let halves =
        ["", "GET / HTTP/1.1\r\nHost", "POST /api/sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"];
    let mut stalled = Vec::from_iter((0..700).map(|number| send(&owner, halves[number % 3])));
    let newcomer = Client::new(&owner.url, owner.token.as_deref());
    newcomer.post(&asking.answer_path(), serde_json::json!({ "answer": "deny" }));
    assert_eq!(poll.join().unwrap().ok()["events"][0]["answer"], "deny");
    assert_eq!(stalled[0].read(&mut [0]).unwrap(), 0, "the oldest is closed");
    assert_eq!(server_process(&world), server);
}

#[test]
fn one_connection_carries_chunked_refused_and_pipelined_requests() {
    let world = World::new();
    let (asking, owner) = (ask(&world, "true"), capped_owner(&world));
    let signed = format!("Host: localhost\r\nAuthorization: Bearer {}", owner.token.as_ref().unwrap());
    let (messages, smuggled) = (asking.path("/messages"), "GET /api/inside-a-body HTTP/1.1\r\n\r\n");
    let requests = [
        format!("POST {messages} HTTP/1.1\r\n{signed}\r\nTransfer-Encoding: chunked\r\n\r\n"),
        "a\r\n{\"id\":\"1\",\r\nc\r\n\"text\":\"hi\"}\r\n0\r\n\r\n".into(),
        format!("POST {messages} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{smuggled}", smuggled.len()),
        format!("HEAD / HTTP/1.1\r\n{signed}\r\nConnection: upgrade\r\n\r\n"),
        format!("GET /api/me HTTP/1.0\r\n{signed}\r\n\r\n"),
    ];
    let mut replies = String::new();
    send(&owner, &requests.concat()).read_to_string(&mut replies).unwrap();
    let statuses = Vec::from_iter(replies.split("HTTP/1.1 ").skip(1).map(|reply| &reply[..3]));
    assert!(statuses == ["200", "401", "200", "200"] && !replies.contains("<html"), "{replies}");
    assert_eq!(texts(&world.log(&asking.session), "message"), ["hi"]);
}

#[test]
fn a_guests_many_idle_connections_stay_open_and_hold_no_newcomer_up() {
    live_os::process::raise_descriptor_limit();
    let world = World::new();
    let (asking, owner) = (ask(&world, "true"), capped_owner(&world));
    let token = guest(&world, &asking.session, "viewer").0.token.unwrap();
    let request = format!("GET /api/me HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\r\n");
    let open = |_| {
        let mut stream = send(&owner, &request);
        assert!(status_line(&mut stream).contains(" 200 "));
        stream
    };
    let mut idle = Vec::from_iter((0..300).map(open));
    owner.get("/api/me");
    idle[0].write_all(request.replace("1.1", "1.0").as_bytes()).unwrap();
    assert!(std::io::read_to_string(&idle[0]).unwrap().contains(" 200 OK"));
}

#[test]
fn a_head_that_trickles_in_is_refused_in_the_end() {
    let world = World::new();
    let owner = capped_owner(&world);
    let mut stream = send(&owner, "GET / HTTP/1.1\r\nHost: localhost\r\nSlow: ");
    let mut sending = stream.try_clone().unwrap();
    std::thread::spawn(move || {
        while sending.write_all(b"x").is_ok() {
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
    });
    assert!(status_line(&mut stream).contains(" 408 "));
    owner.get("/api/me");
}
