//! Printing on stdout, for scripts and for people.

use std::io::{IsTerminal, Write};
use std::path::Path;

use anstyle::{Ansi256Color, Style};
use anyhow::{Context, Result};
use live_model::text;
use live_os::env;
use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};
use rustix::event::{PollFd, PollFlags};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::render::{DIM, paint, wrap};

/// Prints one JSON object on a line of its own, at once.
pub fn json(value: &impl Serialize) -> Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(std::io::stdout().write_all(&line)?)
}

/// Prints what `render` made, without its colours for a pipe or `NO_COLOR`.
pub fn styled(rendered: &str) -> Result<()> {
    Ok(anstream::stdout().write_all(rendered.as_bytes())?)
}

/// Draws the light cells, so that the code also scans on a dark terminal with no colours.
pub fn qr_code(link: &str) -> Result<String> {
    let code =
        QrCode::with_error_correction_level(link, EcLevel::L).ok().context("the link is too long for a QR code")?;
    let drawn = code.render().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
    let paper = Style::new().fg_color(Some(Ansi256Color(231).into())).bg_color(Some(Ansi256Color(16).into()));
    Ok(drawn.lines().map(|line| format!("{paper}{line}{paper:#}\n")).collect())
}

/// The width of the terminal, if stdout is one.
pub fn columns() -> Option<usize> {
    rustix::termios::tcgetwinsize(std::io::stdout()).ok().map(|size| size.ws_col.into()).filter(|columns| *columns > 0)
}

/// Prefixes each line with `margin`, and each wrapped line with `continued`.
pub fn prefix_lines(margin: &str, continued: &str, block: &str) -> String {
    let taken = anstream::adapter::strip_str(continued).to_string().chars().count();
    let room = columns().map(|columns| columns.saturating_sub(taken));
    let line = |line| format!("{margin}{}\n", wrap(line, room).join(&format!("\n{continued}")));
    block.split('\n').map(line).collect()
}

/// Ends a follower quietly once its reader has gone, as `head` does. Its next write may be hours away.
pub fn end_with_reader() {
    std::thread::spawn(|| {
        let stdout = std::io::stdout();
        // macOS watches nothing unless an event is named.
        let mut watched = [PollFd::new(&stdout, PollFlags::HUP)];
        let _ = rustix::io::retry_on_intr(|| rustix::event::poll(&mut watched, None));
        if watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP) {
            std::process::exit(0);
        }
    });
}

/// Tells a person why a list is empty. A script gets no word of it.
pub fn say_none(why: &str) {
    if std::io::stdout().is_terminal() {
        live_os::program::say(why);
    }
}

/// Prints rows in aligned columns under their headings. No rows print nothing.
pub fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [(Style, String); N]>) -> Result<()> {
    let rows = rows.into_iter().map(|row| (row, String::new()));
    print_table(headings, rows, |last, _, layout| wrap(last, layout.room).join(&format!("\n{:1$}", "", layout.margin)))
}

/// The same with a line for each row: on a terminal, the last column is cut short where it would wrap.
/// A row's note follows it in brackets, or gets a line of its own if that does not fit.
pub fn listing<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = ([(Style, String); N], String)>,
) -> Result<()> {
    print_table(headings, rows, |last, note, layout| {
        let cut = |cell: &str, room: Option<usize>| match &wrap(cell, room.map(|room| room.saturating_sub(1)))[..] {
            [first, _, ..] => format!("{}…", first.trim_end()),
            whole => whole.concat(),
        };
        let whole = format!("{last} {}", paint(DIM, &format!("({note})")));
        if note.is_empty() {
            cut(last, layout.room)
        } else if wrap(&whole, layout.room).len() == 1 {
            whole
        } else {
            let room = columns().map(|columns| columns.saturating_sub(layout.first_width));
            format!("{}\n{}{}", cut(last, layout.room), " ".repeat(layout.first_width), cut(&paint(DIM, note), room))
        }
    })
}

struct Layout {
    first_width: usize,
    /// Where the last column starts, and on a terminal its width.
    margin: usize,
    room: Option<usize>,
}

/// `fit` lays out the last cell of a row, and the row's note.
fn print_table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = ([(Style, String); N], String)>,
    fit: impl Fn(&str, &str, &Layout) -> String,
) -> Result<()> {
    let clean = |text: &str| text::visible(text).replace(['\n', '\t'], " ");
    let mut lines = vec![(headings.map(|heading| (DIM, heading.to_owned())), String::new())];
    lines.extend(rows.into_iter().map(|(row, note)| (row.map(|(style, cell)| (style, clean(&cell))), clean(&note))));
    if lines.len() == 1 {
        return Ok(());
    }
    let width = |column: usize| lines.iter().fold(0, |widest, (row, _)| row[column].1.width().max(widest)) + 2;
    let widths: Vec<usize> = (0..N - 1).map(width).collect();
    let margin = widths.iter().sum();
    let layout =
        Layout { first_width: width(0), margin, room: columns().map(|columns| columns.saturating_sub(margin)) };
    lines.iter().try_for_each(|(row, note)| {
        let padded = |((style, cell), width): (&(Style, String), &usize)| {
            paint(*style, cell) + &" ".repeat(width - cell.width())
        };
        let (style, last) = &row[N - 1];
        let last = fit(&paint(*style, last), note, &layout);
        styled(&format!("{}\n", (row.iter().zip(&widths).map(padded).collect::<String>() + &last).trim_end()))
    })
}

/// The same as [`folder`], for any path.
pub fn path(path: &Path) -> String {
    folder(&path.to_string_lossy())
}

/// A folder as people write it, with `~` for their home.
pub fn folder(path: &str) -> String {
    match env::user_home().ok().and_then(|home| Path::new(path).strip_prefix(home).ok()) {
        Some(rest) => Path::new("~").join(rest).components().as_path().display().to_string(),
        None => path.to_owned(),
    }
}
