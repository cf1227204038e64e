//! When a session's checkpoints are taken.
//!
//! A span opens just before a turn's first tool call, not at its prompt, so what the person edits while the model
//! thinks or a first request waits stays theirs. It closes with the turn.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::Result;
use live_model::event::NewEvent;
use live_model::{clock, text};
use live_os::checkpoint::{self, HOOK_WAIT, Request};
use live_store::{State, Store};

use super::turns::{Counter, Signal};
use crate::journal::{Journal, Span};
use crate::repository::Repository;
use crate::snapshot::{self, Moment};
use crate::{span, undo};

/// A call can ask for its span before the log shows that call, so a span gets this long to show what it is for.
pub const STRAY_AFTER: Duration = Duration::from_secs(2);
const LATE: &str = "A checkpoint took too long to wait for, so the first changes of a turn may be missing.";

pub struct Spans {
    pub store: Store,
    journal: Journal,
    counter: Counter,
    is_agent: bool,
    is_working: bool,
    project: Option<String>,
    /// The root of the open span.
    open: Option<String>,
    opened_at: Instant,
    /// The last turn that has had a span.
    covered_turn: usize,
    /// The project whose git settings have been read in this run.
    prepared: Option<String>,
}

impl Spans {
    pub fn new(store: Store, session: &str) -> Result<Self> {
        let journal = Journal::of(store.home(), session);
        let counter = Counter::new(journal.turns().read()?.unwrap_or_default());
        let is_agent = store.summary(session)?.attributes.takes_prompts;
        let (is_working, project, open, covered_turn, prepared) = Default::default();
        Ok(Self {
            store,
            journal,
            counter,
            is_agent,
            is_working,
            project,
            open,
            opened_at: Instant::now(),
            covered_turn,
            prepared,
        })
    }

    /// Closes what a killed run left open, and takes the session's first checkpoint. For a plain command, that opens its turn.
    pub fn start(&mut self) {
        let result = (|| {
            let marks = self.store.marks(&self.journal.session, self.counter.list.read_to)?;
            let ended_at = marks.iter().find(|mark| mark.kind == "session_end").map(|mark| mark.at);
            span::close(&self.store, &self.journal, Some(ended_at.unwrap_or_else(clock::now)))?;
            self.read_log()?;
            if !self.is_agent {
                return self.begin(Request::Turn, Instant::now());
            }
            let Some(root) = self.project.clone() else { return Ok(()) };
            let repository = Repository::of(self.store.home(), &root);
            let _lock = repository.lock()?;
            self.take_first(&repository, &root).map(drop)
        })();
        self.report(result);
    }

    /// Catches up with the log, then carries out a request that has waited since `asked_at` at the earliest.
    pub fn serve(&mut self, request: Option<Request>, asked_at: Instant) {
        let followed = self.follow();
        self.report(followed);
        self.end_stray();
        let served = match request {
            None | Some(Request::CatchUp) => Ok(()),
            Some(Request::End) => self.end(),
            Some(request) => self.begin(request, asked_at),
        };
        self.report(served);
    }

    /// Ends a span that has no turn, call or subagent left to end it, as when a call was allowed just as its turn was
    /// interrupted.
    pub fn end_stray(&mut self) {
        if self.open.is_some() && self.is_agent && self.counter.is_at_rest() && self.opened_at.elapsed() >= STRAY_AFTER
        {
            let state = self.store.session(&self.journal.session).map(|session| session.state);
            let ended = state.and_then(|state| if state == State::Idle { self.end() } else { Ok(()) });
            self.report(ended);
        }
    }

    /// Ends spans that no hook has ended, as after Esc.
    fn follow(&mut self) -> Result<()> {
        let signals = self.read_log()?;
        let after_boundary = signals.rsplit(|signal| *signal == Signal::Boundary).next().unwrap_or_default();
        let has_moved = self.open.is_some() && self.open != self.project;
        let mut is_needed = false;
        if self.open.is_some() && (has_moved || signals.contains(&Signal::Boundary)) {
            // A call that saw the old span's flag is running without having asked.
            is_needed = has_moved || after_boundary.contains(&Signal::CallBegan);
            self.end()?;
        }
        // A tool ran with no hook before it. Its change is missed, but the rest of the turn is not.
        let is_uncovered = self.counter.is_in_turn() && self.covered_turn < self.counter.last();
        is_needed |= is_uncovered && after_boundary.contains(&Signal::CallEnded) && !self.is_gated()?;
        if is_needed { self.begin(Request::Call, Instant::now()) } else { Ok(()) }
    }

    fn is_gated(&self) -> Result<bool> {
        Ok(self.store.session(&self.journal.session)?.gating == live_store::Gating::Every)
    }

    fn read_log(&mut self) -> Result<Vec<Signal>> {
        let (session, read_to) = (&self.journal.session, self.counter.list.read_to);
        let (summary, marks) = self.store.snapshot(|log| Ok((log.summary(session)?, log.marks(session, read_to)?)))?;
        (self.is_working, self.project) = (summary.attributes.working, summary.attributes.project);
        let signals = Vec::from_iter(marks.into_iter().filter_map(|mark| self.counter.read(mark, self.is_agent)));
        self.counter.list.read_to = summary.last_seq;
        if signals.contains(&Signal::Boundary) {
            self.journal.turns().write(&self.counter.list)?;
        }
        Ok(signals)
    }

    fn begin(&mut self, request: Request, asked_at: Instant) -> Result<()> {
        let Some(root) = self.project.clone().filter(|_| self.open.is_none()) else { return Ok(()) };
        // A call of a background subagent, outside any turn, counts towards the last one.
        if request == Request::Turn || (self.is_agent && self.is_working) || self.counter.last() == 0 {
            self.counter.open(self.counter.list.read_to, clock::now());
        }
        self.journal.turns().write(&self.counter.list)?;
        let opened = self.open_span(&root, request, asked_at);
        // Also after a failure, so that the turn's other calls do not each wait for another try.
        fs::write(checkpoint::ready_flag(self.store.home(), &self.journal.session), &root)?;
        (self.open, self.opened_at, self.covered_turn) = (Some(root), Instant::now(), self.counter.last());
        opened
    }

    fn open_span(&mut self, root: &str, request: Request, asked_at: Instant) -> Result<()> {
        let repository = Repository::of(self.store.home(), root);
        let _lock = repository.lock()?;
        let finished = undo::finish_pending(&self.store, &self.journal, &repository).map(drop);
        self.report(finished);
        let before = self.take_first(&repository, root)?;
        let is_late = request == Request::Call && asked_at.elapsed() > HOOK_WAIT;
        self.journal.span().write(&Span {
            id: text::new_id(),
            root: root.into(),
            turn: self.counter.last(),
            began_at: clock::now(),
            seq: self.counter.list.read_to,
            before,
            warnings: Vec::from_iter(is_late.then(|| LATE.into())),
        })
    }

    fn take_first(&mut self, repository: &Repository, root: &str) -> Result<snapshot::Checkpoint> {
        repository.join(&self.journal.session)?;
        let is_prepared = self.prepared.replace(root.into()).is_some_and(|prepared| prepared == root);
        let checkpoint = snapshot::take(repository, if is_prepared { Moment::Before } else { Moment::SessionStart })?;
        self.journal.unavailable().clear().map(|()| checkpoint)
    }

    fn end(&mut self) -> Result<()> {
        if self.open.take().is_none() {
            return Ok(());
        }
        let _ = fs::remove_file(checkpoint::ready_flag(self.store.home(), &self.journal.session));
        // A span that stayed open would take in the person's later edits.
        span::close(&self.store, &self.journal, None).inspect_err(|_| drop(self.journal.span().clear()))
    }

    /// Recording never harms the agent, so a failure is only marked.
    fn report(&self, result: Result<()>) {
        let Err(error) = result else { return };
        let (session, why) = (&self.journal.session, format!("{error:#}"));
        self.store.home().log(format_args!("session {session}: checkpoint: {why}"));
        let notice = NewEvent::notice(format!("live could not take a checkpoint, so changes may be missing: {why}"));
        let _ = self.journal.unavailable().write(&why);
        let _ = self.store.record(session, vec![notice.once(format!("checkpoint:{why}")).into()]);
    }
}

#[cfg(test)]
mod tests {
    use live_os::home::Home;
    use live_store::{Gating, NewSession};

    use super::*;

    #[test]
    fn a_turn_is_marked_if_its_first_call_could_not_wait_for_the_checkpoint() {
        for (waited, warnings) in [(0, vec![]), (26, vec![LATE])] {
            let folder = tempfile::tempdir().unwrap();
            let (cwd, store) =
                (folder.path().join("shop"), Store::open(&Home::at(&folder.path().join("state")).unwrap()).unwrap());
            [cwd.join(".git"), store.home().session_dir("one")]
                .iter()
                .for_each(|made| fs::create_dir_all(made).unwrap());
            let (agent, command, gating) = ("claude".into(), Vec::new(), Gating::Every);
            let session = NewSession { title: None, agent, command, cwd, gating, takes_prompts: true };
            store.write(|tx| tx.start_session("one", &session, session.project())).unwrap();
            let mut spans = Spans::new(store, "one").unwrap();
            spans.start();
            spans.serve(Some(Request::Call), Instant::now() - Duration::from_secs(waited));
            assert_eq!(spans.journal.span().read().unwrap().unwrap().warnings, warnings);
        }
    }
}
