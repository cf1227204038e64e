//! Keeping a session up to date with its rollouts.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::author::Author;
use super::calls;
use super::rollout::Rollout;
use crate::follower::{self, Follower};
use crate::{Imported, SessionLog};
use live_os::lines;
use live_store::{CONVERSATION, Change, Store, TRANSCRIPT};

/// Marks a rollout that this run has read before. What the first read finds may be history.
const FOLLOWED: &str = "run:codex.followed:";

/// Notes the conversation that a resume would carry on.
pub fn conversation(thread: &str, path: &str) -> [Change; 2] {
    [Change::note(CONVERSATION, thread), Change::note(TRANSCRIPT, path)]
}

/// What is new in one rollout, which is followed from now on.
pub fn one(store: &Store, session: &str, path: &str, subagent: Option<&str>) -> Result<Vec<Change>> {
    let log = SessionLog::new(store, session);
    let mut follower = Follower::<Author>::open(log, Path::new(path));
    if follower.is_new() {
        *follower.state_mut() = Author::of(subagent);
    }
    let mark = format!("{FOLLOWED}{path}");
    let is_first = !follower.is_spooled() && store.note(session, &mark)?.is_none();
    let mut changes = read(&mut follower, log, is_first);
    if is_first {
        changes.extend([follower.save(), Change::note(mark, "")]);
    }
    Ok(changes)
}

/// Whether the file is that of a `/review`. Its hooks name it as if it were the conversation's own.
pub fn is_review(path: &str) -> bool {
    let first = File::open(path).ok().and_then(|file| lines::read_line(&mut BufReader::new(file)).ok()?);
    let mut author = Author::default();
    author.read_first_line(SessionLog { store: None, session: "" }, &first.unwrap_or_default());
    author.is_review
}

/// Records what is new in all the rollouts of a session: those of earlier conversations, and of subagents too.
pub fn catch_up(store: &Store, session: &str) -> Result<()> {
    catch_up_except(store, session, None)
}

/// The same, leaving out a rollout that the caller reads itself.
pub fn catch_up_except(store: &Store, session: &str, own: Option<&str>) -> Result<()> {
    let mut paths = BTreeSet::from_iter(follower::paths(SessionLog::new(store, session)));
    paths.extend(store.note(session, TRANSCRIPT)?.map(PathBuf::from));
    paths.retain(|path| Some(path.as_path()) != own.map(Path::new));
    let each = paths.iter().map(|path| one(store, session, &path.to_string_lossy(), None));
    follower::record(store, session, each.collect::<Result<Vec<_>>>()?.concat())
}

/// Finds a conversation under Codex's `sessions` folder, and reads it.
pub fn import(sessions: &Path, thread: &str) -> Result<Option<Imported>> {
    let mut files = super::conversations::files(sessions);
    let ending = format!("-{thread}.jsonl");
    let Some(file) = files.find(|file| file.to_string_lossy().ends_with(&ending)) else { return Ok(None) };
    let path = file.to_string_lossy();
    let first = lines::read_line(&mut BufReader::new(File::open(&file)?))?.unwrap_or_default();
    let first: Value = serde_json::from_slice(&first).unwrap_or_default();
    let cwd = first["payload"]["cwd"].as_str().with_context(|| format!("{path} names no folder"))?.into();
    let mut changes = read(&mut Follower::new(&file), SessionLog { store: None, session: "" }, true);
    crate::saved::drop_old_pictures(&mut changes);
    changes.extend(conversation(thread, &path));
    Ok(Some(Imported { cwd, changes }))
}

fn read(follower: &mut Follower<Author>, log: SessionLog, may_be_history: bool) -> Vec<Change> {
    let name = follower.path().file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let mut changes = follower.read(|author, line, changes| {
        if line.offset == 0 {
            author.read_first_line(log, line.bytes);
        }
        let rollout = Rollout { name: &name, session: log.session, author };
        let mut found = rollout.read(line.offset, line.bytes)?;
        // Calls from before this run have no allow in the log, and must not set off the tripwire.
        found.retain(|change| !(matches!(change, Change::Ran { .. }) && (may_be_history || line.is_reread)));
        changes.append(&mut found);
        Ok(())
    });
    calls::close_finished(&mut changes);
    changes
}
