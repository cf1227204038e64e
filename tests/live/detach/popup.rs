//! The popup follows the session from terminal to terminal.

use super::*;

const READY: &str = "y allow";

#[test]
fn a_waiting_request_opens_in_each_terminal_that_attaches() {
    let mut world = World::new();
    world.unset("LIVE_TMUX");
    let (first, session) = start_echo(&world);
    first.close();
    wait_until_detached(&world, &session);
    let mut gate = world.gated(&session, &["touch", "made"]);
    world.wait_for_request();

    let bare = attach(&world, &session, READY);
    let inside = Tmux::inside(&world);
    inside.run("live attach");
    assert!(!bare.wait_for_text("took over").contains(READY));
    assert!(inside.wait_for_text(READY).contains("touch made"));

    bare.run("clear; live attach");
    inside.wait_until_gone(READY);
    inside.wait_for_text("took over");
    bare.wait_for_text(READY);
    bare.keys(&[DETACH]);
    assert!(!bare.wait_for_text("detached").contains(READY));

    inside.run("clear; live attach");
    inside.wait_for_text(READY);
    inside.keys(&[DETACH]);
    inside.wait_until_gone(READY);
    inside.wait_for_text("detached");
    assert!(gate.is_running());

    inside.run("clear; live attach");
    inside.wait_for_text(READY);
    inside.keys(&["y"]);
    gate.wait().ok();
    inside.wait_until_gone(READY);
    assert!(world.exists("made"));
}
