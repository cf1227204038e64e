//! Changes to a session, as data that can be spooled to disk while the log is unavailable.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::pictures;
use super::writer::{Writer, packable_text};
use super::{CONVERSATION, FOR_NEXT_TURN, Gating, Store, Tx};
use live_model::call::Call;
use live_model::clock::Millis;
use live_model::event::{Answer, Body, NewEvent, PermissionAnswer};
use live_model::picture;
use live_model::task::{self, TaskEdit};
use live_model::update::Update;

/// Fewer terminal lines at a time are stored in rows, and packed later with their neighbours.
const MIN_PACKED_LINES: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(clippy::large_enum_variant, reason = "most changes are events")]
pub enum Change {
    Event(NewEvent),
    /// A picture that a call gave the agent. It becomes a file and an event.
    Picture {
        call: String,
        subagent: Option<String>,
        base64: String,
        /// Set for one from an earlier turn.
        #[serde(default)]
        at: Option<Millis>,
    },
    /// Sets or removes a note: state that an agent's module keeps for a session.
    Note {
        name: String,
        value: Option<String>,
    },
    /// Sets attributes of the session.
    Update(Box<Update>),
    /// For work that starts or stops with no `prompt` or `turn_end`, which otherwise set the state.
    Working(bool),
    PermissionMode(String),
    Task(TaskEdit),
    Gating(Gating),
    /// The agent has shown that it runs the gate, so the session may show as gated.
    GateWorks,
    /// A call that should have asked has run. Without an allow in the log, that is a [`Change::Bypassed`].
    Ran {
        call: String,
        shown: String,
    },
    /// A call has got past the gate.
    Bypassed {
        shown: String,
    },
    /// The process that the agent's tools descend from.
    AgentPid(i32),
    /// The person answered this call in the agent's own prompt.
    AnsweredInTerminal {
        call: String,
        answer: Answer,
        answers: Vec<String>,
    },
    /// The agent gave up the open requests of its main turn, or of one subagent.
    Abandoned {
        subagent: Option<String>,
        reason: String,
    },
    /// The keeper saw its agent exit.
    Ended {
        exit_code: Option<i32>,
    },
}

impl Change {
    pub fn note(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self::Note { name: name.into(), value: Some(value.into()) }
    }

    pub fn json_note(name: impl Into<String>, value: &impl Serialize) -> Self {
        Self::Note { name: name.into(), value: serde_json::to_string(value).ok() }
    }

    pub fn forget(name: impl Into<String>) -> Self {
        Self::Note { name: name.into(), value: None }
    }

    /// The pictures in a call's result, whatever its shape.
    pub fn pictures(call: &str, subagent: Option<&str>, result: &Value) -> Vec<Self> {
        let change = |base64: &str| Self::Picture {
            call: call.into(),
            subagent: subagent.map(Into::into),
            base64: base64.into(),
            at: None,
        };
        picture::find(result).into_iter().map(change).collect()
    }

    /// Replaces the task list with an agent's `items`, if they are a list.
    pub fn tasks(items: &Value, text_field: &str) -> Option<Self> {
        Some(Update { tasks: Some(task::list(items, text_field)?), ..Update::default() }.into())
    }

    /// Whether this is a picture or a change to the task list, which belongs with the event before it.
    pub fn is_outcome_of_call(&self) -> bool {
        match self {
            Self::Update(update) => update.tasks.is_some(),
            other => matches!(other, Self::Picture { .. } | Self::Task(_)),
        }
    }

    /// Dates an event or a picture.
    pub fn set_time(&mut self, time: Millis) {
        match self {
            Self::Event(event) => event.at = time,
            Self::Picture { at, .. } => *at = Some(time),
            _ => {}
        }
    }

    fn as_line(&self) -> Option<(&NewEvent, &str)> {
        let Self::Event(event) = self else { return None };
        Some((event, packable_text(event)?))
    }

    pub fn ran(call: &Call) -> Self {
        Self::Ran { call: call.id.clone(), shown: shown(call) }
    }

    pub fn bypassed(call: &Call) -> Self {
        Self::Bypassed { shown: shown(call) }
    }
}

fn shown(call: &Call) -> String {
    format!("{}: {}", call.tool, call.summary())
}

impl From<NewEvent> for Change {
    fn from(event: NewEvent) -> Self {
        Self::Event(event)
    }
}

impl From<Update> for Change {
    fn from(update: Update) -> Self {
        Self::Update(update.into())
    }
}

impl From<Body> for Change {
    fn from(body: Body) -> Self {
        Self::Event(NewEvent::new(body))
    }
}

impl Tx<'_> {
    /// Applies `changes` without looking at the spool, for a caller that has just imported the session's backlog.
    pub fn apply_now(&self, session: &str, changes: &[Change]) -> Result<()> {
        self.write_to(session, |writer| {
            let mut rest = changes;
            while !rest.is_empty() {
                let lines = rest.iter().map_while(Change::as_line).count();
                let packed = if lines >= MIN_PACKED_LINES { lines - 1 } else { 0 };
                let (run, later) = rest.split_at(lines.max(1));
                writer.append_packed(run[..packed].iter().filter_map(Change::as_line))?;
                run[packed..].iter().try_for_each(|change| writer.apply(change))?;
                rest = later;
            }
            Ok(())
        })
    }
}

impl Writer<'_> {
    fn apply(&mut self, change: &Change) -> Result<()> {
        let (tx, session) = (self.tx, self.session);
        match change {
            Change::Event(event) => self.append(event)?,
            Change::Picture { call, subagent, base64, at } => {
                if let Some(event) = pictures::keep(&tx.home, session, call, base64) {
                    self.append(&NewEvent { at: at.unwrap_or(event.at), ..event.subagent(subagent.clone()) })?;
                }
            }
            Change::Note { name, value } => {
                if name == CONVERSATION {
                    self.leave_conversation(value.as_deref())?;
                    self.attributes().resumable = value.is_some();
                }
                tx.set_note(session, name, value.as_deref())?;
            }
            Change::Update(update) => self.attributes().apply(update),
            Change::Working(working) => self.attributes().working = *working && !self.has_ended(),
            Change::PermissionMode(mode) => self.attributes().permission_mode = Some(mode.clone()),
            Change::Task(edit) => edit.apply(&mut self.attributes().tasks),
            Change::Gating(gating) => self.attributes().wired_gating = *gating,
            Change::GateWorks => self.confirm_gate(),
            Change::Ran { call, .. } if tx.allow_of(session, call)?.is_some() => {}
            Change::Ran { shown, .. } | Change::Bypassed { shown } => self.report_bypass(shown)?,
            Change::AgentPid(pid) => tx.set_local_column(session, "agent_pid = ?2", pid)?,
            Change::AnsweredInTerminal { call, answer, answers } => self.answer_requests(
                |event| event.content.body.request().is_some_and(|(_, asked)| asked == call),
                |request| PermissionAnswer {
                    answers: answers.clone(),
                    ..PermissionAnswer::new(request, *answer, "terminal")
                },
            )?,
            Change::Abandoned { subagent, reason } => {
                self.withdraw_requests(reason, |event| event.content.subagent == *subagent)?;
            }
            Change::Ended { exit_code } => self.end(*exit_code)?,
        }
        Ok(())
    }
}

impl Store {
    /// The texts of the [`FOR_NEXT_TURN`] notes. Adds their removal to `changes`.
    pub fn take_next_turn_notes(&self, session: &str, changes: &mut Vec<Change>) -> Vec<String> {
        let (names, texts): (Vec<_>, _) = self.notes(session, FOR_NEXT_TURN).unwrap_or_default().into_iter().unzip();
        changes.extend(names.into_iter().map(Change::forget));
        texts
    }
}
