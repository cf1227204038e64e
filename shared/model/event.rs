//! The events of a session's log. Their JSON form is a public contract.

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use crate::action::Action;
use crate::clock::{self, Millis};
use crate::field::Field;
use crate::json::{items_of, text_of};
use crate::need::Need;
use crate::person::Person;
use crate::rule::Offer;
use crate::trust::Trust;
use crate::update::Update;

/// JSON readers stop at 128 levels, and the spool and the API wrap an event in a few of their own.
const MAX_INPUT_DEPTH: usize = 100;

/// A stored event. `session` and `seq` together are globally unique.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub session: String,
    pub seq: i64,
    pub at: Millis,
    #[serde(flatten)]
    pub content: Content,
}

/// An event without its session, `seq` and time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Content {
    #[serde(flatten)]
    pub body: Body,
    /// The call that this event precedes, when it arrived after that call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subagent: Option<String>,
    /// On a subagent's start, requests and end: what it was asked to do, in one line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// Marks a notice that the owner must see at once.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub alert: bool,
    /// From this event on, the session needs a person for this reason.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needs: Option<Need>,
    /// On a session's end, how many of its calls have passed, and how many have asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passed: Option<i64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asked: Option<i64>,
    /// Changes to the session that take effect after this event. Only the store sets it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub update: Option<Box<Update>>,
    /// Part of the event is hidden from this reader. It is never set in a machine's log.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub masked: bool,
}

impl Content {
    pub fn new(body: Body) -> Self {
        Self {
            body,
            before: None,
            subagent: None,
            task: None,
            alert: false,
            needs: None,
            passed: None,
            asked: None,
            update: None,
            masked: false,
        }
    }

    /// Removes the parts of `update` that are not for a guest or an export.
    pub fn hide_private_update(&mut self) {
        if let Some(update) = &mut self.update {
            update.hide_private();
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Body {
    SessionStart {
        agent: String,
        command: Vec<String>,
        cwd: String,
        gated: bool,
    },
    /// `exit_code` is null when the keeper died without seeing one.
    SessionEnd {
        exit_code: Option<i32>,
    },
    Prompt {
        text: String,
    },
    Reply {
        text: String,
    },
    Thinking {
        text: String,
    },
    /// One terminal line as a person saw it.
    Output {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        spans: Vec<Span>,
    },
    Notice {
        text: String,
    },
    ToolCall {
        call: String,
        tool: String,
        summary: String,
        #[serde(serialize_with = "readable")]
        input: Value,
    },
    ToolResult {
        call: String,
        ok: bool,
        text: String,
        /// The agent gave the call up, and `text` says why.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        unfinished: bool,
    },
    /// A picture that a call gave the agent. `file` names it among the session's pictures.
    Picture {
        call: String,
        file: String,
    },
    /// A subagent begins to work, or takes its work up again.
    SubagentStart {
        /// The call that launched it, where that is known.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        call: Option<String>,
        /// Its kind or nickname. May be empty.
        #[serde(default)]
        name: String,
    },
    /// The report of a subagent that is done is its last reply.
    SubagentEnd {
        outcome: Outcome,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
    },
    FileDiff {
        call: String,
        path: String,
        diff: String,
    },
    PermissionRequest(Box<PermissionRequest>),
    Question {
        request: String,
        call: String,
        questions: Vec<Question>,
    },
    Plan {
        request: String,
        call: String,
        text: String,
    },
    PermissionAnswer(PermissionAnswer),
    /// An open tool call now waits until `expires_at`.
    RequestExtended {
        request: String,
        expires_at: Millis,
        by: String,
    },
    Message {
        message: String,
        from: String,
        /// The sender's [`Person::id`].
        #[serde(default, skip_serializing_if = "String::is_empty")]
        from_id: String,
        text: String,
    },
    MessageDelivered {
        message: String,
        /// It was put on the terminal for a person to read. The command has not received it.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        shown: bool,
    },
    MessageFailed {
        message: String,
        reason: String,
    },
    MessageWithdrawn {
        message: String,
    },
    Model {
        model: String,
    },
    /// The tokens of one model step. A session's total is their sum.
    Usage {
        input_tokens: i64,
        output_tokens: i64,
    },
    TurnEnd,
    /// Carries an `update` when no other event is stored with it. Views show nothing for it.
    SessionUpdate,
}

/// How a subagent's work has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Done,
    Failed,
    Stopped,
}

impl Outcome {
    pub fn label(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Failed => "failed",
            Self::Stopped => "stopped",
        }
    }
}

/// Writes an input that is nested too deeply as its JSON text, so that the event can always be read back.
fn readable<S: Serializer>(input: &Value, out: S) -> Result<S::Ok, S::Error> {
    fn fits(value: &Value, levels: usize) -> bool {
        match value {
            Value::Array(items) => levels > 0 && items.iter().all(|item| fits(item, levels - 1)),
            Value::Object(fields) => levels > 0 && fields.values().all(|field| fits(field, levels - 1)),
            _ => true,
        }
    }
    if fits(input, MAX_INPUT_DEPTH) { input.serialize(out) } else { out.collect_str(input) }
}

/// A styled range of a terminal line. Offsets count Unicode scalar values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub start: usize,
    pub end: usize,
    /// SGR parameters, such as `1;31` or `38;2;255;128;0`.
    pub sgr: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PermissionRequest {
    pub request: String,
    pub call: String,
    pub tool: String,
    pub summary: String,
    #[serde(serialize_with = "readable")]
    pub input: Value,
    pub action: Action,
    pub cwd: String,
    pub high_risk: bool,
    /// Why it is High risk.
    pub risks: Vec<String>,
    /// The rules that Always can make. The first is the narrow default.
    pub offers: Vec<Offer>,
    /// The index of the offer to suggest, because calls that it covers have been allowed several times.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggested: Option<usize>,
    /// The lowest level that would have passed the call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level: Option<Trust>,
    /// The parts of a command that need the answer, in order. A level or rule covers the rest.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<OpenPart>,
    /// When it is denied if nobody has answered.
    pub expires_at: Millis,
    /// How far `expires_at` can be moved. `None` if the agent's hook would give up first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_expires_at: Option<Millis>,
}

impl PermissionRequest {
    pub fn can_extend(&self) -> bool {
        self.max_expires_at.is_some_and(|latest| latest > self.expires_at)
    }
}

/// A range of a command that nothing passes. Offsets count Unicode scalar values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenPart {
    pub start: usize,
    pub end: usize,
    /// Such as "`npm test` runs the project's code". It quotes only text of the command.
    pub why: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub question: String,
    #[serde(default)]
    pub header: String,
    #[serde(default)]
    pub options: Vec<Choice>,
    /// Several options can be chosen. The answer joins their labels with `, `.
    #[serde(default)]
    pub multiple: bool,
    /// Set if the question is a field of a form, which takes only some answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<Field>,
}

impl Question {
    /// Fails if `answer` cannot answer this question.
    pub fn check(&self, answer: &str) -> anyhow::Result<()> {
        match &self.field {
            Some(field) => field.value(answer).map(drop),
            None if answer.trim().is_empty() => anyhow::bail!("an answer to a question cannot be empty"),
            None => Ok(()),
        }
    }

    /// From an agent's JSON with the same names. What is missing is empty, and one option can be chosen.
    pub fn read(asked: &Value) -> Self {
        let text = |value: &Value| text_of(value).to_owned();
        let choice =
            |option: &Value| Choice { label: text(&option["label"]), description: text(&option["description"]) };
        let options = items_of(&asked["options"]).iter().map(choice).collect();
        Self { question: text(&asked["question"]), header: text(&asked["header"]), options, ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub label: String,
    #[serde(default)]
    pub description: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PermissionAnswer {
    pub request: String,
    pub answer: Answer,
    /// A person's name, or `terminal` (the agent's own prompt), `rule` or `live`.
    pub by: String,
    /// The [`Person::id`], if a person answered through `live`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub by_id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// One text for each question.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<String>,
    /// The label of the rule that this answer made, or of the rule that answered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The level that this answer set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trust: Option<Trust>,
    /// Where that level holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<crate::rule::Scope>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Allow,
    Always,
    Deny,
    Timeout,
    Withdrawn,
}

impl Answer {
    pub fn allows(self) -> bool {
        matches!(self, Answer::Allow | Answer::Always)
    }

    pub fn past_tense(self) -> &'static str {
        match self {
            Answer::Allow => "allowed",
            Answer::Always => "always allowed",
            Answer::Deny => "denied",
            Answer::Timeout => "timed out",
            Answer::Withdrawn => "withdrawn",
        }
    }
}

impl PermissionAnswer {
    pub fn new(request: &str, answer: Answer, by: &str) -> Self {
        Self {
            request: request.into(),
            answer,
            by: by.into(),
            by_id: String::new(),
            reason: None,
            answers: Vec::new(),
            rule: None,
            trust: None,
            scope: None,
        }
    }

    pub fn given_by(request: &str, answer: Answer, person: &Person) -> Self {
        Self { by_id: person.id.clone(), ..Self::new(request, answer, &person.name) }
    }

    pub fn person(&self) -> Person {
        Person { id: self.by_id.clone(), name: self.by.clone() }
    }

    /// Closes a request that nobody is waiting on any more.
    pub fn withdrawn(request: &str, reason: &str) -> Self {
        Self { reason: Some(reason.into()), ..Self::new(request, Answer::Withdrawn, "live") }
    }
}

impl Body {
    /// The request id and call id, if this event waits for an answer.
    pub fn request(&self) -> Option<(&str, &str)> {
        match self {
            Body::PermissionRequest(asked) => Some((&asked.request, &asked.call)),
            Body::Question { request, call, .. } | Body::Plan { request, call, .. } => Some((request, call)),
            _ => None,
        }
    }
}

/// A bounded range of a session's log.
#[derive(Clone, Copy, Debug)]
pub enum Page {
    /// The events that follow this `seq`.
    After(i64),
    /// Up to `count` events just before this `seq`. `i64::MAX` gives the newest.
    Before { seq: i64, count: usize },
}

/// An event that is not stored yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NewEvent {
    pub at: Millis,
    /// Of a session's events with the same key, only the first is stored.
    pub key: Option<String>,
    pub content: Content,
}

impl NewEvent {
    pub fn new(body: Body) -> Self {
        Self { at: clock::now(), key: None, content: Content::new(body) }
    }

    pub fn notice(text: impl Into<String>) -> Self {
        Self::new(Body::Notice { text: text.into() })
    }

    pub fn alert(text: impl Into<String>) -> Self {
        let mut event = Self::notice(text);
        event.content.alert = true;
        event
    }

    /// The notice for a turn that has ended in an error.
    pub fn failure(text: impl Into<String>) -> Self {
        let text = text.into();
        let need = Need::of_failure(&text);
        Self::notice(crate::need::readable_error(&text)).needs(need)
    }

    pub fn needs(mut self, need: Need) -> Self {
        self.content.needs = Some(need);
        self
    }

    pub fn once(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }

    pub fn before(mut self, call: Option<String>) -> Self {
        self.content.before = call;
        self
    }

    pub fn subagent(mut self, subagent: Option<String>) -> Self {
        self.content.subagent = subagent;
        self
    }
}
