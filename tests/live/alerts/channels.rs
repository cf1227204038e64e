//! `live notify`, against stand-ins on loopback for the services and the desktop.

use std::os::unix::fs::PermissionsExt;
use std::sync::mpsc::{self, Receiver};

use serde_json::json;

use super::*;

/// A webhook's service. It answers everything with one status, and quotes the path.
struct Service {
    url: String,
    heard: Receiver<(String, Option<String>, Value)>,
}

impl Service {
    fn start(status: u16) -> Self {
        let (server, (sender, heard)) = (tiny_http::Server::http("127.0.0.1:0").unwrap(), mpsc::channel());
        let url = format!("http://{}/hooks/hunter2", server.server_addr());
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let body = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                let token = request.headers().iter().find(|header| header.field.equiv("Authorization"));
                let line = format!("{} {}", request.method(), request.url());
                let _ = sender.send((line.clone(), token.map(|header| header.value.to_string()), body));
                let _ = request.respond(
                    tiny_http::Response::from_string(format!("no_service for {line}")).with_status_code(status),
                );
            }
        });
        Self { url, heard }
    }

    /// The next request's method and path, its `Authorization`, and its body.
    #[track_caller]
    fn next(&self) -> (String, Option<String>, Value) {
        self.heard.recv_timeout(DEADLINE).unwrap()
    }
}

#[test]
fn each_service_is_set_up_by_one_command_and_gets_an_agents_words_as_text() {
    let world = World::new();
    let [ntfy, slack, discord] = [200, 200, 204].map(Service::start);
    world.live(&["notify", "ntfy", &ntfy.url, "--token", "tk_abc"]);
    world.run_with_input(&["live", "notify", "slack", "-"], format!("{}\r\n", slack.url)).ok();
    world.live(&["notify", "discord", &discord.url]);
    for service in [&ntfy, &slack, &discord] {
        assert!(service.next().2.to_string().contains("Test from live"));
    }
    assert_eq!(world.live_home.join("notify.json").metadata().unwrap().permissions().mode() & 0o077, 0);
    assert!(!world.live(&["notify"]).contains("hunter2") && world.store().access_list().unwrap().is_empty());

    let words = "@everyone <!channel> <http://x|y> ``` TOKEN=swordfish";
    let _gate = world.spawn(&["live", "--title", "a\r\nX-Evil: 1", "live-gate", "--", "echo", words]);
    let request = world.wait_for_request();
    let (line, token, message) = ntfy.next();
    assert_eq!((&*line, token.as_deref()), ("POST /hooks/", Some("Bearer tk_abc")));
    assert_eq!([&message["topic"], &message["sequence_id"]], [&json!("hunter2"), &request["request"]]);
    assert!(field(&message, "title").ends_with("a X-Evil: 1") && field(&message, "message").contains("TOKEN=[masked]"));
    let text = slack.next().2["text"].to_string();
    assert!(text.contains("&lt;!channel&gt; &lt;http://x|y&gt;") && !text.contains("swordfish"), "{text}");
    let message = discord.next().2;
    let content = field(&message, "content");
    assert!(content.matches("```").count() == 2 && !content.contains("@everyone"), "{content}");
    assert_eq!(message["allowed_mentions"], json!({ "parse": [] }));

    world.answer_next("deny");
    assert_eq!(ntfy.next().0, format!("DELETE /hooks/hunter2/{}", field(&request, "request")));
    world.live(&["notify", "slack", "off"]);
    let results = world.try_live(&["notify", "--test", "--json"]).json();
    assert!(results.iter().all(|result| result["channel"] != "slack") && slack.heard.try_recv().is_err());
}

#[test]
fn a_test_says_why_it_did_not_arrive_and_keeps_the_url_private() {
    let world = World::new();
    world.try_live(&["notify", "--test"]).refused("went nowhere");
    let refusing = Service::start(404);
    let failed = world.try_live(&["notify", "slack", &refusing.url]).refused("status 404 no_service");
    assert!(!format!("{}{}", failed.stdout, failed.stderr).contains("hunter2"));
    let _gate = world.spawn(&["live-gate", "--", "make"]);
    wait_until("the failure in the log", || world.live_log().contains("status 404"));
    assert!(!world.live_log().contains("hunter2"));

    let saved = world.read(world.live_home.join("notify.json"));
    for (args, cause) in [
        (&["slack"][..], "URL"),
        (&["slack", "not a url"], "not a URL"),
        (&["discord", "ftp://127.0.0.1/hook"], "https://"),
        (&["ntfy", "http://127.0.0.1:1/a,b"], "topic"),
        (&["ntfy", &refusing.url, "--token", "a\r\nX-Evil: 1"], "token"),
        (&["desktop", "maybe"], "desktop on"),
    ] {
        world.try_live(&[&["notify"], args].concat()).refused(cause);
    }
    let inside = format!("LIVE_SESSION={} live notify slack off", field(&world.wait_for_request(), "session"));
    world.shell(&inside).refused("inside a gated session");
    assert_eq!(world.read(world.live_home.join("notify.json")), saved);
}

#[test]
fn at_the_desk_the_bell_rings_and_the_desktop_shows_it_once() {
    let mut world = World::new();
    let noting = |name: &str| format!("#!/bin/sh\nprintf '%s\\n' \"$*\" >> ~/{name}; echo 42\n");
    for name in ["notify-send", "gdbus"] {
        world.write_executable(world.root.join("desk").join(name), &noting(name));
    }
    world.prepend_path(&world.root.join("desk")).set("LIVE_TMUX", "0");
    let terminal = Tmux::bare(&world);
    let drawn = world.root.join("drawn");
    terminal.tmux(&["pipe-pane", &format!("cat > {}", drawn.display())]);
    let bytes = || world.read(&drawn).unwrap_or_default();
    terminal.run("live sh -c 'for n in 1 2 3; do live-gate -- make \"<b>$n\"; done; sleep 600'");
    wait_until("the bell", || bytes().contains('\x07'));
    let shown = world.wait_for_file(world.home.join("notify-send"));
    assert!(shown.contains("-- Permission requested") && shown.contains("&lt;b&gt;1"), "{shown}");
    assert!(!bytes().contains("\x1b]9;"));

    world.live(&["notify", "desktop", "off"]);
    world.answer_next("deny");
    wait_until("it to be closed", || {
        world.read(world.home.join("gdbus")).is_some_and(|call| call.contains("CloseNotification 42"))
    });
    wait_until("the terminal's own notification", || bytes().contains("\x1b]9;Permission requested"));

    world.live(&["notify", "terminal", "off"]);
    keep_notifications(&world);
    world.answer_next("deny");
    wait_until_told(&world, 1);
    assert_eq!((bytes().matches('\x07').count(), world.read(world.home.join("notify-send"))), (2, Some(shown)));
}

#[test]
fn many_requests_at_once_make_one_notification() {
    let world = World::new();
    keep_notifications(&world);
    world.owner();
    let _session = world.spawn(&["live", "sh", "-c", "for n in 1 2 3 4 5 6; do live-gate -- make $n & done; wait"]);
    let all = wait_for("all six", || told(&world).into_iter().find(|notice| notice["count"] == 6));
    assert!(field(&all, "title").starts_with("6 requests wait") && field(&all, "body").ends_with("2 more"), "{all}");
    // On a busy machine the first may be told before the last has opened.
    assert!(told(&world).len() <= 2);
}
