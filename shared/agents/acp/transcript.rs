//! Pictures and task lists that an agent leaves out of its updates, but saves in its transcript.

use super::state::{Acp, Turn};
use crate::headless::Run;
use live_model::json;
use live_os::lines::Tail;

impl Acp {
    /// Call this as a turn begins. Its calls may have the same ids as earlier ones.
    pub(super) fn skip_transcript(&mut self, run: &Run) {
        let path =
            self.dialect.transcript.as_ref().and_then(|format| (format.path)(&run.launch, &self.settings.session));
        self.turn.transcript = path.and_then(|path| Some(Tail::new(&path, path.metadata().ok()?.len())));
    }

    /// Records what is new about the calls of this turn. The agent may save a call after it has reported it.
    pub(super) fn read_transcript(&mut self, run: &mut Run) {
        let Some(format) = self.dialect.transcript.as_ref().filter(|_| !self.turn.finished.is_empty()) else { return };
        let Turn { transcript, finished, .. } = &mut self.turn;
        if transcript.is_none() {
            *transcript = (format.path)(&run.launch, &self.settings.session).map(|path| Tail::new(&path, 0));
        }
        let Some(tail) = transcript else { return };
        let logged_id = |id: &str| self.calls.get(id).map(|open| &open.id).or(finished.get(id)).cloned();
        let read = tail.read(|_, line| {
            let changes = (format.outcomes)(&json::parse(line).unwrap_or_default(), &logged_id);
            changes.into_iter().for_each(|change| run.record(change));
        });
        if let Err(error) = read {
            run.store.home().log(format_args!("cannot follow {}: {error}", tail.path.display()));
        }
    }
}
