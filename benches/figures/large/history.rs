//! A world whose log has a history, written through the store as recorders would write it.

use live_model::event::NewEvent;
use live_model::search::searchable;
use live_model::{clock, text};
use live_store::{Change, Gating, NewSession};

use super::content::Writer;
use crate::support::{World, setting};

/// Only the oldest session has this word.
pub const RARE_WORD: &str = "marmalade";

pub struct History {
    pub world: World,
    /// Oldest first. All have ended. An agent ran in those with an even index, and a plain command in the others.
    pub sessions: Vec<String>,
    pub events: usize,
    /// The bytes of text in the events: prompts, replies, tool inputs and outputs, diffs and terminal rows.
    pub text_bytes: usize,
}

impl History {
    pub fn small() -> Self {
        Self::new(50, 2000, |index| index % 2 == 0)
    }

    /// `LOG_EVENTS` makes it smaller or larger.
    pub fn large() -> Self {
        let events = setting("LOG_EVENTS", 1_000_000) as usize;
        Self::new(events / 200, events, |index| index % 2 == 0)
    }

    /// The first two sessions each have a twentieth of the events. Nothing is packed yet.
    pub fn new(sessions: usize, events: usize, is_agent: fn(usize) -> bool) -> Self {
        let (world, mut writer) = (World::new(), Writer::new());
        let store = world.store();
        let mut history = Self { world, sessions: Vec::new(), events: 0, text_bytes: 0 };
        let cwd = history.world.project.clone();
        for index in 0..sessions {
            let share = events.saturating_sub(history.events) / (sessions - index);
            // Most sessions are short, and these factors have a mean of one.
            let wanted = if index < 2 { events / 20 } else { share * writer.size(50, 4600) / 1000 };
            let wanted = if index + 1 == sessions { share } else { wanted };
            let mut batch = Vec::from_iter((index == 0).then(|| NewEvent::notice(RARE_WORD)));
            while batch.len() < wanted {
                if is_agent(index) { writer.turn(&cwd, &mut batch) } else { batch.push(writer.row()) }
            }
            let mut at = clock::now() - (sessions - index) as i64 * 3_600_000;
            for event in &mut batch {
                at += writer.random.i64(..if is_agent(index) { 3000 } else { 20 });
                event.at = at;
                history.text_bytes += searchable(event.content.body.clone()).len();
            }
            let (id, agent) = (text::new_id(), if is_agent(index) { "claude" } else { "make" });
            let new = NewSession {
                title: None,
                agent: agent.into(),
                command: vec![agent.into()],
                cwd: cwd.clone(),
                gating: Gating::Off,
                takes_prompts: is_agent(index),
            };
            let written = store.write(|tx| {
                tx.start_session(&id, &new, new.project())?;
                tx.append(&id, &batch)?;
                tx.apply(&id, [Change::Ended { exit_code: Some(0) }])
            });
            written.unwrap();
            history.events += batch.len() + 2;
            history.sessions.push(id);
        }
        history
    }

    /// Short sessions that are still in the log, to be deleted.
    pub fn spare_sessions(&self) -> impl Iterator<Item = String> {
        let store = self.world.store();
        let is_short = move |id: &&String| store.session(id).is_ok_and(|session| session.last_seq < 100);
        self.sessions[self.sessions.len() / 3..].iter().filter(is_short).cloned()
    }
}

/// The size of the log's file, once all is written to it.
pub fn file_bytes(world: &World) -> u64 {
    world.sql().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    world.live_home.join("live.db").metadata().unwrap().len()
}
