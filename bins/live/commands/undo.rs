//! `live undo`

use std::path::Path;

use anyhow::{Context, Result, bail};
use live_checkpoints::History;
use live_model::changes::{Restoration, UNDO_NOTE, UndoChoice, UndoPreview, UndoRequest};
use live_model::text;
use live_os::{paths, program};
use live_session::gate::guard;
use live_store::{Session, Store};

use super::diff::{files, say_caveats, shown};
use crate::render::{BOLD, DIM, GREEN, PLAIN, RED, paint};
use crate::{confirm, output};

/// Put a project's files back as they were before a turn
#[derive(clap::Args)]
#[command(after_help = "It restores files only, not a commit, a push or a database. Your own later edits stay.

Examples:
  live undo 9c41                     the last turn that has changes left
  live undo 9c41 --turn 1            the whole session
  live undo 9c41 --file src/app.rs
  live undo 9c41 --redo")]
pub struct Args {
    /// The session, or a unique prefix of its id. It is never guessed
    id: Option<String>,
    /// Undo this turn and the later ones. The first is 1
    #[arg(long, value_name = "N")]
    turn: Option<usize>,
    /// Only this file
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    /// Take back the last undo
    #[arg(long, conflicts_with_all = ["turn", "file"])]
    redo: bool,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
}

pub fn run(args: Args) -> Result<u8> {
    let store = super::open_to_show()?;
    guard::require_outside_gated_session(&store, "live undo")?;
    let session = crate::which::named(&store, args.id.as_deref(), "undo")?;
    let path = args.file.as_deref().map(|file| in_project(&session, file)).transpose()?;
    let mut choice = UndoChoice { turn: args.turn, path, undo: None };
    if let Some(unfinished) = History::of(&store, &session.id)?.unfinished_undo()? {
        if !confirm_and_undo(&store, &session, unfinished.clone(), args.yes)? {
            return Ok(1);
        }
        // Running the same command again finishes it, and must not go back a further turn.
        let is_repeat = choice == UndoChoice::default() || choice == unfinished;
        if is_repeat && args.redo == unfinished.undo.is_some() {
            return Ok(0);
        }
    }
    if args.redo {
        choice.undo = Some(History::of(&store, &session.id)?.last_undo().context("there is no undo to take back")?.id);
    }
    Ok(u8::from(!confirm_and_undo(&store, &session, choice, args.yes)?))
}

/// Returns false if the person said no.
fn confirm_and_undo(store: &Store, session: &Session, choice: UndoChoice, yes: bool) -> Result<bool> {
    let preview = live_checkpoints::preview_undo(store, &session.id, &choice)?;
    if let Some(refusal) = &preview.refusal {
        bail!("{refusal}");
    }
    let is_redo = choice.undo.is_some();
    show(&preview, is_redo)?;
    let unanswered = "nothing was undone: there was no answer; add --yes to undo without one";
    if !yes && !confirm::ask("Go ahead?")?.context(unanswered)? {
        program::say("nothing was undone");
        return Ok(false);
    }
    let request = UndoRequest { id: text::new_id(), choice, plan: Some(preview.plan) };
    let (_, restored) = live_checkpoints::undo(store, &session.id, &request)?;
    for file in preview.files.iter().filter(|file| restored.len() < preview.files.len() && !restored.contains(file)) {
        program::say(format_args!("left {} alone: it was edited meanwhile", shown(&file.path)));
    }
    if restored.is_empty() {
        program::say("no file was changed");
        return Ok(true);
    }
    let (count, id) = (files(restored.len()), text::short_id(&session.id));
    let hint = if is_redo { String::new() } else { format!("; `live undo {id} --redo` takes this back") };
    program::say(format_args!("put back {count}{hint}"));
    Ok(true)
}

fn show(preview: &UndoPreview, is_redo: bool) -> Result<()> {
    let turn = preview.turn.unwrap_or(1);
    let mut lines = vec![match (preview.files.len(), is_redo) {
        (0, _) => format!("The files are as they were before turn {turn} already."),
        (count, true) => paint(BOLD, &format!("Take back the undo of turn {turn}, in {}:", files(count))),
        (count, false) => paint(BOLD, &format!("Go back to before turn {turn}, in {}:", files(count))),
    }];
    for file in &preview.files {
        let action = match file.action {
            Restoration::Restore => paint(PLAIN, "restore "),
            Restoration::Delete => paint(RED, "delete  "),
            Restoration::Recreate => paint(GREEN, "recreate"),
        };
        let merged = if file.merged { paint(DIM, "  (later edits stay)") } else { String::new() };
        lines.push(format!("  {action}  {}{merged}", shown(&file.path)));
    }
    lines.push(paint(DIM, UNDO_NOTE));
    output::styled(&(lines.join("\n") + "\n"))?;
    say_caveats(&preview.left_out, &preview.warnings);
    Ok(())
}

/// A path as it was typed, relative to the project's root. Outside the project it is taken to be that already.
fn in_project(session: &Session, file: &str) -> Result<String> {
    let root = Path::new(session.project.as_deref().unwrap_or("/"));
    let cwd = std::env::current_dir().ok().filter(|cwd| cwd.starts_with(root)).unwrap_or_else(|| root.into());
    // The last part is not resolved, since the file itself may be a symlink.
    let (folder, name) = file.rsplit_once('/').unwrap_or((".", file));
    let path = paths::resolve(&cwd, &format!("{folder}/")).join(name);
    let relative = path.strip_prefix(root).ok().with_context(|| format!("{file} is outside the project"))?;
    Ok(relative.to_string_lossy().into())
}
