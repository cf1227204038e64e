//! A machine's end of the link. One thread receives, and any may send.

use std::io::ErrorKind;
use std::net::{Shutdown, TcpStream};
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use live_model::refusal::Refusal;
use live_os::sync::locked;
use rustix::event::{PollFd, PollFlags};
use tungstenite::client::IntoClientRequest;
use tungstenite::{Error, HandshakeError, Message, WebSocket};

use crate::endpoint::{self, Endpoint, Stream};
use crate::protocol::{self, Down, LINK_PATH, MAX_DOWN_BYTES, Up};

pub struct Socket {
    tcp: TcpStream,
    /// A TLS stream cannot be split, so the receiver waits on `tcp` and takes this lock only to read what has come.
    web: Mutex<WebSocket<Box<dyn Stream>>>,
}

impl Socket {
    /// Fails with [`Refusal::Unauthenticated`] if the hub no longer knows this machine.
    pub fn open(hub: &Endpoint, secret: &str) -> Result<Self> {
        let unreachable = || format!("cannot reach {}", hub.url);
        let (tcp, stream) = hub.dial().with_context(unreachable)?;
        let mut request = format!("{}{LINK_PATH}", hub.url.replacen("http", "ws", 1)).into_client_request()?;
        request.headers_mut().insert("Authorization", format!("Bearer {secret}").parse()?);
        match tungstenite::client::client_with_config(request, stream, Some(protocol::config(MAX_DOWN_BYTES))) {
            Ok((web, _)) => Ok(Self { tcp, web: web.into() }),
            Err(HandshakeError::Failure(Error::Http(response))) if response.status() == 401 => {
                bail!(Refusal::Unauthenticated("the hub has removed this machine, or its member".into()))
            }
            Err(HandshakeError::Failure(Error::Http(response))) => {
                bail!(endpoint::refusal(
                    &hub.url,
                    response.status().as_u16(),
                    response.body().as_deref().unwrap_or_default()
                ))
            }
            Err(error) => Err(anyhow!("{error}")).with_context(unreachable),
        }
    }

    pub fn send(&self, message: &Up, body: &[u8]) -> Result<()> {
        let bytes = protocol::encode(message, body)?;
        let mut web = locked(&self.web);
        let sent = protocol::frames(bytes).try_for_each(|frame| web.write(frame)).and_then(|()| web.flush());
        // Half of a message may have gone, so nothing can follow it.
        sent.inspect_err(|_| self.close()).context("the link was lost")
    }

    /// The next message and its body. `None` if nothing has come for `timeout`.
    pub fn receive(&self, timeout: Duration) -> Result<Option<(Down, Vec<u8>)>> {
        loop {
            let read = {
                let mut web = locked(&self.web);
                self.tcp.set_nonblocking(true)?;
                let read = web.read();
                self.tcp.set_nonblocking(false)?;
                read
            };
            match read {
                Ok(Message::Binary(bytes)) => {
                    let (message, body) =
                        protocol::decode(&bytes).context("the hub sent what this live cannot read")?;
                    return Ok(Some((message, body.into())));
                }
                Ok(_) => {}
                Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => {
                    let (mut watched, timeout) = ([PollFd::new(&self.tcp, PollFlags::IN)], timeout.try_into()?);
                    if rustix::io::retry_on_intr(|| rustix::event::poll(&mut watched, Some(&timeout)))? == 0 {
                        return Ok(None);
                    }
                }
                Err(error) => return Err(error).context("the link was lost"),
            }
        }
    }

    /// Makes every call fail, in any thread.
    pub fn close(&self) {
        let _ = self.tcp.shutdown(Shutdown::Both);
    }
}
