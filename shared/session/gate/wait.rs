//! Recording the decision on a call, and waiting for a person where one must answer.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use live_model::call::{Action, Call};
use live_model::event::{Answer, Body, NewEvent, PermissionAnswer, PermissionRequest, Question};
use live_model::{clock, json, text};
use live_os::doorbell::Doorbell;
use live_os::env;
use live_os::lock::Lock;
use live_os::watchdog::Watchdog;
use live_policy::{Facts, PlanMode, Reason, Ruling, TOO_CROWDED, loss};
use live_store::{Change, Session, Store, Tx};

use super::deadline::{self, Deadline, Patience, WAKE_LIMIT, WORK_LIMIT};
use super::grounds::Grounds;

const KEEPER_DEAD: &str = "the live process of this session has ended";

/// What an agent waits for.
pub enum Ask {
    /// Permission to run a tool.
    Permission(Facts),
    Questions(Vec<Question>),
    /// Approval of this plan.
    Plan(String),
}

impl Default for Ask {
    fn default() -> Self {
        Self::Permission(Facts::default())
    }
}

pub struct Gate<'a> {
    store: &'a Store,
    session: Session,
    timeout: Duration,
    pub patience: Patience,
    /// Set in a process that is nothing but this gate. It gets more time while a request waits.
    pub watchdog: Option<&'a Watchdog>,
    has_waited: Cell<bool>,
    has_refused: Cell<bool>,
    /// Set, from any thread or a signal handler, when the agent no longer wants an answer.
    pub abandoned: Arc<AtomicBool>,
}

impl<'a> Gate<'a> {
    pub fn new(store: &'a Store, session: &str) -> Result<Self> {
        let session = store.logged_session(session)?;
        ensure!(session.ended_at.is_none() && store.keeper_alive(&session.id), KEEPER_DEAD);
        Ok(Self {
            store,
            session,
            timeout: env::approval_timeout()?,
            patience: Patience::default(),
            watchdog: None,
            has_waited: Cell::new(false),
            has_refused: Cell::new(false),
            abandoned: Arc::default(),
        })
    }

    /// As [`Store::logged_session`] gave it when the gate started.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Returns once the turn has its checkpoint. Call it last, just before the tool may run.
    pub fn await_checkpoint(&self) {
        // A refused call changes nothing. Its turn may be over, and later edits would then count as the agent's.
        if !self.has_refused.get() {
            let (project, left) =
                (self.session.project.as_deref(), self.watchdog.map_or(Duration::MAX, Watchdog::left));
            live_os::checkpoint::before_call_within(self.store.home(), &self.session.id, project, left);
        }
    }

    /// Whether a request has been open, as opposed to being settled at once.
    pub fn has_waited(&self) -> bool {
        self.has_waited.get()
    }

    /// Records the call and gives its answer, waiting for a person if need be. Questions and plans have no
    /// time limit. `context` is stored first, in the same transaction.
    pub fn ask(&self, call: &Call, ask: Ask, context: Vec<Change>) -> Result<PermissionAnswer> {
        // The spool may hold a change of mode, or an old interrupt that would withdraw this request.
        let needs_no_log =
            |facts: &Facts| facts.exempt || (facts.skips_prompts && facts.plan_mode == Some(PlanMode::Off));
        let had_backlog = !matches!(&ask, Ask::Permission(facts) if needs_no_log(facts))
            && self.store.add_spooled_of(&self.session.id)?;
        let (request, id) = (text::new_id(), call.id.clone());
        let answered = match ask {
            Ask::Questions(_) | Ask::Plan(_) if json::has_unparsed_part(&call.input) => bail!(TOO_CROWDED),
            Ask::Permission(mut facts) => {
                if !needs_no_log(&facts) {
                    facts.forbidden =
                        facts.forbidden.or(deadline::stopped_turn(self.store, &self.session.id, &context)?);
                }
                self.ask_permission(call, facts, context, had_backlog)
            }
            Ask::Questions(questions) => {
                self.wait(call, Body::Question { request, call: id, questions }, context, None)
            }
            Ask::Plan(text) => self.wait(call, Body::Plan { request, call: id, text }, context, None),
        };
        self.allow_time(WORK_LIMIT);
        answered.inspect(|given| self.has_refused.set(!given.answer.allows()))
    }

    fn allow_time(&self, time: Duration) {
        self.watchdog.inspect(|watchdog| watchdog.allow(time));
    }

    fn ask_permission(
        &self,
        call: &Call,
        facts: Facts,
        context: Vec<Change>,
        had_backlog: bool,
    ) -> Result<PermissionAnswer> {
        let newest = facts.is_repeat_of.map(|_| self.store.asked_about(&self.session.id, &call.id)).transpose()?;
        let earlier = match newest.as_ref().and_then(|requests| requests.last()) {
            Some((Body::PermissionRequest(asked), Some(answer))) => Some((&**asked, answer)),
            _ => None,
        };
        if let Some(ruling) = live_policy::decide_repeat(call, &facts, earlier) {
            return self.carry_out(call, ruling, context, None);
        }
        let previewed = facts.preview.map(|preview| preview(call.clone()));
        let call = previewed.as_ref().unwrap_or(call);
        // An agent that does not report its mode with the call may have stored it since this gate started.
        let is_current = !had_backlog && facts.plan_mode.is_some();
        let grounds = if is_current { Grounds::of_session(self.store, self.session.clone())? } else { self.grounds()? };
        self.carry_out(call, grounds.decide(call, facts), context, Some(Decided { facts, grounds }))
    }

    fn grounds(&self) -> Result<Grounds> {
        Grounds::of_session(self.store, self.store.logged_session(&self.session.id)?)
    }

    /// The answer of a level or rule that was chosen while the request waited.
    fn decide_again(&self, call: &Call, request: &str, decided: &mut Decided) -> Result<Option<PermissionAnswer>> {
        let before = std::mem::replace(&mut decided.grounds, self.grounds()?);
        if before.has_same_choices(&decided.grounds) {
            return Ok(None);
        }
        Ok(match decided.grounds.decide(call, decided.facts) {
            Ruling::Allow(Reason::Rule { label, .. }) => Some(by_rule(request, Answer::Allow, label)),
            Ruling::Deny(Reason::Rule { label, .. }) => Some(by_rule(request, Answer::Deny, label)),
            _ => None,
        })
    }

    fn carry_out(
        &self,
        call: &Call,
        decision: Ruling,
        mut context: Vec<Change>,
        decided: Option<Decided>,
    ) -> Result<PermissionAnswer> {
        let (answer, reason) = match decision {
            Ruling::Ask(question) => {
                let suggested = question.suggestion(&self.store.offers_passed_over(&self.session)?);
                let request = self.request(&text::new_id(), call, loss::shown_action(call), *question, suggested);
                return self.wait(call, request, context, decided);
            }
            Ruling::Allow(reason) => (Answer::Allow, reason),
            Ruling::Deny(reason) => (Answer::Deny, reason),
        };
        match reason {
            Reason::Answered(earlier) => Ok(earlier),
            Reason::Rule { label, risks } => {
                let id = text::new_id();
                let question = live_policy::Question { risks, ..Default::default() };
                let given = by_rule(&id, answer, label);
                let mut changes =
                    self.with_request(context, call, self.request(&id, call, call.action.clone(), question, None));
                changes
                    .push(NewEvent::new(Body::PermissionAnswer(given.clone())).subagent(call.subagent.clone()).into());
                // Not spooled: the allow must be in the log before the tool runs.
                self.store.write(|tx| {
                    tx.mark_rules_used(&self.session, &given)?;
                    tx.apply_now(&self.session.id, &changes)
                })?;
                Ok(given)
            }
            // A call that is denied, or not gated, needs no allow in the log. So a failure to record changes nothing.
            Reason::Policy(why) => {
                context.push(call.event().into());
                let _ = self.store.record(&self.session.id, context);
                Ok(PermissionAnswer { reason: Some(why.into()), ..PermissionAnswer::new("", answer, "live") })
            }
        }
    }

    fn request(
        &self,
        id: &str,
        call: &Call,
        action: Action,
        question: live_policy::Question,
        suggested: Option<usize>,
    ) -> Body {
        let live_policy::Question { risks, offers, parts, level, .. } = question;
        let high_risk = !risks.is_empty();
        Body::PermissionRequest(Box::new(PermissionRequest {
            request: id.into(),
            call: call.id.clone(),
            tool: call.tool.clone(),
            summary: call.summary(),
            input: call.input.clone(),
            action,
            cwd: call.cwd.to_string_lossy().into(),
            high_risk,
            risks,
            offers,
            suggested,
            level,
            parts,
            expires_at: clock::now() + self.timeout.min(self.patience.limit).as_millis() as i64,
            max_expires_at: self.patience.max_expires_at(),
        }))
    }

    /// `decided` is given for a tool call, which alone can time out or be settled by a rule.
    fn wait(
        &self,
        call: &Call,
        request: Body,
        context: Vec<Change>,
        mut decided: Option<Decided>,
    ) -> Result<PermissionAnswer> {
        let (store, session) = (self.store, &self.session.id);
        let id = request.request().context("not a request")?.0.to_owned();
        self.has_waited.set(true);
        let bell = Doorbell::for_session(store.home(), session)?;
        let _waiting = Waiting::begin(store.home().request_lock(session, &id))?;
        let deadline = decided.is_some().then(|| Deadline::new(&id, self.timeout, self.patience));
        store.write(|tx| {
            tx.running_session(session).context(KEEPER_DEAD)?;
            tx.apply(session, self.with_request(context, call, request))
        })?;
        // Inside the keeper this watcher thread would leak, one for each request.
        if !crate::keeper::is_kept_here(session) {
            bell.waker().wake_on_release(store.home().keeper_lock(session));
        }
        loop {
            if !store.keeper_alive(session) {
                let _ = store.reap();
                bail!(KEEPER_DEAD);
            }
            if let Some(answer) = store.answer_to(&id)? {
                if answer.answer == Answer::Timeout {
                    self.allow_time(WORK_LIMIT);
                    deadline::await_stop(store, session, &bell, &self.abandoned)?;
                }
                return Ok(answer);
            }
            let left = deadline.as_ref().map_or(Ok(Duration::MAX), |deadline| deadline.left(store))?;
            let closing = if self.abandoned.load(Ordering::Relaxed) {
                PermissionAnswer::withdrawn(&id, "the agent stopped waiting")
            } else if let Some(deadline) = deadline.as_ref().filter(|_| left.is_zero()) {
                self.allow_time(WORK_LIMIT);
                deadline.expire(store, session)?;
                continue;
            } else if let Some(decided) = &mut decided
                && let Some(answer) = self.decide_again(call, &id, decided)?
            {
                answer
            } else {
                self.allow_time(left.saturating_add(WAKE_LIMIT));
                bell.wait(left);
                continue;
            };
            self.allow_time(WORK_LIMIT);
            let settle = |tx: &Tx| tx.mark_rules_used(&self.session, &closing).and_then(|()| tx.settle(closing));
            return Ok(store.write(settle)?.answer);
        }
    }

    fn with_request(&self, mut changes: Vec<Change>, call: &Call, request: Body) -> Vec<Change> {
        changes.extend((!self.session.gated).then_some(Change::GateWorks));
        changes.extend([call.event().into(), NewEvent::new(request).subagent(call.subagent.clone()).into()]);
        changes
    }
}

/// What a call was found to need an answer on.
struct Decided {
    facts: Facts,
    grounds: Grounds,
}

fn by_rule(request: &str, answer: Answer, label: String) -> PermissionAnswer {
    PermissionAnswer { rule: Some(label), ..PermissionAnswer::new(request, answer, "rule") }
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
