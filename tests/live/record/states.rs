//! What a session says of itself: its mode, its model, its end, and gaps in its record.

use serde_json::json;

use super::*;

pub fn the_mode_is_named_before_the_first_turn(session: &Session, mode: &str) {
    wait_until(&format!("the mode {mode}"), || session.summary()["permission_mode"] == mode);
}

pub fn a_switch_during_a_turn_holds(session: &Session, model: &str) {
    let (world, id) = (&session.world, &session.id);
    session.send("[[run touch before]] [[run touch after]] [[say switched]]");
    world.wait_for_request();
    world.live(&["model", id, model]);
    let switched = world.wait_for_event(id, "model", model);
    session.finish_turn("switched");
    assert_eq!(of_kind(&session.log(), "model").pop().unwrap()["seq"], switched["seq"]);
}

pub fn a_stop_is_no_crash(session: &Session) {
    let (world, id) = (&session.world, &session.id);
    world.live(&["stop", id]);
    world.wait_for_state(id, "ended");
    assert!(session.summary()["stopped"] == true && session.summary()["needs"].is_null());
    for shown in [world.live(&["log", id]), world.live(&["export", id])] {
        assert!(shown.contains("stopped") && !shown.contains("exit code"), "{shown}");
    }
    world.assert_summaries_follow_from_events();
}

/// As on a full disk, neither the log nor the spool takes anything.
fn fill_the_disk(world: &World) {
    let refuse = "CREATE TRIGGER full BEFORE INSERT ON events BEGIN SELECT RAISE(ABORT, 'full'); END";
    world.sql().execute_batch(refuse).unwrap();
    _ = std::fs::remove_dir(world.live_home.join("spool"));
    world.write(world.live_home.join("spool"), "");
}

fn make_room_and_find_the_gap(world: &World, session: &str) {
    std::fs::remove_file(world.live_home.join("spool")).unwrap();
    world.sql().execute_batch("DROP TRIGGER full").unwrap();
    assert_eq!(world.wait_for_event(session, "notice", "Events are missing here")["alert"], true);
}

pub fn the_agent_warns_of_lost_events(session: &Session) {
    fill_the_disk(&session.world);
    session.terminal.submit("[[say unrecorded]]");
    session.terminal.wait_for_text("live: events are not being recorded");
    make_room_and_find_the_gap(&session.world, &session.id);
}

#[test]
fn a_plain_terminal_shows_a_message_and_warns_of_lost_events_whose_gap_is_marked() {
    let world = World::new();
    let terminal = Tmux::bare(&world);
    terminal.run("live -- sh -c 'echo ready; exec sleep 600'");
    terminal.wait_for_text("ready");
    let id = world.session();
    world.live(&["send", &id, "hello"]);
    assert_eq!(world.wait_for_event(&id, "message_delivered", "")["shown"], true);
    assert!(world.live(&["log", &id]).contains("shown in the terminal, not typed"));

    let owner = world.owner();
    let is_losing = || owner.get(&format!("/api/sessions/{id}/events?last=1"))["session"]["losing_events"] == true;
    fill_the_disk(&world);
    let prompt = |text| {
        let payload = json!({"hook_event_name": "UserPromptSubmit", "prompt": text}).to_string();
        assert_eq!(finish(world.command("live-hook").arg("claude").env("LIVE_SESSION", &id), payload).code, 0);
    };
    prompt("lost");
    terminal.wait_for_text("events are not being recorded");
    assert!(is_losing());

    make_room_and_find_the_gap(&world, &id);
    wait_until("the warning to end", || !is_losing());
    prompt("kept");
    let log = world.log(&id);
    assert_eq!((texts(&log, "prompt"), texts(&log, "notice").len()), (vec!["kept"], 1));
}
