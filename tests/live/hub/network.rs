//! TLS, proxies, and plain HTTP.

use std::io::{BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc;

use super::*;

/// Copies between two sockets until either ends.
pub fn splice(one: &TcpStream, other: &TcpStream) {
    for (from, to) in [(one, other), (other, one)] {
        let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
        let _ = to.set_nodelay(true);
        std::thread::spawn(move || {
            let _ = std::io::copy(&mut from, &mut to);
            let _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
        });
    }
}

#[test]
fn a_machine_links_over_tls_through_a_proxy_and_never_in_the_clear() {
    let mut machine = World::new();
    let made = rcgen::generate_simple_self_signed(["hub.test".to_owned()]).unwrap();
    let [certificate, key] = [("cert.pem", made.cert.pem()), ("key.pem", made.signing_key.serialize_pem())]
        .map(|(name, pem)| machine.write(name, pem).to_string_lossy().into_owned());
    let hub = Hub::start(Storage::Sqlite, &["--cert", &certificate, "--key", &key, "--url", "https://hub.test"]);

    // Only this proxy knows the name, and it leads to the test's own hub whatever it is asked for.
    let (proxy, (asked, heads)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    machine.set("HTTPS_PROXY", format!("http://user:pass@{}", proxy.local_addr().unwrap()));
    let target = hub.url.strip_prefix("https://").unwrap().to_owned();
    std::thread::spawn(move || {
        for mut client in proxy.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let _ = asked.send(Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n"));
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            splice(&client, &TcpStream::connect(&target).unwrap());
        }
    });

    let link = hub.invite("dev");
    machine.try_live(&["hub", "join", &link.replace("https:", "http:"), "--dry-run"]).refused("plain HTTP");
    machine.try_live(&["hub", "join", &link]).refused("to trust its certificate, join with --ca FILE");
    machine.live(&["hub", "join", &link, "--ca", &certificate]);
    assert_eq!(machine.hub_status()["online"], true);
    let scene = machine.scene("work");
    scene.add([json!({ "kind": "reply", "text": "over TLS ".repeat(50_000) })]);
    wait_until("the event", || hub.events_holding("over TLS") == 1);
    let heads = Vec::from_iter(heads.try_iter());
    let is_right = |head: &String| head.starts_with("CONNECT hub.test:443 ") && head.contains("Basic dXNlcjpwYXNz");
    assert!(heads.len() == 3 && heads.iter().all(is_right), "{heads:?}");
}

#[test]
fn a_certificate_that_is_marked_as_an_authoritys_is_refused_with_the_cure() {
    let (machine, key) = (World::new(), rcgen::KeyPair::generate().unwrap());
    let mut marked = rcgen::CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    marked.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    let [certificate, key] = [("cert.pem", marked.self_signed(&key).unwrap().pem()), ("key.pem", key.serialize_pem())]
        .map(|(name, pem)| machine.write(name, pem).to_string_lossy().into_owned());
    let hub = Hub::start(Storage::Sqlite, &["--cert", &certificate, "--key", &key]);
    machine.try_live(&["hub", "join", &hub.invite("dev"), "--ca", &certificate]).refused("basicConstraints=CA:FALSE");
}
