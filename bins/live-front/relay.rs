//! One client's connection. Only whole heads, and bodies of a known length, are passed on to the server.

use std::io::{BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use live_os::home::Home;
use live_os::http::head::{self, ReplyHead, RequestHead};
use live_os::http::{Client, MAX_BODY_BYTES, Request, Timed, is_time_out, refuse};
use live_session::server;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

/// For the handshake, and the first byte of a request.
const OPENING_TIME: Duration = Duration::from_secs(10);
/// Longer than any long poll.
const SERVER_TIME: Duration = Duration::from_secs(90);
const LOOK_AT_CLIENT: Duration = Duration::from_secs(2);

pub fn serve(home: &Home, stream: TcpStream, tls: Arc<ServerConfig>) -> Result<()> {
    stream.set_nodelay(true)?;
    let mut socket = Timed::new(stream.into());
    socket.allow(OPENING_TIME);
    let mut client = Some(Client::new(StreamOwned::new(ServerConnection::new(tls)?, socket)));
    while let Some(mut request) = client.and_then(Client::next_request) {
        client = match pass_on(home, &mut request) {
            Ok((reply, body)) => request.respond(reply.status, reply.headers.end_to_end(), (reply.body_bytes, body)),
            Err(error) => request.fail(&error),
        };
    }
    Ok(())
}

/// Gives the head of the server's reply, and where its body comes from.
fn pass_on(home: &Home, request: &mut Request) -> Result<(ReplyHead, BufReader<TcpStream>)> {
    let RequestHead { method, target, headers, body_bytes, .. } = &request.head;
    let body_bytes = body_bytes.ok_or_else(|| refuse(411, "send the body with a Content-Length"))?;
    let mut upstream = connect(home).ok_or_else(|| refuse(502, "the server is restarting"))?;
    upstream.set_nodelay(true)?;

    upstream.set_write_timeout(Some(SERVER_TIME))?;
    let head = head::write(&format!("{method} {target} HTTP/1.1"), headers.end_to_end(), body_bytes, true);
    upstream.write_all(head.as_bytes())?;
    request.copy_body(MAX_BODY_BYTES, &mut upstream)?;
    await_reply(&upstream, request)?;
    let mut upstream = BufReader::new(upstream);
    Ok((head::read_reply(&mut upstream)?, upstream))
}

/// A long poll that its client has given up would hold one of that client's few places until it ends.
fn await_reply(upstream: &TcpStream, request: &mut Request) -> Result<()> {
    let started = Instant::now();
    upstream.set_read_timeout(Some(LOOK_AT_CLIENT))?;
    while upstream.peek(&mut [0]).is_err_and(|error| is_time_out(&error)) {
        ensure!(!request.is_abandoned(), "the client has gone");
        ensure!(started.elapsed() < SERVER_TIME, refuse(504, "the server does not answer"));
    }
    // macOS refuses this once the server has closed, when there is nothing left to wait for.
    let _ = upstream.set_read_timeout(Some(SERVER_TIME));
    Ok(())
}

/// Only while our own server holds its lock: otherwise its port may be a stranger's.
fn connect(home: &Home) -> Option<TcpStream> {
    TcpStream::connect((Ipv4Addr::LOCALHOST, server::running(home)?.port)).ok()
}
