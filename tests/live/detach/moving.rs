//! Losing a terminal, leaving it on purpose, and taking a session over.

use std::io::{BufRead, BufReader, Read, Write};

use live_os::process::signal;
use rustix::process::Signal;

use super::*;

#[test]
fn a_command_outlives_each_kind_of_hang_up_and_ends_in_the_last_terminal() {
    let world = World::new();
    let (first, session) = start_echo(&world);
    answers(&first, "one");
    assert_eq!(world.summary(&session)["detached"], false);
    first.close();
    wait_until_detached(&world, &session);
    assert!(world.live(&["info", &session]).contains("`live attach "));

    let second = attach(&world, "", "got <one>");
    assert_eq!(world.summary(&session)["detached"], false);
    answers(&second, "two");
    // As a shell forwards it to its jobs, with the terminal still open.
    signal(attached_process(&world, &second), Signal::HUP);
    second.wait_for_text("status 129");

    let third = attach(&world, &session, "got <two>");
    signal(attached_process(&world, &third), Signal::KILL);
    wait_until_detached(&world, &session);

    let last = attach(&world, &session, "got <two>");
    last.run("quit");
    last.wait_for_text("status 7");
    let ended = world.summary(&session);
    assert!(ended["exit_code"] == 7 && ended["detached"] == false, "{ended}");
    let rows = ["ready", "one", "got <one> at 40 120", "two", "got <two> at 40 120", "quit"];
    assert_eq!(texts(&world.log(&session), "output"), rows);
    world.assert_summaries_follow_from_events();
    world.try_live(&["attach", &session]).refused("has ended");
}

#[test]
fn a_session_that_is_the_command_of_a_killed_pane_runs_on() {
    let world = World::new();
    world.write_executable("echo-lines", ECHO_LINES);
    let terminal = Tmux::inside(&world);
    terminal.user_tmux(&["new-window", "-c", world.project.to_str().unwrap(), "live", "./echo-lines"]);
    terminal.wait_for_text("ready");
    terminal.user_tmux(&["kill-pane"]);
    wait_until_detached(&world, &world.session());
    terminal.run("live attach");
    terminal.wait_for_text("ready");
    answers(&terminal, "back");
}

#[test]
fn the_key_gives_the_prompt_back_and_the_newest_terminal_takes_over() {
    let world = World::new();
    let (first, session) = start_echo(&world);
    first.wait_for_text("Ctrl-\\ detaches");
    first.type_text("half\x1c");
    let screen = first.wait_for_text("status 75");
    assert!(screen.contains(&format!("`live attach {}` brings it back", &session[..8])), "{screen}");
    assert_eq!(world.summary(&session)["detached"], true);

    first.run("clear; live attach");
    first.wait_for_text("half");
    first.run("way");
    first.wait_for_text("got <halfway>");
    let second = Tmux::bare(&world);
    second.resize(90, 25);
    second.run("live attach");
    assert!(first.wait_for_text("status 0").contains("another terminal took over"));
    second.wait_for_text("got <halfway>");
    first.run("echo shell$?");
    first.wait_for_text("shell0");
    second.run("here");
    assert!(!second.wait_for_text("got <here> at 25 90").contains("shell"));
    second.resize(70, 20);
    wait_until("the new size", || {
        second.run("again");
        second.screen().contains("at 20 70")
    });
}

#[test]
fn the_key_can_be_changed_and_the_old_one_then_reaches_the_command() {
    let world = World::new();
    let config = world.live_home.join("config.json");
    world.write(&config, r#"{"detach_key": "F12"}"#);
    world.try_live(&["--", "true"]).refused("detach_key");
    world.write(&config, r#"{"detach_key": "ctrl-]"}"#);
    let (terminal, session) = start_echo(&world);
    terminal.wait_for_text("Ctrl-] detaches");
    terminal.keys(&["C-]"]);
    terminal.wait_for_text("status 75");
    world.live(&["stop", &session]);

    terminal.run("clear; ulimit -c 0; live -- sh -c 'echo ready$?; exec sleep 600'");
    terminal.wait_for_text("ready0");
    terminal.keys(&[DETACH]);
    terminal.wait_for_text("status 131");
}

#[test]
fn every_other_byte_passes_both_ways_unchanged() {
    let world = World::new();
    let mut random = fastrand::Rng::with_seed(9);
    let data: Vec<u8> = std::iter::repeat_with(|| random.u8(..)).filter(|byte| *byte != 0x1c).take(200_000).collect();
    let (pty, device) = pty_process::blocking::open().unwrap();
    let script = "stty raw -echo; printf '<'; head -c 200000 > typed; cat typed; printf '>'";
    let command = pty_process::blocking::Command::new(bin("live")).args(["--", "sh", "-c", script]);
    let mut live = command.env_clear().envs(&world.env).current_dir(&world.project).spawn(device).unwrap();
    let mut reader = BufReader::new(&pty);
    reader.skip_until(b'<').unwrap();
    (&pty).write_all(&data).unwrap();
    let mut shown = vec![0; data.len() + 1];
    reader.read_exact(&mut shown).unwrap();
    assert!(shown == [&data[..], b">"].concat());
    assert!(live.wait().unwrap().success());
}

#[test]
fn a_suspended_session_is_continued_by_whichever_terminal_has_it() {
    let world = World::new();
    let (first, session) = start_echo(&world);
    first.keys(&["C-z"]);
    first.wait_for_text("status 148");
    let second = attach(&world, &session, "ready");
    answers(&second, "woken");
    first.run("fg");
    first.wait_for_text("another terminal took over");

    second.keys(&["C-z"]);
    second.wait_for_text("status 148");
    second.run("fg");
    answers(&second, "continued");
    second.run("");
    second.wait_for_text("got <>");
    second.keys(&["C-z"]);
    wait_until("the second stop", || second.screen().matches("Stopped").count() == 2);
    second.close();
    wait_until_detached(&world, &session);
    answers(&attach(&world, &session, "ready"), "still here");
}

#[test]
fn a_terminal_that_takes_no_output_cannot_hold_up_the_next() {
    let world = World::new();
    let first = Tmux::bare(&world);
    first.run("live -- sh -c 'echo ready$?; until [ -e go ]; do sleep 0.05; done; touch begun; seq 60000; exec cat'");
    first.wait_for_text("ready0");
    let frozen = attached_process(&world, &first);
    signal(frozen, Signal::STOP);
    first.wait_for_text("Stopped");
    world.write("go", "");
    world.wait_for_file("begun");
    let session = world.session();
    world.wait_for_event(&session, "output", "1000");
    attach(&world, &session, "\n60000\n");
    first.run("fg");
    first.wait_for_text("the session runs on");
}

#[test]
fn nothing_inside_a_gated_session_gets_a_keyboard() {
    let world = World::new();
    let (terminal, session) = start_echo(&world);
    let gated = world.scene("gated");
    for args in [&["attach", &session][..], &["--detach", "--", "true"]] {
        finish(world.command("live").env("LIVE_SESSION", &gated.id).args(args), "").refused("inside a gated session");
    }
    finish(world.command("live").env("LIVE_SESSION", &session).args(["attach", &session]), "").refused("is inside");
    world.try_live(&["attach", &session]).refused("needs a terminal");
    answers(&terminal, "undisturbed");
}
