//! The trust level that a session starts at.

use anyhow::{Result, ensure};
use live_agents::Launch;
use live_model::pattern::List;
use live_model::text;
use live_model::trust::{Source, Trust};
use live_os::program;
use live_session::gate::{Grounds, guard};
use live_store::{Gating, Store};

use super::Options;

/// The session's own level, if it has one. With none, it follows its project's.
pub fn choose(store: &Store, options: &Options, launch: &mut Launch) -> Result<Option<Trust>> {
    let grounds = Grounds::of_folder(store, &launch.cwd, None)?;
    let restricts = grounds.patterns.iter().any(|pattern| pattern.list != List::Allow);
    launch.has_restrictions = !options.no_permissions && (restricts || grounds.levels.source == Source::Mistake);
    if restricts && options.no_permissions {
        launch.notices.push("with --no-permissions, your deny and ask patterns do not hold".into());
    }
    let standing = grounds.levels.trust;
    let handed = options.handoff.as_deref().map(|id| store.own_level(&store.find_session(id)?.id)).transpose()?;
    // A wider level was chosen for the other agent, so only a narrower one is handed on.
    let handed = handed.flatten().filter(|level| *level < standing);
    let own = options.trust.or(store.own_level(&launch.session)?).or(handed);
    if let Some(level) = own.filter(|level| *level > standing)
        && let Some(outer) = guard::enclosing_session(store)?
    {
        let id = text::short_id(&outer.id);
        ensure!(
            level <= outer.trust,
            "level {level} cannot be chosen inside a gated session ({id}); use another terminal"
        );
    }
    Ok(own)
}

/// Says so if the agent's module could not make the patterns hold for calls that would not ask.
pub fn note_gaps(launch: &mut Launch) {
    if launch.has_restrictions && launch.gating != Gating::Every && !launch.record_rows {
        launch
            .notices
            .push("in this run, deny and ask patterns hold only for the calls that the agent asks about".into());
    }
}

/// Sets the level of a session that has just begun, and says what is wrong with its policy files.
pub fn begin(store: &Store, launch: &Launch, own: Option<Trust>) -> Result<()> {
    own.map_or(Ok(()), |level| store.start_at_level(&launch.session, level))?;
    if launch.gating != Gating::Off {
        store.in_force(&store.session(&launch.session)?)?.1.problem.into_iter().for_each(program::say);
    }
    Ok(())
}
