//! Outside tmux, where the terminal is lent to a private one.

use rustix::process::Signal;

use super::*;

const MODES: &str = "#{alternate_on} #{cursor_x},#{cursor_y} #{cursor_flag} #{keypad_cursor_flag} #{keypad_flag} \
    #{mouse_any_flag} #{mouse_sgr_flag} #{scroll_region_upper}-#{scroll_region_lower} #{wrap_flag}";

/// All that can be seen of a terminal.
fn state(terminal: &Tmux) -> String {
    terminal.tmux(&["capture-pane", "-peJ", "-S", "-", ";", "display-message", "-p", MODES])
}

/// The terminal itself is played by one tmux server.
fn wait_until_tmux_has_gone(world: &World) {
    wait_until("the private tmux to go", || {
        let sockets = std::fs::read_dir(world.live_home.join("sock")).unwrap().flatten();
        world.processes().iter().filter(|found| found.name.starts_with("tmux")).count() == 1
            && !sockets.into_iter().any(|socket| socket.file_name().to_string_lossy().contains("tmux"))
    });
}

#[test]
fn it_answers_and_spares_the_draft() {
    let world = world();
    let terminal = Tmux::bare(&world);
    answers_and_spares_the_draft(&world, &terminal);
    wait_until_tmux_has_gone(&world);
}

/// The same command runs with a popup and with none, and the two terminals must end up alike.
fn leaves_no_trace(before: &str, meanwhile: &str, resize: bool) {
    let script = format!("stty -echo; {before}; printf started; read; {meanwhile}; printf 'went on'; sleep 600");
    let [(world, terminal, session), (_other_world, untouched, _)] = [(); 2].map(|()| {
        let world = world();
        let terminal = Tmux::bare(&world);
        world.write("agent.sh", &script);
        // The launch lines name the session, so the comparison starts below them.
        terminal.run(r"live -- bash -c 'printf \\033[H\\033[2J\\033[3J; . agent.sh'");
        terminal.wait_for_text("started");
        let session = world.session();
        (world, terminal, session)
    });
    let mut gate = ask(&world, &session, "true");
    terminal.wait_for_text(READY);
    for terminal in [&terminal, &untouched] {
        if resize {
            terminal.resize(100, 45);
        }
        terminal.keys(&["Enter"]);
        terminal.wait_for_text("went on");
    }
    press_when(&terminal, READY, "y");
    gate.wait().ok();
    wait_until_tmux_has_gone(&world);
    let expected = state(&untouched);
    let _ = std::panic::catch_unwind(|| wait_until("the screen to be back", || state(&terminal) == expected));
    assert_eq!(state(&terminal), expected);
}

#[test]
fn the_main_screen_its_scrollback_and_modes_are_as_without_it() {
    let before = r"seq 100; printf '\033[?1h\033=\033[?1000h\033[?1006h\033[>1u\033[31m'";
    let asks = r"printf '\033[6n'; read -rd R at; echo ${at#*[}";
    leaves_no_trace(before, &format!(r"seq 200; {asks}; printf '\033[?25l\033[?1000l\033[1m'"), true);
}

#[test]
fn a_full_screen_is_as_without_it() {
    let before = r"seq 50; printf '\033[?1049h\033[H\033[44m'; seq 20; printf '\033[0;32m界 green\033[3;35r\033[30;5H'";
    leaves_no_trace(before, "seq 10", false);
}

#[test]
fn the_terminal_comes_back_whatever_ends_the_popup() {
    let world = world();
    let terminal = Tmux::bare(&world);
    let on_main_screen = || terminal.tmux(&["display-message", "-p", "#{alternate_on}"]).trim() == "0";
    let ours = world.processes().into_iter().map(|found| found.id).collect::<Vec<_>>();
    let session = launch(&world, &terminal, "echo started; read; echo last words");
    let _gate = ask(&world, &session, "true");
    terminal.wait_for_text(READY);

    let private = world.processes().into_iter().filter(|found| !ours.contains(&found.id));
    let killed: Vec<_> = private.filter(|found| found.name.starts_with("tmux")).map(|found| found.id).collect();
    killed.iter().for_each(|id| live_os::process::signal(*id, Signal::KILL));
    wait_until("a new popup", || {
        let is_new = |id: &i32| !ours.contains(id) && !killed.contains(id);
        world.processes().iter().any(|found| found.name.starts_with("tmux") && is_new(&found.id))
    });
    press_when(&terminal, READY, "C-z");
    terminal.wait_for_text("Stopped");
    assert!(on_main_screen());
    terminal.run("fg");
    terminal.wait_for_text("fg\nlive");
    let _second = ask(&world, &session, "true");
    press_when(&terminal, READY, "Enter");
    world.wait_for_state(&session, "ended");
    terminal.wait_for_text("last words\n");
    wait_until("the main screen", on_main_screen);
    wait_until_tmux_has_gone(&world);

    terminal.run("clear; bash -c 'echo $$ > launcher; exec live -- bash agent.sh'");
    wait_until("a second session", || world.session() != session);
    let _third = ask(&world, &world.session(), "true");
    terminal.wait_for_text(READY);
    live_os::process::signal(world.wait_for_file("launcher").trim().parse().unwrap(), Signal::KILL);
    wait_until("the main screen", on_main_screen);
    wait_until_tmux_has_gone(&world);
}
