//! Accepting connections, on a thread each. However many are opened without a token, one with a token gets in.

use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use live::http::{Client, Timed};
use live::sync::locked;

use crate::app::App;
use crate::dispatch;

/// Above all the requests in progress that `limits.rs` allows the guests and a token or two.
const MAX_CONNECTIONS: usize = 4096;
/// Connections that carry no request with a token. Past this, the one that has gone longest without is closed.
const MAX_UNPROVEN: usize = 256;
/// A connection gets this long to show its token. Newer ones wait meanwhile, in the system's queue.
const GRACE: Duration = Duration::from_secs(1);
const LOOK_AGAIN: Duration = Duration::from_millis(10);

struct Connection {
    stream: Arc<TcpStream>,
    unproven_since: Mutex<Option<Instant>>,
}

impl Connection {
    fn serve(&self, app: &App) {
        let mut client = Some(Client::new(Timed::new(Arc::clone(&self.stream))));
        while let Some(mut request) = client.and_then(Client::next_request) {
            // It is kept until the reply is sent, so that one who reads slowly has no more of them.
            let mut seat = None;
            let reply = dispatch::respond(app, &mut request, |access| {
                seat = Some(app.limits.seat(access)?);
                *locked(&self.unproven_since) = None;
                Ok(())
            });
            let headers = reply.headers.iter().map(|(name, value)| (*name, value.as_str()));
            client = request.respond(reply.status, headers, (reply.body.len() as u64, &*reply.body));
            locked(&self.unproven_since).get_or_insert_with(Instant::now);
        }
    }
}

pub fn accept(app: Arc<App>, listener: TcpListener) {
    // Each connection's thread owns it, so these go when the threads do.
    let mut open: Vec<Weak<Connection>> = Vec::new();
    for stream in listener.incoming() {
        while !has_room(&mut open) {
            std::thread::sleep(LOOK_AGAIN);
        }
        let started = stream.and_then(|stream| {
            // Without it a reply on a kept-alive connection stalls for 40 ms.
            stream.set_nodelay(true)?;
            let connection =
                Arc::new(Connection { stream: stream.into(), unproven_since: Some(Instant::now()).into() });
            open.push(Arc::downgrade(&connection));
            let app = Arc::clone(&app);
            std::thread::Builder::new().spawn(move || connection.serve(&app))
        });
        if started.is_err() {
            // Out of descriptors or threads, until some clients leave.
            std::thread::sleep(LOOK_AGAIN);
        }
    }
}

/// Whether another connection fits, if need be in the place of an old one.
fn has_room(open: &mut Vec<Weak<Connection>>) -> bool {
    open.retain(|connection| connection.strong_count() > 0);
    let since = |(index, connection): (usize, &Weak<Connection>)| {
        let connection = connection.upgrade()?;
        Some(((*locked(&connection.unproven_since))?, index, Arc::clone(&connection.stream)))
    };
    let unproven = Vec::from_iter(open.iter().enumerate().filter_map(since));
    if unproven.len() < MAX_UNPROVEN && open.len() < MAX_CONNECTIONS {
        return true;
    }
    let oldest = unproven.into_iter().min_by_key(|(since, ..)| *since);
    let Some((_, index, stream)) = oldest.filter(|(since, ..)| since.elapsed() >= GRACE) else { return false };
    let _ = stream.shutdown(Shutdown::Both);
    open.swap_remove(index);
    true
}
