//! The session's pane in the user's own tmux.

use std::process::{Command, Stdio};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use live_os::home::Home;
use live_os::process;
use live_os::sync::locked;
use live_terminal::popup::Popup;
use live_terminal::tmux::Tmux;

/// The first tmux with `display-popup`.
const FIRST_VERSION: (u32, u32) = (3, 2);
/// tmux refuses a command of more than 16 KB.
const BYTES_PER_COMMAND: usize = 512;

/// The tmux client on which this process has a popup open.
static SHOWN_ON: Mutex<Option<String>> = Mutex::new(None);

/// A pane's id, such as `%3`.
#[derive(Clone)]
pub struct Pane(pub String);

pub struct Client {
    name: String,
    pub size: (u16, u16),
    /// This tmux client's keys go to our pane, and not to another or to copy mode.
    pub on_our_pane: bool,
    /// A program such as iTerm2 draws the panes, and shows no popups.
    pub control_mode: bool,
}

impl Pane {
    pub fn is_our_terminal(&self) -> bool {
        let ours = rustix::termios::ttyname(std::io::stdout(), Vec::new()).unwrap_or_default();
        self.variable("pane_tty").is_ok_and(|tty| tty.as_bytes() == ours.as_bytes())
    }

    /// Whether a process descends from the pane's first process.
    pub fn runs(&self, id: i32) -> bool {
        let mut lineage = std::iter::successors(process::describe(id), |child| process::describe(child.parent));
        self.variable("pane_pid").is_ok_and(|first| lineage.any(|found| found.id.to_string() == first))
    }

    /// The value of one of tmux's variables for this pane.
    fn variable(&self, name: &str) -> Result<String> {
        Tmux::CURRENT.expand(&self.0, &format!("#{{{name}}}"))
    }

    /// The attached clients, most recently used first.
    pub fn clients(&self) -> Result<Vec<Client>> {
        const FORMAT: &str = "#{client_activity} #{pane_id} #{pane_in_mode} #{client_control_mode} \
            #{client_width} #{client_height} #{client_name}";
        let listed = Tmux::CURRENT.run(["list-clients", "-F", FORMAT])?;
        let mut lines: Vec<&str> = listed.lines().collect();
        lines.sort_unstable_by(|first, second| second.cmp(first));
        let parse = |line: &str| {
            let [_, pane, in_mode, control, width, height, name] = line.splitn(7, ' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            Some(Client {
                name: name.into(),
                size: (width.parse().unwrap_or(0), height.parse().unwrap_or(0)),
                on_our_pane: pane == self.0 && in_mode == "0",
                control_mode: control == "1",
            })
        };
        Ok(lines.into_iter().filter_map(parse).collect())
    }

    /// Returns when the popup has closed, or at once if the client already shows a popup.
    pub fn show(&self, client: &Client, popup: Popup, home: &Home, session: &str) -> Result<()> {
        let start = ["display-popup", "-c", &client.name, "-t", &self.0].map(Into::into);
        let mut command = Command::new("tmux");
        command.args(start.into_iter().chain(popup.arguments(home, session, client.size)?)).args(["--pane", &self.0]);
        // The exit status is the popup's, and is non-zero whenever it is closed from outside. So check stderr instead.
        *locked(&SHOWN_ON) = Some(client.name.clone());
        let output = command.stdin(Stdio::null()).output();
        *locked(&SHOWN_ON) = None;
        let stderr = output.context("cannot run tmux")?.stderr;
        ensure!(stderr.is_empty(), "tmux: {}", String::from_utf8_lossy(&stderr).trim());
        Ok(())
    }

    /// Tells a client on another pane that a request is waiting.
    pub fn notify(&self, client: &Client) -> Result<()> {
        let message =
            "live: a request waits in #{session_name}:#{window_index}.#{pane_index}, and opens when you return";
        let message = Tmux::CURRENT.expand(&self.0, message)?.replace(['#', '%'], "");
        self.say(client, &message, 5000)
    }

    /// Shows text of our own in a client's status line, until a key is pressed. It swallows no key.
    pub fn say(&self, client: &Client, message: &str, millis: i64) -> Result<()> {
        // tmux 3.2 takes no argument after `-c`, but finds the client by `-t`.
        let shown =
            |flag| Tmux::CURRENT.run(["display-message", "-d", &millis.to_string(), flag, &client.name, message]);
        shown("-c").or_else(|_| shown("-t")).map(drop)
    }

    pub fn type_keys(&self, keys: &str) -> Result<()> {
        keys.as_bytes().chunks(BYTES_PER_COMMAND).try_for_each(|chunk| {
            let start = ["send-keys", "-H", "-t", &self.0].map(String::from);
            Tmux::CURRENT.run(start.into_iter().chain(chunk.iter().map(|byte| format!("{byte:02x}")))).map(drop)
        })
    }

    pub fn paste(&self, pasted: &str) -> Result<()> {
        Tmux::CURRENT.paste(&self.0, pasted)
    }
}

/// Closes this process's popup in the user's tmux, and opens no more. Call it before exiting from a session that runs on.
pub fn close() {
    let shown_on = locked(&SHOWN_ON);
    shown_on.iter().for_each(|client| drop(Tmux::CURRENT.run(["display-popup", "-C", "-c", client])));
    // The watcher now blocks before its next popup.
    std::mem::forget(shown_on);
}

pub fn require_popups() -> Result<()> {
    let version = Tmux::CURRENT.run(["-V"])?;
    let mut numbers = version.split(|character: char| !character.is_ascii_digit()).flat_map(str::parse::<u32>);
    // A build from source may have no number.
    let found = numbers.next().zip(numbers.next()).unwrap_or(FIRST_VERSION);
    ensure!(found >= FIRST_VERSION, "popups need tmux 3.2 or later, and this is {}", version.trim());
    Ok(())
}
