//! Cursor's CLI: over ACP when headless, and otherwise a recorded terminal. Written from its documentation.

mod conversations;

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::acp::{self, Dialect, OwnRequest};
use super::headless::{Conversation, Harness, Run, Verdict};
use super::{Agent, Capabilities, Grammar, Launch, Parser, Profile, Purpose, Support};
use crate::continuation::{Continuation, Wanted};
use live_capture::Imported;
use live_model::call::Call;
use live_model::conversation::Conversation as Saved;
use live_model::event::{Choice, Question};
use live_model::json::{items_of, text_of};
use live_session::keeper::Driver;
use live_store::Gating;

pub struct Cursor;

impl Agent for Cursor {
    fn profile(&self) -> &'static Profile {
        &Profile {
            name: "cursor-agent",
            label: "Cursor",
            commands: &["cursor-agent"],
            terminal: Capabilities {
                plan: Support::Yes(""),
                resume: Support::Partly("recorded as a terminal"),
                ..acp::IN_TERMINAL
            },
        }
    }

    fn purpose(&self, args: &[String]) -> Purpose {
        acp::purpose(args, &["login", "logout", "status", "update", "mcp", "models"])
    }

    fn shared_options(&self) -> &'static str {
        "model plan trust worktree"
    }

    fn wire(&self, launch: &mut Launch) -> Result<Box<dyn Driver>> {
        acp::wire_terminal(launch, "--resume", "--mode=plan")
    }

    fn import(&self, conversation: &str, _account: Option<&Path>) -> Result<Option<Imported>> {
        Ok(conversations::import(conversation))
    }

    fn conversations(&self, cwd: &Path, _account: Option<&Path>) -> Result<Vec<Saved>> {
        Ok(conversations::list(cwd))
    }

    fn resumes_headless(&self, conversation: &str) -> bool {
        !conversations::began_in_terminal(conversation)
    }

    fn continuation(&self, args: &[String]) -> Option<Continuation> {
        let args = Grammar { with_value: "resume", ..Grammar::of(Parser::Clap) }.parse(args);
        let last = || Some(Wanted::Last(conversations::last_in(&std::env::current_dir().ok()?)?));
        // Each of these chooses the folder whose chats count.
        if args.has("workspace worktree -w") {
            return None;
        }
        if args.words == ["resume"] {
            return Some(Continuation::new(last()?, [0]));
        }
        let flag = args.flag("resume continue")?;
        let wanted = if flag.name == "continue" { last()? } else { Wanted::Id(flag.value.clone()?) };
        Some(Continuation::new(wanted, flag.words.clone()))
    }

    fn headless(&self) -> Option<&'static dyn Harness> {
        Some(&Cursor)
    }
}

impl Harness for Cursor {
    fn capabilities(&self) -> &'static Capabilities {
        &Capabilities {
            approvals: Support::Partly("the commands outside its allowlist, questions and plans"),
            plan: Support::Yes(""),
            gaps: &[
                "it is reported to edit without asking, and no flag changes that",
                "it is reported to save a switch of model as its own default",
                "it is reported not to load a chat that began in its terminal",
            ],
            ..acp::HEADLESS
        }
    }

    fn prepare(&self, launch: &mut Launch) -> Result<Box<dyn Conversation>> {
        if launch.gating == Gating::Every {
            launch.leave_ungated("cursor-agent cannot be made to ask about every call, so this session is not gated");
        }
        acp::enter_with(launch, &["acp"]);
        let dialect = Dialect {
            asking_mode: Some("agent"),
            // Emulation would not hold back edits that it never asks about.
            plan_mode: Some("plan"),
            complete,
            own_requests: &[PLAN, QUESTIONS],
            completes_refused_calls: true,
            sign_in: Some("cursor-agent login"),
            ..Dialect::KNOWN
        };
        Ok(dialect.conversation())
    }
}

/// Cursor gives a result only as raw output, and calls one that failed `completed`.
fn complete(fields: &Value, _cwd: &Path) -> Option<Value> {
    let output = &fields["rawOutput"];
    let texts: Vec<_> =
        ["content", "stdout", "stderr", "error"].iter().filter_map(|name| output[name].as_str()).collect();
    let content = [json!({"type": "content", "content": {"type": "text", "text": texts.concat()}})];
    let status = output["error"].is_string().then_some("failed");
    (!texts.is_empty()).then(|| json!({"content": content, "status": status}))
}

/// Were it refused, Cursor would take its plan as approved.
const PLAN: OwnRequest = OwnRequest {
    method: "cursor/create_plan",
    ask: |run, call, request| run.ask_plan(call, text_of(&request["params"]["plan"]).into(), request),
    result: |_, verdict| match verdict {
        Verdict::Allowed { .. } => json!({"outcome": {"outcome": "accepted"}}),
        Verdict::Denied { why, .. } => json!({"outcome": {"outcome": "rejected", "reason": why}}),
        Verdict::Withdrawn => json!({"outcome": {"outcome": "cancelled"}}),
    },
    is_plan: true,
};

const QUESTIONS: OwnRequest =
    OwnRequest { method: "cursor/ask_question", ask: ask_questions, result: answers, is_plan: false };

fn ask_questions(run: &mut Run, call: Call, request: Value) {
    let choice = |option: &Value| Choice { label: text_of(&option["label"]).into(), description: String::new() };
    let question = |asked: &Value| Question {
        question: text_of(&asked["prompt"]).into(),
        header: text_of(&request["params"]["title"]).into(),
        options: items_of(&asked["options"]).iter().map(choice).collect(),
        multiple: asked["allowMultiple"] == true,
        field: None,
    };
    let questions = items_of(&request["params"]["questions"]).iter().map(question).collect();
    run.ask_questions(call, questions, request);
}

fn answers(params: &Value, verdict: &Verdict) -> Value {
    let outcome = match verdict {
        Verdict::Allowed { answers, .. } => {
            let picked = items_of(&params["questions"]).iter().zip(answers).map(|(asked, answer)| pick(asked, answer));
            match picked.collect::<Option<Vec<_>>>() {
                Some(picked) => json!({"outcome": "answered", "answers": picked}),
                // An answer in the user's own words has no other field.
                None => json!({"outcome": "skipped", "reason": format!("The user answered: {}", answers.join("; "))}),
            }
        }
        Verdict::Denied { why, .. } => json!({"outcome": "skipped", "reason": why}),
        Verdict::Withdrawn => json!({"outcome": "cancelled"}),
    };
    json!({"outcome": outcome})
}

/// The options that an answer names, if it says nothing else.
fn pick(asked: &Value, answer: &str) -> Option<Value> {
    let id = |label: &str| Some(&items_of(&asked["options"]).iter().find(|option| option["label"] == label)?["id"]);
    let ids: Vec<_> = id(answer).map(|id| vec![id]).or_else(|| answer.split(", ").map(id).collect())?;
    Some(json!({"questionId": asked["id"], "selectedOptionIds": ids}))
}
