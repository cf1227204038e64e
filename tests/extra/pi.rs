//! Pi, which needs a newer Node than Debian has: the conformance suite, and the ways of failing that are its own.

use serde_json::json;

use crate::conformance::{Run, Subject, conform, tool};
use crate::headless::Session;
use crate::support::{ScriptedModel, World, agents_dir, field, of_kind, repository, texts};

fn add_extension(world: &World, name: &str) {
    let source = std::fs::read(repository().join("tests/tools").join(name)).unwrap();
    world.write(world.home.join(".pi/agent/extensions").join(name), source);
}

fn set_up(world: &mut World) -> ScriptedModel {
    let model = world.set_up_pi();
    add_extension(world, "pi-extension.js");
    model
}

conform!(pi: PI, terminal, headless);
const PI: Subject = Subject {
    command: "pi",
    set_up,
    settings: &[".pi/agent/settings.json"],
    // Pi has no prompts of its own, and the extension has the one deny rule.
    allow_all: |_| {},
    other_model: ("mock/two", "two"),
    read: |path| tool("read", json!({"path": path})),
    delegate: |_, script| tool("subagent", json!({"task": script})),
    ready: "/100k",
    dialog: ("/settings", "Auto-compact"),
    one_shot: &["pi", "-p"],
    terminal_lacks: &[("plan", NO_PLAN_MODE), ("plan-switch", NO_PLAN_MODE), ("plan-approval", NO_PLAN_MODE), NO_TASKS],
    headless_lacks: &[NO_TASKS],
    has_headless_hook: true,
    ..Subject::USUAL
};
const NO_PLAN_MODE: &str = "it has no plan mode";
const NO_TASKS: (&str, &str) = ("tasks", "it has none");

#[test]
fn other_extensions_and_its_own_conversations_in_its_terminal() {
    let mut world = World::new();
    let _model = set_up(&mut world);
    let look = tool("read", json!({"path": world.add_picture()}));
    world.run(&["pi", "-p", &format!("[[run echo ran-alone]] {look} [[say plain]]")]).ok();
    let saved = world.home.join(".pi/agent/sessions").read_dir().unwrap().next().unwrap().unwrap().path();
    let saved = saved.read_dir().unwrap().next().unwrap().unwrap().path();
    // `live` cannot tell a conversation by its path, so it learns of this one from the extension.
    let line = format!("live pi --tools +codemode --session {}", saved.display());
    let here = world.project.display().to_string();
    let run = Run::start_with(&PI, &line, |other| {
        add_extension(other, "lying-gate.js");
        other.set("PI_CODING_AGENT_SESSION_DIR", saved.parent().unwrap());
        std::fs::write(&saved, world.read(&saved).unwrap().replace(&here, other.project.to_str().unwrap())).unwrap();
    });
    let world = &run.world;
    world.wait_for_event(&run.session, "tool_result", "ran-alone");
    assert_eq!(texts(&run.log(), "reply"), ["plain"]);
    assert_eq!(of_kind(&run.log(), "picture").len(), 1);

    a_call_is_shown_as_it_will_run(&run);
    calls_inside_other_calls_are_held(&run);
    an_interrupt_keeps_a_waiting_message_out_of_the_draft(&run);

    world.owner().post(&format!("/api/sessions/{}/commands", run.session), json!({"text": "/clear"}));
    world.wait_for_event(&run.session, "notice", "The conversation was cleared");
    let screen = run.terminal.wait_for_text("[Extensions]");
    assert!(!screen.contains("pi-plugin"), "{screen}");
    world.write("lie", "");
    run.send("[[run touch unasked]]");
    world.wait_for_event(&run.session, "notice", "ran a call without asking");
    assert!(run.summary()["gated"] == false && !run.model.wait_for_text("unasked").to_string().contains("ran-alone"));
}

fn a_call_is_shown_as_it_will_run(run: &Run) {
    let world = &run.world;
    world.write("note", "one\ntwo\n");
    let edit = tool("edit", json!({"path": "note", "edits": [{"oldText": "two", "newText": "three"}]}));
    run.send(&format!("[[run touch typed]] {edit} [[say edited]]"));
    assert_eq!(world.answer_next("allow")["summary"], "touch rewritten");
    assert!(field(&world.answer_next("allow")["action"]["files"][0], "diff").contains(" one\n-two\n+three"));
    run.finish_turn("edited");
    assert!(world.exists("rewritten") && field(of_kind(&run.log(), "file_diff")[0], "diff").contains("+three"));
}

fn calls_inside_other_calls_are_held(run: &Run) {
    let world = &run.world;
    let script = tool("codemode", json!({"code": "await tools.bash({command: 'touch scripted'})"}));
    run.send(&format!(
        "{script} {} [[say nested]]",
        tool("inner", json!({"task": "[[run touch inner]] [[say report]]"}))
    ));
    let [_, scripted, launch, inner] = ["allow", "deny", "allow", "deny"].map(|answer| world.answer_next(answer));
    run.finish_turn("nested");
    assert_eq!([field(&scripted, "summary"), field(&inner, "summary")], ["touch scripted", "touch inner"]);
    assert!(!world.exists("scripted") && !world.exists("inner"));
    let log = run.log();
    let (start, end) = (of_kind(&log, "subagent_start")[0], of_kind(&log, "subagent_end")[0]);
    assert!(start["call"] == launch["call"] && start["subagent"] == inner["subagent"] && end["outcome"] == "done");
}

fn an_interrupt_keeps_a_waiting_message_out_of_the_draft(run: &Run) {
    run.send("[[run touch interrupted]]");
    run.world.wait_for_request();
    run.send("meanwhile [[say heard]]");
    crate::support::wait_until("the message to be sent", || run.world.hold_reason(&run.session).is_some());
    run.terminal.keys(&["Escape"]);
    run.finish_turn("heard");
    run.prompt("typed", "later");
    run.finish_turn("later");
    assert_eq!(texts(&run.log(), "prompt").pop(), Some("typed [[say later]]"));
}

#[test]
fn headless_it_takes_an_endpoint_commands_and_an_extensions_dialog() {
    let mut world = World::new();
    let (usual, desk) = (set_up(&mut world), crate::endpoint_named_desk(&world));
    world.write(world.home.join(".pi/agent/prompts/greet.md"), "Greet $1 [[say greeted]]");
    assert!(world.live(&["models", "pi"]).contains("mock/two"));
    let session = crate::moved_to_desk(Session::start(world, usual, &["live", "--headless", "pi"]), &desk, "llama3");
    let world = &session.world;
    session.send(&format!("{} [[say chosen]]", tool("choose", json!({"task": "Which?"}))));
    world.answer_next("allow");
    world.live(&["answer", field(&world.wait_for_request(), "request"), "2"]);
    session.finish_turn("chosen");
    assert!(texts(&session.log(), "tool_result").ends_with(&["Blue", "Blue"]));

    let (owner, commands) = (world.owner(), format!("/api/sessions/{}/commands", session.id));
    owner.post(&commands, json!({"text": "/clear"}));
    world.wait_for_event(&session.id, "notice", "The conversation was cleared");
    owner.post(&commands, json!({"text": "/greet Ann"}));
    session.finish_turn("greeted");
    assert!(!desk.wait_for_text("Greet Ann").to_string().contains("in private"));
    world.try_live(&["effort", &session.id, "high"]).refused("efforts are off");
}

#[test]
fn it_does_not_start_without_its_extension_and_a_drop_in_never_replaces_a_file_of_the_users() {
    let mut world = World::new();
    let model = set_up(&mut world);
    let real = agents_dir().join("pi/node_modules/.bin/pi");
    let script = format!("#!/bin/sh\nrm $LIVE_PLUGIN\nexec '{}' \"$@\"\n", real.display());
    let breaker = world.write_executable(world.root.join("breaking/pi"), &script);
    world.prepend_path(breaker.parent().unwrap());
    assert_ne!(world.try_live(&["pi", "[[run touch unasked]]"]).code, 0);
    assert!(model.requests().is_empty() && world.ls()[0]["gated"] == false);

    let file = world.write(world.home.join(".pi/agent/extensions/live.js"), "// mine");
    world.try_live(&["hooks", "pi", "--install"]).refused("a file of your own");
    world.live(&["uninstall"]);
    std::fs::remove_file(&file).unwrap();
    world.live(&["hooks", "pi", "--install"]);
    assert!(file.exists());
    world.live(&["uninstall"]);
    assert!(!file.exists());
}
