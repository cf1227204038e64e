//! Goose, whose program is too large for every run of the tests.

use serde_json::json;

use crate::conformance::results::Results;
use crate::conformance::{SEES_ONLY_REQUESTS, Subject, Way, conform, tool};
use crate::headless::Session;
use crate::support::{ScriptedModel, Tmux, World, wait_until};

pub fn set_up(world: &mut World) -> ScriptedModel {
    let model = ScriptedModel::start(world);
    let settings = format!(
        "GOOSE_PROVIDER: openai\nGOOSE_MODEL: one\nOPENAI_HOST: http://127.0.0.1:{}\nGOOSE_TELEMETRY_ENABLED: false\n",
        model.port
    );
    world.write(world.home.join(".config/goose/config.yaml"), settings);
    world.with_extra_programs().set("OPENAI_API_KEY", "test").set("GOOSE_DISABLE_KEYRING", "1");
    model
}

conform!(conformance: GOOSE, headless);
const GOOSE: Subject = Subject {
    command: "goose",
    set_up,
    settings: &[".config/goose/config.yaml", ".config/goose/permission.yaml"],
    allow_all: |world| {
        let rules = "user:\n  always_allow: [shell, write]\n  ask_before: []\n  never_allow: []\n";
        world.write(world.home.join(".config/goose/permission.yaml"), rules);
    },
    other_model: ("gpt-4o", "gpt-4o"),
    look: Some(|path| tool("read_image", json!({"source": path}))),
    delegate: |_, script| tool("delegate", json!({"instructions": script})),
    headless_lacks: &[
        SEES_ONLY_REQUESTS,
        ("failure", "it reports a failure as a reply"),
        ("subagent-asks", "subagents are denied"),
        ("tasks", "its list is free text"),
        ("own-deny", "its rules name only whole tools"),
    ],
    ..Subject::USUAL
};

#[test]
fn it_takes_a_local_model_and_keeps_its_denials_and_starts_no_subagent() {
    let mut world = World::new();
    let (usual, local) = (set_up(&mut world), crate::endpoint_named_desk(&world));
    let rules = "user:\n  always_allow: [delegate]\n  ask_before: []\n  never_allow: [write]\n";
    world.write(world.home.join(".config/goose/permission.yaml"), rules);
    let session = Session::start(world, local, &["live", "--headless", "--model", "coder@desk", "goose"]);

    session.send(r#"[[write forbidden x]] [[tool delegate {"instructions": "anything"} ]] [[say held]]"#);
    session.finish_turn("held");
    session.world.wait_for_event(&session.id, "tool_result", "a subagent of Goose runs its tools without asking");
    assert_eq!(session.model.wait_for_text("forbidden")["model"], "coder");
    assert!(!session.world.exists("forbidden") && usual.requests().is_empty());
    assert_eq!(session.world.ls()[0]["gated"], true);
}

#[test]
fn it_runs_nothing_if_its_settings_say_that_it_only_chats() {
    let mut world = World::new();
    let (model, settings) = (set_up(&mut world), world.home.join(".config/goose/config.yaml"));
    world.write(&settings, world.read(&settings).unwrap() + "GOOSE_MODE: chat\n");
    let session = Session::start(world, model, &["live", "--headless", "goose"]);
    session.send("[[run touch skipped]] [[say chatted]]");
    session.finish_turn("chatted");
    assert_eq!(session.world.wait_for_event(&session.id, "tool_result", "skipped")["ok"], false);
    assert!(session.world.ls()[0]["gated"] == true && !session.world.exists("skipped"));
}

#[test]
fn a_session_that_moves_to_an_endpoint_leaves_its_provider_and_its_headers() {
    let mut world = World::new();
    let (usual, local) = (set_up(&mut world), crate::endpoint_named_desk(&world));
    let settings =
        format!("GOOSE_PROVIDER: anthropic\nGOOSE_MODEL: one\nANTHROPIC_HOST: http://127.0.0.1:{}\n", usual.port);
    world.write(world.home.join(".config/goose/config.yaml"), settings);
    world.set("ANTHROPIC_API_KEY", "test").set("OPENAI_CUSTOM_HEADERS", "X-Key=gateway-secret");
    let session = crate::moved_to_desk(Session::start(world, usual, &["live", "--headless", "goose"]), &local, "coder");
    assert!(session.world.read(session.world.home.join(".config/goose/config.yaml")).unwrap().contains("anthropic"));
    session.world.try_live(&["--model", "coder@desk", "goose", "session", "--resume"]).refused("leave the endpoint");
}

#[test]
fn in_its_terminal_it_is_steered_and_its_own_resume_carries_on_the_session() {
    let mut world = World::new();
    let model = set_up(world.set("LIVE_TYPE_COMMENTS", "1"));
    let mut first = None;
    for (line, word) in [("live goose", "one"), ("live goose session --resume", "two"), ("live goose s -r", "three")] {
        let terminal = Tmux::bare(&world);
        terminal.run(line);
        terminal.wait_for_text("goose is ready");
        let session = world.session();
        assert_eq!((first.get_or_insert(session.clone()).as_str(), world.ls().len()), (&*session, 1), "{line}");
        world.live(&["send", &session, &format!("[[run touch {word}]] [[say turn-{word}]]")]);
        world.wait_for_file(word);
        wait_until("the reply", || terminal.screen().matches(&format!("turn-{word}")).count() > 1);
        assert!(model.request_with_all(&["turn-one", &format!("turn-{word}")]).is_some());
        if word == "three" {
            let runs = || !world.processes_named("sleep").is_empty();
            terminal.submit("[[run sleep 600]]");
            wait_until("the command", runs);
            world.live(&["interrupt", &session]);
            wait_until("the command to end", || !runs());
        }
        world.live(&["stop", &session]);
        world.wait_for_state(&session, "ended");
    }
    Results::kept(&["interrupt", "message-idle", "continue"]).assert_stored("goose", Way::Terminal);
}
