//! Ctrl-Z, Ctrl-C, `fg` and `bg`, from a real interactive shell.

use super::*;

fn wait_for_count(terminal: &Tmux, text: &str, count: usize) {
    wait_until(&format!("{text:?} {count} times"), || terminal.history().matches(text).count() == count);
}

#[test]
fn ctrl_z_bg_and_fg_work_on_a_command_and_its_pipeline() {
    for command in ["live ./echo-lines", "live ./echo-lines | cat"] {
        let world = World::new();
        world.write_executable("echo-lines", ECHO_LINES);
        let terminal = Tmux::bare(&world);
        terminal.run(&format!("set -b; {command}"));
        terminal.wait_for_text("ready");
        terminal.run("one");
        terminal.wait_for_text("got <one>");
        terminal.keys(&["C-z"]);
        wait_for_count(&terminal, "Stopped", 1);
        // In the background it stops again, since it reads the terminal.
        terminal.run("bg");
        wait_for_count(&terminal, "Stopped", 2);
        terminal.run("echo back$?; fg");
        terminal.wait_for_text("back0");
        terminal.run("two");
        terminal.wait_for_text("\ngot <two>");
        terminal.keys(&["C-d"]);
        world.wait_for_state(&world.session(), "ended");
        assert_eq!(world.ls()[0]["exit_code"], 0);
    }
}

#[test]
fn a_background_start_leaves_the_keyboard_to_the_shell() {
    let world = World::new();
    let terminal = Tmux::bare(&world);
    terminal.run("live -- sh -c 'echo start$?; until [ -e go ]; do sleep 0.05; done; read line; echo \"got $line\"' &");
    terminal.wait_for_text("start0");
    terminal.run("echo shell$?; touch go; fg");
    terminal.wait_for_text("shell0");
    terminal.run("late");
    terminal.wait_for_text("got late");
}

#[test]
fn ctrl_c_also_ends_the_script_that_runs_live() {
    let world = World::new();
    let terminal = Tmux::bare(&world);
    terminal.run("PS1='status $? '; bash -c 'live -- sh -c \"echo ready\\$?; exec sleep 600\"; touch went-on'");
    terminal.wait_for_text("ready0");
    terminal.keys(&["C-c"]);
    terminal.wait_for_text("status 130");
    assert!(!world.exists("went-on"));
}

#[test]
fn with_no_shell_above_ctrl_z_does_not_strand_the_command() {
    let world = World::new();
    world.write_executable("echo-lines", ECHO_LINES);
    let terminal = Tmux::bare(&world);
    terminal.run("exec live ./echo-lines");
    terminal.wait_for_text("ready");
    terminal.keys(&["C-z"]);
    terminal.run("on");
    terminal.wait_for_text("got <on>");
}

#[test]
fn a_recorded_shell_controls_its_own_jobs() {
    let world = World::new();
    let terminal = Tmux::bare(&world);
    terminal.run("PS1='in$?> ' live bash --norc");
    terminal.wait_for_text("in0>");
    terminal.run("sleep 600");
    wait_until("sleep to run", || !world.processes_named("sleep").is_empty());
    terminal.keys(&["C-z"]);
    terminal.wait_for_text("in148>");
    terminal.run("kill %1; wait %1; exit 5");
    wait_until("the exit", || {
        terminal.run("exit 5");
        world.ls()[0]["exit_code"] == 5
    });
}

#[test]
fn claude_code_suspends_itself_and_comes_back() {
    let mut world = World::new();
    let _model = world.set_up(Agent::Claude);
    let terminal = Tmux::bare(&world);
    terminal.run("live claude");
    terminal.wait_for_text(Agent::Claude.ready_text());
    wait_for_screen(&world, &world.session(), "the same screen", |screen| screen.contains(Agent::Claude.ready_text()));
    terminal.keys(&["C-z"]);
    terminal.wait_for_text("Stopped");
    terminal.run("clear; fg");
    // The prompt from before the stop goes first.
    terminal.wait_until_gone("Stopped");
    terminal.wait_for_text(Agent::Claude.ready_text());
    terminal.submit("[[say back again]]");
    world.wait_for_event(&world.session(), "reply", "back again");
    assert!(outputs(&world, &world.session()).is_empty());
}
