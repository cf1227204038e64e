//! Asking for an answer and waiting for it. Every error from here must be treated as a denial.

pub mod guard;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use live_model::call::{Action, Call};
use live_model::event::{Answer, Body, NewEvent, PermissionAnswer, PermissionRequest, Question};
use live_model::{clock, text};
use live_os::doorbell::{Doorbell, HEARTBEAT};
use live_os::env;
use live_os::lock::Lock;
use live_policy::{risk, rules};
use live_store::{Change, Session, Store};

const KEEPER_DEAD: &str = "the live process of this session has ended";

/// What only an agent's module can tell about a call.
#[derive(Default)]
pub struct AgentFacts {
    /// Whether the caller is in plan mode, where that is newer than the session's mode.
    pub plan_mode: Option<bool>,
    /// A High risk label.
    pub risk: Option<&'static str>,
}

pub struct Gate<'a> {
    store: &'a Store,
    session: Session,
    timeout: Duration,
    /// Set, from any thread or a signal handler, when the agent no longer wants an answer.
    pub abandoned: Arc<AtomicBool>,
}

impl<'a> Gate<'a> {
    pub fn new(store: &'a Store, session: &str) -> Result<Self> {
        let session = store.session(session)?;
        ensure!(session.ended_at.is_none() && store.keeper_alive(&session.id), KEEPER_DEAD);
        Ok(Self { store, session, timeout: env::approval_timeout()?, abandoned: Arc::default() })
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Records the call and waits for its answer, which a rule may give at once.
    /// `context` is stored first, in the same transaction.
    pub fn ask(&self, call: &Call, context: Vec<Change>) -> Result<PermissionAnswer> {
        self.ask_knowing(call, AgentFacts::default(), context)
    }

    /// The same as [`Gate::ask`], for an agent's module that knows more than the call says.
    pub fn ask_knowing(&self, call: &Call, facts: AgentFacts, context: Vec<Change>) -> Result<PermissionAnswer> {
        let project = self.session.project.as_deref();
        let mut risks = risk::assess(call, project.map(Path::new), self.store.home());
        risks.extend(facts.risk.map(String::from));
        let high_risk = !risks.is_empty();
        // No rule outranks plan mode, so there a person decides on anything but a read.
        let planning = facts.plan_mode.unwrap_or_else(|| self.session.is_planning());
        let rules_apply = !planning || matches!(call.action, Action::Read { .. });
        let rules = self.store.rules_for(&self.session.id, project)?;
        let covering = rules.into_iter().find(|stored| rules_apply && rules::covers(&stored.rule, call, high_risk));
        let id = text::new_id();
        let request = Body::PermissionRequest(Box::new(PermissionRequest {
            request: id.clone(),
            call: call.id.clone(),
            tool: call.tool.clone(),
            summary: call.summary(),
            input: call.input.clone(),
            action: if covering.is_some() { call.action.clone() } else { live_policy::loss::shown_action(call) },
            cwd: call.cwd.to_string_lossy().into(),
            high_risk,
            risks,
            offers: rules::offers(call, project.map(Path::new), high_risk),
            expires_at: clock::now() + self.timeout.as_millis() as i64,
        }));
        let Some(stored) = covering else {
            return self.wait(call, request, context, Some(self.timeout));
        };
        let answer = PermissionAnswer { rule: Some(stored.label), ..PermissionAnswer::new(&id, Answer::Allow, "rule") };
        let mut changes = self.with_request(context, call, request);
        changes.push(NewEvent::new(Body::PermissionAnswer(answer.clone())).subagent(call.subagent.clone()).into());
        self.store.write(|tx| tx.apply(&self.session.id, changes))?;
        Ok(answer)
    }

    /// Waits, with no time limit, for the answers to an agent's questions.
    pub fn ask_questions(&self, call: &Call, questions: Vec<Question>) -> Result<PermissionAnswer> {
        self.wait(call, Body::Question { request: text::new_id(), call: call.id.clone(), questions }, Vec::new(), None)
    }

    /// Waits, with no time limit, for a plan to be approved or sent back.
    pub fn ask_plan(&self, call: &Call, plan: String) -> Result<PermissionAnswer> {
        self.wait(call, Body::Plan { request: text::new_id(), call: call.id.clone(), text: plan }, Vec::new(), None)
    }

    fn wait(
        &self,
        call: &Call,
        request: Body,
        context: Vec<Change>,
        timeout: Option<Duration>,
    ) -> Result<PermissionAnswer> {
        let (store, session) = (self.store, &self.session.id);
        let id = request.request().context("not a request")?.0.to_owned();
        let bell = Doorbell::for_session(store.home(), session)?;
        let _waiting = Waiting::begin(store.home().request_lock(session, &id))?;
        let deadline = timeout.map(|timeout| Instant::now() + timeout);
        store.write(|tx| {
            tx.running_session(session).context(KEEPER_DEAD)?;
            tx.apply(session, self.with_request(context, call, request))
        })?;
        // A keeper that asks for itself cannot outlive itself, and would leave a thread for each request.
        if !crate::keeper::is_kept_here(session) {
            bell.waker().wake_on_release(store.home().keeper_lock(session));
        }
        loop {
            if !store.keeper_alive(session) {
                let _ = store.reap();
                bail!(KEEPER_DEAD);
            }
            if let Some(answer) = store.answer_to(&id)? {
                return Ok(answer);
            }
            let left = deadline.map_or(HEARTBEAT, |deadline| deadline.saturating_duration_since(Instant::now()));
            let closing = if self.abandoned.load(Ordering::Relaxed) {
                PermissionAnswer::withdrawn(&id, "the agent stopped waiting")
            } else if left.is_zero() {
                PermissionAnswer::new(&id, Answer::Timeout, "live")
            } else {
                bell.wait(left);
                continue;
            };
            return Ok(store.write(|tx| tx.settle(closing))?.answer);
        }
    }

    fn with_request(&self, mut changes: Vec<Change>, call: &Call, request: Body) -> Vec<Change> {
        changes.extend((!self.session.gated).then_some(Change::GateWorks));
        changes.extend([call.event().into(), NewEvent::new(request).subagent(call.subagent.clone()).into()]);
        changes
    }
}

/// Shows other processes that this one still waits for an answer.
struct Waiting {
    path: PathBuf,
    _lock: Lock,
}

impl Waiting {
    fn begin(path: PathBuf) -> Result<Self> {
        let lock = Lock::take(&path, Duration::from_secs(1))?.context("the request is locked already")?;
        Ok(Self { path, _lock: lock })
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

/// What the agent is told about an answer that is not an allow.
pub fn denial(answer: &PermissionAnswer) -> String {
    match (answer.answer, &answer.reason) {
        (Answer::Timeout, _) => "live: nobody answered in time, so the call was denied".into(),
        (Answer::Withdrawn, reason) => format!("live: the request was withdrawn: {}", reason.as_deref().unwrap_or("")),
        (_, Some(reason)) => format!("Denied by {}: {reason}", answer.by),
        (_, None) => format!("Denied by {}", answer.by),
    }
}

/// What the agent is told when the gate itself has failed.
pub fn offline(cause: impl std::fmt::Display) -> String {
    format!("live: approvals offline — tool call denied: {cause:#}")
}
