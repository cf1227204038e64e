//! What the policy files put in force.
//!
//! A project's file tightens at once, and loosens only when its content is accepted. So the log keeps the digest of
//! the accepted content, and every restriction seen since: taking a deny out of the file loosens too.

use std::path::Path;

use anyhow::Result;
use live_model::pattern::{List, Listed, Policy, ShownPolicy};
use live_model::trust::Trust;
use live_os::config::{Config, POLICY_FILE, PolicyFile};
use live_os::home::Home;
use rusqlite::params;

use super::{Store, Tx, json_column};

/// The policies that hold in one project, or outside any.
#[derive(Default)]
pub struct Policies {
    /// The main project, which keys what is stored.
    pub project: Option<String>,
    pub config: Policy,
    pub file: PolicyFile,
    pub is_accepted: bool,
    /// What the file restricts, or has restricted since it was last accepted.
    pub restrictions: Policy,
    /// The restrictions of a worktree's own copy of the file.
    in_worktree: Policy,
    /// Whether `restrictions` holds more than the log does.
    is_tighter: bool,
    /// The first mistake in a file, with its line. While there is one, nothing passes.
    pub mistake: Option<String>,
}

impl Policies {
    /// The patterns in force.
    pub fn listed(&self) -> Vec<Listed> {
        let of_config = self.config.patterns().map(|(list, pattern)| (list, pattern, "in config.json"));
        let restrictions = self.restrictions.patterns().chain(self.in_worktree.patterns());
        let allows = self.file.policy.patterns().filter(|(list, _)| *list == List::Allow && self.is_accepted);
        let of_file = restrictions.chain(allows).map(|found| {
            let is_written = self.file.policy.patterns().chain(self.in_worktree.patterns()).any(|other| other == found);
            let gone = "that was in .live/policy.json, and holds until `live rules accept`";
            (found.0, found.1, if is_written { "in .live/policy.json" } else { gone })
        });
        let listed = of_file.chain(of_config);
        listed.map(|(list, pattern, origin)| Listed { list, pattern: pattern.clone(), origin }).collect()
    }

    /// The project's file, if it says anything.
    pub fn shown_file(&self, level: Trust) -> Option<ShownPolicy> {
        let path = Path::new(self.project.as_ref()?).join(POLICY_FILE).to_string_lossy().into();
        let policy = Policy { allow: self.file.policy.allow.clone(), ..self.restrictions.clone() };
        (policy != Policy::default()).then(|| ShownPolicy { path, policy, accepted: !self.would_loosen(level) })
    }

    pub fn shown_config(&self, home: &Home) -> Option<ShownPolicy> {
        let path = home.join("config.json").to_string_lossy().into();
        (self.config != Policy::default()).then(|| ShownPolicy { path, policy: self.config.clone(), accepted: true })
    }

    /// Whether accepting the file would let more pass than `level` and the patterns in force do.
    pub fn would_loosen(&self, level: Trust) -> bool {
        let (written, held) = (&self.file.policy, &self.restrictions);
        let drops_one = held.patterns().any(|found| !written.patterns().any(|other| other == found));
        let raises = written.trust > Some(level) || (held.trust.is_some() && written.trust.is_none());
        !self.is_accepted && (!written.allow.is_empty() || drops_one || raises)
    }
}

impl Store {
    /// Reads the files. `root` is the checkout that the agent works in, and `project` its main project.
    pub fn policies(&self, project: Option<&str>, root: Option<&str>) -> Result<Policies> {
        let mut mistake = None;
        let mut note = |error: anyhow::Error| mistake = mistake.take().or(Some(format!("{error:#}")));
        let config = Config::load(&self.home).map(Config::into_policy).map_err(&mut note).unwrap_or_default();
        let Some(project) = project else { return Ok(Policies { config, mistake, ..Policies::default() }) };
        let mut read = |folder: &str| PolicyFile::of(folder.as_ref()).map_err(&mut note).unwrap_or_default();
        let file = read(project);
        let mut in_worktree = Policy::default();
        if let Some(root) = root.filter(|root| *root != project) {
            in_worktree.tighten(&read(root).policy);
        }
        let sql = "SELECT accepted, restrictions FROM policy_files WHERE project = ?1";
        let stored = self.one(sql, [project], |row| Ok((row.get(0)?, json_column(row, 1)?)))?;
        let (accepted, seen): (Option<String>, Policy) = stored.unwrap_or_default();
        let mut restrictions = seen.clone();
        restrictions.tighten(&file.policy);
        let is_tighter = restrictions != seen;
        let is_accepted = accepted.is_some_and(|digest| digest == file.digest());
        let project = Some(project.into());
        Ok(Policies { project, config, file, is_accepted, restrictions, in_worktree, is_tighter, mistake })
    }

    /// Makes the restrictions that are new outlast the file. Usually there are none, and nothing is written.
    pub(super) fn keep_restrictions(&self, policies: &Policies) -> Result<()> {
        if !policies.is_tighter {
            return Ok(());
        }
        // The accepted content does not come back into force if it is restored, since it would not undo these.
        self.write(|tx| tx.save_policy(policies, None, &policies.restrictions))
    }
}

impl Tx<'_> {
    /// Accepts the content that `policies` has read, whatever the file holds by now.
    pub(super) fn save_acceptance(&self, policies: &Policies) -> Result<()> {
        let mut restrictions = Policy::default();
        restrictions.tighten(&policies.file.policy);
        self.save_policy(policies, Some(policies.file.digest()), &restrictions)
    }

    fn save_policy(&self, policies: &Policies, accepted: Option<String>, restrictions: &Policy) -> Result<()> {
        let values = params![policies.project, accepted, serde_json::to_string(restrictions)?];
        self.run("INSERT OR REPLACE INTO policy_files VALUES (?1, ?2, ?3)", values).map(drop)
    }
}
