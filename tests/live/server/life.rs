//! The server starts, comes back, is replaced and ends by itself.

use std::time::{Duration, SystemTime};

use rustix::process::Signal;
use serde_json::{Value, json};

use super::*;

#[test]
fn a_session_prints_a_link_with_no_secret_and_brings_a_killed_server_back() {
    let world = World::new();
    let terminal = Tmux::bare(&world);
    terminal.resize(150, 30);
    terminal.run("live sh -c 'live-gate -- touch first; live-gate -- touch second'; echo status $?");
    let (session, owner) = (world.session(), world.owner());
    let link = format!("{}/s/{session}", owner.url);
    assert!(world.live(&["info", &session]).contains(&link));

    kill_server(&world);
    world.answer_next("allow");
    world.wait_for_file("first");
    wait_for_answer(&owner);
    let second = wait_for("the second request", || list(&owner.get("/api/pending"), "requests").pop());
    owner.post(&format!("/api/requests/{}/answer", field(&second, "request")), json!({ "answer": "allow" }));
    let screen = terminal.wait_for_text("status 0");
    assert!(screen.contains(&format!("recorded at {link}")) && !terminal.history().contains("Lv_"), "{screen}");
    assert_eq!(list(&owner.get(&format!("/api/sessions/{session}/events")), "events"), world.log(&session));
}

#[test]
fn the_server_alone_notices_a_dead_keeper() {
    let world = World::new();
    let (asking, owner) = (ask(&world, "true"), world.owner());
    let poll = asking.poll(&owner);
    asking.gate.signal(Signal::KILL);
    assert_eq!(poll.join().unwrap().ok()["events"][0]["answer"], "withdrawn");
    wait_until("the session's end", || owner.get("/api/sessions")["sessions"][0]["state"] == "ended");
}

#[test]
fn racing_starts_make_one_server_and_a_taken_port_is_traded_for_good() {
    let world = World::new();
    let urls = world.shell("for n in 1 2 3 4 5 6; do live token --json & done; wait").json();
    assert!(urls.len() == 6 && urls.iter().all(|printed| printed["url"] == urls[0]["url"]));
    assert_eq!(world.processes_named("live-serve"), [server_process(&world)]);

    kill_server(&world);
    let taken = wait_for("the port", || std::net::TcpListener::bind(&field(&urls[0], "url")["http://".len()..]).ok());
    let moved = world.owner();
    assert!(moved.url != urls[0]["url"] && moved.get("/api/me")["role"] == "owner");
    drop(taken);
    live_session::server::stop(world.store().home()).unwrap();
    assert_eq!(world.owner().url, moved.url);
}

#[test]
fn a_daemon_takes_over_and_hands_back() {
    let world = World::new();
    let (_asking, owner) = (ask(&world, "true"), world.owner());
    assert_eq!(owner.get("/api/me")["can_start"], false);
    world.try_live(&["daemon", "--dir", "missing"]).refused("missing");
    let mut daemon = world.spawn(&["live", "daemon", "--dir", "."]);
    daemon.wait_for_text(&owner.url);
    let owner = Client::new(&owner.url, owner.token.as_deref());
    assert_eq!(owner.get("/api/me")["can_start"], true);
    world.try_live(&["daemon"]).refused("running already");
    daemon.signal(Signal::INT);
    daemon.wait().ok();
    wait_for_answer(&owner);
    assert_eq!(owner.get("/api/me")["can_start"], false);
}

#[test]
fn an_upgrade_replaces_the_server_and_breaks_no_session() {
    let mut world = World::new();
    let folder = world.root.join("installed here");
    std::fs::create_dir(&folder).unwrap();
    for name in ["live", "live-gate", "live-serve", "live-front"] {
        finish(world.command("cp").arg(bin(name)).arg(&folder), "").ok();
    }
    world.prepend_path(&folder);
    let upgrade = |world: &World, seconds| {
        // As an installer does it: new files take the places of those that are running.
        let replace = r#"for name in live live-gate live-serve; do cp "$0/$name" new && mv new "$0/$name"; done"#;
        world.run(&["sh", "-c", replace, folder.to_str().unwrap()]).ok();
        let file = std::fs::File::open(folder.join("live-serve")).unwrap();
        file.set_modified(SystemTime::now() + Duration::from_secs(seconds)).unwrap();
        let printed = world.run(&["live", "token", "--json"]).json().remove(0);
        Client::new(field(&printed, "url"), Some(field(&printed, "token")))
    };
    let mut asking = ask(&world, "touch made");
    let (old, url) = (server_process(&world), world.owner().url);
    world.run(&["live", "phone", "--listen", "127.0.0.1"]).ok();
    let old_front = world.processes_named("live-front");
    // A front of an older release may never look for an upgrade.
    live_os::process::signal(old_front[0], Signal::STOP);
    assert_eq!(upgrade(&world, 100).url, url);
    assert_ne!(server_process(&world), old);
    wait_until("the old server's end", || live_os::process::describe(old).is_none());
    assert_eq!(world.pending().len(), 1);
    wait_until("the old front's end", || live_os::process::describe(old_front[0]).is_none());
    wait_until("a new front", || world.processes_named("live-front").iter().any(|id| !old_front.contains(id)));
    // An older installation does not take it back.
    let new = server_process(&world);
    world.owner();
    assert_eq!(server_process(&world), new);

    let (daemon, owner) = world.daemon();
    wait_for_answer(&owner);
    let owner = upgrade(&world, 200);
    wait_until("the daemon's second start", || daemon.stderr().matches("serving").count() == 2);
    assert_eq!(server_process(&world), daemon.id());
    owner.send("POST", &asking.answer_path(), json!({ "answer": "allow" })).ok();
    assert!(asking.gate.wait().code == 0 && world.exists("made"));
}

#[test]
fn the_server_ends_when_nothing_needs_it_or_its_folder_is_gone() {
    let (mut idle, deleted) = (World::new(), World::new());
    deleted.owner().send("GET", "/api/me", Value::Null).ok();
    std::fs::remove_dir_all(&deleted.live_home).unwrap();
    idle.set("LIVE_SERVER_LINGER", "1").owner();
    for world in [&idle, &deleted] {
        wait_until("the server's end", || world.processes().is_empty());
    }
    assert!(!deleted.live_home.exists());
    assert_eq!(std::fs::read_dir(idle.live_home.join("sock")).unwrap().count(), 0);
}
