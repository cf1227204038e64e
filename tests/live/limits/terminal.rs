//! What a command can print, and what can be typed into it.

use live_os::home::Home;
use live_terminal::Terminal;

use super::*;

/// The rows that this output gives, on a terminal of 100 columns.
fn rows(output: &str) -> Vec<Value> {
    let world = World::new();
    world.write("output", output);
    assert!(capped(&world, "live-pty -- cat output").ok() == output);
    of_kind(&world.log(&world.session()), "output").into_iter().cloned().collect()
}

#[test]
fn a_line_keeps_its_first_characters_and_changes_of_style() {
    let rows = rows(&format!("{}{}\nnext\n", "\x1b[31mx\x1b[32mx".repeat(6000), "x".repeat(1 << 20)));
    let cut = format!("{} [… 12000 characters left out by live …]", "x".repeat(1 << 20));
    assert!(texts(&rows, "output") == [&cut, "next"]);
    assert_eq!(rows[0]["spans"].as_array().unwrap().len(), 10_000);
}

#[test]
fn long_sequences_piles_of_accents_and_repeats_cost_no_more_than_their_bytes() {
    let (long, accented) = ("1;".repeat(500_000), format!("e{}", "\u{301}".repeat(10_000)));
    let sequences = format!("\x1b]0;{long}\x07\x1bP{long}\x1b\\\x1b[{long}m");
    let rows = rows(&format!("{sequences}shown\n{accented}\nx\x1b[65535b\n"));
    assert!(texts(&rows, "output") == ["shown", &accented, &"x".repeat(101)]);
}

#[test]
fn a_huge_terminal_is_recorded_as_a_smaller_one() {
    let world = World::new();
    let inner = "stty rows 60000 cols 60000; live -- sh -c 'stty size; exec sleep 600'";
    let _outer = spawn_capped(&world, &format!("live-pty --detached --no-rows -- sh -c {inner:?}"));
    let session = wait_for("the inner session", || world.ls().into_iter().rev().nth(1));
    world.wait_for_event(field(&session, "id"), "output", "60000 60000");
    let screen = terminal(&world, field(&session, "id")).screen().unwrap();
    assert_eq!((screen.cols, screen.lines.len()), (2000, 1000));
}

fn terminal(world: &World, session: &str) -> Terminal {
    Terminal::of(&Home::at(&world.live_home).unwrap(), session).unwrap()
}

#[test]
fn more_than_a_command_can_take_is_not_typed() {
    let world = World::new();
    let _pty = spawn_capped(&world, "live-pty --detached -- sh -c 'echo ready; cat > typed'");
    let session = world.session();
    world.wait_for_event(&session, "output", "ready");
    let typed = |bytes| capped(&world, &format!("printf %0{bytes}d | live-typer --session {session} --verbatim"));
    typed(4096).refused("the command reads lines of at most");
    let refusal = terminal(&world, &session).type_keys(&"x".repeat((1 << 20) + 1)).unwrap_err();
    assert!(format!("{refusal:#}").contains("at most 1 MiB"), "{refusal:#}");
    typed(1).ok();
    wait_until("the one line that fits", || world.read("typed").as_deref() == Some("0\n"));
}

#[test]
fn a_very_long_reply_of_ollama_is_stored_in_parts() {
    let mut world = World::new();
    stand_in(&mut world, "ollama", "yes $(printf %099d) | head -n 11000");
    capped(&world, "live ollama run model hello").ok();
    let log = world.log(&world.session());
    assert_eq!(Vec::from_iter(texts(&log, "reply").iter().map(|part| part.lines().count())), [10_486, 514]);
}

#[test]
fn a_popup_waits_for_room_and_outlasts_a_flood_of_output() {
    let mut world = World::new();
    let terminal = Tmux::bare(world.unset("LIVE_TMUX"));
    world.write(
        "flood",
        "echo started; until [ -e go ]; do sleep 0.05; done; printf '\\r%099d' {1..12000}; echo; echo flooded; read",
    );
    terminal.run(&format!("{MEMORY_CAP}; live -- bash flood"));
    terminal.wait_for_text("started");
    terminal.resize(29, 9);
    let session = world.session();
    wait_until("the new size", || self::terminal(&world, &session).screen().unwrap().cols == 29);
    let mut gate = world.gated(&session, &["true"]);
    world.wait_for_request();
    wait_until("the popup to find no room", || world.live_log().contains("too small for the popup"));
    assert!(!terminal.screen().contains("allow"));
    terminal.resize(100, 30);
    terminal.wait_for_text("y allow");
    world.write("go", "");
    world.wait_for_event(&session, "output", "flooded");
    terminal.wait_for_text("y allow");
    world.answer_next("allow");
    gate.wait().ok();
    terminal.wait_until_gone("y allow");
    terminal.wait_for_text("12000\nflooded");
}
