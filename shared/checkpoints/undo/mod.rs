//! Putting files back as they were before a turn.

mod disk;
mod plan;
mod write;

use anyhow::{Result, bail, ensure};
use live_model::changes::{RestoredFile, UndoChoice, UndoPreview, UndoRequest};
use live_model::refusal::Refusal;
use live_model::text;
use live_store::{State, Store};

pub(crate) use write::finish_pending;

use crate::history::History;
use crate::journal::Step;
use plan::{Plan, Selection};

const MAX_ID_BYTES: usize = 64;
const NAMED_CONFLICTS: usize = 5;
const FINISHES: &str = "An earlier undo was cut short. This finishes it.";

/// What [`undo`] would do now. It changes nothing.
pub fn preview_undo(store: &Store, session: &str, choice: &UndoChoice) -> Result<UndoPreview> {
    let history = History::of(store, session)?;
    if let Some(pending) = history.journal.pending().read()? {
        let (turn, files, plan) = (Some(pending.turn), restored(&pending), digest(&pending));
        return Ok(UndoPreview { turn, files, plan, warnings: vec![FINISHES.into()], ..UndoPreview::default() });
    }
    let selection = match select(&history, choice)? {
        Ok(selection) => selection,
        Err(refusal) => return Ok(UndoPreview { turn: choice.turn, refusal: Some(refusal), ..UndoPreview::default() }),
    };
    let plan = Plan::make(&history.repository(&selection.root), &selection, choice, "")?;
    Ok(UndoPreview {
        turn: Some(plan.step.turn),
        files: restored(&plan.step),
        refusal: refusal(&plan),
        plan: digest(&plan.step),
        conflicts: plan.conflicts,
        left_out: selection.left_out,
        warnings: selection.warnings,
    })
}

/// Restores the files, or changes nothing and fails with the reason. Returns the id under which it is recorded.
pub fn undo(store: &Store, session: &str, request: &UndoRequest) -> Result<(String, Vec<RestoredFile>)> {
    let UndoRequest { id, choice, plan: previewed } = request;
    let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    ensure!(
        is_plain && (1..=MAX_ID_BYTES).contains(&id.len()),
        Refusal::Invalid(format!("an undo's id has 1 to {MAX_ID_BYTES} letters, digits, hyphens and underscores"))
    );
    let mut locked = None;
    loop {
        let history = History::of(store, session)?;
        if let Some(done) = history.steps.iter().find(|step| step.id == *id) {
            return Ok((done.id.clone(), restored(done)));
        }
        let pending = history.journal.pending().read()?;
        let selection = pending.is_none().then(|| select(&history, choice)).transpose()?;
        let selection = selection.transpose().map_err(Refusal::TooLate)?;
        let root = pending.iter().map(|step| &step.root).chain(selection.iter().map(|chosen| &chosen.root)).next();
        let repository = history.repository(root.map_or("", String::as_str));
        // Which lock to take follows from the journal, which must then be read again under that lock.
        if locked.as_ref().is_none_or(|(dir, _)| *dir != repository.dir) {
            locked = Some((repository.dir.clone(), repository.lock()?));
            continue;
        }
        if let Some(selection) = selection {
            let plan = Plan::make(&repository, &selection, choice, id)?;
            if let Some(refusal) = refusal(&plan) {
                bail!(Refusal::TooLate(refusal));
            }
            ensure!(
                previewed.as_ref().is_none_or(|previewed| *previewed == digest(&plan.step)),
                Refusal::TooLate("the files have changed since the preview, so nothing was undone".into())
            );
            history.journal.pending().write(&plan.step)?;
        }
        if let Some(done) = finish_pending(store, &history.journal, &repository)? {
            return Ok((done.id.clone(), restored(&done)));
        }
    }
}

/// The inner error is the reason why nothing can be undone now.
fn select<'a>(history: &'a History, choice: &UndoChoice) -> Result<Result<Selection<'a>, String>> {
    history.check_turn(choice.turn)?;
    let (session, short) = (&history.session, text::short_id(&history.session.id));
    let is_agent = history.store.summary(&session.id)?.attributes.takes_prompts;
    let is_alive = history.store.keeper_alive(&session.id);
    Ok(
        if is_alive
            && is_agent
            && (session.state != State::Idle || history.span.is_some())
            && session.ended_at.is_none()
        {
            Err(format!("the agent is working; wait for its turn to end, or run `live interrupt {short}`"))
        } else if history.span.is_some() {
            Err(format!("the command is still working; wait for it to end, or run `live stop {short}`"))
        } else {
            Selection::of(history, choice)
        },
    )
}

fn refusal(plan: &Plan) -> Option<String> {
    let mut named =
        Vec::from_iter(plan.conflicts.iter().take(NAMED_CONFLICTS).map(|note| format!("{} ({})", note.path, note.why)));
    named.extend(
        plan.conflicts.len().checked_sub(NAMED_CONFLICTS).filter(|more| *more > 0).map(|more| format!("{more} more")),
    );
    (!named.is_empty()).then(|| format!("nothing was undone, because of a conflict in {}", named.join(", ")))
}

fn restored(step: &Step) -> Vec<RestoredFile> {
    step.undo.as_ref().map(|undo| undo.files.clone()).unwrap_or_default()
}

fn digest(step: &Step) -> String {
    text::digest(format!("{:?}", (step.turn, &step.changes)))[..12].into()
}
