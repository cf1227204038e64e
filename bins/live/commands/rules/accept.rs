//! `live rules accept`

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use live_model::pattern::{List, Policy};
use live_os::config::POLICY_FILE;
use live_os::program;
use live_store::Store;

use super::listing::cell;
use crate::commands::trust::policies_here;
use crate::render::{BOLD, DIM, GREEN, PLAIN, paint};
use crate::{confirm, output};

/// What is shown is the file as it was understood, so no comment or layout can hide a pattern.
pub fn run(store: &Store, yes: bool) -> Result<()> {
    let policies = policies_here(store)?;
    let project = policies.project.as_deref().context("this folder is not in a project")?;
    if let Some(mistake) = &policies.mistake {
        bail!("{mistake}; nothing was accepted");
    }
    let (written, held) = (&policies.file.policy, &policies.restrictions);
    let path = Path::new(project).join(POLICY_FILE);
    let name = output::folder(&path.to_string_lossy());
    ensure!(path.exists() || *held != Policy::default(), "there is no {name}");

    let now = store.levels(&policies, None)?.trust;
    let level = match (written.trust, held.trust) {
        (Some(level), _) => {
            Some((format!("{level}: passes {}", level.passes()), if level > now { "loosens" } else { "" }))
        }
        (None, Some(level)) => Some((level.to_string(), "is taken out")),
        (None, None) => None,
    };
    let level = level.map(|(level, change)| [(PLAIN, "trust".into()), (PLAIN, level), (GREEN, change.into())]);
    let dropped = held.patterns().filter(|found| !written.patterns().any(|other| other == *found));
    let kept = written
        .patterns()
        .map(|found| (found, if found.0 == List::Allow && !policies.is_accepted { "loosens" } else { "" }));
    let patterns = kept.chain(dropped.map(|found| (found, "is taken out")));
    let rows =
        patterns.map(|((list, pattern), change)| [cell(list), (PLAIN, pattern.to_string()), (GREEN, change.into())]);
    output::styled(&format!("{}{}\n", paint(BOLD, &name), paint(DIM, if path.exists() { "" } else { " (deleted)" })))?;
    output::table(["KEY", "VALUE", "CHANGE"], level.into_iter().chain(rows))?;

    if policies.is_accepted && written.trust.is_none_or(|level| level == now) {
        program::say("this content is accepted already");
        return Ok(());
    }
    match if yes { Some(true) } else { confirm::ask("Accept it?")? } {
        Some(true) => store.accept_policy(&policies)?,
        Some(false) => bail!("nothing was accepted"),
        None => bail!("nothing was accepted; --yes accepts without asking"),
    }
    program::say("accepted; after any change to the file, it must be accepted again");
    Ok(())
}
