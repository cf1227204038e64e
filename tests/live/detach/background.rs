//! `live --detach`, and the end of a session that nobody comes back to.

use super::*;

#[test]
fn a_detached_start_returns_at_once_and_holds_none_of_the_callers_streams() {
    let mut world = World::new();
    world.unset("TERM");
    let script = r#"IFS= read -rs -d c -p $'\e[?u\e]11;?\a\e[c' answer; echo "$TERM ${answer:2}"; exec ./echo-lines"#;
    world.write_executable("echo-lines", ECHO_LINES);
    world.write("asks.sh", script);
    let session = world.shell("id=$(live --detach -- bash asks.sh 2> >(cat > said)); wait $!; echo $id").ok();
    let session = session.trim();
    assert_eq!(world.summary(session)["detached"], true);
    assert!(world.read("said").unwrap().contains("live attach"));
    world.wait_for_event(session, "output", "xterm-256color ?62;22");
    world.set("TERM", "xterm-256color");
    answers(&attach(&world, session, "ready"), "hello");

    assert_eq!(world.try_live(&["--detach", "no-such-command"]).code, 127);
    world.try_live(&["--detached", "true"]).refused("'--detach'");
}

#[test]
fn only_a_session_that_is_both_detached_and_idle_is_ended() {
    let world = World::new();
    world.write(world.live_home.join("config.json"), r#"{"detached_idle_hours": 0.0003}"#);
    let (terminal, attached) = start_echo(&world);
    let blocked = world.live(&["--detach", "--", "live-gate", "--", "true"]);
    let idle = world.live(&["--detach", "--", "sleep", "600"]);
    world.wait_for_state(idle.trim(), "ended");
    assert_eq!(world.summary(idle.trim())["end_reason"], "detached and idle for 0.0003 hours");
    world.wait_for_event(idle.trim(), "notice", "live ended this session");
    assert_eq!(world.summary(blocked.trim())["state"], "blocked");
    answers(&terminal, "still here");
    terminal.keys(&[DETACH]);
    world.wait_for_state(&attached, "ended");
    world.try_live(&["attach", &attached]).refused("detached and idle");
}
