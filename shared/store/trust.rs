//! Trust levels: what people have chosen, and which level is in force.
//!
//! A session's level outranks its project's, which outranks that for everywhere. Between a choice and the file of
//! the same scope, the later wins: a choice notes the file's level, and gives way when that changes.

use anyhow::{Result, ensure};
use live_model::event::NewEvent;
use live_model::pattern::{Overview, ProjectOverview};
use live_model::rule::Scope;
use live_model::trust::{Levels, Source, Trust};
use live_os::paths::Project;
use rusqlite::params;

use super::{Person, Policies, Refusal, Session, Store, Tx};

/// The note that holds the level chosen for one session. It outlasts a resume, as the session's rules do.
const OWN_LEVEL: &str = "trust";
/// The key of the level for everywhere, among those of projects.
const EVERYWHERE: &str = "";
const UNACCEPTED: &str =
    ".live/policy.json would let more pass, which is not in force until you run `live rules accept`";

#[derive(Clone, Copy)]
struct Choice {
    level: Trust,
    /// The level that the file of this scope gave when the choice was made.
    over: Option<Trust>,
}

impl Choice {
    fn outranks(&self, in_file: Option<Trust>) -> bool {
        in_file.is_none() || in_file == self.over
    }
}

/// A change of level, with the files that it depends on read before the transaction.
pub(super) struct LevelChange {
    level: Trust,
    scope: Scope,
    policies: Policies,
}

impl Store {
    pub fn own_level(&self, session: &str) -> Result<Option<Trust>> {
        Ok(self.note(session, OWN_LEVEL)?.and_then(|name| name.parse().ok()))
    }

    fn choice(&self, key: &str) -> Result<Option<Choice>> {
        let sql = "SELECT level, coalesce(file_level, '') FROM levels WHERE project = ?1";
        let names: Option<(String, String)> = self.one(sql, [key], |row| row.try_into())?;
        Ok(names.map(|(level, over)| Choice { level: level.parse().unwrap_or_default(), over: over.parse().ok() }))
    }

    /// The level in force under these policies, for a session whose own level is `own`.
    pub fn levels(&self, policies: &Policies, own: Option<Trust>) -> Result<Levels> {
        let everywhere = match (self.choice(EVERYWHERE)?, policies.config.trust) {
            (Some(choice), in_file) if choice.outranks(in_file) => (choice.level, Source::Everywhere),
            (_, Some(level)) => (level, Source::Config),
            _ => (Trust::Ask, Source::Default),
        };
        let choice = policies.project.as_deref().map_or(Ok(None), |project| self.choice(project))?;
        let chosen = choice.map_or(everywhere, |choice| (choice.level, Source::Project));
        let standing = match policies.restrictions.trust {
            in_file if choice.is_some_and(|choice| choice.outranks(in_file)) => chosen,
            Some(level) if policies.is_accepted || level < chosen.0 => (level, Source::PolicyFile),
            _ => chosen,
        };
        let (trust, source) = match (&policies.mistake, own) {
            (Some(_), _) => (Trust::Ask, Source::Mistake),
            (None, Some(level)) => (level, Source::Session),
            (None, None) => standing,
        };
        let mistake = policies.mistake.as_ref().map(|mistake| format!("{mistake}; until it is mended, nothing passes"));
        let problem = mistake.or_else(|| policies.would_loosen(standing.0).then(|| UNACCEPTED.into()));
        let project = policies.project.as_ref().map(|_| standing.0);
        Ok(Levels { trust, source, session: own, project, everywhere: everywhere.0, problem })
    }

    pub fn policies_of(&self, session: &Session) -> Result<Policies> {
        self.policies(session.main_project(), session.project.as_deref())
    }

    /// What is in force in a session now. If it runs, its `trust` is brought up to date, since files change unseen.
    pub fn in_force(&self, session: &Session) -> Result<(Policies, Levels)> {
        let policies = self.policies_of(session)?;
        let levels = self.levels(&policies, self.own_level(&session.id)?)?;
        if session.ended_at.is_none() {
            self.keep_restrictions(&policies)?;
            if session.trust != levels.trust {
                self.write(|tx| tx.show_level(&session.id, &policies))?;
            }
        }
        Ok((policies, levels))
    }

    /// Brings the `trust` of every running session up to date.
    pub fn refresh_levels(&self) -> Result<()> {
        self.running_sessions()?.iter().try_for_each(|session| self.in_force(session).map(drop))
    }

    /// Gives a session that has just begun its own level.
    pub fn start_at_level(&self, session: &str, level: Trust) -> Result<()> {
        let policies = self.policies_of(&self.session(session)?)?;
        self.write(|tx| {
            tx.set_note(session, OWN_LEVEL, Some(level.name()))?;
            tx.show_level(session, &policies)
        })
    }

    /// Puts a running session at a level, and with a wider `scope` other sessions too.
    pub fn set_session_trust(&self, session: &str, level: Trust, scope: Scope, by: &Person) -> Result<()> {
        let change = self.level_change(&self.running_session(session)?, level, scope, by)?;
        self.write(|tx| tx.change_level(session, &change, by))?;
        self.refresh_levels()
    }

    pub(super) fn level_change(&self, of: &Session, level: Trust, scope: Scope, by: &Person) -> Result<LevelChange> {
        ensure!(by.is_owner(), Refusal::Forbidden("only the owner can change the trust level".into()));
        let no_project = Refusal::Invalid("this session is not in a project; choose the session or everywhere".into());
        ensure!(scope != Scope::Project || of.project.is_some(), no_project);
        Ok(LevelChange { level, scope, policies: self.policies_of(of)? })
    }

    /// Sets or clears the level of the policies' project or, if they have none, that for everywhere.
    pub fn set_standing_trust(&self, policies: &Policies, level: Option<Trust>) -> Result<()> {
        self.write(|tx| tx.choose(policies, policies.project.as_deref(), level))?;
        self.refresh_levels()
    }

    /// Puts all of a project's file in force, as `policies` has read it.
    pub fn accept_policy(&self, policies: &Policies) -> Result<()> {
        self.write(|tx| {
            tx.save_acceptance(policies)?;
            match policies.file.policy.trust {
                Some(_) => tx.choose(policies, policies.project.as_deref(), None),
                None => tx.touch_running(),
            }
        })?;
        self.refresh_levels()
    }

    /// The levels of everywhere, of the projects that have one or a policy file, and of those of recent sessions.
    pub fn trust_overview(&self) -> Result<Overview> {
        let sql = "SELECT project FROM levels WHERE project != '' UNION SELECT project FROM policy_files UNION
            SELECT * FROM (SELECT coalesce(attributes ->> '$.worktree.main', project) FROM sessions
                WHERE project IS NOT NULL ORDER BY number DESC LIMIT 50)";
        let mut projects = Vec::new();
        for project in self.all(sql, [], |row| row.get::<_, String>(0))? {
            let root = std::path::Path::new(&project);
            if root.is_dir() && Project::of(root).is_some_and(|found| found.worktree.is_none()) {
                let policies = self.policies(Some(&project), None)?;
                let Levels { trust, source, problem, .. } = self.levels(&policies, None)?;
                projects.push(ProjectOverview { project, trust, source, policy: policies.shown_file(trust), problem });
            }
        }
        let outside = self.policies(None, None)?;
        Ok(Overview { levels: self.levels(&outside, None)?, config: outside.shown_config(&self.home), projects })
    }
}

impl Tx<'_> {
    pub(super) fn change_level(&self, session: &str, change: &LevelChange, by: &Person) -> Result<()> {
        let LevelChange { level, scope, ref policies } = *change;
        if scope != Scope::Session {
            self.choose(policies, policies.project.as_deref().filter(|_| scope == Scope::Project), Some(level))?;
        }
        // The session follows the wider choice, unless its project's level would stand in the way.
        let follows = scope != Scope::Session && self.levels(policies, None)?.trust == level;
        self.set_note(session, OWN_LEVEL, (!follows).then_some(level.name()))?;
        let said = format!("{} set the trust level to {level} {}", by.name, scope.extent());
        let trust = self.levels(policies, self.own_level(session)?)?.trust;
        self.write_to(session, |writer| {
            writer.attributes().trust = trust;
            writer.append(&NewEvent::notice(said))
        })
    }

    fn choose(&self, policies: &Policies, project: Option<&str>, level: Option<Trust>) -> Result<()> {
        let over = if project.is_some() { policies.restrictions.trust } else { policies.config.trust };
        let key = project.unwrap_or(EVERYWHERE);
        self.run("DELETE FROM levels WHERE project = ?1", [key])?;
        if let Some(level) = level {
            self.run("INSERT INTO levels VALUES (?1, ?2, ?3)", params![key, level.name(), over.map(Trust::name)])?;
        }
        self.touch_running()
    }

    /// The level is worked out again here, so that a choice made since the caller looked is not overwritten.
    fn show_level(&self, session: &str, policies: &Policies) -> Result<()> {
        let trust = self.levels(policies, self.own_level(session)?)?.trust;
        self.set_attributes(session, |attributes| attributes.trust = trust)
    }

    /// Has every waiting gate decide again.
    pub(super) fn touch_running(&self) -> Result<()> {
        self.running_sessions()?.iter().for_each(|session| self.touch(&session.id));
        Ok(())
    }
}
