//! The popups of a `live-gate` that has a session of its own.

use std::io::IsTerminal;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use live_os::home::Home;
use live_os::{env, signals};
use live_terminal::popup;

/// Dropping this gives the terminal back.
pub struct Popups(Child);

impl Popups {
    /// Without popups, the other ways to answer remain.
    pub fn start(home: &Home, session: &str) -> Option<Self> {
        let reachable = env::tmux_pane().is_some() || std::io::stdout().is_terminal();
        let words = popup::command(home, session, "gate").ok().filter(|_| reachable && env::popups_enabled())?;
        let mut watcher = Command::new(&words[0]);
        // SAFETY: `signal` is async-signal-safe. A script may ignore the signal that ends the watcher.
        unsafe {
            watcher.pre_exec(|| {
                libc::signal(libc::SIGTERM, libc::SIG_DFL);
                Ok(())
            })
        };
        watcher.args(&words[1..]).spawn().ok().map(Self)
    }
}

impl Drop for Popups {
    fn drop(&mut self) {
        signals::send(self.0.id() as i32, libc::SIGTERM);
        let _ = self.0.wait();
    }
}
