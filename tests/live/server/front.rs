//! The HTTPS front, bound to loopback in place of a Wi-Fi address.

use std::io::Write;
use std::net::TcpStream;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::*;

struct Front {
    route: Value,
    certificate: CertificateDer<'static>,
}

impl Front {
    /// It and the server run under a memory cap.
    fn open(world: &World) -> Self {
        let route = world.shell(&format!("{MEMORY_CAP}; live phone --listen 127.0.0.1 --json")).json().remove(0);
        let kept: Value = serde_json::from_str(&world.read(world.live_home.join("certificate.json")).unwrap()).unwrap();
        Self { route, certificate: CertificateDer::from_pem_slice(field(&kept, "pem").as_bytes()).unwrap() }
    }

    fn url(&self) -> &str {
        field(&self.route, "url")
    }

    /// A client that trusts the front's certificate and no other.
    fn client(&self) -> Client {
        let roots = RootCerts::new_with_certs(&[Certificate::from_der(&self.certificate).to_owned()]);
        let agent = Client::config().tls_config(TlsConfig::builder().root_certs(roots).build()).build().into();
        Client { url: self.url().into(), token: None, agent }
    }

    fn try_raw(&self, bytes: &str) -> std::io::Result<StreamOwned<ClientConnection, TcpStream>> {
        let mut roots = RootCertStore::empty();
        roots.add(self.certificate.clone()).unwrap();
        let config = ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
        let tls = ClientConnection::new(config.with_no_client_auth().into(), "127.0.0.1".try_into().unwrap()).unwrap();
        let mut stream = StreamOwned::new(tls, connect(self.url()));
        stream.write_all(bytes.as_bytes()).and_then(|()| stream.flush()).map(|()| stream)
    }
}

#[test]
fn a_phone_pairs_answers_and_is_revoked_over_https() {
    let world = World::new();
    let (front, mut asking) = (Front::open(&world), ask(&world, "touch made"));
    let link = field(&front.route, "link");
    assert_eq!(front.route["fingerprint"], format!("{:x}", Sha256::digest(&front.certificate)));
    let pairing = json!({ "code": from_fragment(link, "code"), "name": "phone" });
    let paired =
        front.client().try_send("POST", "/api/sign-in", &[("Origin", front.url())], pairing.to_string().as_bytes());
    let phone = front.client().with_token(Some(field(&paired.unwrap().ok(), "token")));
    front.client().send("POST", "/api/sign-in", pairing).refused(401, "has been used");

    let picture = vec![7; 3 << 20];
    let attached = phone.try_send("POST", &asking.path("/attachments"), &[("Expect", "100-continue")], &picture);
    assert_eq!(std::fs::read(field(&attached.unwrap().ok(), "path")).unwrap(), picture);
    assert_eq!(phone.send("HEAD", "/", Value::Null).status, 200);
    front.client().try_send("POST", &asking.path("/attachments"), &[], &picture).unwrap().refused(401, "not signed in");
    phone.post(&asking.answer_path(), json!({ "answer": "allow" }));
    assert!(asking.gate.wait().code == 0 && world.exists("made"));

    assert!(world.try_live(&["true"]).stderr.contains(&format!("{}/s/", front.url())));
    let share = world.live(&["share", &asking.session]);
    assert!(share.starts_with(front.url()) && from_fragment(&share, "fp") == front.route["fingerprint"]);
    assert!(world.live(&["watch", share.trim()]).contains("by owner"));
    let other_pin = share.replace(field(&front.route, "fingerprint"), &"0".repeat(64));
    world.try_live(&["watch", other_pin.trim()]).refused("certificate");
    world.try_live(&["phone", "--listen", "wifi"]).refused("give it as");
    let again = world.try_live(&["phone"]);
    assert!(again.stdout.contains('▄') && again.stdout.contains(front.url()), "{again:?}");
    assert!(again.stdout.lines().count() <= 24, "{again:?}");
    assert!(again.stderr.contains("fingerprint") && again.stderr.contains("trusted certificate"), "{again:?}");

    // After a restart of the machine the route comes back with the server, as it was.
    let running = [world.processes_named("live-front"), world.processes_named("live-serve")].concat();
    running.iter().for_each(|id| live_os::process::signal(*id, rustix::process::Signal::KILL));
    wait_until("their end", || running.iter().all(|id| live_os::process::describe(*id).is_none()));
    let owner = world.owner();
    wait_for_answer(&phone);

    let poll = asking.poll(&phone);
    let device = world.try_live(&["phone", "--list", "--json"]).json().remove(0);
    assert_eq!(device["name"], "phone");
    world.live(&["phone", "--revoke", field(&device, "id")]);
    assert_eq!(poll.join().unwrap().status, 401);

    world.live(&["phone", "--off"]);
    wait_until("the front's end", || world.processes_named("live-front").is_empty());
    assert!(world.try_live(&["true"]).stderr.contains(&format!("{}/s/", owner.url)));
}

#[test]
fn the_front_limits_headers_bodies_time_and_connections() {
    let world = World::new();
    let front = Front::open(&world);
    let status = |rest: &str| {
        let request = format!("POST /api/sign-in HTTP/1.1\r\nHost: localhost\r\n{rest}\r\n\r\n");
        status_line(&mut front.try_raw(&request).unwrap())
    };
    assert!(status(&format!("Long: {}", "x".repeat(70_000))).contains(" 431 "));
    assert!(status(&["Many: x"; 200].join("\r\n")).contains(" 431 "));
    assert!(status("Content-Length: 100000000000000").contains(" 413 "));
    assert!(status("Content-Length: 1\r\nContent-Length: 2").contains(" 400 "));
    assert!(status("Transfer-Encoding: chunked").contains(" 411 "));

    // Clients that say nothing, until there is no room for another. The server itself stays open.
    let mut silent = Vec::new();
    wait_until("the limit on connections", || {
        silent.extend((0..30).map(|_| connect(front.url())));
        front.try_raw("GET").is_err()
    });
    world.owner().get("/api/me");
    drop(silent.split_off(4));
    let mut dripping = wait_for("room", || front.try_raw("GET / HTTP/1.1\r\nSlow: ").ok());
    wait_until("the end of a head that never ends", || {
        dripping.write_all(b"x").and_then(|()| dripping.flush()).is_err()
    });
    assert!(silent.iter_mut().all(|stream| status_line(stream).is_empty()));
    assert_eq!(front.client().send("GET", "/", Value::Null).status, 200);
}

#[test]
fn the_front_sends_nothing_to_a_stranger_on_the_servers_port() {
    let world = World::new();
    let (front, owner) = (Front::open(&world), world.owner());
    // While this is held, the front cannot start a new server.
    let _no_restart = live_os::lock::Lock::take(&world.live_home.join("server-change.lock"), DEADLINE).unwrap();
    kill_server(&world);
    let stranger = wait_for("the port", || std::net::TcpListener::bind(&owner.url["http://".len()..]).ok());
    wait_until("the lock's release", || live_session::server::running(world.store().home()).is_none());
    front.client().send("GET", "/", Value::Null).refused(502, "restarting");
    stranger.set_nonblocking(true).unwrap();
    assert!(stranger.accept().is_err());
}

#[test]
fn an_abandoned_poll_frees_its_connection() {
    let world = World::new();
    let (front, asking, owner) = (Front::open(&world), ask(&world, "true"), world.owner());
    let (path, token) = (asking.path("/events?after=99&wait=55"), owner.token.unwrap());
    let mut poll = front
        .try_raw(&format!("GET {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\r\n"))
        .unwrap();
    poll.sock.shutdown(std::net::Shutdown::Write).unwrap();
    assert_eq!(status_line(&mut poll), "", "it is closed before the poll's end would bring a reply");
}
