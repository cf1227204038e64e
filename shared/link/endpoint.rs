//! Reaching a hub: over TLS, through a proxy if there is one, and over plain HTTP only on loopback.

use std::io::{Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use live_model::text;
use live_os::endpoints::is_loopback;
use live_os::env;
use percent_encoding::percent_decode_str;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ureq::http::{Request, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Proxy, ProxyProtocol};

const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_PROXY_REPLY_BYTES: usize = 16 << 10;
/// What to do about a certificate that rustls refuses, by the name of its error.
const CURES: [(&str, &str); 2] = [
    ("UnknownIssuer", "to trust its certificate, join with --ca FILE"),
    // `openssl req -x509` marks a certificate so by default.
    (
        "CaUsedAsEndEntity",
        "its certificate is marked as an authority's; make one with `-addext basicConstraints=CA:FALSE`",
    ),
];

pub trait Stream: Read + Write + Send {}

impl<T: Read + Write + Send> Stream for T {}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Endpoint {
    /// The hub's origin.
    pub url: String,
    /// The certificates to trust in place of the public authorities, as PEM.
    ca: Option<String>,
    /// The proxy at the time of joining. A server that a service manager starts has no such variable.
    proxy: Option<String>,
}

/// The certificates in `pem`, or else the public authorities.
pub fn trusted_roots(pem: Option<&str>) -> Result<RootCertStore> {
    let Some(pem) = pem else { return Ok(RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.into() }) };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem.as_bytes()).flatten());
    ensure!(!roots.is_empty(), "the file of certificates to trust holds none in PEM form");
    Ok(roots)
}

impl Endpoint {
    pub fn new(url: &str, ca: Option<String>) -> Result<Self> {
        let uri: Uri = url.parse().ok().context("that is not a hub's link")?;
        let (Some(scheme @ ("http" | "https")), Some(authority)) = (uri.scheme_str(), uri.authority()) else {
            bail!("a hub's link starts with https://");
        };
        ensure!(!authority.as_str().contains('@'), "a link has no user name before its host");
        trusted_roots(ca.as_deref())?;
        let proxy = Proxy::try_from_env().filter(|proxy| scheme == "https" && !proxy.is_no_proxy(&uri));
        let named = ["HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"].into_iter().find_map(env::text);
        let endpoint = Self { url: format!("{scheme}://{authority}"), ca, proxy: proxy.and(named) };
        endpoint.uri().map(|_| endpoint)
    }

    /// Checked at each use, since the settings file can be edited.
    fn uri(&self) -> Result<Uri> {
        let uri: Uri = self.url.parse()?;
        ensure!(
            uri.scheme_str() == Some("https") || is_loopback(&uri),
            "{} is plain HTTP, which would show your sessions to the network; a hub that is not on loopback needs https",
            self.url
        );
        Ok(uri)
    }

    fn proxy(&self) -> Result<Option<Proxy>> {
        let proxy = self.proxy.as_deref().map(Proxy::new).transpose().ok().context("HTTPS_PROXY is not a URL")?;
        let is_http = |proxy: &Proxy| proxy.protocol() == ProxyProtocol::Http;
        ensure!(proxy.as_ref().is_none_or(is_http), "the proxy for a hub must be an http:// one");
        Ok(proxy)
    }

    /// Makes a request to `/api/PATH`, and gives the reply's body.
    pub fn call(&self, method: &str, path: &str, bearer: Option<&str>, body: &Value) -> Result<Value> {
        let url = &self.url;
        self.uri()?;
        let mut config = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0);
        if let Some(pem) = &self.ca {
            let certificates = CertificateDer::pem_slice_iter(pem.as_bytes()).flatten();
            let certificates = Vec::from_iter(certificates.map(|der| Certificate::from_der(&der).to_owned()));
            config =
                config.tls_config(TlsConfig::builder().root_certs(RootCerts::new_with_certs(&certificates)).build());
        }
        let agent: ureq::Agent = config.timeout_global(Some(TIMEOUT * 2)).proxy(self.proxy()?).build().into();
        let mut request = Request::builder().method(method).uri(format!("{url}/api/{path}"));
        if let Some(bearer) = bearer {
            request = request.header("Authorization", format!("Bearer {bearer}"));
        }
        let sent = match body {
            Value::Null => agent.run(request.body(())?),
            body => agent.run(request.header("Content-Type", "application/json").body(body.to_string())?),
        };
        let failure = sent.as_ref().err().map(ToString::to_string).unwrap_or_default();
        let cure = CURES.iter().find(|(cause, _)| failure.contains(cause)).map(|(_, cure)| format!(" ({cure})"));
        let cure = cure.unwrap_or_default();
        let mut response = sent.with_context(|| format!("cannot reach {url}{cure}"))?;
        let reply = response.body_mut().read_to_vec().with_context(|| format!("cannot reach {url}"))?;
        ensure!(response.status().is_success(), refusal(url, response.status().as_u16(), &reply));
        serde_json::from_slice(&reply).with_context(|| format!("{url} does not answer as a hub does"))
    }

    /// Opens a connection to the hub. Gives its socket too, for waiting on it and closing it.
    pub(crate) fn dial(&self) -> Result<(TcpStream, Box<dyn Stream>)> {
        let uri = self.uri()?;
        let (host, is_tls) = (uri.host().unwrap_or_default(), uri.scheme_str() == Some("https"));
        let port = uri.port_u16().unwrap_or(if is_tls { 443 } else { 80 });
        let socket = match self.proxy()? {
            Some(proxy) => tunnel(&proxy, &format!("{host}:{port}")).context("the proxy failed")?,
            None => connect(host, port)?,
        };
        let stream = socket.try_clone()?;
        if !is_tls {
            return Ok((socket, Box::new(stream)));
        }
        let config = ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
        let config =
            config.with_safe_default_protocol_versions()?.with_root_certificates(trusted_roots(self.ca.as_deref())?);
        let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned())?;
        let connection = ClientConnection::new(Arc::new(config.with_no_client_auth()), name)?;
        Ok((socket, Box::new(StreamOwned::new(connection, stream))))
    }
}

/// What the hub, or a proxy before it, has said in a reply that is no success.
pub fn refusal(url: &str, status: u16, body: &[u8]) -> String {
    let said =
        serde_json::from_slice::<Value>(body).ok().and_then(|json| Some(text::one_line(json["error"].as_str()?, 300)));
    said.unwrap_or_else(|| format!("{url} answered with status {status}"))
}

fn connect(host: &str, port: u16) -> Result<TcpStream> {
    let mut outcome = Err(std::io::ErrorKind::AddrNotAvailable.into());
    for address in (host.trim_matches(['[', ']']), port).to_socket_addrs()? {
        outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, TIMEOUT));
    }
    let socket = outcome?;
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(TIMEOUT))?;
    socket.set_write_timeout(Some(crate::protocol::SILENCE))?;
    Ok(socket)
}

fn tunnel(proxy: &Proxy, target: &str) -> Result<TcpStream> {
    let mut socket = connect(proxy.host(), proxy.port())?;
    let credentials = proxy.username().map(|user| {
        let pair = format!("{user}:{}", proxy.password().unwrap_or_default());
        format!("Proxy-Authorization: Basic {}\r\n", BASE64_STANDARD.encode(Vec::from_iter(percent_decode_str(&pair))))
    });
    let head = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{}\r\n", credentials.unwrap_or_default());
    socket.write_all(head.as_bytes())?;
    let mut reply = Vec::new();
    // One byte at a time, since what follows the head belongs to TLS.
    while !reply.ends_with(b"\r\n\r\n") && reply.len() < MAX_PROXY_REPLY_BYTES {
        let mut byte = [0];
        socket.read_exact(&mut byte)?;
        reply.extend(byte);
    }
    let reply = String::from_utf8_lossy(&reply);
    let status = reply.lines().next().unwrap_or_default();
    ensure!(status.split(' ').nth(1) == Some("200"), "it answered {}", text::one_line(status, 100));
    Ok(socket)
}
