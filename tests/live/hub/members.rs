//! Invitations, who sees what, and removals.

use std::thread::JoinHandle;

use super::*;

/// A long poll on a session, which is waiting by the time that this returns.
fn poll(client: &Client, session: &str, watcher: &str, owner: &Client) -> JoinHandle<Response> {
    let path = format!("/api/sessions/{session}/events");
    let (client, waiting) = (client.clone(), format!("{path}?after=999999&wait=55"));
    let polling = std::thread::spawn(move || client.send("GET", &waiting, Value::Null));
    wait_until("the watcher", || list(owner, &path, "watching").contains(&watcher.into()));
    polling
}

pub fn a_session_is_its_members_alone_until_it_is_shared(storage: Storage) {
    let (hub, machine, second) = (Hub::start(storage, &[]), World::new(), World::new());
    let nobody = Client::new(&hub.url, None);
    let sign_in = |link: &str| {
        nobody.send("POST", "/api/sign-in", json!({ "code": link.trim().split_once("#code=").unwrap().1 }))
    };
    let browser = |link: &str| nobody.with_token(Some(field(&sign_in(link).ok(), "token")));
    let link = hub.run(&["invite", "admin", "--admin"]).ok();
    let admin = browser(&link);
    sign_in(&link).refused(401, "has been used");
    second.try_live(&["hub", "join", &link]).refused("has been used");
    hub.run(&["invite", "team"]).refused("stands for all members");

    // An admin cannot keep a link for later, or make one for a member who has joined.
    let invite = |name: &str| admin.send("POST", "/api/hub/members", json!({ "name": name }));
    let (kept, given) = (invite("peer").ok(), invite("peer").ok());
    sign_in(field(&kept, "link")).refused(401, "has been used");
    let peer = browser(field(&given, "link"));
    invite("Peer").refused(403, "is a member already");
    peer.send("POST", "/api/hub/members", json!({ "name": "friend" })).refused(403, "only an admin");

    let owner = hub.join(&machine, "dev", &["--name", "laptop"]);
    second.live(&["hub", "join", machine.live(&["hub", "pair"]).trim(), "--name", "box"]);
    let (scene, other) = (machine.scene("private work"), second.scene("on the box"));
    let (session, path) = (&scene.id, |rest: &str| format!("/api/sessions/{}{rest}", scene.id));
    let (mut gate, request) = ask(&machine, &owner, session, &["true"]);
    caught_up(&second, &owner, &other.id);
    assert_eq!(session_ids(&owner), [session.as_str(), &other.id]);
    let is_shut_out = |client: &Client| {
        assert_eq!((session_ids(client).len(), list(client, "/api/pending", "requests").len()), (0, 0));
        assert_eq!(list(client, "/api/sessions?q=private", "sessions").len(), 0);
        for (method, rest) in
            [("GET", "/events"), ("GET", "/diff"), ("POST", "/shares"), ("POST", "/members"), ("DELETE", "")]
        {
            client.send(method, &path(rest), json!({ "name": "admin" })).refused(404, "no session");
        }
        answer(client, &request, "allow").refused(404, "no request");
        client.send("GET", "/api/rules?machine=laptop", Value::Null).refused(404, "no machine");
    };
    [&admin, &peer].into_iter().for_each(is_shut_out);
    assert_eq!([&admin, &peer, &owner].map(|client| list(client, "/api/hub", "machines").len()), [2, 0, 2]);
    peer.send("DELETE", "/api/hub/machines/laptop", Value::Null).refused(404, "no machine");

    let version = peer.get("/api/changes")["version"].clone();
    machine.live(&["hub", "share", session, "--with", "peer"]);
    assert_ne!(peer.get(&format!("/api/changes?after={version}&wait=55"))["version"], version);
    assert_eq!(
        (session_ids(&peer), peer.get(&path("/events"))["session"]["role"].clone()),
        (vec![session.clone()], json!("viewer"))
    );
    answer(&peer, &request, "allow").refused(403, "role of commenter");
    peer.send("POST", &path("/members"), json!({ "name": "admin" })).refused(403, "role of owner");
    is_shut_out(&admin);
    let polling = poll(&peer, session, "peer", &owner);
    machine.live(&["hub", "share", session, "--remove", "peer"]);
    polling.join().unwrap().refused(404, "no session");
    is_shut_out(&peer);

    machine.live(&["hub", "share", session, "--with", "team", "--role", "commenter"]);
    assert_eq!(list(&peer, "/api/pending", "requests")[0]["owner"], "dev");
    peer.send("POST", &path("/interrupt"), json!({})).refused(403, "role of owner");
    assert_eq!(answer(&peer, &request, "allow").ok()["by"], "peer");
    gate.wait().ok();
    let answered =
        |client| list(client, "/api/hub/audit", "entries").iter().filter(|entry| entry["action"] == "answer").count();
    assert_eq!([&admin, &owner, &peer].map(answered), [1, 1, 0]);

    // A guest needs no membership, and `live join` takes the link.
    machine.try_live(&["hub", "share", session, "--guest", "peer"]).refused("is a member");
    let link = machine.live(&["hub", "share", session, "--guest", "visitor", "--role", "commenter"]);
    let (guest, terminal) = (nobody.with_token(link.trim().split("#token=").nth(1)), Tmux::bare(&hub.world));
    terminal.run(&format!("live join '{}'", link.trim()));
    let mut gate = machine.gated(session, &["touch", "by-guest"]);
    terminal.wait_for_text("/allow or /deny");
    terminal.submit("/allow");
    gate.wait().ok();
    machine.wait_for_event(session, "permission_answer", "visitor");
    assert_eq!(session_ids(&guest), [session.as_str()]);
    assert_eq!(guest.send("GET", &format!("/api/sessions/{}/events", other.id), Value::Null).status, 403);
    for path in ["/api/hub", "/api/access", "/api/hub/audit", "/api/rules"] {
        guest.send("GET", path, Value::Null).refused(403, "role of owner");
    }

    let link = machine.live(&["hub", "pair", &other.id[..8]]);
    hub.world.spawn(&["live", "watch", link.trim()]).wait_for_text("on the box");

    // Removals take effect at once, from the API and from another process.
    admin.send("DELETE", "/api/hub/machines/box", Value::Null).ok();
    assert_eq!(session_ids(&owner), [session.as_str()]);
    wait_until("the box to be shut out", || {
        second.hub_status()["problem"].to_string().contains("has removed this machine")
    });
    let polling = poll(&owner, session, "dev", &peer);
    hub.run(&["members", "--remove", "dev"]).ok();
    polling.join().unwrap().refused(401, "has ended");
    guest.send("GET", "/api/me", Value::Null).refused(401, "revoked");
    wait_until("the laptop to be shut out", || {
        machine.hub_status()["problem"].to_string().contains("has removed this machine")
    });
    assert_eq!((session_ids(&peer).len(), hub.run(&["machines", "--json"]).json().len(), answered(&admin)), (0, 0, 2));
}
