//! `live diff`

use std::fs::File;
use std::io::{BufRead, BufReader, IsTerminal};

use anyhow::Result;
use live_checkpoints::{Comparison, History};
use live_model::changes::{ChangedFile, PathNote, Status};
use live_model::text;
use live_os::program;

use crate::output;
use crate::render::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, YELLOW, paint};

/// The most files that are named as left out.
const NAMED: usize = 100;

/// Show what a session changed in its project, as a patch
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  live diff 9c41 --stat\n  live diff 9c41 --turn 2\n  live diff 9c41 > work.patch")]
pub struct Args {
    /// The session, or a unique prefix of its id. By default, this project's
    id: Option<String>,
    /// Only what this turn changed. The first is 1
    #[arg(long, value_name = "N")]
    turn: Option<usize>,
    /// List the files with their counts of added and removed lines
    #[arg(long)]
    stat: bool,
    /// Print one JSON object for each file
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let store = super::open_to_show()?;
    let session = crate::which::session(&store, args.id.as_deref())?;
    let comparison = Comparison::of(&History::of(&store, &session.id)?, args.turn)?;
    let diff = &comparison.diff;
    if args.json {
        diff.files.iter().try_for_each(output::json)?;
    } else if args.stat {
        print_stat(&diff.files)?;
    } else if let Some(patch) = comparison.patch()? {
        print_patch(patch)?;
    }
    if diff.files.is_empty() && std::io::stdout().is_terminal() {
        program::say("no changes");
    }
    say_caveats(&diff.left_out, &diff.warnings);
    Ok(())
}

/// On stderr, so that stdout stays a patch.
pub fn say_caveats(left_out: &[PathNote], warnings: &[String]) {
    for note in left_out.iter().take(NAMED) {
        program::say(format_args!("left out {}: {}", shown(&note.path), note.why));
    }
    if left_out.len() > NAMED {
        program::say(format_args!("left out {} more", left_out.len() - NAMED));
    }
    warnings.iter().for_each(program::say);
}

/// A path on one line, with nothing in it that a terminal would act on.
pub fn shown(path: &str) -> String {
    text::visible(path).replace('\n', "\\n").replace('\t', "\\t")
}

pub fn files(count: usize) -> String {
    format!("{count} file{}", if count == 1 { "" } else { "s" })
}

/// A pipe gets the exact bytes. A terminal gets colours, and no control character of the files.
fn print_patch(mut patch: File) -> Result<()> {
    if !std::io::stdout().is_terminal() {
        return Ok(std::io::copy(&mut patch, &mut std::io::stdout().lock()).map(drop)?);
    }
    let (mut in_hunk, mut in_binary) = (false, false);
    for line in BufReader::new(patch).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        if line.starts_with("diff --git ") {
            (in_hunk, in_binary) = (false, false);
        }
        in_hunk |= line.starts_with("@@");
        let (style, line) = match line.bytes().next() {
            _ if in_binary => continue,
            _ if line == "GIT binary patch" => {
                in_binary = true;
                (DIM, "The binary contents are printed only to a pipe or file.")
            }
            _ if !in_hunk => (BOLD, line.as_str()),
            Some(b'@') => (CYAN, line.as_str()),
            Some(b'+') => (GREEN, line.as_str()),
            Some(b'-') => (RED, line.as_str()),
            _ => (PLAIN, line.as_str()),
        };
        output::styled(&(paint(style, line.strip_suffix('\r').unwrap_or(line)) + "\n"))?;
    }
    Ok(())
}

fn print_stat(changed: &[ChangedFile]) -> Result<()> {
    if changed.is_empty() {
        return Ok(());
    }
    let row = |file: &ChangedFile| {
        let status = match file.status {
            Status::Added => (GREEN, "added"),
            Status::Changed => (PLAIN, "changed"),
            Status::Deleted => (RED, "deleted"),
            Status::Renamed => (YELLOW, "renamed"),
        };
        let lines = if file.binary { "binary".into() } else { format!("+{} -{}", file.added, file.removed) };
        let mut name = Vec::from_iter(file.from.iter().chain([&file.path]).map(|path| shown(path))).join(" → ");
        if let Some((old, new)) = file.old_mode.as_ref().zip(file.new_mode.as_ref()).filter(|(old, new)| old != new) {
            name += &format!(" (mode {old} → {new})");
        }
        [(status.0, status.1.into()), (PLAIN, lines), (PLAIN, name)]
    };
    output::table(["CHANGE", "LINES", "FILE"], changed.iter().map(row))?;
    let (added, removed) = changed.iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed));
    output::styled(&format!("{} changed, +{added} -{removed}\n", files(changed.len())))
}
