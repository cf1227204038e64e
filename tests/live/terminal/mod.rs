//! Commands under `live-pty`: what they see, what is recorded, and what can be typed into them.

mod ending;
mod job_control;
mod pipes;
mod rows;
mod typing;

use live_os::home::Home;
use live_terminal::{Screen, Terminal};

use crate::support::*;

/// Says `ready`, then what it reads, a line at a time.
const ECHO_LINES: &str = "#!/bin/bash\necho ready\nwhile IFS= read -r line; do echo \"got <$line>\"; done\n";

fn outputs(world: &World, session: &str) -> Vec<String> {
    texts(&world.log(session), "output").into_iter().map(Into::into).collect()
}

fn socket(world: &World, session: &str) -> Terminal {
    Terminal::of(&Home::at(&world.live_home).unwrap(), session).unwrap()
}

fn wait_for_screen(world: &World, session: &str, what: &str, holds: impl Fn(&Screen) -> bool) -> Screen {
    wait_for(what, || socket(world, session).screen().ok().filter(&holds))
}

/// The server outlives sessions, and the terminal is the test's.
fn wait_until_nothing_is_left(world: &World) {
    let ours = ["live", "live-pty", "sleep", "sh"];
    wait_until("the processes to end", || ours.iter().all(|name| world.processes_named(name).is_empty()));
    assert_eq!(world.live_home.join("run").read_dir().unwrap().count(), 0);
}

#[test]
fn a_command_sees_the_real_size_settings_and_answers() {
    let world = World::new();
    world.write_executable(
        "probe",
        r#"#!/bin/bash
        stty -g > inside; stty size; echo "name $(ls /missing 2>&1 | cut -d: -f1)"
        IFS= read -rs -d c -p $'\e[>c' answer; echo "terminal ${answer:3:2}"
        trap 'echo "now $(stty size)"' WINCH; echo waiting
        until read -rsn1 -t1 key; do :; done; printf 'key %q\n' "$key"; exit 7"#,
    );
    let terminal = Tmux::bare(&world);
    terminal
        .run("stty erase ^H -ixon; stty -g > before; live -- ./probe; echo status $?; stty -g > after; echo over$?");
    let screen = terminal.wait_for_text("waiting");
    // tmux calls itself terminal type 84.
    assert!(screen.contains("40 120") && screen.contains("terminal 84"), "{screen}");
    terminal.resize(90, 25);
    terminal.wait_for_text("now 25 90");
    assert_eq!(socket(&world, &world.session()).screen().unwrap().cols, 90);
    terminal.keys(&["C-s"]);
    let screen = terminal.wait_for_text("over0");
    assert!(screen.contains(r"key $'\023'") && screen.contains("status 7"), "{screen}");
    assert_eq!(world.read("inside"), world.read("before"));
    assert_eq!(world.read("after"), world.read("before"));
    assert!(world.try_live(&["--", "ls", "/missing"]).stderr.lines().any(|line| line.starts_with("ls:")));
}

#[test]
fn keys_typed_before_the_start_arrive_once() {
    let world = World::new();
    let terminal = Tmux::bare(&world);
    terminal.run("echo wait$?; until [ -e go ]; do sleep 0.05; done; live -- sh -c 'cat > typed'; echo over$?");
    terminal.wait_for_text("wait0");
    terminal.type_text("early\r\x04");
    terminal.wait_for_text("early");
    world.write("go", "");
    assert_eq!(terminal.wait_for_text("over0").matches("early").count(), 1);
    assert_eq!(world.read("typed").unwrap(), "early\n");
}

#[test]
fn a_detached_terminal_answers_queries_and_is_driven_over_the_socket() {
    let world = World::new();
    let script = r#"printf 'a\nbc'; IFS= read -rs -d R -p $'\e[6n' at; echo " at ${at:2} of $(stty size)"; exec cat"#;
    let mut pty = world.spawn(&["live-pty", "--detached", "--", "bash", "-c", script]);
    let session = world.session();
    let seen = wait_for_screen(&world, &session, "the answer", |screen| screen.contains("bc at 2;3 of 30 100"));
    let terminal = socket(&world, &session);
    terminal.type_keys("one\r").unwrap();
    assert!(!terminal.type_if_unchanged(&seen, "stale\r").unwrap());
    terminal.type_keys("\x04").unwrap();
    assert_eq!(pty.wait().ok(), "");
    assert_eq!(outputs(&world, &session), ["a", "bc at 2;3 of 30 100", "one", "one"]);
}

#[test]
fn live_pty_inside_a_session_records_each_line_once() {
    let world = World::new();
    world.live(&["--", "sh", "-c", "live-pty -- echo aside > /dev/null; live-pty -- echo shown"]);
    assert_eq!(world.ls().len(), 1);
    assert_eq!(outputs(&world, &world.session()), ["aside", "shown"]);
    assert_eq!(world.run(&["live-pty", "--", "no-such-command"]).code, 127);
}
