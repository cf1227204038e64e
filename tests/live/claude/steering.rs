//! Messages, interrupts and a change of model.

use super::{Claude, MANUAL};
use crate::support::{field, of_kind};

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
    claude.model.wait_for_text("] !touch ran @secret.txt");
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
