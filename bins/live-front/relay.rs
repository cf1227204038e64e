//! Forwarding one request to `live-serve`, and its reply to the client.

use std::net::Ipv4Addr;
use std::sync::Arc;

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Channel};
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http1::{self, SendRequest};
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::sync::Semaphore;

use crate::deadline::Deadline;
use crate::headers;
use crate::limits::{AddressPermits, Limits, MAX_HEAD_BYTES};
use crate::refusal::Rejection;
use crate::upload::Upload;

type Reply = Response<BoxBody<Bytes, hyper::Error>>;

pub struct Relay {
    pub limits: Limits,
    /// Called for every request. It gives `None` while our server is down, when the port may be another program's.
    server_port: Box<dyn Fn() -> Option<u16> + Send + Sync>,
    forwarded_addresses: Arc<AddressPermits>,
    chunked_memory: Arc<Semaphore>,
}

impl Relay {
    pub fn new(limits: Limits, server_port: impl Fn() -> Option<u16> + Send + Sync + 'static) -> Self {
        Self {
            limits,
            server_port: Box::new(server_port),
            forwarded_addresses: AddressPermits::new(limits.per_address),
            chunked_memory: Arc::new(Semaphore::new(limits.chunked_bytes)),
        }
    }

    /// Starts `reply_deadline`, by which the client must have read the reply.
    pub async fn respond(&self, request: Request<Incoming>, reply_deadline: &Deadline) -> Reply {
        reply_deadline.stop();
        let reply = self.forward(request, reply_deadline.clone()).await;
        reply_deadline.start();
        reply.unwrap_or_else(|refusal| refusal.into_response().map(|body| body.map_err(|never| match never {}).boxed()))
    }

    async fn forward(&self, request: Request<Incoming>, reply_deadline: Deadline) -> Result<Reply, Rejection> {
        let (mut head, body) = request.into_parts();
        let client = headers::forwarded_address(&head.headers).filter(|_| self.limits.behind_proxy);
        let permit = client.map(|client| self.forwarded_addresses.try_acquire(client).ok_or(Rejection::TOO_MANY));
        let permit = permit.transpose()?;
        let mut upload = Upload::start(body, &self.limits, &self.chunked_memory).await?;
        headers::prepare_for_server(&mut head, upload.length)?;

        let mut server = self.connect().await.ok_or(Rejection::NO_SERVER)?;
        let (body_sender, body) = Channel::new(1);
        let reply = server.send_request(Request::from_parts(head, body));
        upload.send_to(body_sender).await?;
        let reply = tokio::time::timeout(self.limits.server_timeout, reply).await;
        let mut reply = reply.or(Err(Rejection::SLOW_SERVER))?.or(Err(Rejection::NO_SERVER))?;

        headers::remove_hop_by_hop(reply.headers_mut());
        Ok(reply.map(|body| {
            let body = body.map_frame(move |frame| {
                // The request counts against its address until the reply has been sent.
                let _held = &permit;
                reply_deadline.extend_for(frame.data_ref().map_or(0, Bytes::len));
                frame
            });
            body.boxed()
        }))
    }

    /// The connection closes when its reply is read or dropped, so a client that leaves frees it too.
    async fn connect(&self) -> Option<SendRequest<Channel<Bytes>>> {
        let connecting = TcpStream::connect((Ipv4Addr::LOCALHOST, (self.server_port)()?));
        let stream = tokio::time::timeout(self.limits.head_timeout, connecting).await.ok()?.ok()?;
        stream.set_nodelay(true).ok()?;
        let mut client = http1::Builder::new();
        client.max_buf_size(MAX_HEAD_BYTES).title_case_headers(true);
        let (sender, connection) = client.handshake(TokioIo::new(stream)).await.ok()?;
        tokio::spawn(connection);
        Some(sender)
    }
}
