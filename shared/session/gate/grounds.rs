//! All that a decision rests on beside the call: the level, the rules and the patterns.

use std::path::Path;

use anyhow::Result;
use live_model::call::Call;
use live_model::pattern::Listed;
use live_model::rule::{Offer, Rule};
use live_model::summary::Summary;
use live_model::trust::{Levels, Trust};
use live_os::home::Home;
use live_os::paths::Project;
use live_policy::patterns::Matcher;
use live_policy::{CallContext, Facts, Ruling};
use live_store::{Policies, Session, Store};

pub struct Grounds {
    pub levels: Levels,
    /// The rules that Always has made.
    pub rules: Vec<Offer>,
    pub patterns: Vec<Listed>,
    mistake: Option<String>,
    session: Session,
    home: Home,
}

impl Grounds {
    /// For the gate. It brings the session's `trust` up to date.
    pub fn of_session(store: &Store, session: Session) -> Result<Self> {
        let (policies, levels) = store.in_force(&session)?;
        Self::new(store, session, policies, levels)
    }

    /// What would hold in a session if `own` were its level. Nothing is written.
    pub fn supposing(store: &Store, session: Session, own: Option<Trust>) -> Result<Self> {
        let policies = store.policies_of(&session)?;
        let levels = store.levels(&policies, own)?;
        Self::new(store, session, policies, levels)
    }

    /// The same for a session that would start in `cwd`.
    pub fn of_folder(store: &Store, cwd: &Path, own: Option<Trust>) -> Result<Self> {
        let mut session =
            Summary { cwd: cwd.to_string_lossy().into(), ..Summary::default() }.into_session(String::new());
        if let Some(Project { root, worktree }) = Project::of(cwd) {
            (session.project, session.worktree) = (Some(root.to_string_lossy().into()), worktree);
        }
        Self::supposing(store, session, own)
    }

    fn new(store: &Store, session: Session, policies: Policies, levels: Levels) -> Result<Self> {
        let (mut rules, mut patterns) = (Vec::new(), policies.listed());
        for offer in store.rules_for(&session)? {
            match offer.rule {
                Rule::Pattern { list, pattern } => patterns.push(Listed { list, pattern, origin: "in `live rules`" }),
                _ => rules.push(offer),
            }
        }
        Ok(Self { levels, rules, patterns, mistake: policies.mistake, session, home: store.home().clone() })
    }

    pub fn has_same_choices(&self, other: &Self) -> bool {
        self.levels.trust == other.levels.trust && self.rules == other.rules && self.patterns == other.patterns
    }

    pub fn decide(&self, call: &Call, facts: Facts) -> Ruling {
        let project = self.session.project.as_deref().map(Path::new);
        let root = project.unwrap_or(self.session.cwd.as_ref());
        let context = CallContext {
            facts,
            session_plans: self.session.is_planning(),
            project,
            home: &self.home,
            trust: self.levels.trust,
            patterns: &Matcher::new(&self.patterns, root, self.mistake.as_deref(), facts.known_as),
            rules: &self.rules,
            earlier: None,
        };
        live_policy::decide(call, &context)
    }
}
