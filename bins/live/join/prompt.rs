//! The line being typed, which rows that arrive do not disturb.

use std::io::{IsTerminal, Write};
use std::sync::mpsc::{self, Sender, SyncSender};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::Result;
use live_model::rule::Scope;
use live_os::sync::locked;
use rustix::termios::{self, OptionalActions, QueueSelector, Termios};
use rustyline::error::ReadlineError;
use rustyline::history::MemHistory;
use rustyline::{
    Cmd, ConditionalEventHandler, Config, Editor, Event, EventContext, EventHandler, ExternalPrinter, KeyCode,
    KeyEvent, Modifiers, RepeatCount,
};

use super::badge::Badge;
use super::completion;
use super::input::{Input, LEVEL_KEYS};
use super::source::Source;
use crate::output;
use crate::render::{self, has_colours};

/// rustyline redraws the prompt only after printing a line. This moves up first, so nothing scrolls.
const REDRAW: &str = "\x1b[A\n";
const CLOSING_TIMEOUT: Duration = Duration::from_secs(2);

/// What the editor's thread shares with the main thread.
#[derive(Clone)]
struct Shared {
    source: Arc<dyn Source>,
    line: Arc<Mutex<(Badge, Option<Instant>)>>,
    /// Once this is set, the editor acknowledges on it instead of drawing again, and stops.
    closing: Arc<OnceLock<Sender<()>>>,
}

impl Shared {
    fn with<T>(&self, work: impl FnOnce(&mut Badge, &mut Option<Instant>) -> T) -> T {
        let (badge, line_begun) = &mut *locked(&self.line);
        work(badge, line_begun)
    }
}

impl rustyline::Prompt for Shared {
    fn raw(&self) -> &str {
        self.with(|badge, _| badge.text())
    }
}

impl rustyline::highlight::Highlighter for Shared {
    fn highlight_prompt<'b, 's: 'b, 'p: 'b>(&'s self, prompt: &'p str, _default: bool) -> std::borrow::Cow<'b, str> {
        if let Some(stopped) = self.closing.get() {
            let _ = stopped.send(());
            loop {
                std::thread::park();
            }
        }
        let style = self.with(|badge, _| badge.style());
        if has_colours() { render::paint(style, prompt).into() } else { prompt.into() }
    }
}

impl rustyline::hint::Hinter for Shared {
    type Hint = String;

    /// rustyline calls this after every edit, so it can note when a line was begun.
    fn hint(&self, line: &str, _cursor: usize, _context: &rustyline::Context) -> Option<String> {
        self.with(|_, begun| *begun = (!line.is_empty()).then(|| begun.unwrap_or_else(Instant::now)));
        None
    }
}

impl rustyline::completion::Completer for Shared {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _context: &rustyline::Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(completion::complete(&*self.source, &line[..cursor]))
    }
}

impl rustyline::validate::Validator for Shared {}

impl rustyline::Helper for Shared {}

/// Reports one of [`LEVEL_KEYS`], and leaves the line as it is.
struct LevelKey(Scope, SyncSender<Input>);

impl ConditionalEventHandler for LevelKey {
    fn handle(&self, _event: &Event, _count: RepeatCount, _positive: bool, _context: &EventContext) -> Option<Cmd> {
        let (input, sender) = (Input::LevelKey(self.0, Instant::now()), self.1.clone());
        // The main thread may be waiting for this one to print.
        std::thread::spawn(move || sender.send(input).is_ok());
        Some(Cmd::Noop)
    }
}

/// Dropping it restores the terminal, even in the middle of a line.
pub struct Prompt {
    shared: Shared,
    /// `None` where rustyline cannot edit, as on a pipe.
    editing: Option<(Box<dyn ExternalPrinter + Send>, Termios)>,
    editor: JoinHandle<()>,
}

impl Prompt {
    pub fn start(source: Arc<dyn Source>, badge: Badge, sender: SyncSender<Input>) -> Result<Self> {
        let shared = Shared { source, line: Arc::new(Mutex::new((badge, None))), closing: Arc::default() };
        let mut editor = Editor::with_history(Config::builder().auto_add_history(true).build(), MemHistory::new())?;
        editor.set_helper(Some(shared.clone()));
        for (key, scope) in LEVEL_KEYS {
            let handler = EventHandler::Conditional(Box::new(LevelKey(scope, sender.clone())));
            editor.bind_sequence(KeyEvent(KeyCode::F(key), Modifiers::NONE), handler);
        }
        let printer =
            editor.create_external_printer().ok().map(|printer| Box::new(printer) as Box<dyn ExternalPrinter + Send>);
        let editing = printer.zip(termios::tcgetattr(std::io::stdin()).ok());
        // What was typed before the session was on the screen cannot be about it.
        let _ = termios::tcflush(std::io::stdin(), QueueSelector::IFlush);
        let theirs = shared.clone();
        let mut read_line = move || {
            let shown = std::io::stdin().is_terminal();
            let line = if shown { editor.readline(&theirs) } else { editor.readline("") };
            match (line, theirs.with(|_, begun| begun.take())) {
                // Ctrl-C drops a line that was begun, as in a shell. On an empty one it leaves.
                (Err(ReadlineError::Interrupted), Some(begun)) => Ok(Input::Line(String::new(), begun)),
                (line, begun) => line.map(|line| Input::Line(line, begun.unwrap_or_else(Instant::now))),
            }
        };
        let editor = std::thread::spawn(move || {
            while read_line().is_ok_and(|line| sender.send(line).is_ok()) {}
            let _ = sender.send(Input::Leave);
        });
        Ok(Self { shared, editing, editor })
    }

    /// Prints whole lines above the prompt, and changes its badge.
    pub fn show(&mut self, rendered: &str, badge: Badge) -> Result<()> {
        let changed = self.shared.with(|shown, _| std::mem::replace(shown, badge)) != badge;
        let Some((printer, _)) = &mut self.editing else { return output::styled(rendered) };
        Ok(printer.print(match rendered {
            "" if !changed => return Ok(()),
            "" => REDRAW.into(),
            _ if has_colours() => rendered.into(),
            _ => anstream::adapter::strip_str(rendered).to_string(),
        })?)
    }
}

impl Drop for Prompt {
    fn drop(&mut self) {
        let Some((mut printer, settings)) = self.editing.take() else { return };
        // The printer queues one text, so after one more the editor has the last real one.
        let _ = printer.print(REDRAW.into());
        let (stopped, has_stopped) = mpsc::channel();
        let _ = self.shared.closing.set(stopped);
        std::thread::spawn(move || printer.print(REDRAW.into()).is_ok());
        // An editor that still drew would write over what is printed next.
        let deadline = Instant::now() + CLOSING_TIMEOUT;
        while !self.editor.is_finished() && Instant::now() < deadline {
            if has_stopped.recv_timeout(CLOSING_TIMEOUT / 100).is_ok() {
                break;
            }
        }
        let _ = termios::tcsetattr(std::io::stdin(), OptionalActions::Now, &settings);
        let mut out = std::io::stdout();
        // Erases the prompt, and ends bracketed paste and the synchronised update that the editor stopped in.
        let _ = out.write_all(b"\r\x1b[K\x1b[?2004l\x1b[?2026l").and_then(|()| out.flush());
    }
}
