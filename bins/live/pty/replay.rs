//! Bringing a real terminal into the state of the command's, and back into the one that a shell expects.
//!
//! Only sequences that every terminal knows are used, which rules out most of the emulator's own dump.

use avt::ansi::Function;
use avt::{Parser, Terminal};
use live_terminal::popup;

use super::emulator::Emulator;
use super::line;

const DEFAULT_PEN: &str = "\x1b[0m";
/// Undoes all that [`Drawing::pen_and_modes`] can hold.
const RESET_DRAWING: &str = "\x1b[?1l\x1b[?2004l\x1b[4l\x1b[20l\x1b[?7h\x1b[?25h\x1b(B\x0f\x1b[m";

/// The state that decides where and how the next character is drawn.
struct Drawing {
    margins: Option<(u16, u16)>,
    /// Rows count from the top margin.
    origin_mode: bool,
    pen_and_modes: String,
}

impl Drawing {
    /// The emulator reveals this only in its dump, which ends with the margins, a cursor report, the pen and the modes.
    fn of(terminal: &Terminal) -> Self {
        let dump = terminal.dump();
        let end = dump.rsplit('\u{9c}').next().unwrap_or_default();
        let pen_and_modes = end.replace('\u{9b}', "\x1b[").replace(':', ";");
        let mut drawing = Self { margins: None, origin_mode: false, pen_and_modes };
        for function in Parser::new().feed(&dump) {
            match function {
                Function::Decstbm(top, bottom) => drawing.margins = Some((top, bottom)),
                Function::Decrsps(cursor) => drawing.origin_mode = cursor.origin_mode,
                _ => {}
            }
        }
        drawing
    }
}

/// Draws the scrollback and the screen, and sets the modes. What the terminal showed scrolls up, and is kept.
pub fn enter(emulator: &Emulator) -> Vec<u8> {
    let (terminal, modes) = (&emulator.terminal, &emulator.modes);
    let mut drawn = main_screen(terminal) + &modes.push_keyboard(false);
    if emulator.is_full_screen() {
        drawn += &format!("\x1b[{}H\x1b[?1049h", emulator.primary_row + 1);
        drawn += &(popup::paint(&[], &emulator.screen().lines) + &modes.push_keyboard(true));
    }
    let drawing = Drawing::of(terminal);
    drawn += &(place_cursor(terminal, &drawing) + &drawing.pen_and_modes + &modes.set());
    [b"\r\x1b[m\x1b[J".into(), emulator.rows.scrolled_off_bytes(), drawn.into(), emulator.unfinished()].concat()
}

/// Prints every row, so that each lands in its own place wherever the cursor was.
fn main_screen(terminal: &Terminal) -> String {
    let (mut drawn, mut rows) = (String::new(), terminal.primary_screen().visible_rows().peekable());
    while let Some(row) = rows.next() {
        // A row that wraps by itself stays one line when it is copied or resized.
        if row.wraps_to_next() && rows.peek().is_some_and(|next| !line::screen_line(next).text.is_empty()) {
            drawn += &line::whole_row(row).paint();
        } else {
            drawn += &line::screen_line(row).paint();
            drawn += if rows.peek().is_some() { "\r\n" } else { "" };
        }
    }
    drawn
}

fn place_cursor(terminal: &Terminal, drawing: &Drawing) -> String {
    let cursor = terminal.cursor();
    let margins = drawing.margins.map(|(top, bottom)| format!("\x1b[{top};{bottom}r")).unwrap_or_default();
    let origin = if drawing.origin_mode { "\x1b[?6h" } else { "" };
    let top = drawing.margins.filter(|_| drawing.origin_mode).map_or(1, |(top, _)| top.into());
    let row = (cursor.row + 2).saturating_sub(top);
    // Only printing in the last column leaves the cursor about to wrap.
    match terminal.screen().row(cursor.row).filter(|_| cursor.col >= terminal.size().0) {
        Some(full) => format!("{margins}{origin}\x1b[{row}H{}", line::whole_row(full).paint()),
        None => format!("{margins}{origin}\x1b[{row};{}H", cursor.col + 1),
    }
}

/// Resets the modes that the command has changed. Empty if it changed none.
pub fn reset(emulator: &Emulator) -> String {
    let (drawing, modes, full_screen) = (Drawing::of(&emulator.terminal), &emulator.modes, emulator.is_full_screen());
    let when = |needed: bool, sequence: &str| if needed { sequence.to_owned() } else { String::new() };
    [
        when(!emulator.is_between_sequences(), "\x18"),
        when(drawing.origin_mode, "\x1b[?6l"),
        when(drawing.margins.is_some() && !full_screen, "\x1b7\x1b[r\x1b8"),
        when(full_screen, &format!("{}\x1b[r\x1b[?1049l", modes.pop_keyboard(true))),
        when(full_screen || drawing.pen_and_modes != DEFAULT_PEN, RESET_DRAWING),
        modes.pop_keyboard(false),
        modes.reset(),
    ]
    .concat()
}

/// Resets the modes, and moves to a fresh line below all that the command has drawn.
pub fn leave(emulator: &Emulator) -> String {
    let row = emulator.primary_row;
    let rows = emulator.terminal.primary_screen().visible_rows().map(line::screen_line);
    let used = rows.enumerate().filter(|(_, line)| !line.text.is_empty()).last().map_or(0, |(last, _)| last + 1);
    // A relative move, since the real screen may have had other lines above the command's first.
    format!("{}\r{}", reset(emulator), "\n".repeat(used.saturating_sub(row)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn emulator() -> Emulator {
        let mut emulator = Emulator::new(false);
        emulator.rows.scrollback = Some(Default::default());
        emulator.resize(20, 6);
        emulator
    }

    fn state(emulator: &Emulator) -> impl PartialEq + std::fmt::Debug + use<> {
        let (screen, modes) = (emulator.screen(), &emulator.modes);
        let drawing = Drawing::of(&emulator.terminal);
        let keyboard = [modes.push_keyboard(false), modes.push_keyboard(true)];
        (screen.lines, screen.cursor, screen.full_screen, drawing.margins, drawing.pen_and_modes, keyboard, modes.set())
    }

    #[test]
    fn a_terminal_that_attaches_at_any_byte_ends_up_like_one_that_saw_everything() {
        let output = [
            "\x1b]0;títle\x07\x1b[>1u\x1b[?2004h\x1b[?1002;1006h\x1b[5 q\x1b[>4;2m\x1b=",
            &"line\r\n".repeat(8),
            "\x1b[1;38;2;1;2;3mwide 界 and e\u{301}, on a line that wraps\x1b[m\r\n12345678901234567890and on\r\n",
            "\x1b[?1049h\x1b[>3u\x1b[?25l\x1b[2;5r\x1b[5H\x1b[44mone\ntwo\nthree\x1b[m",
        ]
        .concat();
        for cut in 0..=output.len() {
            let (before, after) = output.as_bytes().split_at(cut);
            let (mut original, mut attached) = (emulator(), emulator());
            original.feed(before);
            attached.feed(b"$ live attach\r\n");
            attached.feed(&enter(&original));
            for more in [after, b"\x1b[<u\x1b[r\x1b[?1049l"] {
                original.feed(more);
                attached.feed(more);
                assert_eq!(state(&attached), state(&original), "cut at {cut}");
            }
            let scrollback = String::from_utf8(attached.rows.scrolled_off_bytes()).unwrap();
            assert_eq!(scrollback, format!("$ live attach\r\n{}", "line\r\n".repeat(7)), "cut at {cut}");
        }
    }

    #[test]
    fn leaving_undoes_every_mode_and_nothing_else() {
        let mut terminal = emulator();
        terminal.feed(b"one\r\ntwo\r\nthree\x1b[2A");
        assert_eq!(leave(&terminal), "\r\n\n\n");
        terminal.feed(b"\x1b[>1u\x1b[?1003;1004;2004h\x1b[3 q\x1b[?1049h\x1b[>5u\x1b[2;4r\x1b[?25l\x1b[31m\x1b]0;cu");
        terminal.feed(leave(&terminal).as_bytes());
        assert_eq!((reset(&terminal).as_str(), terminal.screen().cursor), ("", (0, 3)));
    }

    #[test]
    fn the_scrollback_keeps_its_newest_whole_lines_until_it_is_erased() {
        let mut terminal = emulator();
        terminal.feed((0..60_000).map(|number| format!("line {number}\r\n")).collect::<String>().as_bytes());
        let kept = String::from_utf8(terminal.rows.scrolled_off_bytes()).unwrap();
        assert!(kept.starts_with("line 1") && kept.ends_with("line 59994\r\n") && kept.len() > 500_000);
        terminal.feed(b"\x1b[3J");
        assert!(terminal.rows.scrolled_off_bytes().is_empty());
    }
}
