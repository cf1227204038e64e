//! Sessions that outlive their terminal, and `live attach`. Dropping a `World` ends those that are left.

mod agents;
mod background;
mod moving;
mod popup;
mod screen;
mod ssh;

use crate::support::*;

const DETACH: &str = "C-\\";
/// Says `ready`, then what it reads and the size of its terminal, a line at a time. `quit` ends it with status 7.
const ECHO_LINES: &str = "#!/bin/bash\necho ready\n\
    while IFS= read -r line; do [ \"$line\" != quit ] || exit 7; echo \"got <$line> at $(stty size)\"; done\n";

/// A terminal whose shell runs [`ECHO_LINES`] under `live`, and the session.
fn start_echo(world: &World) -> (Tmux, String) {
    world.write_executable("echo-lines", ECHO_LINES);
    let terminal = Tmux::bare(world);
    terminal.run("PS1='status $? $ '; live ./echo-lines");
    terminal.wait_for_text("ready");
    (terminal, world.session())
}

/// A new terminal that has attached, and shows `text`.
#[track_caller]
fn attach(world: &World, session: &str, text: &str) -> Tmux {
    let terminal = Tmux::bare(world);
    terminal.run(&format!("PS1='status $? $ '; live attach {session}"));
    terminal.wait_for_text(text);
    terminal
}

#[track_caller]
fn wait_until_detached(world: &World, session: &str) {
    wait_until("the session to be detached", || world.summary(session)["detached"] == true);
}

#[track_caller]
fn answers(terminal: &Tmux, word: &str) {
    terminal.run(word);
    terminal.wait_for_text(&format!("got <{word}>"));
}

/// The attached `live`, which is the only child of its terminal's shell.
fn attached_process(world: &World, terminal: &Tmux) -> i32 {
    let shell: i32 = terminal.tmux(&["display-message", "-p", "#{pane_pid}"]).trim().parse().unwrap();
    world.processes().into_iter().find(|found| found.parent == shell).unwrap().id
}
