//! `live-gate -- CMD`, and the launcher around it.

use rustix::process::Signal;

use crate::support::{Tmux, World, field, kinds};

#[test]
fn a_command_runs_after_an_allow_in_a_session_of_its_own() {
    let world = World::new();
    let mut gate = world.spawn(&["live-gate", "--", "sh", "-c", "echo 'a b'; exit 3"]);
    assert_eq!(world.answer_next("allow")["input"]["argv"][2], "echo 'a b'; exit 3");
    let finished = gate.wait();
    assert_eq!((finished.code, finished.stdout.as_str()), (3, "a b\n"));
    let expected =
        ["session_start", "tool_call", "permission_request", "permission_answer", "tool_result", "session_end"];
    assert_eq!(kinds(&world.log(&world.session())), expected);
}

#[test]
fn anything_but_an_allow_exits_77_and_runs_nothing() {
    let mut world = World::new();
    let command = ["live-gate", "--", "touch", "ran"];
    let mut denied = world.spawn(&command);
    world.answer_next("deny");
    assert_eq!(denied.wait().code, 77);

    let mut terminated = world.spawn(&command);
    world.wait_for_request();
    terminated.signal(Signal::TERM);
    assert_eq!(terminated.wait().code, 77);

    assert_eq!(world.set("LIVE_APPROVAL_TIMEOUT", "0.1").run(&command).code, 77);
    assert_eq!(world.set("LIVE_SESSION", "gone").run(&command).code, 77);
    assert!(!world.exists("ran") && world.pending().is_empty());
}

#[test]
fn a_waiting_gate_denies_when_its_keeper_dies() {
    let world = World::new();
    let (keeper, session) = world.idle_session();
    let mut gate = world.gated(&session, &["touch", "ran"]);
    let request = world.wait_for_request();
    keeper.signal(Signal::KILL);
    assert_eq!(gate.wait().code, 77);
    world.try_live(&["allow", field(&request, "request")]).refused("withdrawn");
    assert!(!world.exists("ran") && world.ls()[0]["state"] == "ended");
}

#[test]
fn a_state_folder_with_a_long_path_works_and_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let mut world = World::new();
    let long = world.root.join("a long name ".repeat(12));
    let mut gate = world.set("LIVE_HOME", &long).spawn(&["live-gate", "--", "true"]);
    world.answer_next("allow");
    assert_eq!(gate.wait().code, 0);
    assert_eq!(long.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    std::fs::remove_dir_all(live_os::home::Home::at(&long).unwrap().socket_dir().unwrap()).unwrap();
}

#[test]
fn a_missing_command_is_named_and_starts_no_session() {
    let world = World::new();
    let finished = world.try_live(&["no-such-agent"]);
    assert_eq!((finished.code, finished.stderr.as_str()), (127, "live: command not found: no-such-agent\n"));
    world.write("plain", "");
    assert_eq!(world.try_live(&["./plain"]).refused("not an executable file").code, 126);
    assert!(world.ls().is_empty());
}

#[test]
fn a_gate_under_nohup_outlives_a_hang_up_and_so_does_its_command() {
    let world = World::new();
    let mut gate = world.spawn(&["nohup", "live-gate", "--", "sh", "-c", "kill -HUP $$; echo alive"]);
    world.wait_for_request();
    gate.signal(Signal::HUP);
    world.answer_next("allow");
    assert_eq!(gate.wait().ok(), "alive\n");
}

#[test]
fn a_gate_ends_as_its_command_would_in_a_shell() {
    use std::os::unix::process::ExitStatusExt;
    let world = World::new();
    let mut killed = world.spawn(&["live-gate", "--", "sh", "-c", "kill -TERM $$"]);
    world.answer_next("allow");
    assert_eq!(killed.child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
    world.write("plain", "");
    let mut unusable = world.spawn(&["live-gate", "--", "./plain"]);
    world.answer_next("allow");
    assert_eq!(unusable.wait().code, 126);
    let mut stopped = world.spawn(&["live-gate", "--", "true"]);
    world.live(&["stop", field(&world.wait_for_request(), "session")]);
    assert_eq!(stopped.wait().code, 77);
    world.run(&["live-gate", "terraform", "apply"]).refused("live-gate -- CMD");
}

#[test]
fn a_state_folder_that_holds_other_things_is_not_harmed() {
    let mut world = World::new();
    world.shell("mkdir -m 1777 shared; mkdir -p ~/used/run/theirs; touch -t 200101010000 ~/used/run/theirs").ok();
    world.set("LIVE_HOME", "shared").try_live(&["ls"]).refused("shared with other users");
    world.set("LIVE_HOME", "~/used").live(&["--title", " ", "--", "true"]);
    assert!(world.home.join("used/live.db").exists() && world.home.join("used/run/theirs").exists());
    assert_eq!(world.ls()[0]["title"], "true");
}

#[test]
fn ctrl_z_stops_a_gate_as_it_stops_any_job() {
    let world = World::new();
    let terminal = Tmux::bare(&world);
    terminal.run("live-gate -- touch ran; echo status $?");
    world.wait_for_request();
    terminal.keys(&["C-z"]);
    terminal.wait_for_text(&format!("status {}", 128 + Signal::TSTP.as_raw()));
    world.answer_next("allow");
    terminal.run("fg");
    world.wait_for_file("ran");
}
