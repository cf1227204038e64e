//! `live ls`, `status` and `log`.

use serde_json::json;

use crate::support::*;

#[test]
fn ls_puts_what_runs_first_and_shows_a_failure_but_its_json_stays_newest_first() {
    let world = World::new();
    let running = world.scene("the oldest, with a title that is far too long for one row");
    running.add([json!({"kind": "session_update", "update": {"detached": true, "branch": "fix"}})]);
    let timed_out = world.scene("late");
    timed_out.add([json!({"kind": "notice", "text": "no answer", "needs": "timed_out"})]);
    world.try_live(&["sh", "-c", "exit 3"]);
    world.live(&["true"]);
    let listed = world.live(&["ls"]);
    let states: Vec<_> = listed.lines().skip(1).map(|row| row[10..].split("  ").next().unwrap()).collect();
    assert_eq!(states[..4], ["timed out", "idle", "ended", "failed"], "{listed}");
    assert!(listed.contains("(exit code 3)") && listed.contains("(detached, branch fix"), "{listed}");
    assert_eq!(world.ls().iter().map(|session| field(session, "agent")).take(2).collect::<Vec<_>>(), ["true", "sh"]);
    assert_eq!(world.ls()[1]["state"], "ended");

    let terminal = Tmux::bare(&world);
    terminal.resize(80, 24);
    terminal.run("clear; live ls; echo status $?");
    let screen = terminal.wait_for_text("status 0");
    assert!(screen.contains("the oldest") && screen.contains("\n          detached"), "{screen}");
    assert!(terminal.history().lines().all(|line| line.trim_end().chars().count() <= 80), "{screen}");
}

#[test]
fn with_no_sessions_ls_tells_a_person_how_to_start_one() {
    let world = World::new();
    let piped = world.try_live(&["ls"]);
    assert_eq!(piped.stdout + &piped.stderr, "");
    let terminal = Tmux::bare(&world);
    terminal.run("live ls");
    terminal.wait_for_text("no sessions yet");
}

#[test]
fn status_is_one_line_of_our_own_words() {
    let world = World::new();
    assert!(world.live(&["status"]).is_empty() && !world.live_home.join("live.db").exists());
    let (_running, session) = world.idle_session();
    let _gate = world.gated(&session, &["echo", "#(touch made) $(touch made)"]);
    world.wait_for_request();
    let (working, _idle) = (world.scene("#[fg=red]%n"), world.scene("`id`"));
    working.add([json!({"kind": "prompt", "text": "go"})]);
    drop(world.scene("its keeper has died"));
    assert_eq!(world.live(&["status"]), "1 blocked, 1 working, 1 idle\n");
    let elsewhere = world.shell("mkdir ../other && cd ../other && live status --here --json").json();
    assert_eq!(elsewhere, [json!({"blocked": 0, "working": 0, "idle": 0})]);

    let terminal = Tmux::inside(&world);
    terminal.user_tmux(&["set", "-g", "status-right", "#(live status)"]);
    terminal.wait_for_text("1 blocked, 1 working, 1 idle");
}

#[test]
fn log_has_a_tail_and_a_view_of_replies() {
    let world = World::new();
    let scene = world.scene("talk");
    scene.add((0..1500).map(|n| json!({"kind": "notice", "text": format!("old {n}")})));
    scene.add([
        json!({"kind": "reply", "text": "first\r\nreply\u{1b}[2J"}),
        json!({"kind": "tool_call", "call": "a", "tool": "Bash", "summary": "make lint", "input": {}}),
        json!({"kind": "tool_call", "call": "b", "tool": "Bash", "summary": "make test", "input": {}}),
        json!({"kind": "tool_result", "call": "a", "ok": true, "text": "clean"}),
        json!({"kind": "reply", "text": "second"}),
        json!({"kind": "reply", "text": "an aside", "subagent": "helper"}),
        json!({"kind": "turn_end"}),
    ]);
    let log = |flags: &[&str]| world.live(&[&["log", &scene.id], flags].concat());
    let tail = log(&["--tail", "3"]);
    assert!(tail.contains("make lint") && tail.contains("clean") && !tail.contains("make test"), "{tail}");
    assert_eq!(log(&["--replies"]), "first\nreply<U+001B>[2J\n\nsecond\n");
    assert_eq!(log(&["-r", "-n", "1"]), "second\n");
    assert_eq!(texts(&json_lines(&log(&["--replies", "--json", "-n", "9"])), "reply").len(), 2);
    assert_eq!(kinds(&json_lines(&log(&["--json", "-n", "2"]))), ["reply", "turn_end"]);
    assert_eq!((log(&["--json", "-n", "1200"]).lines().count(), log(&["-n", "0"])), (1200, String::new()));

    let mut follower = world.spawn(&["live", "log", "--follow", "--replies", "--tail", "1"]);
    follower.wait_for_text("second");
    scene.add([json!({"kind": "reply", "text": "third"})]);
    scene.end();
    assert_eq!(follower.wait().ok(), "second\n\nthird\n");
}

#[test]
fn an_empty_list_says_so_to_a_person_and_prints_nothing_for_a_script() {
    let world = World::new();
    let terminal = Tmux::bare(&world);
    for (command, said) in [("pending", "no request is"), ("rules", "no rules yet"), ("phone --list", "there are none")]
    {
        terminal.run(&format!("live {command}"));
        terminal.wait_for_text(said);
        assert_eq!(world.shell(&format!("live {command} 2>&1")).ok(), "");
    }
}
