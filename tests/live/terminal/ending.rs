//! Signals, exit statuses, and what is left when a session ends.

use std::os::unix::process::ExitStatusExt;

use rustix::process::Signal;

use super::*;

const STUBBORN: &str = "live -- sh -c 'trap \"\" HUP TERM; echo ready$?; sleep 600; true'";

#[test]
fn the_launcher_ends_as_the_command_does() {
    let world = World::new();
    assert_eq!(world.try_live(&["--", "sh", "-c", "exit 42"]).code, 42);
    let mut killed = world.spawn(&["live", "--", "sh", "-c", "kill -USR1 $$"]);
    killed.wait();
    assert_eq!(killed.child.wait().unwrap().signal(), Some(Signal::USR1.as_raw()));
    assert_eq!(world.ls()[0]["exit_code"], 128 + Signal::USR1.as_raw());
    world.write_executable("broken", "#!/no/such/interpreter\n");
    let broken = world.try_live(&["--", "./broken"]);
    assert!(broken.code == 127 && broken.stderr.contains("live: cannot run"), "{broken:?}");
}

#[test]
fn signals_reach_the_command_and_the_end_is_recorded() {
    let world = World::new();
    let script = "for s in HUP INT USR2; do trap \"echo got $s\" $s; done; echo ready; while :; do sleep 0.05; done";
    let mut live = world.spawn(&["live", "--", "sh", "-c", script]);
    live.wait_for_text("ready");
    for (signal, name) in [(Signal::HUP, "got HUP"), (Signal::USR2, "got USR2")] {
        live.signal(signal);
        live.wait_for_text(name);
    }
    live.signal(Signal::TERM);
    assert_eq!(live.wait().stdout, "ready\ngot HUP\ngot USR2\n");
    assert_eq!(world.ls()[0]["exit_code"], 143);
    wait_until_nothing_is_left(&world);
    assert_eq!(world.shell("nohup live -- sh -c 'kill -HUP $$; echo survived'").ok(), "survived\n");
}

#[test]
fn closing_the_terminal_of_a_script_ends_even_a_stubborn_command() {
    let world = World::new();
    world.write("script", format!("{STUBBORN}; true"));
    let terminal = Tmux::bare(&world);
    terminal.run("bash script");
    terminal.wait_for_text("ready0");
    world.try_live(&["attach"]).refused("no attachable session");
    terminal.close();
    wait_until_nothing_is_left(&world);
    assert_eq!(world.ls()[0]["exit_code"], 137);
}

#[test]
fn closing_the_terminal_of_a_pipeline_ends_it() {
    let world = World::new();
    let terminal = Tmux::bare(&world);
    terminal.run("live -- sh -c 'echo ready$?; exec sleep 600' | cat");
    terminal.wait_for_text("ready0");
    terminal.close();
    wait_until_nothing_is_left(&world);
    assert_eq!(world.ls()[0]["exit_code"], 129);
}

#[test]
fn live_stop_ends_even_a_stubborn_command() {
    let world = World::new();
    let live = world.spawn(&["bash", "-c", STUBBORN]);
    live.wait_for_text("ready0");
    world.live(&["stop", &world.session()]);
    wait_until_nothing_is_left(&world);
}

const DRAW: &str = "#!/bin/sh\nstty raw -echo; printf '\\33[?1049h\\33[?25l\\33[?1000hdrawn'; exec sleep 600";

fn wait_until_drawn(world: &World, terminal: &Tmux) {
    terminal.wait_for_text("drawn");
    wait_until("the script to become `sleep`", || !world.processes_named("sleep").is_empty());
}

#[test]
fn killing_any_process_of_a_shells_job_ends_the_session_and_mends_the_terminal() {
    let world = World::new();
    world.write_executable("draw", DRAW);
    let terminal = Tmux::bare(&world);
    // The job itself, the keeper, `live-pty`, and the leader of the command's terminal.
    for depth in 0..4 {
        terminal.run("clear; live ./draw");
        wait_until_drawn(&world, &terminal);
        let command = live_os::process::describe(world.processes_named("sleep")[0]);
        let lineage = std::iter::successors(command, |child| live_os::process::describe(child.parent));
        live_os::process::signal(lineage.map(|found| found.id).nth(4 - depth).unwrap(), Signal::KILL);
        wait_until("the session to end", || world.ls()[0]["state"] == "ended");
        wait_until_nothing_is_left(&world);
        terminal.run(&format!("echo over{depth}$((1+1))"));
        terminal.wait_for_text(&format!("over{depth}2"));
        let modes = terminal.tmux(&["display-message", "-p", "#{alternate_on} #{cursor_flag} #{mouse_any_flag}"]);
        assert_eq!(modes, "0 1 0\n", "{depth}");
    }
}

#[test]
fn whichever_process_is_killed_nothing_stays_and_the_terminal_is_usable() {
    let world = World::new();
    world.write_executable("draw", DRAW);
    // Unlike an interactive shell, a script does not mend the settings itself.
    let script =
        "#!/bin/bash\nstty -g > before; live ./draw; until [ -e go ]; do read -t1; done; stty -g > after; echo over $1";
    world.write_executable("outer", script);
    let terminal = Tmux::bare(&world);
    for victim in ["sleep", "live", "live-pty"] {
        terminal.run(&format!("rm -f go; ./outer {victim}"));
        wait_until_drawn(&world, &terminal);
        let launcher = world.processes_named("live")[0];
        let named = world.processes().into_iter().filter(|found| found.name == victim);
        named
            .filter(|found| victim != "live-pty" || found.parent == launcher)
            .for_each(|found| live_os::process::signal(found.id, Signal::KILL));
        wait_until_nothing_is_left(&world);
        world.write("go", "");
        terminal.wait_for_text(&format!("over {victim}"));
        assert_eq!(world.read("after"), world.read("before"), "{victim}");
        let modes = terminal.tmux(&["display-message", "-p", "#{alternate_on} #{cursor_flag} #{mouse_any_flag}"]);
        assert_eq!(modes, "0 1 0\n", "{victim}");
        assert_eq!(world.ls()[0]["state"], "ended");
    }
}
