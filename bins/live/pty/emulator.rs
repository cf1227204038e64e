//! What the command's terminal shows, worked out from its output.

use std::time::Instant;

use avt::ansi::{EdScope, Function, ParserState};
use avt::{Parser, ScreenKind, Terminal};
use live_model::clock::{self, Millis};
use live_terminal::keys::{self, Key};
use live_terminal::{Line, Screen};

use super::draft::Draft;
use super::modes::Modes;
use super::rows::{Rows, Unfinished};
use super::sequences::{self, Sequences};
use super::{flood, glyphs, line};

/// A larger terminal works, but is recorded as if it had this size.
const MAX_SIZE: (usize, usize) = (2000, 1000);
/// The size that programs assume when a terminal has none.
const FALLBACK_SIZE: (usize, usize) = (80, 24);
/// Rows that scroll off pile up in the emulator until the end of a run of functions.
const MAX_RUN: usize = 256;

pub struct Emulator {
    pub terminal: Terminal,
    pub rows: Rows,
    pub modes: Modes,
    /// Counts outputs, keys and resizes.
    pub version: u64,
    /// The command has ended, and all its output is here.
    pub ended: bool,
    /// What the agent draws in its empty prompt.
    pub placeholder: Option<&'static str>,
    parser: Parser,
    /// The start of a character whose rest has not come yet.
    partial: Vec<u8>,
    sequences: Sequences,
    at_home: bool,
    /// The answer of [`flood::keeps_lines_plain`], until a sequence may have changed it.
    keeps_lines_plain: Option<bool>,
    /// The cursor's row on the ordinary screen, which a full-screen program hides.
    pub primary_row: usize,
    last_key: Option<(Key, Millis)>,
    last_typed_at: Millis,
    draft: Draft,
}

impl Emulator {
    pub fn new(record_rows: bool) -> Self {
        let mut rows = Rows::default();
        rows.recording = record_rows;
        Self {
            terminal: Terminal::new(FALLBACK_SIZE.0, FALLBACK_SIZE.1).expect("the size is not zero"),
            rows,
            version: 1,
            ended: false,
            placeholder: None,
            parser: Parser::new(),
            partial: Vec::new(),
            modes: Modes::default(),
            sequences: Sequences::default(),
            last_typed_at: 0,
            at_home: false,
            keeps_lines_plain: None,
            primary_row: 0,
            last_key: None,
            draft: Default::default(),
        }
    }

    pub fn resize(&mut self, cols: usize, rows: usize) {
        let (cols, rows) = if cols == 0 || rows == 0 { FALLBACK_SIZE } else { (cols, rows) };
        self.terminal.resize_with(cols.min(MAX_SIZE.0), rows.min(MAX_SIZE.1), &mut self.rows);
        self.keeps_lines_plain = None;
        self.note_change();
    }

    pub fn feed(&mut self, output: &[u8]) {
        self.sequences.scan(output, |sequence, _| self.modes.follow(sequence));
        self.decode(output);
    }

    fn decode(&mut self, output: &[u8]) {
        if let (true, Ok(text)) = (self.partial.is_empty(), str::from_utf8(output)) {
            return self.execute_around_floods(text);
        }
        let mut bytes = std::mem::take(&mut self.partial);
        bytes.extend(output);
        let tail = &bytes[bytes.len().saturating_sub(3)..];
        let cut_off = tail.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        self.partial = bytes.split_off(bytes.len() - cut_off);
        self.execute_around_floods(&String::from_utf8_lossy(&bytes));
    }

    fn execute_around_floods(&mut self, mut text: &str) {
        let rows = self.terminal.size().1;
        while let Some(passing) = flood::passing_lines(text, rows).filter(|_| self.placeholder.is_none()) {
            self.execute(&text[..passing.start]);
            if self.parser.state == ParserState::Ground
                && flood::is_scrolling(&self.terminal)
                && *self.keeps_lines_plain.get_or_insert_with(|| flood::keeps_lines_plain(&self.terminal))
            {
                // The rest of the run fills the screen again.
                self.terminal.feed_with("\n".repeat(rows - 1).as_str(), &mut self.rows);
                self.terminal.execute(Function::Cup(1, 1));
                flood::lines(&text[passing.clone()]).for_each(|line| self.rows.pass(Line::plain(line)));
            } else {
                self.execute(&text[passing.clone()]);
            }
            text = &text[passing.end..];
        }
        self.execute(text);
    }

    fn execute(&mut self, text: &str) {
        let Self { parser, terminal, rows, at_home, keeps_lines_plain, primary_row, placeholder, .. } = self;
        let begins_prompt = |text: &str| placeholder.is_some_and(|placeholder| text.starts_with(placeholder));
        let needs_special_handling = |function: &Function| match function {
            Function::Print(text) => begins_prompt(text) || glyphs::needs_placing(text),
            _ => affects_whole_screen(function),
        };
        let note_modes = |function: &Function| {
            keeps_lines_plain.take_if(|_| !matches!(function, Function::Print(_) | Function::Cr | Function::Lf));
        };
        let mut functions = parser.feed(text).inspect(note_modes).peekable();
        while functions.peek().is_some() {
            let run =
                std::iter::from_fn(|| functions.next_if(|function| !needs_special_handling(function))).take(MAX_RUN);
            terminal.execute_with(
                run.inspect(|function| *at_home = matches!(function, Function::Cup(0..=1, 0..=1))),
                &mut *rows,
            );
            let Some(function) = functions.next_if(needs_special_handling) else { continue };
            let primary = terminal.active_screen_kind() == ScreenKind::Primary;
            if primary {
                *primary_row = terminal.cursor().row;
            }
            if let Function::Print(text) = &function {
                if begins_prompt(text) {
                    rows.begin_prompt(terminal, *primary_row);
                }
                *at_home = false;
                terminal.execute_with(glyphs::place(terminal, text), &mut *rows);
                continue;
            }
            // A few bytes could otherwise ask for pages of text. Programs repeat a character only within a row.
            let function = match function {
                Function::Rep(count) => Function::Rep(count.min(terminal.size().0 as u16)),
                other => other,
            };
            if matches!(function, Function::Ris | Function::Ed(EdScope::SavedLines)) {
                rows.scrollback.iter_mut().for_each(|scrollback| scrollback.clear());
            }
            let wipes = match function {
                Function::Ris => true,
                Function::Ed(EdScope::All | EdScope::ScrollAll) => primary,
                Function::Ed(EdScope::Below) => primary && *at_home,
                _ => false,
            };
            if wipes {
                rows.clear(terminal, Instant::now());
                terminal.execute(function);
            } else {
                terminal.execute_with(function, &mut *rows);
            }
        }
        drop(functions);
        self.note_change();
    }

    /// Feeds output, and returns the replies to its queries, in place of a real terminal.
    pub fn feed_and_answer(&mut self, output: &[u8]) -> String {
        let mut queries = Vec::new();
        self.sequences.scan(output, |sequence, end| {
            self.modes.follow(sequence);
            queries.extend(sequences::is_query(sequence).then(|| (sequence.to_vec(), end)));
        });
        let (mut answers, mut fed) = (String::new(), 0);
        for (query, end) in queries {
            self.decode(&output[std::mem::replace(&mut fed, end)..end]);
            answers += &self.answer(&query);
        }
        self.decode(&output[fed..]);
        answers
    }

    /// Colours and keyboard protocols get no answer, since the terminal that attaches later may have others.
    /// Programs follow such a query with one for the device attributes, and go on when that is answered.
    fn answer(&self, query: &[u8]) -> String {
        let (cursor, (cols, rows)) = (self.terminal.cursor(), self.terminal.size());
        let position = format!("{};{}R", cursor.row + 1, cols.min(cursor.col + 1));
        match query {
            b"[c" | b"[0c" => "\x1b[?62;22c".into(),
            b"[>c" | b"[>0c" => "\x1b[>1;0;0c".into(),
            b"[5n" => "\x1b[0n".into(),
            b"[6n" => format!("\x1b[{position}"),
            b"[?6n" => format!("\x1b[?{position}"),
            b"[18t" => format!("\x1b[8;{rows};{cols}t"),
            _ => String::new(),
        }
    }

    /// The start of a sequence or character whose rest has not come yet.
    pub fn unfinished(&self) -> Vec<u8> {
        let sequence = self.sequences.unfinished();
        if sequence.is_empty() { self.partial.clone() } else { sequence }
    }

    fn note_change(&mut self) {
        self.version += 1;
        if !self.is_full_screen() {
            self.primary_row = self.terminal.cursor().row;
        }
    }

    /// Input from the real terminal. Its replies to queries do not count as key presses.
    pub fn note_keys(&mut self, keys: &[u8]) {
        let last = keys::decode(keys, true).0.into_iter().rfind(|press| press.key != Key::Report);
        self.last_key = last.map(|press| (press.key, clock::now())).or(self.last_key);
        self.note_typed(keys);
    }

    /// Keys from anywhere.
    pub fn note_typed(&mut self, keys: &[u8]) {
        self.version += 1;
        self.last_typed_at = clock::now();
        self.draft.follow(keys);
        self.rows.note_key();
    }

    pub fn last_key_interrupted(&self) -> bool {
        self.last_key.is_some_and(|(key, _)| key == Key::Ctrl('c'))
    }

    pub fn is_full_screen(&self) -> bool {
        self.terminal.active_screen_kind() == ScreenKind::Alternate
    }

    /// Whether other bytes can go to the real terminal without splitting a sequence or a character.
    pub fn is_between_sequences(&self) -> bool {
        self.parser.state == ParserState::Ground && self.partial.is_empty()
    }

    pub fn screen(&self) -> Screen {
        let cursor = self.terminal.cursor();
        Screen {
            version: self.version,
            cols: self.terminal.size().0,
            lines: self.terminal.screen().visible_rows().map(line::screen_line).collect(),
            cursor: (cursor.col, cursor.row),
            cursor_visible: cursor.visible,
            full_screen: self.is_full_screen(),
            last_key_at: self.last_key.map_or(0, |(_, at)| at),
            last_typed_at: self.last_typed_at,
            bracketed_paste: self.terminal.bracketed_paste_mode(),
            application_cursor: self.terminal.cursor_key_app_mode(),
            draft: self.draft.is_open(),
            ..Default::default()
        }
    }

    /// Stores the lines that are final by now: all of them once the command has ended.
    pub fn settle(&mut self, now: Instant) -> Unfinished {
        if !self.ended {
            return self.rows.settle(&self.terminal, self.primary_row, now);
        }
        let partial = std::mem::take(&mut self.partial);
        self.execute(&String::from_utf8_lossy(&partial));
        self.rows.flush(&self.terminal, self.primary_row);
        Unfinished::default()
    }
}

/// Functions that can wipe or hide the screen, or fill many rows at once.
fn affects_whole_screen(function: &Function) -> bool {
    matches!(function, Function::Ed(_) | Function::Ris | Function::Decset(_) | Function::Rep(_) | Function::Su(_))
}
