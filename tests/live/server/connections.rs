//! Raw connections to the server, which runs under a memory cap. `front.rs` has the limits on heads and slow clients.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};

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
fn endless_and_malformed_requests_are_refused() {
    let world = World::new();
    let (owner, server) = (capped_owner(&world), server_process(&world));
    let chunk = format!("10000\r\n{}\r\n", "x".repeat(0x10000));
    let cases = [
        ("/api/sign-in", "Transfer-Encoding: chunked", " 413 "),
        ("/api/push", "Transfer-Encoding: chunked", " 401 "),
        ("/api/sign-in", "Content-Length: 100000000000000", " 413 "),
        ("/api/sign-in", "Content-Length: 5\r\nTransfer-Encoding: chunked", " 400 "),
        ("/api/<", "Content-Length: 100000000000000", " 400 "),
    ];
    for (path, headers, status) in cases {
        let mut stream = send(&owner, &format!("POST {path} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n\r\n"));
        let (mut sending, chunk) = (stream.try_clone().unwrap(), chunk.clone());
        let sender = std::thread::spawn(move || while sending.write_all(chunk.as_bytes()).is_ok() {});
        assert!(status_line(&mut stream).contains(status), "{path} {headers}");
        let _ = stream.shutdown(Shutdown::Both);
        sender.join().unwrap();
    }
    owner.get("/api/me");
    assert_eq!(server_process(&world), server);
}

#[test]
fn a_body_that_is_cut_off_or_outlasts_its_access_is_not_acted_on() {
    let world = World::new();
    let (asking, owner) = (ask(&world, "true"), capped_owner(&world));
    let (commenter, share) = guest(&world, &asking.session, "commenter");
    let message = format!("{:2000}", r#"{"id": "1", "text": "hi"}"#);
    let begin = |length: usize| {
        let (path, token) = (asking.path("/messages"), commenter.token.as_ref().unwrap());
        let headers = format!("Authorization: Bearer {token}\r\nContent-Length: {length}\r\nExpect: 100-continue");
        let mut stream = send(&owner, &format!("POST {path} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n\r\n"));
        assert!(status_line(&mut stream).contains(" 100 "), "the server asks for the body once the token is checked");
        stream
    };
    let finish = |mut stream: TcpStream| {
        stream.write_all(message.as_bytes()).unwrap();
        stream.shutdown(Shutdown::Write).unwrap();
        status_line(&mut stream)
    };
    assert!(finish(begin(message.len() + 1)).contains(" 400 "));
    let slow = begin(message.len());
    owner.send("DELETE", &format!("/api/access/{share}"), Value::Null).ok();
    assert!(finish(slow).contains(" 401 "));
    assert!(texts(&world.log(&asking.session), "message").is_empty());
}

#[test]
fn a_server_that_runs_out_of_descriptors_is_replaced() {
    let world = World::new();
    let printed = world.shell("ulimit -n 64; live token --json").json().remove(0);
    let (owner, server) = (Client::new(field(&printed, "url"), Some(field(&printed, "token"))), server_process(&world));
    let _asking = ask(&world, "true");
    let _idle = Vec::from_iter((0..64).filter_map(|_| TcpStream::connect(&owner.url["http://".len()..]).ok()));
    wait_until("a new server", || server_process(&world) != server);
    wait_for_answer(&owner);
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
        format!("POST {messages} HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"),
        format!("{:x}\r\n{smuggled}\r\n0\r\n\r\n", smuggled.len()),
        format!("HEAD / HTTP/1.1\r\n{signed}\r\n\r\n"),
        format!("GET /api/me HTTP/1.0\r\n{signed}\r\n\r\n"),
    ];
    let mut replies = String::new();
    send(&owner, &requests.concat()).read_to_string(&mut replies).unwrap();
    let statuses = Vec::from_iter(replies.split("HTTP/1.").skip(1).map(|reply| &reply[2..5]));
    assert!(statuses == ["200", "401", "401", "200", "200"] && !replies.contains("<html"), "{replies}");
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
