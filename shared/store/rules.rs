//! The rules that Always has made.

use anyhow::Result;
use rusqlite::{Row, params};

use super::{Person, Refusal, Store, Tx, json_column};
use live_model::clock;
use live_model::rule::{Offer, Scope, StoredRule};
use live_model::text;

const SELECT: &str = "SELECT rules.id, sessions.id, rules.project, label, rule, made_by, made_at, made_by_id
    FROM rules LEFT JOIN sessions ON session = number";

/// A guest's rule expires with the guest's link.
const EXPIRED: &str = "EXISTS (SELECT 1 FROM access
    WHERE access.id = rules.made_by_id AND expires_at <= unixepoch('subsec') * 1000)";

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
    })
}

impl Store {
    /// The rules of all projects and running sessions, oldest first.
    pub fn rules(&self) -> Result<Vec<StoredRule>> {
        self.all(&format!("{SELECT} WHERE ended_at IS NULL AND NOT {EXPIRED} ORDER BY made_at"), [], read)
    }

    /// The rules that hold in a session: its own, its project's, and those for everywhere.
    pub fn rules_for(&self, session: &str, project: Option<&str>) -> Result<Vec<StoredRule>> {
        let sql = format!(
            "{SELECT} WHERE (sessions.id = ?1 OR rules.project = ?2 OR {EVERYWHERE}) AND NOT {EXPIRED} ORDER BY made_at"
        );
        self.all(&sql, params![session, project], read)
    }
}

impl Tx<'_> {
    pub fn add_rule(&self, session: &str, offer: &Offer, scope: Scope, by: &Person) -> Result<()> {
        let no_project =
            || Refusal::Invalid("this session is not in a project, so a rule lasts for the session only".into());
        let (number, project) = match scope {
            Scope::Session => (Some(self.session_number(session)?), None),
            Scope::Project => (None, Some(self.session(session)?.project.ok_or_else(no_project)?)),
            Scope::Everywhere => (None, None),
        };
        self.remove_expired_rules()?;
        self.run(
            "INSERT INTO rules SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8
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

    /// Call this before deleting expired links, or their rules come back. An expired rule would also count as a duplicate.
    pub(super) fn remove_expired_rules(&self) -> Result<()> {
        self.run(&format!("DELETE FROM rules WHERE {EXPIRED}"), []).map(drop)
    }

    /// Removes the rule whose id starts with `prefix`.
    pub fn remove_rule(&self, prefix: &str) -> Result<()> {
        self.run("DELETE FROM rules WHERE id = ?1", [self.complete_id("rules", "rule", prefix)?]).map(drop)
    }
}
