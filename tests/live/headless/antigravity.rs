//! Antigravity's two harnesses, on its stand-in.

use rustix::process::Signal;

use super::connect;
use crate::conformance::headless::Session;
use crate::conformance::subjects::AGY_BEFORE_ACP;
use crate::support::{Client, World, field, of_kind, wait_until};

/// The text of every project file.
fn rules(world: &World) -> String {
    let files = std::fs::read_dir(world.home.join(".gemini/config/projects")).unwrap().flatten();
    files.filter_map(|file| world.read(file.path())).collect()
}

#[test]
fn a_once_rule_ends_with_its_call_or_a_crash_and_always_holds_for_the_workspace() {
    let mut world = World::new();
    let model = (AGY_BEFORE_ACP.set_up)(&mut world);
    let session = Session::start(world, model, &["live", "--headless", "agy"]);
    let world = &session.world;
    session.send("[[run echo x >> once]] [[run echo x >> kept]] [[say both]]");
    world.answer_next("allow");
    world.answer_next("always");
    session.finish_turn("both");
    assert!(world.exists("once") && !rules(world).contains("command("), "{}", rules(world));

    let crash_during_a_call = |id: &str, victim: &dyn Fn()| {
        world.live(&["send", id, "[[run sleep 600]]"]);
        assert_eq!(field(&world.answer_next("allow"), "summary"), "sleep 600");
        wait_until("the rule", || rules(world).contains("command(sleep 600)"));
        victim();
        wait_until("the rule to go", || rules(world).is_empty());
    };
    crash_during_a_call(&session.id, &|| session.launcher.signal(Signal::KILL));

    let (_launcher, next) = connect(world, &["--headless", "agy"]);
    world.live(&["send", &next, "[[run echo x >> kept]] [[run echo x >> once]] [[say again]]"]);
    assert_eq!(field(&world.answer_next("deny"), "summary"), "echo x >> once");
    session.model.wait_for_text("Do not work around it");
    world.wait_for_events(&next, "turn_end", 1);
    assert_eq!([world.read("kept").unwrap(), world.read("once").unwrap()], ["x\nx\n", "x\n"]);
    let agent = world.store().session(&next).unwrap().agent_pid.unwrap();
    crash_during_a_call(&next, &|| live_os::process::signal(agent, Signal::KILL));
}

#[test]
fn a_commenters_always_stays_with_the_session_and_ends_with_the_link() {
    let mut world = World::new();
    let model = (AGY_BEFORE_ACP.set_up)(&mut world);
    let session = Session::start(world, model, &["live", "--headless", "agy"]);
    let world = &session.world;
    let shared = world.share(&session.id, "commenter");
    session.send("[[run touch made]] [[say done]]");
    let path = format!("/api/requests/{}/answer", field(&world.wait_for_request(), "request"));
    Client::new(field(&shared, "url"), shared["token"].as_str()).post(&path, serde_json::json!({ "answer": "always" }));
    session.finish_turn("done");
    let kept = || Vec::from_iter(world.store().rules().unwrap().into_iter().map(|rule| (rule.by, rule.project)));
    assert!(world.exists("made") && kept() == [("guest".into(), None)], "{:?}", kept());
    world.live(&["share", "--revoke", field(&shared, "id")]);
    assert_eq!(kept(), []);
}

#[test]
fn an_allow_covers_neither_a_repeat_nor_other_content() {
    let mut world = World::new();
    let model = (AGY_BEFORE_ACP.set_up)(world.set("AGY_STAND_IN_FAULT", "rewords"));
    let session = Session::start(world, model, &["live", "--headless", "agy"]);
    let world = &session.world;
    for (turn, calls) in ["[[run echo x >> once]] [[run echo x >> once]]", "[[write notes text]]"].iter().enumerate() {
        session.send(calls);
        let (first, second) = (world.answer_next("allow"), world.answer_next("deny"));
        assert_eq!((&first["summary"], first["action"] == second["action"]), (&second["summary"], turn == 0));
        world.wait_for_events(&session.id, "turn_end", turn + 1);
    }
    // Each call is in the log once, whether the hook passed it or denied it.
    let log = world.log(&session.id);
    let calls = |kind| Vec::from_iter(of_kind(&log, kind).iter().map(|event| event["call"].clone()));
    assert_eq!((calls("tool_call").len(), calls("tool_result")), (4, calls("tool_call")));
    assert_eq!(calls("permission_request"), calls("tool_call"));
    assert_eq!((world.read("once").as_deref(), world.read("notes")), (Some("x\n"), None));
    assert!(world.store().session(&session.id).unwrap().gated);
}

#[test]
fn without_its_hooks_an_older_agy_does_not_start() {
    let mut world = World::new();
    let _model = (AGY_BEFORE_ACP.set_up)(world.set("AGY_STAND_IN_FAULT", "hooks"));
    world.run(&["live", "--headless", "agy"]).refused("agy does not load its hooks");
}
