//! A session's journal as readers see it.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Result, ensure};
use live_model::changes::{PastUndo, Turn, TurnChanges, Turns, UndoChoice};
use live_model::refusal::Refusal;
use live_model::{clock, text};
use live_os::checkpoint;
use live_store::{Session, Store};

use crate::journal::{Journal, Span, Step};
use crate::repository::Repository;
use crate::span;

const NOT_RECORDED: &str = "it was not started by a `live` that takes them";

pub struct History<'a> {
    pub(crate) store: &'a Store,
    pub(crate) session: Session,
    pub(crate) journal: Journal,
    pub(crate) turns: Vec<Turn>,
    pub(crate) steps: Vec<Step>,
    /// The agent is working, and its changes are not in `steps` yet.
    pub(crate) span: Option<Span>,
}

/// Each turn with the number of files that it changed, or why the session has no checkpoints.
pub fn turns(store: &Store, session: &str) -> Result<Turns> {
    let history = History::read(store, session)?;
    let root = history.session.project.clone();
    if let Some(why) = history.why_unavailable()? {
        return Ok(Turns { root, unavailable: Some(why), ..Turns::default() });
    }
    let reversed = history.reversed();
    let describe = |turn: &Turn| {
        let steps = history.steps.iter().filter(|step| step.undo.is_none() && step.turn == turn.turn);
        let changes =
            Vec::from_iter(steps.flat_map(|step| step.changes.iter().map(|change| (&*step.id, &*change.path))));
        let open = history.span.as_ref().is_some_and(|span| span.turn == turn.turn)
            || (turn.last_seq.is_none() && history.session.ended_at.is_none());
        TurnChanges {
            turn: Turn { last_seq: turn.last_seq.or((!open).then_some(history.session.last_seq)), ..turn.clone() },
            open,
            files: (!open).then(|| BTreeSet::from_iter(changes.iter().map(|(_, path)| path)).len()),
            undone: !changes.is_empty() && changes.iter().all(|change| reversed.contains(change)),
        }
    };
    let turns = history.turns.iter().map(describe).collect();
    Ok(Turns { root: history.root(None).or(root), unavailable: None, turns, undo: history.last_undo() })
}

impl<'a> History<'a> {
    /// Fails with the reason if the session has no checkpoints.
    pub fn of(store: &'a Store, session: &str) -> Result<Self> {
        let history = Self::read(store, session)?;
        history.why_unavailable()?.map_or(Ok(history), |why| Err(Refusal::TooLate(why).into()))
    }

    fn read(store: &'a Store, session: &str) -> Result<Self> {
        let (journal, session) = (Journal::of(store.home(), session), store.session(session)?);
        if store.keeper_alive(&session.id) {
            checkpoint::catch_up(store.home(), &session.id);
        } else {
            span::close(store, &journal, Some(session.ended_at.unwrap_or_else(clock::now)))?;
        }
        // The span is read first: its keeper adds the step before it removes the span.
        let (span, steps) = (journal.span().read()?, journal.steps()?);
        let span = span.filter(|span| steps.iter().all(|step| step.id != span.id));
        let turns = journal.turns().read()?.unwrap_or_default().turns;
        Ok(Self { store, session, journal, turns, steps, span })
    }

    fn why_unavailable(&self) -> Result<Option<String>> {
        if !self.steps.is_empty() || self.span.is_some() {
            return Ok(None);
        }
        let why =
            self.journal.unavailable().read()?.or((!self.journal.turns().is_filled()).then(|| NOT_RECORDED.into()));
        Ok(why.map(|why| format!("session {} has no checkpoints: {why}", text::short_id(&self.session.id))))
    }

    pub(crate) fn check_turn(&self, turn: Option<usize>) -> Result<()> {
        let (count, Some(turn)) = (self.turns.len(), turn) else { return Ok(()) };
        let has = if count == 1 { "1 turn".into() } else { format!("{count} turns") };
        ensure!(
            (1..=count).contains(&turn),
            Refusal::Unknown(format!("there is no turn {turn}: the session has {has}"))
        );
        Ok(())
    }

    /// The folder in which the session, or one turn, last changed something. A session can move to a worktree.
    pub(crate) fn root(&self, turn: Option<usize>) -> Option<String> {
        let steps = self.steps.iter().filter(|step| step.undo.is_none()).map(|step| (step.turn, &step.root));
        let mut places = steps.chain(self.span.iter().map(|span| (span.turn, &span.root)));
        places.rfind(|(number, _)| turn.is_none_or(|turn| turn == *number)).map(|(_, root)| root.clone())
    }

    pub(crate) fn repository(&self, root: &str) -> Repository {
        Repository::of(self.store.home(), root)
    }

    /// The undos that have not been taken back, oldest first.
    pub(crate) fn standing_undos(&self) -> impl DoubleEndedIterator<Item = &Step> {
        let taken_back = Vec::from_iter(self.steps.iter().filter_map(|step| step.undo.as_ref()?.choice.undo.as_ref()));
        let is_undo = |step: &&Step| step.undo.as_ref().is_some_and(|undo| undo.choice.undo.is_none());
        self.steps.iter().filter(is_undo).filter(move |step| !taken_back.contains(&&step.id))
    }

    /// The agent's changes that are undone, each as a step's id and a path.
    pub(crate) fn reversed(&self) -> HashSet<(&str, &str)> {
        let reversed = self.standing_undos().flat_map(|step| &step.undo).flat_map(|undo| &undo.reversed);
        reversed.map(|(step, path)| (step.as_str(), path.as_str())).collect()
    }

    pub fn last_undo(&self) -> Option<PastUndo> {
        let step = self.standing_undos().next_back()?;
        let path = step.undo.as_ref()?.choice.path.clone();
        Some(PastUndo { id: step.id.clone(), turn: step.turn, path, at: step.ended_at })
    }

    /// The choice of an undo that was cut short, and that the next one finishes.
    pub fn unfinished_undo(&self) -> Result<Option<UndoChoice>> {
        Ok(self.journal.pending().read()?.and_then(|step| step.undo).map(|undo| undo.choice))
    }
}
