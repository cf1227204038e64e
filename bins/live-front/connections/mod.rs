//! Accepting connections and serving HTTP/1.1 on them, with hyper on one thread.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use rustls::ServerConfig;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;

use crate::deadline::Deadline;
use crate::limits::{AddressPermits, MAX_HEAD_BYTES, MAX_HEADERS};
use crate::relay::Relay;

const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);
/// How long unread input is discarded before closing. Closing at once would send a reset, and lose the error reply.
const LINGER: Duration = Duration::from_secs(1);

/// Serves `listener` on a new thread until the process ends.
pub fn start(listener: std::net::TcpListener, tls: Option<ServerConfig>, relay: Relay) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
    let tls = tls.map(|config| TlsAcceptor::from(Arc::new(config)));
    std::thread::spawn(move || runtime.block_on(accept(listener, tls, Arc::new(relay))));
    Ok(())
}

/// A connection over a limit is closed at once.
async fn accept(listener: TcpListener, tls: Option<TlsAcceptor>, relay: Arc<Relay>) {
    let limits = relay.limits;
    let connections = Arc::new(Semaphore::new(limits.connections));
    // A proxy's connections all have one address, so the relay counts their requests instead.
    let addresses = AddressPermits::new(if limits.behind_proxy { limits.connections } else { limits.per_address });
    loop {
        let Ok((stream, peer)) = listener.accept().await else {
            // Probably out of file descriptors, until some clients leave.
            tokio::time::sleep(ACCEPT_RETRY_DELAY).await;
            continue;
        };
        if let Some(permits) = Arc::clone(&connections).try_acquire_owned().ok().zip(addresses.try_acquire(peer.ip())) {
            let (tls, relay) = (tls.clone(), Arc::clone(&relay));
            tokio::spawn(async move {
                serve(stream, tls, &relay).await;
                drop(permits);
            });
        }
    }
}

async fn serve(stream: TcpStream, tls: Option<TlsAcceptor>, relay: &Relay) {
    let _ = stream.set_nodelay(true);
    let Some(tls) = tls else { return serve_http(stream, relay).await };
    if let Ok(Ok(stream)) = timeout(relay.limits.head_timeout, tls.accept(stream)).await {
        serve_http(stream, relay).await;
    }
}

async fn serve_http(mut stream: impl AsyncRead + AsyncWrite + Unpin, relay: &Relay) {
    let reply_deadline = &Deadline::for_body(&relay.limits);
    let service = service_fn(|request| async { Ok::<_, Infallible>(relay.respond(request, reply_deadline).await) });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(relay.limits.head_timeout)
        .max_header_size(MAX_HEAD_BYTES)
        .max_headers(MAX_HEADERS)
        .max_buf_size(MAX_HEAD_BYTES)
        .title_case_headers(true)
        // A proxy could send a request on an idle connection just as we close it, and would answer 502.
        .keep_alive(!relay.limits.behind_proxy)
        .serve_connection(TokioIo::new(&mut stream), service);
    reply_deadline.run(connection).await;
    let linger = async {
        let _ = stream.shutdown().await;
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
    };
    let _ = timeout(LINGER, linger).await;
}

#[cfg(test)]
mod tests;
