//! `live ls`, `info` and `log`.

use serde_json::json;
use unicode_width::UnicodeWidthStr;

use crate::support::*;

#[test]
fn empty_listings_print_nothing() {
    let world = World::new();
    for command in ["ls", "pending", "rules"] {
        assert_eq!(world.live(&[command]) + &world.live(&[command, "--json"]), "");
    }
    world.try_live(&["log", "f00"]).refused("no session matches f00");
}

#[test]
fn sessions_are_listed_newest_first_in_columns() {
    let mut world = World::new();
    let old = world.scene("the older").end();
    world.project = world.home.join("日本語");
    std::fs::create_dir(&world.project).unwrap();
    let new = world.scene("the newer");
    let listed = world.live(&["ls"]);
    let lines: Vec<_> = listed.lines().collect();
    assert!(lines[1].starts_with(&format!("{}  idle ", &new.id[..8])) && lines[1].contains(" ~/日本語 "), "{listed}");
    let column = |line: &str, text: &str| line[..line.find(text).unwrap()].width();
    assert_eq!([column(lines[1], "the newer"), column(lines[2], "the older")], [column(lines[0], "TITLE"); 2]);
    let info = world.live(&["info", &old[..8]]);
    assert!(info.contains("State         ended\n") && info.contains("Exit code     0\n"), "{info}");
    assert_eq!(world.try_live(&["info", &old, "--json"]).json(), world.ls()[1..]);
}

#[test]
fn a_terminal_gets_colours_unless_no_color_is_set() {
    let world = World::new();
    world.scene("coloured").end();
    let terminal = Tmux::bare(&world);
    terminal.run("NO_COLOR=1 live ls");
    terminal.wait_for_text("coloured");
    assert!(!terminal.styled_screen().contains("\x1b[33m"));
    terminal.run("live ls");
    wait_until("colours", || terminal.styled_screen().contains("\x1b[33m"));
}

#[test]
fn late_events_are_shown_before_their_call_and_stored_as_they_came() {
    let world = World::new();
    let scene = world.scene("late");
    scene.add([json!({"kind": "thinking", "text": "1 on time", "before": "c"})]);
    scene.add([json!({"kind": "tool_call", "call": "c", "tool": "Bash", "summary": "3 the call", "input": {}})]);
    scene.add((0..1500).map(|_| json!({"kind": "turn_end"})));
    scene.add([
        json!({"kind": "reply", "text": "2 late", "before": "c"}),
        json!({"kind": "reply", "text": "4 for no call\x1b]0;x\x07", "before": "unknown"}),
    ]);
    let shown = world.live(&["log", &scene.id]);
    let rows: Vec<_> = shown.lines().skip(1).map(|row| &row[19..]).collect();
    assert_eq!(rows, ["1 on time", "2 late", "Bash 3 the call", "4 for no call<U+001B>]0;x<U+0007>"]);
    assert!(world.log(&scene.id).iter().zip(1..).all(|(event, seq)| event["seq"] == seq));
}

#[test]
fn passed_calls_are_folded_but_high_risk_and_denials_stand_out() {
    let world = World::new();
    let scene = world.scene("folded");
    for (name, high_risk, answer, ok) in [
        ("first", false, "allow", true),
        ("second", false, "allow", false),
        ("risky", true, "allow", true),
        ("forbidden", false, "deny", false),
        ("last", false, "allow", true),
    ] {
        scene.add([
            json!({"kind": "tool_call", "call": name, "tool": "Bash", "summary": name, "input": {}}),
            json!({"kind": "permission_request", "request": name, "call": name, "tool": "Bash", "summary": name,
                "input": {}, "action": {"type": "command", "command": name, "unsandboxed": false}, "cwd": "/",
                "high_risk": high_risk, "risks": [], "offers": [], "expires_at": 0}),
            json!({"kind": "permission_answer", "request": name, "answer": answer, "by": "rule", "rule": "chosen"}),
            json!({"kind": "usage", "input_tokens": 1, "output_tokens": 1}),
            json!({"kind": "tool_result", "call": name, "ok": ok, "text": format!("output of {name}")}),
        ]);
    }
    let shown = world.live(&["log", &scene.id]);
    let labels: Vec<_> = shown.lines().map(|row| row[9..18].trim()).filter(|label| !label.is_empty()).collect();
    assert_eq!(labels, ["start", "passed", "request", "allowed", "result", "request", "denied", "failed", "passed"]);
    assert!(shown.contains("2 calls: 2 commands, 1 failed · last: run second") && !shown.contains("first"), "{shown}");
    assert_eq!(world.live(&["log", &scene.id, "--full"]).matches("output of").count(), 5);
}

#[test]
fn log_follow_ends_with_the_session_even_if_its_keeper_is_killed() {
    let world = World::new();
    let keeper = world.spawn(&["live-gate", "--", "true"]);
    let mut follower = world.spawn(&["live", "log", &world.session(), "--json", "--follow"]);
    follower.wait_for_text("permission_request");
    drop(keeper);
    let events = follower.wait().json();
    assert_eq!(
        kinds(&events),
        ["session_start", "tool_call", "permission_request", "permission_answer", "session_end"]
    );
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let world = World::new();
    let scene = world.scene("long");
    scene.add((0..5000).map(|number| json!({"kind": "output", "text": format!("{number:80}")})));
    for command in ["log", "log --json", "export", "export --json"] {
        let piped = world.shell(&format!("set -o pipefail; live {command} {} | head -n 1", scene.id));
        assert_eq!((piped.code, piped.stderr.as_str(), piped.stdout.lines().count()), (0, "", 1), "{command}");
    }
}

#[test]
fn a_locked_log_is_still_shown_and_searched() {
    let world = World::new();
    let ended = world.scene("ended");
    ended.add([json!({"kind": "reply", "text": "a needle"})]);
    let ended = ended.end();
    // Its keeper is gone, so every command would like to write.
    drop(world.scene("dead"));
    let blocker = world.sql();
    blocker.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(world.ls().len(), 2);
    assert!(world.live(&["search", "needle"]).starts_with(&ended[..8]));
    blocker.execute_batch("COMMIT").unwrap();
    wait_until("the dead session to end", || world.ls()[0]["state"] == "ended");
}

#[test]
fn a_follower_ends_with_its_reader() {
    let world = World::new();
    let _asking = world.spawn(&["live-gate", "--", "true"]);
    let session = field(&world.wait_for_request(), "session").to_owned();
    for command in ["pending".into(), format!("log {session}")] {
        let first = world.shell(&format!("set -o pipefail; live {command} --json --follow | head -n 1"));
        assert_eq!(first.json().len(), 1);
    }
}

#[test]
fn long_lines_keep_to_their_column_on_a_narrow_terminal() {
    let world = World::new();
    let _asking = world.spawn(&["live-gate", "--", "echo", &"word ".repeat(30)]);
    let session = field(&world.wait_for_request(), "session").to_owned();
    let terminal = Tmux::bare(&world);
    terminal.resize(70, 50);
    terminal.run(&format!("clear; live pending; live log {session}; echo status $?"));
    let screen = terminal.wait_for_text("status 0");
    assert!(screen.contains("\n  │ ↪ word") && screen.contains(&format!("\n{:19}word", "")), "{screen}");
    assert!(!screen.lines().any(|row| row.starts_with(['w', 'o', 'r', 'd'])), "{screen}");
}

#[test]
fn an_exit_code_outlasts_a_locked_log() {
    let world = World::new();
    let scene = world.scene("locked");
    let blocker = world.sql();
    blocker.execute_batch("BEGIN IMMEDIATE").unwrap();
    let session = scene.end();
    blocker.execute_batch("COMMIT").unwrap();
    assert_eq!(world.wait_for_event(&session, "session_end", "")["exit_code"], 0);
}
