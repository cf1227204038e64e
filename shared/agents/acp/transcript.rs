//! Pictures and task lists that an agent leaves out of its updates, but saves in its transcript.

use std::path::PathBuf;

use serde_json::Value;

use super::state::Acp;
use crate::Launch;
use crate::headless::Run;
use live_model::json;
use live_os::lines::Tail;
use live_store::Change;

pub struct Transcript {
    /// The file of the conversation with this id.
    pub path: fn(&Launch, &str) -> Option<PathBuf>,
    /// The calls that end in a line, each with its id and what its update lacks.
    pub outcomes: fn(&Value) -> Outcomes,
}

pub type Outcomes = Vec<(String, Vec<Change>)>;

impl Acp {
    /// Records what is new about the calls of this turn. The agent may save a call after it has reported it.
    pub(super) fn read_transcript(&mut self, run: &mut Run) {
        let Some(format) = self.dialect.transcript.as_ref().filter(|_| !self.turn.finished.is_empty()) else { return };
        let conversation = &self.settings.session;
        if self.followed.as_ref().is_none_or(|(followed, _)| followed != conversation) {
            let path = (format.path)(&run.launch, conversation);
            self.followed = path.map(|path| (conversation.clone(), Tail::new(&path, 0)));
        }
        let Some((_, tail)) = &mut self.followed else { return };
        let read = tail.read(|_, line| {
            let mut outcomes = (format.outcomes)(&json::parse(line).unwrap_or_default());
            outcomes.retain(|(call, _)| self.turn.finished.contains(call) || self.calls.contains_key(call));
            outcomes.into_iter().flat_map(|(_, changes)| changes).for_each(|change| run.record(change));
        });
        if let Err(error) = read {
            run.store.home().log(format_args!("cannot follow {}: {error}", tail.path.display()));
        }
    }
}
