//! The pane of a private tmux: a copy of the agent's screen, shown behind the popup.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use live_os::doorbell::HEARTBEAT;
use live_os::home::Home;
use live_terminal::popup;
use live_terminal::{Screen, Terminal};

/// The shortest time between redraws.
const FRAME_INTERVAL: Duration = Duration::from_millis(40);

pub fn run(home: &Home, session: &str) -> Result<()> {
    let terminal = Terminal::of(home, session)?;
    let mut shown = Screen::default();
    let mut screen = terminal.screen()?;
    loop {
        let known =
            if shown.cols == screen.cols && shown.lines.len() == screen.lines.len() { &shown.lines[..] } else { &[] };
        let mut out = std::io::stdout();
        out.write_all(popup::paint(known, &screen.lines).as_bytes())?;
        out.flush()?;
        std::thread::sleep(FRAME_INTERVAL);
        shown = screen;
        screen = terminal.next_screen(Some(shown.version), HEARTBEAT)?;
    }
}
