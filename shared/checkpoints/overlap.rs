//! Two sessions that work in one folder at the same time. A checkpoint does not show who changed a file.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use live_model::changes::PathNote;
use live_model::clock::Millis;
use live_model::text;
use live_os::paths;
use live_store::Store;

use crate::change::Change;
use crate::journal::{Journal, Span, Step};
use crate::repository::Repository;

/// Moves to `left_out` the changes that are more likely another session's: those that only its tools reported, and
/// those of a step that began and ended within this one. Warns if that may not be all of them.
pub fn set_apart(store: &Store, session: &str, repository: &Repository, span: &Span, step: &mut Step) -> Result<()> {
    if step.changes.is_empty() {
        return Ok(());
    }
    for other in repository.sessions().into_iter().filter(|other| other != session) {
        let journal = Journal::of(store.home(), &other);
        let mut steps = journal.steps_since(span.began_at);
        steps.retain(|theirs| theirs.root == span.root);
        let is_working = || journal.span().read().ok().flatten().is_some_and(|open| open.root == span.root);
        let is_working = journal.span().is_filled() && store.keeper_alive(&other) && is_working();
        if steps.is_empty() && !is_working {
            continue;
        }
        let ours = reported(store, session, span.seq, 0)?;
        let theirs = reported(store, &other, 0, span.began_at).unwrap_or_default();
        let within = steps.iter().filter(|theirs| theirs.began_at >= span.began_at).flat_map(|theirs| &theirs.changes);
        let within: HashMap<&str, &Change> = within.map(|change| (change.path.as_str(), change)).collect();
        let is_theirs = |change: &mut Change| {
            let path = repository.root.join(&change.path);
            let ends_as_theirs = within.get(change.path.as_str()).is_some_and(|theirs| theirs.new == change.new);
            !ours.contains(&path) && (theirs.contains(&path) || ends_as_theirs)
        };
        let short = text::short_id(&other);
        let why = format!("session {short} changed it at the same time");
        step.left_out.extend(step.changes.extract_if(.., is_theirs).map(|change| PathNote::new(change.path, &why)));
        if step.changes.iter().any(|change| !ours.contains(&repository.root.join(&change.path))) {
            step.warnings.push(format!(
                "Session {short} worked in this folder at the same time, so some of these changes may be its own."
            ));
        }
    }
    Ok(())
}

/// The files that a session's tools reported editing, after the event `seq` and from the time `since`.
fn reported(store: &Store, session: &str, seq: i64, since: Millis) -> Result<HashSet<PathBuf>> {
    let cwd = store.session(session)?.cwd;
    let marks = store.marks(session, seq)?.into_iter().filter(|mark| mark.at >= since);
    Ok(marks.filter_map(|mark| mark.path).map(|path| paths::resolve(Path::new(&cwd), &path)).collect())
}
