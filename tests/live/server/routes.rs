//! Routes from anywhere: real nginx, and stand-ins for Tailscale and cloudflared.

use live_model::event::Body;
use serde_json::{Value, json};

use super::*;

/// Prints what `tailscale serve` prints in the foreground. Like the usual script on macOS, it leaves the work to a child.
const TAILSCALE_STAND_IN: &str = r#"#!/bin/sh
echo "$@" > "$HOME/arguments"
printf 'Available within your tailnet:\n\nhttps://laptop.tailnet.example:%s/\n|-- proxy %s\n\n' "${2#--https=}" "$3"
sleep 600; exit"#;

/// Logs what a quick tunnel logs.
const CLOUDFLARED_STAND_IN: &str = r#"#!/bin/sh
echo "$@" > "$HOME/arguments"
echo 'INF Thank you for trying Cloudflare Tunnel (https://terms.example/)' >&2
test -e "$HOME/offline" && { echo 'failed to request quick Tunnel: Post "https://api.tunnel.example/tunnel"' >&2; exit 1; }
echo 'INF |  https://some-words.tunnel.example      |' >&2
echo 'INF Registered tunnel connection connIndex=0' >&2
exec sleep 600"#;

#[test]
fn long_polls_and_answers_pass_through_nginx_with_its_defaults() {
    let world = World::new();
    let (mut asking, local) = (ask(&world, "touch made"), world.owner());
    let (_nginx, url) = wait_for("nginx on a free port", || {
        let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let temporary =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};"));
        let server = format!("server {{ listen {address}; location / {{ proxy_pass {}; }} }}", local.url);
        let process = "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}";
        world.write("nginx.conf", format!("{process} http {{ access_log off; {} {server} }}", temporary.concat()));
        let nginx = which::which("nginx").unwrap_or("nginx".into());
        let prefix = world.project.to_str().unwrap();
        let mut nginx = world.spawn(&[nginx.to_str().unwrap(), "-e", "stderr", "-p", prefix, "-c", "nginx.conf"]);
        wait_until("nginx to start or fail", || world.exists("nginx.pid") || !nginx.is_running());
        nginx.is_running().then(|| (nginx, format!("http://{address}")))
    });
    let outside = Client::new(&url, None);
    let sign_in = |code: &str| {
        outside
            .try_send("POST", "/api/sign-in", &[("Origin", &url)], json!({ "code": code }).to_string().as_bytes())
            .unwrap()
    };
    sign_in("early").refused(403, "other sites");
    let route = world.try_live(&["phone", "--url", &format!("{url}/"), "--json"]).json().remove(0);
    assert!(field(&route, "link").starts_with(&format!("{url}/#code=")));
    let phone = outside.with_token(Some(field(&sign_in(from_fragment(field(&route, "link"), "code")).ok(), "token")));

    let poll = asking.poll(&phone);
    asking.record(&world, [Body::Notice { text: "through the proxy".into() }]);
    assert_eq!(texts(&list(&poll.join().unwrap().ok(), "events"), "notice"), ["through the proxy"]);
    phone.post(&asking.answer_path(), json!({ "answer": "allow" }));
    assert!(asking.gate.wait().code == 0 && world.exists("made"));
    world.live(&["phone", "--off"]);
    sign_in("late").refused(403, "other sites");
    assert!(world.try_live(&["phone", "--url", "https://host.example/live"]).stderr.contains("no path"));
}

#[test]
fn tunnels_are_opened_used_and_closed_with_stand_ins() {
    let mut world = World::new();
    let tools = world.project.join("tools");
    world.write_executable("tools/tailscale", TAILSCALE_STAND_IN);
    world.write_executable("tools/cloudflared", CLOUDFLARED_STAND_IN);
    let owner = world.prepend_path(&tools).owner();
    let port = owner.url.rsplit_once(':').unwrap().1;
    let reach = |url: &str| {
        let headers = [("Host", url.trim_start_matches("https://")), ("Origin", url)];
        owner.try_send("GET", "/api/me", &headers, b"").unwrap().status
    };
    let open = |flags: &[&str]| -> Value { world.try_live(&[&["phone", "--json"], flags].concat()).json().remove(0) };
    let arguments = || world.read(world.home.join("arguments")).unwrap();

    let tailnet = format!("https://laptop.tailnet.example:{port}");
    assert_eq!(reach(&tailnet), 403);
    assert_eq!(open(&["--tailscale"])["url"], tailnet);
    assert_eq!(arguments(), format!("serve --https={port} {}\n", owner.url));
    assert_eq!(reach(&tailnet), 200);

    let public = "https://some-words.tunnel.example";
    assert_eq!(open(&["--cloudflared"])["url"], public);
    assert!(arguments().starts_with("tunnel ") && arguments().ends_with(&format!("--url {}\n", owner.url)));
    assert_eq!([reach(&tailnet), reach(public)], [403, 200]);
    let tunnel = world.processes_named("live-front");
    assert!(open(&[])["url"] == public && world.processes_named("live-front") == tunnel);

    // Even a tunnel that has lost its parent is found and closed.
    live_os::process::signal(tunnel[0], rustix::process::Signal::KILL);
    wait_until("the front's death", || live_os::process::describe(tunnel[0]).is_none());
    world.live(&["phone", "--off"]);
    assert_eq!(reach(public), 403);
    wait_until("the tunnel's end", || world.processes().len() == 1);
    world.write(world.home.join("offline"), "");
    world.try_live(&["phone", "--cloudflared"]).refused("failed to request quick Tunnel");
}
