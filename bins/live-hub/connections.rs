//! Accepting connections, with or without TLS, and serving HTTP/1.1 on them.

use std::convert::Infallible;
use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use http_body_util::Full;
use hyper::body::Bytes;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use live_api::Api;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use crate::hub::Hub;
use crate::requests;

/// It also ends an idle connection. A proxy gives up on one after 60 s, so it never uses one that we are closing.
const HEAD_TIMEOUT: Duration = Duration::from_secs(75);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_HEAD_BYTES: usize = 64 << 10;
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);
/// How long the requests in progress get when the hub stops.
const STOP_TIMEOUT: Duration = Duration::from_secs(5);

pub fn tls(certificate: &Path, key: &Path) -> Result<TlsAcceptor> {
    let chain = CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect);
    let chain = chain.with_context(|| format!("cannot read a certificate from {}", certificate.display()))?;
    let key = PrivateKeyDer::from_pem_file(key).with_context(|| format!("cannot read a key from {}", key.display()))?;
    let config = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let config = config.with_safe_default_protocol_versions()?.with_no_client_auth().with_single_cert(chain, key);
    Ok(Arc::new(config.context("cannot use this certificate and key")?).into())
}

/// Serves until the hub stops, and its requests have ended.
pub async fn accept(hub: &Arc<Hub>, api: Arc<Api<Hub>>, listener: TcpListener, tls: Option<TlsAcceptor>) {
    let mut connections = JoinSet::new();
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            Some(_) = connections.join_next() => continue,
            () = hub.stopped() => break,
        };
        let Ok((stream, _)) = accepted else {
            // Probably out of file descriptors, until some clients leave.
            sleep(ACCEPT_RETRY_DELAY).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let (hub, api) = (Arc::clone(hub), Arc::clone(&api));
        match tls.clone() {
            None => connections.spawn(serve(hub, api, stream)),
            Some(tls) => connections.spawn(async move {
                if let Ok(Ok(stream)) = timeout(HANDSHAKE_TIMEOUT, tls.accept(stream)).await {
                    serve(hub, api, stream).await;
                }
            }),
        };
    }
    drop(listener);
    let _ = timeout(STOP_TIMEOUT, async { while connections.join_next().await.is_some() {} }).await;
}

async fn serve(hub: Arc<Hub>, api: Arc<Api<Hub>>, stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) {
    let service = service_fn(|request| async {
        let response = requests::respond(&hub, &api, request).await;
        Ok::<_, Infallible>(response.map(|body| Full::new(Bytes::from_owner(body))))
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MAX_HEAD_BYTES);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service).with_upgrades());
    tokio::select! {
        _ = &mut connection => return,
        () = hub.stopped() => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;
    use crate::db::Db;
    use crate::hub::Settings;

    /// The clock is paused, so the real time-outs pass at once.
    #[tokio::test(start_paused = true)]
    async fn silent_idle_and_stalled_connections_end_at_their_limits() {
        let folder = tempfile::tempdir().unwrap();
        let db = Db::in_folder(live_os::home::Home::at(folder.path()).unwrap()).unwrap();
        db.migrate(crate::store::MIGRATIONS).unwrap();
        let url = "http://localhost".into();
        let settings = Settings { url, url_is_given: true, retention: None, quota: 0, push_hosts: Vec::new() };
        let hub = Arc::new(Hub::new(db, settings).unwrap());
        let api = Arc::new(Api::new(Arc::clone(&hub), crate::routes::all()).unwrap());
        for (sent, status, seconds) in [
            ("", "", 75),
            ("GET /healthz HT", "", 75),
            ("GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n", "200", 75),
            ("POST /api/sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\nhalf", "400", 30),
        ] {
            let (mut client, stream) = tokio::io::duplex(1 << 16);
            tokio::spawn(serve(Arc::clone(&hub), Arc::clone(&api), stream));
            let (started, mut reply) = (tokio::time::Instant::now(), String::new());
            client.write_all(sent.as_bytes()).await.unwrap();
            client.read_to_string(&mut reply).await.unwrap();
            let found = (reply.split(' ').nth(1).unwrap_or_default(), started.elapsed().as_secs());
            assert_eq!(found, (status, seconds), "{sent:?}: {reply}");
        }
    }
}
