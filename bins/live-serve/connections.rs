//! Accepting connections, on a thread each. However many are opened without a token, one with a token gets in.

use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use live_os::http::{Client, Timed};
use live_os::sync::locked;

use crate::app::App;
use crate::dispatch;

/// Past this, the one that has been idle longest is closed. `limits.rs` lets guests keep far fewer busy.
const MAX_CONNECTIONS: usize = 4096;
/// Of those that have never shown a token. Past this, the oldest is closed.
const MAX_STRANGERS: usize = 256;
/// A connection gets this long to show its token. Newer ones wait meanwhile, in the system's queue.
const GRACE: Duration = Duration::from_secs(1);
const LOOK_AGAIN: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, PartialEq)]
enum State {
    Stranger,
    /// With a request that has a token.
    Busy,
    Idle,
}

struct Connection {
    stream: Arc<TcpStream>,
    /// What it is, and since when.
    state: Mutex<(State, Instant)>,
}

impl Connection {
    fn enter(&self, state: State) {
        *locked(&self.state) = (state, Instant::now());
    }

    fn serve(&self, app: &App) {
        let mut client = Some(Client::new(Timed::new(Arc::clone(&self.stream))));
        while let Some(mut request) = client.and_then(Client::next_request) {
            // It is kept until the reply is sent, so that one who reads slowly has no more of them.
            let mut seat = None;
            let reply = dispatch::respond(app, &mut request, |access| {
                seat = Some(app.limits.seat(access)?);
                self.enter(State::Busy);
                Ok(())
            });
            let headers = reply.headers.iter().map(|(name, value)| (*name, value.as_str()));
            client = request.respond(reply.status, headers, (reply.body.len() as u64, &*reply.body));
            if seat.is_some() {
                self.enter(State::Idle);
            }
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
                Arc::new(Connection { stream: stream.into(), state: (State::Stranger, Instant::now()).into() });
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
    let in_state = |wanted: State| {
        let all = open.iter().filter_map(Weak::upgrade).map(|connection| {
            let (state, since) = *locked(&connection.state);
            (state, since, connection)
        });
        all.filter(move |(state, ..)| *state == wanted)
    };
    let oldest = |wanted: State| in_state(wanted).min_by_key(|(_, since, _)| *since);
    let closing = if in_state(State::Stranger).count() >= MAX_STRANGERS {
        oldest(State::Stranger).filter(|(_, since, _)| since.elapsed() >= GRACE)
    } else if open.len() >= MAX_CONNECTIONS {
        oldest(State::Idle)
    } else {
        return true;
    };
    let Some((.., closing)) = closing else { return false };
    let _ = closing.stream.shutdown(Shutdown::Both);
    open.retain(|connection| connection.as_ptr() != Arc::as_ptr(&closing));
    true
}
