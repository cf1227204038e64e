//! The fold from a session's events to its summary. Whoever has the events can rebuild the summary.

use crate::clock::Millis;
use crate::event::{Body, Content};
use crate::need::Need;
use crate::session::{GateDoubt, Gating, Session, State};
use crate::text;
use crate::update::Attributes;

const TITLE_CHARS: usize = 80;

/// All that the events say about a session. The default is the summary of no events.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    pub agent: String,
    pub command: Vec<String>,
    pub cwd: String,
    pub started_at: Millis,
    pub ended_at: Option<Millis>,
    pub exit_code: Option<i32>,
    pub last_seq: i64,
    pub model: Option<String>,
    pub input_tokens: i64,
    pub output_tokens: i64,
    pub open_requests: i64,
    pub attributes: Attributes,
}

/// `text` as a title. `None` if it is blank.
pub fn title(text: &str) -> Option<String> {
    Some(text::one_line(text, TITLE_CHARS)).filter(|title| !title.is_empty())
}

impl Summary {
    /// Folds in the session's next stored event.
    pub fn apply(&mut self, at: Millis, content: &Content) {
        self.last_seq += 1;
        let main_agent = content.subagent.is_none();
        match &content.body {
            Body::SessionStart { agent, command, cwd, gated } => {
                if self.last_seq == 1 {
                    self.started_at = at;
                }
                (self.agent, self.command, self.cwd) = (agent.clone(), command.clone(), cwd.clone());
                (self.ended_at, self.exit_code) = (None, None);
                (self.attributes.detached, self.attributes.end_reason) = (false, None);
                (self.attributes.cwd, self.attributes.stopped) = (None, false);
                self.attributes.working = false;
                (self.attributes.can_switch_model, self.attributes.can_plan) = (false, false);
                self.attributes.wired_gating = if *gated { Gating::Every } else { Gating::Off };
                self.attributes.gate_doubt = gated.then_some(GateDoubt::Unproven);
            }
            Body::SessionEnd { exit_code } => {
                (self.ended_at, self.exit_code) = (Some(at), *exit_code);
                self.attributes.working = false;
                self.attributes.subagents.clear();
            }
            Body::SubagentStart { .. } => {
                self.attributes.subagents.extend(content.subagent.clone().map(|id| (id, content.task.clone())));
            }
            Body::SubagentEnd { .. } => self.attributes.subagents.retain(|id, _| Some(id) != content.subagent.as_ref()),
            Body::Prompt { text } if main_agent => {
                self.attributes.working = true;
                self.title_if_untitled(text);
            }
            Body::Message { text, .. } if self.attributes.takes_prompts => self.title_if_untitled(text),
            Body::TurnEnd if main_agent => self.attributes.working = false,
            Body::Model { model } => self.model = Some(model.clone()),
            Body::Usage { input_tokens, output_tokens } => {
                self.input_tokens = self.input_tokens.saturating_add(*input_tokens);
                self.output_tokens = self.output_tokens.saturating_add(*output_tokens);
            }
            // The log stores only the first answer to a request.
            Body::PermissionAnswer(_) => self.open_requests -= 1,
            body if body.request().is_some() => self.open_requests += 1,
            _ => {}
        }
        self.fold_need(content);
        self.count(&content.body);
        if let Some(update) = &content.update {
            self.attributes.apply(update);
        }
    }

    /// A need lasts until a person has acted, or the agent is seen to go on.
    fn fold_need(&mut self, content: &Content) {
        let main_agent = content.subagent.is_none();
        self.attributes.needs.take_if(|need| match &content.body {
            Body::SessionStart { .. } | Body::SessionEnd { .. } => true,
            Body::MessageDelivered { shown, .. } => !shown,
            Body::Prompt { .. } => main_agent,
            Body::PermissionAnswer(answer) => *need == Need::TimedOut && !answer.by_id.is_empty(),
            Body::ToolCall { .. } => main_agent && *need != Need::TimedOut,
            _ => false,
        });
        // A time-out concerns the whole session, but the main agent goes on after a subagent's failure.
        let raised = content.needs.filter(|need| main_agent || *need == Need::TimedOut);
        self.attributes.needs = raised.or(self.attributes.needs);
    }

    /// A request counts as asked, unless a rule turns out to answer it.
    fn count(&mut self, body: &Body) {
        match body {
            Body::PermissionRequest(_) => self.attributes.asked += 1,
            Body::PermissionAnswer(given) if given.by == "rule" && given.by_id.is_empty() => {
                self.attributes.asked -= 1;
                self.attributes.passed += i64::from(given.answer.allows());
            }
            _ => {}
        }
    }

    fn title_if_untitled(&mut self, prompt: &str) {
        if self.attributes.title.is_none() {
            self.attributes.title = title(prompt);
        }
    }

    pub fn state(&self) -> State {
        if self.ended_at.is_some() {
            State::Ended
        } else if self.open_requests > 0 {
            State::Blocked
        } else if self.attributes.working || !self.attributes.subagents.is_empty() {
            State::Working
        } else {
            State::Idle
        }
    }

    /// The session as it is shown. Fields that only its storage knows, such as `archived`, get their defaults.
    pub fn into_session(self, id: String) -> Session {
        let state = self.state();
        let Attributes { wired_gating, gate_doubt, .. } = self.attributes;
        let gating = if gate_doubt.is_some() { Gating::Off } else { wired_gating };
        Session {
            id,
            title: self.attributes.title.or_else(|| title(&self.command.join(" "))).unwrap_or_default(),
            agent: self.agent,
            command: self.command,
            cwd: self.attributes.cwd.unwrap_or(self.cwd),
            project: self.attributes.project,
            worktree: self.attributes.worktree,
            worktree_status: self.attributes.worktree_status,
            branch: self.attributes.branch,
            state,
            working: self.attributes.working,
            subagents: self.attributes.subagents.into_keys().collect(),
            stopped: self.attributes.stopped,
            losing_events: false,
            needs: self.attributes.needs,
            gated: gating != Gating::Off,
            gating,
            wired_gating,
            started_at: self.started_at,
            ended_at: self.ended_at,
            exit_code: self.exit_code,
            last_seq: self.last_seq,
            model: self.model,
            permission_mode: self.attributes.permission_mode,
            input_tokens: self.input_tokens,
            output_tokens: self.output_tokens,
            context: self.attributes.context,
            quotas: self.attributes.quotas,
            cost: self.attributes.cost,
            tasks: self.attributes.tasks,
            can_switch_model: self.attributes.can_switch_model && state != State::Ended,
            can_plan: self.attributes.can_plan && state != State::Ended,
            handoff_from: self.attributes.handoff_from,
            updated_at: self.ended_at.unwrap_or(self.started_at),
            seen_seq: 0,
            archived: false,
            handoff_to: Vec::new(),
            resumable: self.attributes.resumable,
            detached: self.attributes.detached && state != State::Ended,
            end_reason: self.attributes.end_reason,
            takes_prompts: self.attributes.takes_prompts,
            headless: self.attributes.headless,
            checkpoint: self.attributes.checkpoint,
            trust: self.attributes.trust,
            passed: self.attributes.passed,
            asked: self.attributes.asked,
            origin: None,
            agent_pid: None,
        }
    }
}
