//! Routes from anywhere: real nginx, and stand-ins for Tailscale and cloudflared.

use std::io::Write;
use std::net::{TcpListener, TcpStream};

use live_model::event::Body;
use rustix::process::Signal;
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

/// Turns off nginx's own limits and buffering, so that a request meets the front's.
const NO_NGINX_LIMITS: &str = "large_client_header_buffers 4 1m; client_max_body_size 0; proxy_request_buffering off; \
    proxy_http_version 1.1; proxy_set_header X-Forwarded-For $http_x_client;";

struct Proxy {
    _nginx: Running,
    url: String,
    /// What `live phone --json` printed.
    route: Value,
}

impl Proxy {
    /// Opens a route for nginx, and starts nginx with these settings. The front runs under a memory cap.
    fn start(world: &World, settings: &str) -> Self {
        wait_for("nginx on a free port", || {
            let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
            let url = format!("http://{address}");
            let route = world.shell(&format!("{MEMORY_CAP}; live phone --url {url}/ --json")).json().remove(0);
            let temporary =
                ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};"));
            let location = format!("location / {{ proxy_pass {}; }}", front_url(&route));
            let http =
                format!("access_log off; {} {settings} server {{ listen {address}; {location} }}", temporary.concat());
            let process = "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}";
            world.write("nginx.conf", format!("{process} http {{ {http} }}"));
            let nginx = which::which("nginx").unwrap_or("nginx".into());
            let prefix = world.project.to_str().unwrap();
            let mut nginx = world.spawn(&[nginx.to_str().unwrap(), "-e", "stderr", "-p", prefix, "-c", "nginx.conf"]);
            wait_until("nginx to start or fail", || world.exists("nginx.pid") || !nginx.is_running());
            nginx.is_running().then(|| Self { _nginx: nginx, url, route })
        })
    }

    fn sign_in(&self, via: &str, code: &str) -> Response {
        let body = json!({ "code": code }).to_string();
        Client::new(via, None).try_send("POST", "/api/sign-in", &[("Origin", &self.url)], body.as_bytes()).unwrap()
    }

    fn pair(&self) -> Client {
        let paired = self.sign_in(&self.url, from_fragment(field(&self.route, "link"), "code")).ok();
        Client::new(&self.url, Some(field(&paired, "token")))
    }
}

fn front_url(route: &Value) -> String {
    format!("http://{}", field(route, "listen"))
}

/// Kills the front and the server, as a restart of the machine would.
fn kill_front_and_server(world: &World) {
    let running = [world.processes_named("live-front"), world.processes_named("live-serve")].concat();
    for signal in [Signal::STOP, Signal::KILL] {
        running.iter().for_each(|id| live_os::process::signal(*id, signal));
    }
    wait_until("their end", || running.iter().all(|id| live_os::process::describe(*id).is_none()));
}

#[test]
fn long_polls_and_answers_pass_through_nginx_with_its_defaults() {
    let world = World::new();
    let (mut asking, local) = (ask(&world, "touch made"), world.owner());
    let proxy = Proxy::start(&world, "");
    assert!(field(&proxy.route, "link").starts_with(&format!("{}/#code=", proxy.url)));
    assert!(world.try_live(&["phone"]).stderr.contains(&format!("to {}", front_url(&proxy.route))));
    let phone = proxy.pair();

    let poll = asking.poll(&phone);
    asking.record(&world, [Body::Notice { text: "through the proxy".into() }]);
    assert_eq!(texts(&list(&poll.join().unwrap().ok(), "events"), "notice"), ["through the proxy"]);
    phone.post(&asking.answer_path(), json!({ "answer": "allow" }));
    assert!(asking.gate.wait().code == 0 && world.exists("made"));

    kill_front_and_server(&world);
    assert!(world.live(&["share", &asking.session]).starts_with(&proxy.url));
    wait_for_answer(&phone);

    world.live(&["phone", "--off"]);
    assert_eq!(proxy.sign_in(&proxy.url, "late").status, 502);
    proxy.sign_in(&local.url, "late").refused(403, "other sites");
    assert!(world.try_live(&["phone", "--url", "https://host.example/live"]).stderr.contains("no path"));
}

#[test]
fn the_front_limits_what_a_proxy_lets_through() {
    live_os::process::raise_descriptor_limit();
    let world = World::new();
    let (asking, proxy) = (ask(&world, "true"), Proxy::start(&world, NO_NGINX_LIMITS));
    let (phone, front) = (proxy.pair(), front_url(&proxy.route));
    let send = |request: &str, rest: &str| {
        let (mut stream, token) = (connect(&proxy.url), phone.token.as_ref().unwrap());
        write!(stream, "{request} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n{rest}").unwrap();
        stream
    };
    let status = |rest: &str| status_line(&mut send(&format!("POST {}", asking.path("/messages")), rest));
    let chunked = |body: &str| format!("Transfer-Encoding: chunked\r\n\r\n{:x}\r\n{body}\r\n0\r\n\r\n", body.len());
    assert!(status(&format!("Long: {}\r\n\r\n", "x".repeat(70_000))).contains(" 431 "));
    assert!(status(&("Many: x\r\n".repeat(200) + "\r\n")).contains(" 431 "));
    assert!(status("Content-Length: 100000000000000\r\n\r\n{").contains(" 413 "));
    assert!(status(&chunked(&" ".repeat((25 << 20) + 1))).contains(" 413 "));
    let padded = format!(r#"{{"id": "1", "text": "hi"}}{}"#, " ".repeat(100_000));
    assert!(status(&format!("Cookie: é\r\n{}", chunked(&padded))).contains(" 200 "));
    assert_eq!(texts(&world.log(&asking.session), "message"), ["hi"]);

    // One address fills its share with long polls. Another is still served, and so is the first once it leaves.
    let from = |address| phone.try_send("GET", "/api/me", &[("X-Client", address)], b"").unwrap().status;
    let poll = format!("GET {}", asking.path("/events?after=99&wait=55"));
    let mut polls = Vec::new();
    wait_until("the limit for one address", || {
        polls.extend((0..32).map(|_| send(&poll, "X-Client: 192.0.2.1\r\n\r\n")));
        from("192.0.2.1") == 429
    });
    assert!(polls.len() >= 128 && from("192.0.2.2") == 200);
    drop(polls);
    wait_until("the polls' end", || from("192.0.2.1") == 200);

    let mut silent: Vec<TcpStream> = Vec::new();
    wait_until("the limit on connections", || {
        silent.extend((0..103).map(|_| connect(&front)));
        from("192.0.2.2") == 502
    });
    assert!(silent.len() >= 900);
    world.owner().get("/api/me");
    drop(silent);
    wait_for_answer(&phone);
}

#[test]
fn a_stranger_on_the_proxys_port_closes_the_route_and_revokes_its_devices() {
    let world = World::new();
    let (local, proxy) = (world.owner(), Proxy::start(&world, ""));
    let phone = proxy.pair();
    kill_front_and_server(&world);
    let _stranger = wait_for("the port", || TcpListener::bind(field(&proxy.route, "listen")).ok());
    world.owner();
    wait_until("the report", || world.live_log().contains("its devices and links are revoked"));
    local.with_token(phone.token.as_deref()).send("GET", "/api/me", Value::Null).refused(401, "revoked");
    local.get("/api/me");
    assert!(!world.try_live(&["true"]).stderr.contains(&proxy.url));
}

#[test]
fn a_proxy_route_recorded_by_0_2_0_gets_a_front_and_its_old_port_still_works() {
    let world = World::new();
    let (file, url) = (world.live_home.join("route.json"), "https://proxy.example");
    world.write(&file, json!({ "url": url, "kind": "proxy" }).to_string());
    let owner = world.owner();
    wait_until("the front", || world.read(&file).unwrap().contains("listen"));
    let route = world.try_live(&["phone", "--json"]).json().remove(0);
    for client in [Client::new(&front_url(&route), owner.token.as_deref()), owner] {
        client.try_send("GET", "/api/me", &[("Origin", url)], b"").unwrap().ok();
    }
}

#[test]
fn tunnels_are_opened_used_and_closed_with_stand_ins() {
    let mut world = World::new();
    let tools = world.project.join("tools");
    world.write_executable("tools/tailscale", TAILSCALE_STAND_IN);
    world.write_executable("tools/cloudflared", CLOUDFLARED_STAND_IN);
    let owner = world.prepend_path(&tools).owner();
    let port = owner.url.rsplit_once(':').unwrap().1;
    let reach_via = |client: &Client, url: &str| {
        let headers = [("Host", url.trim_start_matches("https://")), ("Origin", url)];
        client.try_send("GET", "/api/me", &headers, b"").unwrap().status
    };
    let reach = |url: &str| reach_via(&owner, url);
    let open = |flags: &[&str]| -> Value { world.try_live(&[&["phone", "--json"], flags].concat()).json().remove(0) };
    let arguments = || world.read(world.home.join("arguments")).unwrap();
    // Where the tunnel was told to send its traffic.
    let front = || Client::new(arguments().split_whitespace().last().unwrap(), owner.token.as_deref());
    let is_limited = || front().try_send("GET", "/", &[("Long", &"x".repeat(70_000))], b"").unwrap().status == 431;

    let tailnet = format!("https://laptop.tailnet.example:{port}");
    assert_eq!(reach(&tailnet), 403);
    assert_eq!(open(&["--tailscale"])["url"], tailnet);
    assert_eq!(arguments(), format!("serve --https={port} {}\n", front().url));
    assert!(front().url != owner.url && reach_via(&front(), &tailnet) == 200 && is_limited());

    let public = "https://some-words.tunnel.example";
    assert_eq!(open(&["--cloudflared"])["url"], public);
    assert!(arguments().starts_with("tunnel ") && arguments().ends_with(&format!("--url {}\n", front().url)));
    assert!(front().url != owner.url && reach_via(&front(), public) == 200 && is_limited());
    assert_eq!([reach(&tailnet), reach(public)], [403, 200]);
    let tunnel = world.processes_named("live-front");
    assert!(open(&[])["url"] == public && world.processes_named("live-front") == tunnel);

    // A tunnel that outlived the front would lead to whoever took the front's port.
    let program = world.processes_named("sleep")[0];
    live_os::process::signal(tunnel[0], Signal::KILL);
    wait_until("the tunnel's end", || live_os::process::describe(program).is_none());
    world.live(&["phone", "--off"]);
    wait_until("the route's end", || world.processes().len() == 1);
    assert_eq!(reach(public), 403);
    world.write(world.home.join("offline"), "");
    world.try_live(&["phone", "--cloudflared"]).refused("failed to request quick Tunnel");
}

/// Gets a new address each time, and prints the lines that are added to `~/said`.
const CHANGING_CLOUDFLARED: &str = r#"#!/bin/sh
echo >> "$HOME/starts"
test -e "$HOME/offline" && exit 1
echo "INF |  https://start-$(grep -c '' "$HOME/starts").tunnel.example  |"
echo 'INF Registered tunnel connection connIndex=0'
: > "$HOME/said"
exec tail -f "$HOME/said""#;

#[test]
fn a_dead_or_dropped_tunnel_is_reopened_and_its_new_address_is_told() {
    let mut world = World::new();
    let tool = world.write_executable("tools/cloudflared", CHANGING_CLOUDFLARED);
    world.prepend_path(tool.parent().unwrap());
    world.merge_json(world.live_home.join("config.json"), json!({ "notify": "cat >> ~/told" }));
    let is_told = |text: &str| world.read(world.home.join("told")).is_some_and(|told| told.contains(text));
    let (route, offline) = (world.live_home.join("route.json"), world.home.join("offline"));
    world.live(&["phone", "--cloudflared"]);

    world.write(&offline, "");
    wait_for("the tunnel", || world.processes_named("tail").pop());
    world.signal_named("tail", Signal::KILL);
    wait_until("a failed attempt", || world.live_log().contains("ended without opening a route"));
    std::fs::remove_file(offline).unwrap();
    wait_until("the new address", || is_told("new address"));
    let url = field(&world.try_live(&["phone", "--json"]).json()[0], "url").to_owned();
    assert!(!url.contains("start-1.") && is_told(&url) && !is_told("code="));

    wait_for("the tunnel", || world.processes_named("tail").pop());
    let refusal = "ERR Register tunnel error from server side error=\"Unauthorized: Tunnel not found\" connIndex=0\n";
    world.write(world.home.join("said"), refusal.repeat(4));
    wait_until("a third address", || !world.read(&route).unwrap().contains(&url));

    // A public address does not come back by itself after a reboot.
    std::fs::File::open(&route).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(live_session::server::Route::resumable(world.store().home()).is_none());
}
