//! The limits whose real values would make a test slow. Each test lowers one, and plays the server itself.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::time::Duration;

use crate::limits::Limits;
use crate::relay::Relay;

const SHORT: Duration = Duration::from_millis(100);
const TEST_TIMEOUT: Duration = Duration::from_secs(25);
const GET: &str = "GET / HTTP/1.1\r\n\r\n";
const CHUNKED: &str = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";

struct Front {
    address: SocketAddr,
    server: TcpListener,
}

impl Front {
    fn start(limits: Limits) -> Self {
        let [listener, server] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let (address, port) = (listener.local_addr().unwrap(), server.local_addr().unwrap().port());
        super::start(listener, None, Relay::new(limits, move || Some(port))).unwrap();
        Self { address, server }
    }

    fn send(&self, request: &str) -> TcpStream {
        let mut client = TcpStream::connect(self.address).unwrap();
        client.set_read_timeout(Some(TEST_TIMEOUT)).unwrap();
        client.write_all(request.as_bytes()).unwrap();
        client
    }

    /// The next request that reaches the server: its head, and the connection.
    fn receive(&self) -> (Vec<String>, BufReader<TcpStream>) {
        let stream = self.server.accept().unwrap().0;
        stream.set_read_timeout(Some(TEST_TIMEOUT)).unwrap();
        stream.set_write_timeout(Some(TEST_TIMEOUT)).unwrap();
        let mut reader = BufReader::new(stream);
        ((&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect(), reader)
    }
}

/// Everything up to the end of the connection. It fails if the connection stays open.
fn rest(stream: impl Read) -> String {
    std::io::read_to_string(stream).unwrap()
}

#[test]
fn the_server_gets_an_ascii_head_with_one_length_and_no_hop_by_hop_headers() {
    let front = Front::start(Limits::BEHIND_PROXY);
    let _client = front.send(
        "POST http://other/é?a=b HTTP/1.1\r\nOrigin: é\r\nTE: chunked\r\nConnection: upgrade\r\nUpgrade: h2c\r\n\
         Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n1;x=y\r\n!\r\n0\r\nLate: x\r\n\r\nGET /second HTTP/1.1\r\n\r\n",
    );
    let (mut head, mut server) = front.receive();
    head.sort();
    assert_eq!(head, ["Connection: close", "Content-Length: 3", "Origin: %C3%A9", "POST /%C3%A9?a=b HTTP/1.1"]);
    let mut body = [0; 3];
    server.read_exact(&mut body).unwrap();
    server.get_mut().write_all(b"HTTP/1.1 204 No Content\r\n\r\n").unwrap();
    assert_eq!((&body, &*rest(server)), (b"hi!", ""));
    assert!(rest(front.send("CONNECT localhost:1 HTTP/1.1\r\n\r\n")).contains(" 400 "));
}

#[test]
fn a_stalled_body_is_refused_and_frees_the_server() {
    let front = Front::start(Limits { body_timeout: SHORT, ..Limits::BEHIND_PROXY });
    for request in ["POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\nhalf", &format!("{CHUNKED}9\r\nhalf")] {
        assert!(rest(front.send(request)).contains(" 408 "));
    }
    assert_eq!(rest(front.receive().1), "half");
}

#[test]
fn a_client_that_leaves_or_a_server_that_never_answers_frees_both_connections() {
    let front = Front::start(Limits::WIFI);
    let client = front.send(GET);
    let server = front.receive().1;
    drop(client);
    assert_eq!(rest(server), "");

    let front = Front::start(Limits { server_timeout: SHORT, ..Limits::WIFI });
    assert!(rest(front.send(GET)).contains(" 504 "));
    assert!(rest(front.server.accept().unwrap().0).starts_with("GET"));
}

#[test]
fn a_client_that_stops_reading_is_dropped() {
    let front = Front::start(Limits { body_timeout: SHORT, max_stall: SHORT, ..Limits::WIFI });
    let _client = front.send(GET);
    let mut server = front.receive().1.into_inner();
    server.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 100000000000\r\n\r\n").unwrap();
    let error = std::io::copy(&mut std::io::repeat(0), &mut server).unwrap_err();
    assert_ne!(error.kind(), std::io::ErrorKind::WouldBlock, "the front kept the connection");
}

#[test]
fn chunked_bodies_share_a_memory_limit() {
    let front = Front::start(Limits { chunked_bytes: 4, ..Limits::BEHIND_PROXY });
    let _first = front.send(&format!("{CHUNKED}3\r\none\r\n0\r\n\r\n"));
    let _server = front.receive();
    assert!(rest(front.send(&format!("{CHUNKED}3\r\ntwo\r\n0\r\n\r\n"))).contains(" 503 "));
}

#[test]
fn requests_are_counted_by_the_address_that_the_proxy_appended() {
    let front = Front::start(Limits { per_address: 1, ..Limits::BEHIND_PROXY });
    let from = |addresses: &str| front.send(&format!("GET / HTTP/1.1\r\nX-Forwarded-For: {addresses}\r\n\r\n"));
    let _waiting = ["192.0.2.1", "192.0.2.1, 192.0.2.2", "2001:db8::1"].map(|address| (from(address), front.receive()));
    for same in ["192.0.2.9, 192.0.2.1", "::ffff:192.0.2.2", "2001:db8::2"] {
        assert!(rest(from(same)).contains(" 429 "), "{same}");
    }
}

#[test]
fn surplus_and_silent_connections_are_closed() {
    let front = Front::start(Limits { connections: 2, head_timeout: TEST_TIMEOUT * 2, ..Limits::BEHIND_PROXY });
    let _waiting = [(); 2].map(|()| (front.send(GET), front.receive()));
    assert_eq!(rest(front.send("")), "");

    let front = Front::start(Limits { head_timeout: SHORT, ..Limits::BEHIND_PROXY });
    assert_eq!([front.send(""), front.send("GET / HT")].map(rest), ["", ""]);
}
