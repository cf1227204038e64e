//! Serving the screen, and taking keys and notices, on the session's socket.

use std::io::{self, BufReader, IsTerminal, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::mpsc::Sender;
use std::sync::{Arc, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use live_model::text;
use live_os::lines;
use live_os::sync::locked;
use live_terminal::fd;
use live_terminal::{AlertStyle, InputMode, Line, Request, Response, Screen, Terminal};
use rustix::termios;

use super::emulator::Emulator;
use super::job::Event;
use super::line;
use super::listening::Listening;
use super::relay::Relay;
use super::session::RunSession;

/// Shorter than a client waits for its reply, so that nothing is typed after it has given up.
const IO_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_WAIT: Duration = Duration::from_secs(300);
/// Room for the longest message, with its `@` signs escaped.
const MAX_TYPED_BYTES: usize = 1 << 20;

/// A session has one terminal: a command run from inside it gets the socket only if that is free.
pub fn listen(session: &RunSession, relay: &Arc<Relay>, sender: &Sender<Event>) -> Result<Option<Listening>> {
    let path = Terminal::of(&session.home, &session.id)?.socket;
    if !session.is_agent && UnixStream::connect(&path).is_ok() {
        return Ok(None);
    }
    let (relay, sender) = (Arc::clone(relay), sender.clone());
    Listening::start(path, move |client| drop(serve(&client, &relay, &sender))).map(Some)
}

fn serve(mut client: &UnixStream, relay: &Relay, sender: &Sender<Event>) -> Result<()> {
    client.set_read_timeout(Some(IO_TIMEOUT))?;
    client.set_write_timeout(Some(IO_TIMEOUT))?;
    let request = lines::read_up_to_limit(&mut BufReader::new(client))?.context("no request")?;
    let response = serde_json::from_slice(&request).context("not a request").and_then(|request| match request {
        Request::Screen { after, wait_ms } => {
            Ok(Response::Screen(screen(relay, after, Duration::from_millis(wait_ms))))
        }
        Request::Type { text, if_version } => type_keys(relay, &text, if_version),
        Request::Notice { text } => notice(relay, &text).map(|()| Response::Done),
        Request::Alert { title, body } => alert(relay, &title, &body),
        Request::HangUp => Ok(sender.send(Event::HangUp).map_or(Response::Stale, |()| Response::Done)),
    });
    let response = response.unwrap_or_else(|error| Response::Error(format!("{error:#}")));
    Ok(client.write_all((serde_json::to_string(&response)? + "\n").as_bytes())?)
}

fn screen(relay: &Relay, after: Option<u64>, wait: Duration) -> Screen {
    let unchanged = |emulator: &mut Emulator| Some(emulator.version) == after && !emulator.ended;
    let waited =
        relay.terminals.changed.wait_timeout_while(locked(&relay.terminals.emulator), wait.min(MAX_WAIT), unchanged);
    let screen = waited.unwrap_or_else(PoisonError::into_inner).0.screen();
    let foreground = relay.terminals.pty.as_ref().and_then(|pty| termios::tcgetpgrp(&pty.master).ok());
    Screen { reading: reading(relay), foreground: foreground.map_or(0, |group| group.as_raw_pid()), ..screen }
}

fn reading(relay: &Relay) -> InputMode {
    let device = relay.terminals.pty.as_ref().and_then(|pty| termios::ttyname(&pty.slave, Vec::new()).ok());
    match device.map_or(InputMode::Never, |device| InputMode::of(Path::new(&*device.to_string_lossy()))) {
        InputMode::NotNow if relay.terminals.console.is_some() && !io::stdin().is_terminal() => InputMode::Never,
        reading => reading,
    }
}

fn type_keys(relay: &Relay, keys: &str, if_version: Option<u64>) -> Result<Response> {
    let pty = relay.terminals.pty.as_ref().context("the command has no terminal to type into")?;
    ensure!(keys.len() <= MAX_TYPED_BYTES, "at most {} MiB can be typed at once", MAX_TYPED_BYTES >> 20);
    let asked_at = Instant::now();
    let _typing = locked(&relay.terminals.typing);
    ensure!(asked_at.elapsed() < IO_TIMEOUT, "the command is not reading its input");
    let has_pending_output = || fd::is_readable(&pty.master, Some(Duration::ZERO));
    let fresh = relay.terminals.change(|emulator| {
        let fresh = if_version.is_none_or(|seen| {
            seen == emulator.version && !has_pending_output() && reading(relay) != InputMode::Secret
        });
        fresh.then(|| emulator.note_typed(keys.as_bytes())).is_some()
    });
    if !fresh {
        return Ok(Response::Stale);
    }
    fd::write_all(&pty.master, keys.as_bytes(), Some(IO_TIMEOUT)).context("the command is not reading its input")?;
    Ok(Response::Done)
}

fn notice(relay: &Relay, text: &str) -> Result<()> {
    let text = format!("[live] {}", text::visible(text));
    if !relay.terminals.is_watched() {
        ensure!(relay.terminals.pty.is_none(), "nobody is at this terminal to read it");
        return Ok(writeln!(io::stderr(), "{text}")?);
    }
    let _drawing = between_sequences(relay);
    let is_piped = relay.terminals.console.is_some() && !io::stdout().is_terminal();
    let drawn = draw_notice(&locked(&relay.terminals.emulator), &text, !is_piped && relay.terminals.holds_keyboard());
    Ok(relay.loan.display(drawn.as_bytes(), Some(IO_TIMEOUT))?)
}

fn alert(relay: &Relay, title: &str, body: &str) -> Result<Response> {
    if !relay.terminals.is_watched() {
        return Ok(Response::Detached);
    }
    let style = relay.terminals.attachment().map_or_else(AlertStyle::from_env, |attached| attached.alerts);
    let _drawing = between_sequences(relay);
    ensure!(locked(&relay.terminals.emulator).is_between_sequences(), "the command is inside an escape sequence");
    relay.terminals.show(style.sequence(title, body).as_bytes(), Some(IO_TIMEOUT))?;
    Ok(Response::Done)
}

/// Gives the command a moment to finish an escape sequence, and then locks `drawing`.
fn between_sequences(relay: &Relay) -> MutexGuard<'_, ()> {
    let in_sequence = |emulator: &mut Emulator| !emulator.is_between_sequences();
    drop(relay.terminals.changed.wait_timeout_while(locked(&relay.terminals.emulator), IO_TIMEOUT / 3, in_sequence));
    locked(&relay.terminals.drawing)
}

/// The notice goes above the line being edited, which is drawn again. Over a full-screen program it
/// covers the bottom row.
fn draw_notice(emulator: &Emulator, text: &str, owns_screen: bool) -> String {
    let (terminal, cursor) = (&emulator.terminal, emulator.terminal.cursor());
    let (cols, rows) = terminal.size();
    let yellow = if live_os::env::text("NO_COLOR").is_some() { "\x1b[m" } else { "\x1b[0;33m" };
    if emulator.is_full_screen() {
        return format!("\x1b7\x1b[{rows}H{yellow}\x1b[K\x1b[?7l{}\x1b[?7h\x1b8", text::one_line(text, cols));
    }
    let notice = format!("{yellow}{}\x1b[m\r\n", text.replace('\n', "\r\n"));
    if !owns_screen {
        return notice;
    }
    let top = terminal.screen().line_at(cursor.row as isize).map_or(0, |line| line.row_range().start.max(0) as usize);
    let mut below: Vec<_> = terminal.screen().visible_rows().skip(top).map(line::screen_line).collect();
    while top + below.len() > cursor.row + 1 && below.pop_if(|line| line.text.is_empty()).is_some() {}
    let up = |rows: usize| if rows == 0 { String::new() } else { format!("\x1b[{rows}A") };
    let redrawn = below.iter().map(Line::paint).collect::<Vec<_>>().join("\r\n");
    let back = up(top + below.len() - 1 - cursor.row);
    format!("\r{}\x1b[J{notice}{redrawn}{back}\x1b[{}G", up(cursor.row - top), cursor.col + 1)
}
