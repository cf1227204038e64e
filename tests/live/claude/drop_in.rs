//! `live hooks claude` in the user's own settings.

use rustix::process::Signal;

use super::{Claude, MANUAL, allowlist, story};
use crate::support::{Agent, World, wait_until};

fn install(world: &mut World, flags: &[&str]) {
    world.live(&[&["hooks", "claude", "--install"], flags].concat());
    allowlist(world, "");
}

fn one_allowed_and_one_denied(claude: &Claude) {
    claude.prompt("[[run touch yes]] [[run touch no]]");
    claude.world.answer_next("allow");
    claude.world.answer_next("deny");
    let expected = ["prompt", "call Bash", "result true", "call Bash", "result false", "reply done", "turn_end"];
    assert_eq!(story(&claude.turns(1)), expected);
    assert!(claude.world.exists("yes") && !claude.world.exists("no"));
    assert_eq!((claude.count("permission_request"), claude.world.ls().len()), (2, 1));
}

#[test]
fn plain_claude_is_recorded_gated_and_steered_and_its_keeper_ends_with_it() {
    let claude = Claude::start_after("claude --permission-mode manual", |world| install(world, &[]));
    let world = &claude.world;
    assert_eq!(world.log(&claude.session)[0]["gated"], true);
    one_allowed_and_one_denied(&claude);
    claude.terminal.submit("/clear");
    claude.event("notice", "cleared");
    world.live(&["send", &claude.session, "[[run touch keeper-killed]]"]);
    world.wait_for_request();
    world.signal_named("live", Signal::KILL);
    claude.model.wait_for_text("approvals offline");
    assert!(!world.exists("keeper-killed"));

    claude.terminal.close();
    wait_until("the keeper to end", || world.processes_named("live").is_empty());
    assert!(world.ls().iter().all(|session| session["state"] == "ended"));
}

#[test]
fn under_the_launcher_the_same_settings_record_and_ask_once() {
    one_allowed_and_one_denied(&Claude::start_after(MANUAL, |world| install(world, &[])));
}

#[test]
fn the_recording_half_asks_nothing() {
    let mut world = World::new();
    let _model = world.set_up(Agent::Claude);
    install(&mut world, &["--no-permissions"]);
    assert_eq!(world.run(&["claude", "-p", "--permission-mode", "manual", "[[run touch made]]"]).ok(), "done\n");
    let events = world.wait_for_events(&world.session(), "session_end", 1);
    assert_eq!(story(&events), ["prompt", "call Bash", "result true", "reply done", "turn_end"]);
}
