//! Deciding when a line of the terminal is final, and so a row of the log.
//!
//! A line is stored once the cursor has left it and it has not changed for a moment, or else when it
//! leaves the screen. A line that keeps being redrawn must stay unchanged for longer each time.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use avt::{Observation, Observer, Row, Terminal};
use live_agents::Shown;
use live_terminal::Line;

use super::line::LineBuilder;
use super::scrollback::Scrollback;

const SETTLE: Duration = Duration::from_millis(200);
const SETTLE_REDRAWN: Duration = Duration::from_secs(2);
/// A program that clears the screen more often than this, with no key between, is drawing frames.
const MAX_CLEARS: u32 = 5;
const FRAME_GAP: Duration = Duration::from_secs(5);
/// The most that waits to be stored, with each row counted as [`ROW_OVERHEAD`] more than its text.
/// A flood must not fill it while the log is synced to disk.
const MAX_WAITING_BYTES: usize = 6 << 20;
/// This much is stored without waiting for more.
const BATCH_BYTES: usize = 512 << 10;
const ROW_OVERHEAD: usize = 200;

#[derive(Default)]
pub struct Rows {
    /// If false, no rows are kept.
    pub recording: bool,
    /// `None` if no terminal can attach later.
    pub scrollback: Option<Scrollback>,
    ready: Vec<Shown>,
    ready_bytes: usize,
    /// The start of the top line, if that has scrolled off.
    scrolled_off: LineBuilder,
    /// The lines on the screen, from the top down to the cursor.
    tracked: VecDeque<TrackedLine>,
    clears: u32,
    cleared_at: Option<Instant>,
}

struct TrackedLine {
    text: String,
    since: Instant,
    settle_time: Duration,
    stored: Option<String>,
}

/// What is on the screen but not in the log.
#[derive(Default)]
pub struct Unfinished {
    pub text: String,
    /// When more of it can be stored, if nothing changes.
    pub due: Option<Instant>,
}

impl Rows {
    pub fn take(&mut self) -> Vec<Shown> {
        self.ready_bytes = 0;
        std::mem::take(&mut self.ready)
    }

    /// The bytes that draw what is kept from above the screen.
    pub fn scrolled_off_bytes(&self) -> Vec<u8> {
        let start_of_top_line = Some(self.scrolled_off.clone().finish()).filter(|line| !line.text.is_empty());
        let last = start_of_top_line.map(|line| line.paint() + "\r\n").unwrap_or_default();
        self.scrollback.iter().flat_map(Scrollback::whole_lines).chain(last.bytes()).collect()
    }

    pub fn is_backed_up(&self) -> bool {
        self.recording && self.ready_bytes > MAX_WAITING_BYTES
    }

    pub fn is_busy(&self) -> bool {
        self.ready_bytes > BATCH_BYTES
    }

    /// Stores the lines above `cursor_row` that have been unchanged for long enough.
    pub fn settle(&mut self, terminal: &Terminal, cursor_row: usize, now: Instant) -> Unfinished {
        let (lines, above_cursor) = self.lines(terminal, cursor_row);
        self.tracked.truncate(lines.len());
        let mut unfinished = Vec::new();
        let mut due = self.frames_end().filter(|end| *end > now);
        for (index, line) in lines.into_iter().enumerate() {
            if index < above_cursor {
                self.track_line(index, &line.text, now);
            }
            let tracked = self.tracked.get_mut(index);
            if tracked.as_ref().is_some_and(|tracked| tracked.covers(&line.text)) {
                continue;
            }
            match tracked.filter(|_| index < above_cursor && due.is_none()) {
                Some(tracked) if tracked.since + tracked.settle_time <= now => {
                    tracked.settle_time = SETTLE_REDRAWN.max(tracked.settle_time * 4);
                    tracked.stored = Some(line.text.clone());
                    self.store(line);
                }
                waiting => {
                    due = waiting.map(|tracked| tracked.since + tracked.settle_time).or(due);
                    unfinished.push(line.text);
                }
            }
        }
        Unfinished { text: unfinished.join("\n").trim_end().into(), due }
    }

    fn track_line(&mut self, index: usize, text: &str, now: Instant) {
        match self.tracked.get_mut(index) {
            Some(tracked) if tracked.text == text => {}
            Some(tracked) => {
                (tracked.text, tracked.since) = (text.into(), now);
                tracked.settle_time = tracked.settle_time.max(SETTLE_REDRAWN);
            }
            None => {
                self.tracked.push_back(TrackedLine { text: text.into(), since: now, settle_time: SETTLE, stored: None })
            }
        }
    }

    /// The agent draws its prompt, so everything above it is final.
    pub fn begin_prompt(&mut self, terminal: &Terminal, cursor_row: usize) {
        let now = Instant::now();
        self.settle(terminal, cursor_row, now);
        self.tracked.iter_mut().for_each(|tracked| tracked.settle_time = Duration::ZERO);
        self.settle(terminal, cursor_row, now);
        self.ready.push(Shown::Prompt);
    }

    /// The screen is about to be wiped.
    pub fn clear(&mut self, terminal: &Terminal, now: Instant) {
        if self.lines(terminal, 0).0.iter().all(|line| line.text.is_empty()) {
            return self.tracked.clear();
        }
        let follows_another = self.cleared_at.replace(now).is_some_and(|before| now < before + FRAME_GAP);
        self.clears = if follows_another { self.clears.saturating_add(1) } else { 1 };
        if self.clears <= MAX_CLEARS {
            self.flush(terminal, 0);
        } else if self.clears == MAX_CLEARS + 1 {
            self.store(Line::plain("[… the screen keeps being redrawn; live stores the last frame …]"));
        }
        self.scrolled_off = LineBuilder::default();
        self.tracked.clear();
    }

    /// A clear that follows a key was asked for by the user, so it does not count as a frame.
    pub fn note_key(&mut self) {
        self.clears = 0;
    }

    fn frames_end(&self) -> Option<Instant> {
        self.cleared_at.filter(|_| self.clears > MAX_CLEARS).map(|at| at + FRAME_GAP)
    }

    /// Stores all that is left on the screen.
    pub fn flush(&mut self, terminal: &Terminal, cursor_row: usize) {
        let (mut lines, above_cursor) = self.lines(terminal, cursor_row);
        if lines.len() == above_cursor + 1 {
            lines.pop_if(|line| line.text.is_empty());
        }
        lines.into_iter().for_each(|line| self.store_unless_stored(line));
    }

    /// The lines down to the cursor or the last text, and how many are above the cursor's.
    fn lines(&self, terminal: &Terminal, cursor_row: usize) -> (Vec<Line>, usize) {
        let (mut builder, mut lines, mut above_cursor) = (self.scrolled_off.clone(), Vec::new(), 0);
        for (index, row) in terminal.primary_screen().visible_rows().enumerate() {
            builder.push(row, row.wraps_to_next());
            if !row.wraps_to_next() {
                lines.push(builder.finish());
                above_cursor += usize::from(index < cursor_row);
            }
        }
        while lines.len() > above_cursor + 1 && lines.pop_if(|line| line.text.is_empty()).is_some() {}
        (lines, above_cursor)
    }

    /// Takes a line that has scrolled off.
    pub fn pass(&mut self, line: Line) {
        self.scrollback.iter_mut().for_each(|scrollback| scrollback.push(&line));
        self.store_unless_stored(line);
    }

    /// Call this when the top line leaves the screen.
    fn store_unless_stored(&mut self, line: Line) {
        if !self.tracked.pop_front().is_some_and(|tracked| tracked.covers(&line.text)) {
            self.store(line);
        }
    }

    fn store(&mut self, line: Line) {
        if self.recording {
            self.ready_bytes += line.text.len() + ROW_OVERHEAD * (1 + line.spans.len() / 4);
            self.ready.push(Shown::Line(line));
        }
    }
}

impl TrackedLine {
    /// Whether the log has this already. A stored line that was erased adds nothing.
    fn covers(&self, text: &str) -> bool {
        self.stored.as_ref().is_some_and(|stored| stored == text || text.is_empty())
    }
}

impl Observer for Rows {
    type Output = ();

    fn evicted(&mut self, _: &mut Observation, row: &Row) {
        if self.recording || self.scrollback.is_some() {
            self.scrolled_off.push(row, row.wraps_to_next());
            if !row.wraps_to_next() {
                let line = self.scrolled_off.finish();
                self.pass(line);
            }
        }
    }

    fn end(&mut self, _: &mut Observation) {}
}
