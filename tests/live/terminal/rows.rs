//! What of a terminal reaches the log.

use live_store::STREAMING;
use serde_json::json;

use super::*;

#[test]
fn rows_are_what_a_person_saw_and_come_while_the_command_waits() {
    let world = World::new();
    world.write_executable(
        "deploy",
        r#"#!/bin/bash
        for n in 10 50 100; do printf '\rprogress %s%%' $n; done; echo
        printf 'w%.0s' {1..300}; echo
        printf 'a \e[1;31mred\e[m \xff word\n'
        read -rsp 'Password: ' secret; echo; echo "length ${#secret}"
        clear; echo cleared"#,
    );
    let terminal = Tmux::bare(&world);
    terminal.run("live ./deploy");
    let session = world.session();
    let coloured = world.wait_for_event(&session, "output", "word");
    assert_eq!(coloured["spans"], json!([{"start": 2, "end": 5, "sgr": "1;31"}]));
    let store = world.store();
    wait_until("the prompt", || store.note(&session, STREAMING).unwrap().as_deref() == Some("Password:"));
    world.wait_for_state(&session, "idle");
    terminal.run("hunter2");
    world.wait_for_state(&session, "ended");
    let expected = ["progress 100%", &"w".repeat(300), "a red \u{fffd} word", "Password:", "length 7", "cleared"];
    assert_eq!(outputs(&world, &session), expected);
    assert!(of_kind(&world.log(&session), "reply").is_empty());
    assert_eq!(world.shell("grep -rl hunter2 \"$LIVE_HOME\"").stdout, "");
}

#[test]
fn full_screen_programs_can_be_watched_and_are_not_stored() {
    let world = World::new();
    world.write("text", (1000..2000).map(|number| format!("line {number}\n")).collect::<String>());
    let terminal = Tmux::bare(&world);
    terminal.run("live -- sh -c 'echo before; less text; vim -u NONE text; echo after'");
    let session = world.session();
    wait_for_screen(&world, &session, "less", |screen| screen.full_screen && screen.contains("line 1038"));
    world.wait_for_event(&session, "output", "before");
    socket(&world, &session).type_keys("G").unwrap();
    terminal.wait_for_text("line 1999");
    terminal.keys(&["q"]);
    terminal.wait_for_text("\"text\"");
    terminal.run("dd:wq");
    world.wait_for_state(&session, "ended");
    assert!(world.read("text").unwrap().starts_with("line 1001"));
    assert_eq!(outputs(&world, &session), ["before", "after"]);
}

#[test]
fn a_locked_log_neither_stalls_the_command_nor_loses_a_row() {
    let world = World::new();
    let script = "echo ready; until [ -e go ]; do sleep 0.05; done; seq 30000; touch printed; read line";
    let terminal = Tmux::bare(&world);
    terminal.run(&format!("live -- sh -c '{script}'"));
    let session = world.session();
    world.wait_for_event(&session, "output", "ready");
    let blocker = world.sql();
    blocker.execute_batch("BEGIN IMMEDIATE").unwrap();
    world.write("go", "");
    world.wait_for_file("printed");
    blocker.execute_batch("COMMIT").unwrap();
    terminal.run("end");
    world.wait_for_state(&session, "ended");
    let expected =
        ["ready".into()].into_iter().chain((1..=30000).map(|number| number.to_string())).chain(["end".into()]);
    assert!(outputs(&world, &session).into_iter().eq(expected));
}

#[test]
fn an_endless_line_is_cut_with_a_mark() {
    let world = World::new();
    let printed = world.live(&["--", "sh", "-c", "head -c 1100000 /dev/zero | tr '\\0' x; echo; echo next"]);
    assert_eq!(printed.len(), 1_100_006);
    let rows = outputs(&world, &world.session());
    assert!(rows == [format!("{} [… 51424 characters left out by live …]", "x".repeat(1 << 20)), "next".into()]);
}
