//! Messages, interrupts and a change of model.

use live_model::person::Person;
use live_store::Message;

use super::{Claude, MANUAL};
use crate::support::{field, of_kind, wait_until};

#[test]
fn messages_reach_an_idle_claude_as_text_and_the_draft_survives() {
    let claude = Claude::start(MANUAL);
    let (world, terminal, session) = (&claude.world, &claude.terminal, &claude.session);
    world.write("secret.txt", "the file's content");
    terminal.type_text("half a thought");
    terminal.wait_for_text("half a thought");
    for text in ["!touch ran @secret.txt", "again", "again"] {
        world.live(&["send", session, text]);
    }
    let events = world.wait_for_events(session, "message_delivered", 3);
    let ids = |kind| of_kind(&events, kind).iter().map(|event| field(event, "message")).collect::<Vec<_>>();
    assert_eq!(ids("message"), ids("message_delivered"));
    claude.model.wait_for_text(r#""!touch ran @secret.txt"#);
    world.wait_for_state(session, "idle");
    assert!(!world.exists("ran") && claude.model.request_with("the file's content").is_none());
    assert!(claude.model.request_with("half a thought").is_none());

    let settings = world.read(world.home.join(".claude/settings.json"));
    world.try_live(&["model", session, "nonesuch"]).refused("sonnet");
    terminal.wait_until_gone("Select model");
    world.live(&["model", session, "sonnet"]);
    claude.event("model", "sonnet");
    assert_eq!(world.read(world.home.join(".claude/settings.json")), settings);

    world.live(&["send", session, "[[run touch interrupted]]"]);
    world.wait_for_request();
    world.live(&["interrupt", session]);
    assert_eq!(claude.event("permission_answer", "")["answer"], "withdrawn");
    world.wait_for_state(session, "idle");
    terminal.wait_for_text("❯\u{a0}half a thought");
    world.live(&["stop", session]);
    assert!(!world.exists("interrupted") && world.ls()[0]["state"] == "ended");
}

#[test]
fn with_the_channel_off_a_message_waits_for_a_hook_boundary() {
    let claude = Claude::start_after(MANUAL, |world| {
        world.set("LIVE_CHANNEL", "0");
    });
    claude.prompt("[[run true]]");
    let request = claude.world.wait_for_request();
    claude.world.live(&["send", &claude.session, "mind the gap"]);
    assert_eq!(claude.count("message_delivered"), 0);
    claude.world.live(&["allow", field(&request, "request")]);
    claude.model.wait_for_text("] mind the gap");
    claude.turns(1);
    assert_eq!(claude.count("message_delivered"), 1);
}

#[test]
fn the_owners_words_are_the_users_own_and_a_guests_are_signed_also_after_esc() {
    let claude = Claude::start(MANUAL);
    let (world, session) = (&claude.world, &claude.session);
    let guest = Message {
        id: "1".into(),
        from: Person { id: "a link".into(), name: "ann".into() },
        text: "from a guest".into(),
    };
    world.store().send(session, guest).unwrap();
    claude.model.wait_for_text(r#""[ann, a guest] from a guest"#);
    world.live(&["send", session, "/clear is text"]);
    claude.model.wait_for_text("] /clear is text");
    world.wait_for_state(session, "idle");

    claude.prompt("[[run touch never]]");
    world.wait_for_request();
    world.live(&["send", session, "waiting at Esc"]);
    wait_until("the message to leave", || !world.store().sent_messages(session).unwrap().is_empty());
    claude.terminal.keys(&["Escape"]);
    claude.model.wait_for_text(r#""waiting at Esc"#);
    world.live(&["send", session, "sent after Esc"]);
    let body = claude.model.wait_for_text(r#""sent after Esc"#)["messages"].to_string();
    assert!(!body.contains("nother Claude session") && body.matches("waiting at Esc").count() == 1, "{body}");
    world.wait_for_state(session, "idle");
    world.live(&["send", session, "[[run true]] [[run touch second-step]]"]);
    let request = world.wait_for_request();
    world.live(&["send", session, "mid-turn after Esc"]);
    world.live(&["allow", field(&request, "request")]);
    claude.event("permission_request", "second-step");
    assert!(claude.model.request_with("mid-turn after Esc").is_some());
    world.wait_for_events(session, "message_delivered", 6);
    assert_eq!(claude.count("prompt"), 1);
}

#[test]
fn stop_ends_the_turn_its_command_and_its_subagents_in_vim_mode_too() {
    let claude = Claude::start_after(MANUAL, |world| {
        let config = world.home.join(".claude/settings.json");
        world.write(config, r#"{"editorMode": "vim"}"#);
    });
    let (world, session) = (&claude.world, &claude.session);
    claude.terminal.wait_for_text("INSERT");
    let task = r#"{"description":"d","subagent_type":"general-purpose","prompt":"\u005b\u005brun touch sub; sleep 600\u005d\u005d"}"#;
    world.live(&["send", session, &format!("[[tool Agent {task} ]] [[run touch main; sleep 600]]")]);
    (0..3).for_each(|_| drop(world.answer_next("allow")));
    world.wait_for_file("sub");
    world.wait_for_file("main");
    world.live(&["interrupt", session]);
    assert_eq!(world.ls()[0]["state"], "idle");
    wait_until("both commands to end", || world.processes().iter().all(|left| left.name != "sleep"));

    world.live(&["send", session, "[[say carried on]]"]);
    claude.event("reply", "carried on");
    claude.turns(2);
    assert!(claude.model.request_with("stopped your previous work on purpose").is_some());
    let counts = ["turn_end", "tool_call", "tool_result", "permission_request"].map(|kind| claude.count(kind));
    // The plugin stops the subagent and the command with a call each.
    assert_eq!(counts, [2, 5, 5, 5], "{:#?}", world.log(session));
    let stop = claude.event("permission_request", "TaskStop");
    assert_eq!(world.answer_to(&stop)["rule"], "live carries out an interrupt");

    claude.terminal.type_text("!");
    claude.terminal.submit("sleep 600");
    claude.terminal.wait_for_text("Running…");
    world.live(&["interrupt", session]);
    wait_until("the typed command to end", || world.processes().iter().all(|left| left.name != "sleep"));
}
