//! The rules that Always has made.

use std::path::Path;

use anyhow::Result;
use rusqlite::{Row, params};

use super::{Person, Refusal, Session, Store, Tx, json_column};
use live_model::clock;
use live_model::event::{Body, PermissionAnswer};
use live_model::pattern::{List, Pattern};
use live_model::rule::{Offer, Rule, Scope, StoredRule};
use live_model::{person, text};

const SELECT: &str = "SELECT rules.id, sessions.id, rules.project, label, rule, made_by, made_at, made_by_id,
    used_at FROM rules LEFT JOIN sessions ON session = number";

/// A guest's rule expires with the guest's link.
const EXPIRED: &str = "EXISTS (SELECT 1 FROM access
    WHERE access.id = rules.made_by_id AND expires_at <= unixepoch('subsec') * 1000)";

/// Stands for the project in the paths and the label of a rule for everywhere.
const ANY_PROJECT: &str = "each project";

const EVERYWHERE: &str = "(session IS NULL AND rules.project IS NULL)";

fn read(row: &Row) -> rusqlite::Result<StoredRule> {
    Ok(StoredRule {
        id: row.get(0)?,
        session: row.get(1)?,
        project: row.get(2)?,
        label: row.get(3)?,
        rule: json_column(row, 4)?,
        by: row.get(5)?,
        by_id: row.get(7)?,
        at: row.get(6)?,
        used_at: row.get(8)?,
    })
}

impl Store {
    /// The rules of all projects and running sessions, oldest first.
    pub fn rules(&self) -> Result<Vec<StoredRule>> {
        self.all(&format!("{SELECT} WHERE ended_at IS NULL AND NOT {EXPIRED} ORDER BY made_at"), [], read)
    }

    /// The rules that hold in a session: its own, its project's, and those for everywhere. In a worktree, the
    /// main project's rules are moved to the worktree's folder.
    pub fn rules_for(&self, session: &Session) -> Result<Vec<Offer>> {
        Ok(self.rules_with_ids(session)?.into_iter().map(|(_, offer)| offer).collect())
    }

    fn rules_with_ids(&self, session: &Session) -> Result<Vec<(String, Offer)>> {
        // Every gate prepares this, so it has no join, and leaves the order and the rare guests' rules for later.
        let sql = format!(
            "SELECT id, iif(session, ?4), project, label, rule, made_by, made_at, made_by_id, used_at FROM rules
             WHERE session = ?1 OR project = ?2 OR project = ?3 OR {EVERYWHERE}"
        );
        let number = self.find_session_number(&session.id)?;
        let mut stored = self.all(&sql, params![number, session.project, session.main_project(), session.id], read)?;
        if stored.iter().any(|rule| rule.by_id != person::OWNER) {
            let expired: Vec<String> =
                self.all(&format!("SELECT id FROM rules WHERE {EXPIRED}"), [], |row| row.get(0))?;
            stored.retain(|rule| !expired.contains(&rule.id));
        }
        stored.sort_by_key(|rule| rule.at);
        let in_force = |StoredRule { label, rule, project, session: of_session, .. }| match checkouts(session) {
            _ if let (None, None, Some(root)) = (&of_session, &project, &session.project) => {
                Offer { label, rule }.moved(ANY_PROJECT.as_ref(), root.as_ref())
            }
            Some((own, main)) if project.is_some_and(|project| main == Path::new(&project)) => {
                Offer { label, rule }.moved(main, own)
            }
            _ => Offer { label, rule },
        };
        Ok(stored.into_iter().map(|rule| (rule.id.clone(), in_force(rule))).collect())
    }

    /// The offers of each request that a person has lately allowed once, in this session or its project.
    pub fn offers_passed_over(&self, session: &Session) -> Result<Vec<Vec<Offer>>> {
        let sql = "SELECT answer_event, event FROM requests WHERE answer_event NOT NULL AND session IN (
                SELECT number FROM sessions WHERE id = ?1 OR project = ?2 ORDER BY id = ?1 DESC, number DESC LIMIT 5)
            ORDER BY event DESC LIMIT 500";
        let answered: Vec<(i64, i64)> = self.all(sql, params![session.id, session.project], |row| row.try_into())?;
        let mut allowed = Vec::new();
        self.visit_ids(answered.iter().map(|(answer, _)| *answer).collect(), &mut |_, stored| {
            // An answer's JSON has no nested fields but its update, and quotes in its texts are escaped.
            if stored.form.has_json(r#""answer":"allow""#) && !stored.form.has_json(r#""by":"rule""#) {
                allowed.extend(answered.iter().find(|(answer, _)| *answer == stored.id).map(|(_, request)| request));
            }
            Ok(())
        })?;
        let offers = self.events_with_ids(allowed)?.into_iter().filter_map(|event| match event.content.body {
            Body::PermissionRequest(asked) => Some(asked.offers),
            _ => None,
        });
        Ok(offers.collect())
    }
}

/// The worktree that a session is in, and its main project.
fn checkouts(session: &Session) -> Option<(&Path, &Path)> {
    Some((Path::new(session.project.as_ref()?), Path::new(&session.worktree.as_ref()?.main)))
}

/// The project that a rule made in this session is stored under, and the rule in that project's paths.
fn for_project(session: &Session, offer: &Offer) -> Option<(String, Offer)> {
    if let Some((own, main)) = checkouts(session) {
        let shared = offer.clone().moved(own, main);
        // A rule that names the main checkout's own files would change its meaning, so it stays with the worktree.
        if shared.clone().moved(main, own).rule == offer.rule {
            return Some((session.main_project()?.into(), shared));
        }
    }
    Some((session.project.clone()?, offer.clone()))
}

impl Tx<'_> {
    pub fn add_rule(&self, session: &str, offer: &Offer, scope: Scope, by: &Person) -> Result<()> {
        let no_project =
            || Refusal::Invalid("this session is not in a project, so a rule lasts for the session only".into());
        let (number, project, offer) = match scope {
            Scope::Session => (Some(self.session_number(session)?), None, offer.clone()),
            Scope::Project => {
                let (project, offer) = for_project(&self.session(session)?, offer).ok_or_else(no_project)?;
                (None, Some(project), offer)
            }
            Scope::Everywhere => match self.session(session)?.project {
                Some(project) => (None, None, offer.clone().moved(project.as_ref(), ANY_PROJECT.as_ref())),
                None => (None, None, offer.clone()),
            },
        };
        self.insert_rule(number, project.as_deref(), &offer, by)
    }

    /// Adds a pattern for a project or, with none, for everywhere.
    pub fn add_pattern(&self, project: Option<&str>, list: List, pattern: Pattern, by: &Person) -> Result<()> {
        let offer = Offer { label: format!("{} {pattern}", list.name()), rule: Rule::Pattern { list, pattern } };
        self.insert_rule(None, project, &offer, by)
    }

    fn insert_rule(&self, number: Option<i64>, project: Option<&str>, offer: &Offer, by: &Person) -> Result<()> {
        self.remove_expired_rules()?;
        self.touch_running()?;
        self.run(
            "INSERT INTO rules SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, NULL
             WHERE NOT EXISTS (SELECT 1 FROM rules WHERE session IS ?2 AND project IS ?3 AND rule = ?5)",
            params![
                text::new_id(),
                number,
                project,
                offer.label,
                serde_json::to_string(&offer.rule)?,
                by.name,
                clock::now(),
                by.id
            ],
        )
        .map(drop)
    }

    /// Notes the use of each rule that `answer` gives as its reason. Several labels are joined by semicolons.
    pub fn mark_rules_used(&self, session: &Session, answer: &PermissionAnswer) -> Result<()> {
        let Some(reason) = answer.rule.as_ref().map(|labels| format!("; {labels}; ")) else { return Ok(()) };
        for (id, Offer { label, rule }) in self.rules_with_ids(session)? {
            let is_pattern = matches!(rule, Rule::Pattern { .. });
            if reason.contains(&if is_pattern { format!("{label} in `live rules`") } else { format!("; {label}; ") }) {
                self.run("UPDATE rules SET used_at = ?2 WHERE id = ?1", params![id, clock::now()])?;
            }
        }
        Ok(())
    }

    /// Call this before deleting expired links, or their rules come back. An expired rule would also count as a duplicate.
    pub(super) fn remove_expired_rules(&self) -> Result<()> {
        self.run(&format!("DELETE FROM rules WHERE {EXPIRED}"), []).map(drop)
    }

    /// Removes the rule whose id starts with `prefix`.
    pub fn remove_rule(&self, prefix: &str) -> Result<()> {
        self.run("DELETE FROM rules WHERE id = ?1", [self.complete_id("rules", "rule", prefix)?]).map(drop)
    }
}
