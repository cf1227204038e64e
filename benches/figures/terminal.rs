//! What the person at the terminal waits for.

use std::io::{Read, Write};
use std::process::Child;
use std::time::{Duration, Instant};

use pty_process::blocking::{Command, Pty};

use crate::support::{Agent, World, bin, field};
use crate::{interleaved, report_ratio, timed};

const LOG_BYTES: usize = 30_000_000;

/// Starts a program on a terminal of its own, whose other end is returned.
pub fn on_terminal(world: &World, words: &[&str]) -> (Pty, Child) {
    let (pty, device) = pty_process::blocking::open().unwrap();
    pty.resize(pty_process::Size::new(40, 120)).unwrap();
    let command = Command::new(words[0]).args(&words[1..]).env_clear().envs(&world.env).current_dir(&world.project);
    (pty, command.spawn(device).unwrap())
}

pub fn read_until(pty: &mut Pty, text: &str) {
    let (mut seen, mut buffer) = (Vec::new(), [0; 65536]);
    while !String::from_utf8_lossy(&seen).contains(text) {
        let count = pty.read(&mut buffer).unwrap();
        seen.extend(&buffer[..count]);
        // Some agents wait for these answers.
        for (query, answer) in [("\x1b[6n", "\x1b[1;1R"), ("\x1b[c", "\x1b[?62;22c")] {
            let asked = String::from_utf8_lossy(&buffer[..count]).matches(query).count();
            pty.write_all(answer.repeat(asked).as_bytes()).unwrap();
        }
    }
}

pub fn first_screen() {
    for agent in [Agent::Claude, Agent::Codex, Agent::Gemini, Agent::OpenCode] {
        let mut world = World::new();
        let _model = world.set_up(agent);
        first_screen_of(&world, agent.name(), agent.ready_text(), if agent == Agent::Claude { 25 } else { 7 });
    }
    let mut world = World::new();
    let _model = world.set_up_copilot();
    first_screen_of(&world, "copilot", "commands", 7);
}

/// The agents that `make test-extra` installs.
pub fn extra_first_screen() {
    let agents =
        [("pi", World::set_up_pi as fn(&mut _) -> _, "/100k"), ("qwen", World::set_up_qwen, "Type your message")];
    for (agent, set_up, ready_text) in agents {
        let mut world = World::new();
        let _model = set_up(&mut world);
        first_screen_of(&world, agent, ready_text, 7);
    }
}

fn first_screen_of(world: &World, agent: &str, ready_text: &str, rounds: usize) {
    let start = |words: &[&str]| {
        let started = Instant::now();
        let (mut pty, mut child) = on_terminal(world, words);
        read_until(&mut pty, ready_text);
        let elapsed = started.elapsed();
        drop(pty);
        child.wait().unwrap();
        // The hang-up has only detached it.
        for session in world.ls().iter().filter(|session| session["state"] != "ended") {
            world.live(&["stop", field(session, "id")]);
        }
        std::thread::sleep(Duration::from_millis(300));
        elapsed
    };
    let [ours, bare] = interleaved(rounds, [&mut || start(&["live", agent]), &mut || start(&[agent])]);
    report_ratio(&format!("First screen of `live {agent}` (median)"), [&ours, &bare], 50, 1.1);
}

/// Writes `big.log`, and gives its number of lines.
pub fn write_big_log(world: &World) -> usize {
    let line = |number| {
        format!(
            "2026-01-01T12:00:00Z INFO  worker {:>3} finished job {number:>8} in {:>4} ms, all is well\n",
            number % 97,
            number % 5000
        )
    };
    let lines = LOG_BYTES / line(0).len();
    world.write("big.log", (0..lines).map(line).collect::<String>());
    lines
}

pub fn throughput() {
    let world = World::new();
    let lines = write_big_log(&world);
    let print = |words: &[&str]| {
        timed(|| {
            let (mut pty, mut child) = on_terminal(&world, words);
            // Linux ends a terminal's stream with an error.
            let _ = std::io::copy(&mut pty, &mut std::io::sink());
            assert!(child.wait().unwrap().success());
        })
    };
    let live = bin("live");
    let mut through_live = || print(&[live.to_str().unwrap(), "--", "cat", "big.log"]);
    let [ours, script] =
        interleaved(5, [&mut through_live, &mut || print(&["script", "-qec", "cat big.log", "typescript"])]);
    assert!(world.ls().iter().all(|session| session["last_seq"] == lines + 2), "every line must be stored");
    report_ratio("A 30 MB log, against `script` (median)", [&ours, &script], 50, 1.5);
}
