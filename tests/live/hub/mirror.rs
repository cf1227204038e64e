//! What leaves a machine, and how the hub's copy follows its log.

use super::*;

fn reply(text: impl Into<String>) -> Value {
    json!({ "kind": "reply", "text": text.into() })
}

pub fn the_copy_follows_the_log_with_secrets_masked(storage: Storage) {
    let (mut hub, machine) = (Hub::start(storage, &[]), World::new());
    let old = machine.scene(&format!("deploy with {SECRET}"));
    old.add([reply(format!("the key is {SECRET}")), reply("Zürich 100%\0 done")])
        .add((0..1200).map(|n| reply(format!("line {n}"))));
    let old = old.end();
    machine.shell("mkdir ../private && cd ../private && live -- echo classified").ok();
    let private = machine.session();

    let link = hub.invite("dev");
    machine.try_live(&["hub", "join", &link, "--exclude", "../privat"]).refused("there is no folder");
    let join = ["hub", "join", &link, "--name", "laptop", "--exclude", "../private"];
    let said = machine.try_live(&[&join[..], &["--dry-run"]].concat()).stderr;
    assert!(
        said.contains("1 recorded session and every new one will be sent") && said.contains("commands run as you"),
        "{said}"
    );
    assert_eq!(machine.hub_status()["joined"], false);
    machine.live(&join);
    assert_eq!(machine.hub_status()["online"], true);
    let member = machine.hub_client();

    let events = caught_up(&machine, &member, &old);
    assert_eq!(texts(&events, "reply")[..2], ["the key is [masked]", "Zürich 100%\0 done"]);
    let listed = list(&member, "/api/sessions", "sessions");
    let shown = ["machine", "owner", "online", "title"].map(|name| listed[0][name].clone());
    assert_eq!((listed.len(), json!(shown)), (1, json!(["laptop", "dev", true, "deploy with [masked]"])));
    assert_eq!([hub.events_holding(SECRET), hub.events_holding("classified")], [0, 0]);
    let page = |query| list(&member, &format!("/api/sessions/{}/events?{query}", &old[..8]), "events");
    assert_eq!(page("last=40&before=100"), events[59..99]);
    assert_eq!(kinds(&page("kind=session_end")), ["session_end"]);
    let found = |words| list(&member, &format!("/api/sessions?q={words}"), "sessions");
    assert_eq!(found("Z%C3%9CRICH+100%25")[0]["seq"], 3);
    assert_eq!([found("1_0").len(), found("ghp_0123").len(), found("%00no-such-word").len()], [0; 3]);

    // The machine works on while the hub is away, and what it did meanwhile arrives.
    let (running, doomed) = (machine.scene("running"), machine.scene("doomed"));
    doomed.add([reply("forget me")]);
    let doomed = doomed.end();
    caught_up(&machine, &member, &doomed);
    hub.kill();
    running.add([reply("while away"), reply("word ".repeat(500_000))]);
    let mut gate = machine.gated(&running.id, &["true"]);
    machine.answer_next("allow");
    gate.wait().ok();
    machine.live(&["rm", &doomed]);
    wait_until("the link to be down", || machine.hub_status()["problem"].is_string());
    hub.resume();
    let events = caught_up(&machine, &member, &running.id);
    assert!(events[2]["masked"] == true && field(&events[2], "text").contains("left out by live"));
    wait_until("the deletion", || hub.events_holding("forget me") == 0);
    assert_eq!(session_ids(&member), [running.id.clone(), old.clone()]);
    assert_eq!(list(&member, &format!("/api/sessions?before={}", running.id), "sessions")[0]["id"], old);

    // An ended session changes too.
    machine.owner().send("PATCH", &format!("/api/sessions/{old}"), json!({ "archived": true })).ok();
    wait_until("the archive", || list(&member, "/api/sessions?archived=1", "sessions").len() == 1);
    machine.live(&["hub", "include", "../private"]);
    caught_up(&machine, &member, &private);
    // A log that was put back from a backup differs from the copy.
    machine.sql().execute("UPDATE events SET at = at + 1", []).unwrap();
    machine.live(&["hub", "exclude", "../private"]);
    caught_up(&machine, &member, &running.id);
    wait_until("the excluded project to go", || hub.events_holding("classified") == 0);

    machine.live(&["hub", "leave"]);
    member.send("GET", "/api/me", Value::Null).refused(401, "revoked");
    wait_until("all to go", || hub.events_holding("") == 0);
    let member = hub.join(&machine, "dev", &["--no-history"]);
    caught_up(&machine, &member, &running.id);
    wait_until("the catching up", || machine.hub_status()["caught_up"] == true);
    assert_eq!(session_ids(&member), [running.id]);
}
