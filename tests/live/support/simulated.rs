//! A stand-in for a machine, which speaks the real protocol and has no log. Tests use it to misbehave, and benchmarks for numbers.

use anyhow::{Result, bail};
use live_link::protocol::{Current, Down, Mirrored, Up};
use live_link::{Endpoint, Socket};
use live_model::clock;
use live_model::event::{Event, NewEvent};
use live_model::hub::Allow;
use live_model::summary::Summary;
use serde_json::json;

use super::{Client, DEADLINE, field};

pub struct Simulated {
    pub socket: Socket,
    pub secret: String,
}

impl Simulated {
    /// Joins by a link, and gives the machine's secret, which is also a token of its member.
    pub fn join(link: &str) -> Client {
        let (url, code) = link.split_once("/#code=").unwrap();
        let joined = Client::new(url, None).post("/api/hub/machines", json!({ "code": code, "name": "simulated" }));
        Client::new(url, Some(field(&joined, "secret")))
    }

    pub fn link(joined: &Client) -> Self {
        let secret = joined.token.clone().unwrap();
        let socket = Socket::open(&Endpoint::new(&joined.url, None).unwrap(), &secret).unwrap();
        socket.send(&Up::Hello { allow: Allow::All, can_start: false, now: clock::now() }, &[]).unwrap();
        assert!(matches!(socket.receive(DEADLINE).unwrap(), Some((Down::Welcome { .. }, _))));
        Self { socket, secret }
    }

    /// A running session, with a notice of this text for each `seq`.
    pub fn session(id: &str, seqs: impl IntoIterator<Item = i64>, text: &str) -> Mirrored {
        let event = |seq| Event { session: id.into(), seq, at: clock::now(), content: NewEvent::notice(text).content };
        let (session, events) = (Summary::default().into_session(id.into()), seqs.into_iter().map(event).collect());
        Mirrored { session, events, current: Current::default(), stamp: None }
    }

    /// Gives the hub's reason for refusing the session, if it does. Fails if it closes the link.
    pub fn mirror(&self, session: Mirrored) -> Result<Option<String>> {
        self.socket.send(&Up::Mirror { sessions: vec![session], deleted: Vec::new() }, &[])?;
        self.stored()
    }

    pub fn stored(&self) -> Result<Option<String>> {
        loop {
            match self.socket.receive(DEADLINE)?.expect("the hub does not answer").0 {
                Down::Stored { mut refused } => return Ok(refused.pop().map(|(_, reason)| reason)),
                Down::Goodbye(reason) => bail!(reason),
                _ => {}
            }
        }
    }
}
