//! A world whose log has a history, written through the store as recorders would write it.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use live_model::event::NewEvent;
use live_model::search::searchable;
use live_model::{clock, text};
use live_store::{CONVERSATION, Change, Gating, NewSession, TRANSCRIPT};

use super::content::Writer;
use crate::support::{World, bin, setting};

/// Only the oldest session has this word.
pub const RARE_WORD: &str = "marmalade";

#[derive(Clone, Copy, PartialEq)]
pub enum Packing {
    /// As keepers do.
    AtEachEnd,
    /// As in earlier formats.
    Never,
}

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
        Self::new(50, 2000, |index| index % 2 == 0, Packing::AtEachEnd)
    }

    /// `LOG_EVENTS` makes it smaller or larger.
    pub fn large(packing: Packing) -> Self {
        let events = setting("LOG_EVENTS", 1_000_000) as usize;
        Self::new(events / 200, events, |index| index % 2 == 0, packing)
    }

    /// The first two sessions each have a hundredth of the events.
    pub fn new(sessions: usize, events: usize, is_agent: fn(usize) -> bool, packing: Packing) -> Self {
        let (mut world, mut writer) = (World::new(), Writer::new());
        // With no agent on the path, `live doctor` and others start none, and the time is all ours.
        world.set("PATH", "/usr/bin:/bin").prepend_path(bin("live").parent().unwrap());
        let store = world.store();
        let mut history = Self { world, sessions: Vec::new(), events: 0, text_bytes: 0 };
        let cwd = history.world.project.clone();
        for index in 0..sessions {
            let share = events.saturating_sub(history.events) / (sessions - index);
            // Most sessions are short, and these factors have a mean of one.
            let wanted = if index < 2 { events / 100 } else { share * writer.size(50, 4600) / 1000 };
            let wanted = if index + 1 == sessions { share } else { wanted };
            let mut batch = Vec::from_iter((index == 0).then(|| NewEvent::notice(RARE_WORD)));
            while batch.len() < wanted {
                if is_agent(index) { writer.turn(&cwd, &mut batch) } else { batch.push(writer.row()) }
            }
            let mut at = clock::now() - (sessions - index) as i64 * 3_600_000;
            for event in &mut batch {
                at += writer.random.i64(0..if is_agent(index) { 3000 } else { 20 });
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
                if is_agent(index) {
                    let transcript = format!("/home/dev/.claude/projects/project/{id}.jsonl");
                    let cursor = Change::note(format!("cursor:{transcript}"), r#"{"offset":123456,"version":0}"#);
                    tx.apply(&id, [Change::note(CONVERSATION, &id), Change::note(TRANSCRIPT, transcript), cursor])?;
                }
                tx.apply(&id, [Change::Ended { exit_code: Some(0) }])
            });
            written.unwrap();
            if packing == Packing::AtEachEnd {
                store.pack_session(&id, Instant::now() + Duration::from_secs(60)).unwrap();
            }
            history.events += batch.len() + 2;
            history.sessions.push(id);
        }
        history
    }

    /// Runs a session that changes a file, and gives every agent's session a copy of its checkpoints. Returns its id.
    pub fn add_checkpoints(&self) -> String {
        self.world.live(&["--", "sh", "-c", "echo new > changed.txt"]);
        let (model, folder) = (self.world.session(), self.world.live_home.join("checkpoints"));
        let entries = |path: PathBuf| std::fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
        let project = entries(folder.join("projects")).find(|path| path.is_dir()).unwrap();
        let journal = folder.join("sessions").join(&model);
        let files = Vec::from_iter(entries(journal.join("steps")).chain([journal.join("turns.json")]));
        for id in self.sessions.iter().step_by(2) {
            self.world.write(project.join("sessions").join(id), "");
            for file in &files {
                let copy = journal.with_file_name(id).join(file.strip_prefix(&journal).unwrap());
                self.world.write(copy, std::fs::read(file).unwrap());
            }
        }
        model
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
