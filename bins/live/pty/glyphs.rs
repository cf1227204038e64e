//! Placing wide characters and accents as a real terminal does.
//!
//! A cell of the emulator holds one `char`, and every `char` takes a cell. So a letter with its accents
//! goes in as a stand-in, an unassigned code point of the same width, and [`original_text`] gives it back.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use avt::Terminal;
use avt::ansi::Function;
use live_os::sync::locked;
use unicode_width::UnicodeWidthChar;

const FIRST_WIDE: u32 = 0x38000;
const FIRST_NARROW: u32 = 0x48000;
/// Past either of these, an accent takes a cell of its own.
const MAX_STAND_INS: usize = 0x7000;
const MAX_CLUSTER_BYTES: usize = 64;
/// Fills the last column when a wide character wraps. A blank cell would be recorded as a space.
const FILLER: char = char::from_u32(FIRST_NARROW).unwrap();

struct StandIns {
    meanings: Vec<String>,
    /// By the character, or stand-in, and the accent that follows it.
    made: HashMap<(char, char), char>,
}

static STAND_INS: LazyLock<Mutex<StandIns>> =
    LazyLock::new(|| Mutex::new(StandIns { meanings: vec![String::new()], made: HashMap::new() }));

fn width(character: char) -> usize {
    character.width().filter(|width| *width <= 2).unwrap_or(1)
}

pub fn needs_placing(text: &str) -> bool {
    !text.is_ascii() && text.chars().any(|character| width(character) != 1)
}

/// What the emulator has to do, to print `text` at its cursor.
pub fn place(terminal: &Terminal, text: &str) -> impl Iterator<Item = Function<'static>> + use<> {
    let (cursor, cols) = (terminal.cursor(), terminal.size().0);
    let (mut col, mut cells, mut step_back) = (cursor.col, String::with_capacity(text.len()), None);
    // The accent's letter came with earlier output, and is printed again.
    if text.starts_with(|first| width(first) == 0)
        && let Some(row) = terminal.screen().row(cursor.row)
        && let Some(letter) = row.cells().iter().take(col).rposition(|cell| cell.width() > 0)
    {
        cells.push(row[letter].char());
        (col, step_back) = (letter + width(row[letter].char()), Some(Function::Cha(letter as u16 + 1)));
    }
    for character in text.chars() {
        let letter = cells.chars().next_back().filter(|_| width(character) == 0);
        if let Some(both) = letter.and_then(|letter| join(letter, character)) {
            cells.pop();
            cells.push(both);
            continue;
        }
        let needed = width(character).max(1);
        if col + needed > cols {
            cells.extend((col < cols).then_some(FILLER));
            col = 0;
        }
        cells.push(character);
        col += needed;
    }
    step_back.into_iter().chain([Function::Print(cells.into())])
}

fn join(letter: char, accent: char) -> Option<char> {
    if let Some(known) = locked(&STAND_INS).made.get(&(letter, accent)) {
        return Some(*known);
    }
    let cluster = format!("{}{accent}", original_text(letter).unwrap_or_else(|| letter.into()));
    let mut stand_ins = locked(&STAND_INS);
    let (first, index) = (if width(letter) == 2 { FIRST_WIDE } else { FIRST_NARROW }, stand_ins.meanings.len());
    let fits = index < MAX_STAND_INS && cluster.len() <= MAX_CLUSTER_BYTES;
    let both = char::from_u32(first + index as u32).filter(|_| fits)?;
    stand_ins.meanings.push(cluster);
    stand_ins.made.insert((letter, accent), both);
    Some(both)
}

/// The text that a cell holds, if its character is a stand-in.
#[inline]
pub fn original_text(character: char) -> Option<String> {
    let code = u32::from(character);
    let index = code.checked_sub(FIRST_NARROW).or(code.checked_sub(FIRST_WIDE))?;
    locked(&STAND_INS).meanings.get(index as usize).cloned()
}
