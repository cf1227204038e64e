//! What masking needs a session for: its environment, its calls, and the session that it took over from.

use live_store::{Change, STREAMING};
use serde_json::{Value, json};

use crate::support::*;

/// Nothing about it looks like a secret.
const PHRASE: &str = "plain garden words";

fn viewer(world: &World, session: &str) -> Client {
    let shared = world.share(session, "viewer");
    Client::new(field(&shared, "url"), Some(field(&shared, "token")))
}

fn guest_sees(world: &World, session: &str, query: &str) -> Value {
    viewer(world, session).get(&format!("/api/sessions/{session}/events{query}"))
}

/// Fails if a guest, an export or a briefing has the text, or the owner has not.
fn assert_hidden(world: &World, session: &str, secret: &str) {
    let guests = guest_sees(world, session, "").to_string();
    for shown in [guests, world.live(&["export", session, "--json"]), world.live(&["handoff", session])] {
        assert!(!shown.contains(secret), "{shown}");
    }
    assert!(world.live(&["log", session, "--json"]).contains(secret));
}

#[test]
fn the_values_of_secret_variables_are_masked_wherever_they_appear_and_are_not_stored() {
    let mut world = World::new();
    world.set("SMTP_PASS", PHRASE).set("DATABASE_URL", "postgres://app:marmalade@db/app");
    world.set("UNUSED_TOKEN", "never-printed").set("EDITOR", "ordinary");
    let script = world.write("show", "echo \"a${SMTP_PASS}z $EDITOR\"; echo $DATABASE_URL | tr :@ '  '");
    world.live(&["--", "sh", script.to_str().unwrap()]);
    world.unset("SMTP_PASS").unset("DATABASE_URL").unset("UNUSED_TOKEN");
    let session = world.session();
    assert_hidden(&world, &session, PHRASE);
    assert_hidden(&world, &session, "marmalade");
    assert!(world.live(&["export", &session, "--json"]).contains("a[masked]z ordinary"));
    assert_eq!(world.shell("grep -rl never-printed \"$LIVE_HOME\"").code, 1);

    world.store().record(&session, vec![Change::note(STREAMING, "it is plain garden wo")]).unwrap();
    assert_eq!(guest_sees(&world, &session, "")["streaming"], "it is ");
}

#[test]
fn a_drop_in_session_knows_the_variables_that_its_agent_keeps_from_hooks() {
    let world = World::new();
    let payload = json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": format!("try {PHRASE}")});
    world.write("payload", payload.to_string());
    let hook = "import subprocess as s; s.run(['env', '-u', 'SMTP_PASS', 'live-hook', 'claude', '--drop-in'])";
    world.shell(&format!("SMTP_PASS='{PHRASE}' python3 -c \"{hook}\" < payload")).ok();
    assert_hidden(&world, &world.session(), PHRASE);
}

#[test]
fn the_output_of_a_call_that_read_credentials_is_masked_whole() {
    let world = World::new();
    let scene = world.scene("title");
    let call = |id: &str, path: &str| json!({"kind": "tool_call", "call": id, "tool": "Read", "summary": path, "input": {"file_path": path}});
    let result = |id: &str, text: &str| json!({"kind": "tool_result", "call": id, "ok": false, "text": text});
    let random_id = "q7Zx2KpV9wLm4TfB8nRc";
    scene.add([call(random_id, ".env")]).add((0..40).map(|id| call(&id.to_string(), "notes.md")));
    scene.add([result(random_id, PHRASE), result("0", "readable")]);
    assert_hidden(&world, &scene.id, PHRASE);
    // This page starts long after the call.
    let page = guest_sees(&world, &scene.id, "?last=2");
    assert_eq!((&page["events"][0]["call"], &page["events"][0]["masked"]), (&json!(random_id), &json!(true)));
    assert_eq!(page["events"][1]["text"], "readable");

    // Only the gate's label tells where this link leads.
    std::os::unix::fs::symlink(world.write(".env", PHRASE), world.project.join("link")).unwrap();
    let mut gate = world.gated(&scene.id, &["cat", "link"]);
    let request = world.wait_for_request();
    scene.add([result(field(&request, "call"), "through the link")]);
    world.answer_next("deny");
    gate.wait();
    assert_hidden(&world, &scene.id, "through the link");
}

#[test]
fn a_title_is_masked_as_the_prompt_that_it_was_cut_from() {
    let world = World::new();
    let scene = world.scene("");
    scene.add([json!({"kind": "prompt", "text": "Why does this fail?\nrequirepass swordfish\nport 6379"})]);
    assert_hidden(&world, &scene.id, "swordfish");
}

#[test]
fn nothing_of_the_other_session_of_a_handoff_reaches_a_guest() {
    let world = World::new();
    let scene = world.scene("");
    scene.add([json!({"kind": "prompt", "text": "Plan the merger"})]);
    scene.add((0..300).map(|step| json!({"kind": "reply", "text": format!("merger step {step}")})));
    let first = scene.end();
    let briefing = world.live(&["handoff", &first]);
    world.write("briefing", &briefing);
    // An agent may show the briefing on its screen, and record it as a prompt.
    world.try_live(&["--handoff", &first, "sh", "-c", "cat briefing; echo own row"]).ok();
    let second = field(&world.ls()[0], "id").to_owned();
    let prompt = live_model::event::Body::Prompt { text: briefing + "own prompt" };
    world.store().record(&second, vec![prompt.into()]).unwrap();
    assert_eq!(world.summary(&second)["title"], "Plan the merger");
    assert!(!guest_sees(&world, &first, "").to_string().contains(&second[..8]));

    world.live(&["rm", &first]);
    for query in ["", "?last=9"] {
        let shown = guest_sees(&world, &second, query).to_string();
        assert!(!shown.contains("merger") && !shown.contains(&first[..8]), "{shown}");
        assert!(shown.contains("own row") && shown.contains("own prompt"), "{shown}");
    }
    let viewer = viewer(&world, &second);
    assert_eq!(viewer.get("/api/sessions?q=merger")["sessions"], json!([]));
    world.store().write(|tx| tx.rename_session(&second, "For the guest")).unwrap();
    assert_eq!(viewer.get("/api/sessions")["sessions"][0]["title"], "For the guest");
}

#[test]
fn a_real_agent_started_from_the_page_shows_a_guest_neither_its_variables_nor_its_credentials() {
    let mut world = World::new();
    let _model = world.set_up(Agent::Claude);
    world.set("SMTP_PASS", PHRASE).write(".env", "COLOUR=turquoise\n");
    world.write("show", "echo \"it is $SMTP_PASS\"");
    let (_daemon, owner) = world.daemon();
    let prompt = "[[run sh show]] [[run cat .env]]";
    let wanted = json!({"folder": world.project, "agent": "claude", "prompt": prompt});
    let session = field(&owner.post("/api/sessions", wanted)["session"], "id").to_owned();
    world.answer_next("allow");
    world.answer_next("allow");
    world.wait_for_events(&session, "turn_end", 1);
    assert_hidden(&world, &session, PHRASE);
    assert_hidden(&world, &session, "turquoise");
    let shown = guest_sees(&world, &session, "")["events"].take();
    let masked = shown.as_array().unwrap().iter().filter(|event| event["masked"] == true);
    assert_eq!(
        Vec::from_iter(masked.map(|event| &event["text"])),
        ["it is [masked]", "[masked] (the call read credentials)"]
    );
}

#[test]
fn a_commenter_cannot_answer_a_request_that_holds_a_variables_value() {
    let mut world = World::new();
    world.set("SMTP_PASS", PHRASE);
    let (_launcher, session) = world.idle_session();
    let _gate = world.gated(&session, &["echo", PHRASE]);
    let path = format!("/api/requests/{}/answer", field(&world.wait_for_request(), "request"));
    let shared = world.share(&session, "commenter");
    let commenter = Client::new(field(&shared, "url"), Some(field(&shared, "token")));
    assert!(!commenter.get("/api/pending").to_string().contains("garden"));
    commenter.send("POST", &path, json!({"answer": "allow"})).refused(403, "only the owner");
}
