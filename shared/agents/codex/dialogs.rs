//! Codex's questions, forms and network prompts in a terminal session. Its own dialog shows them too, and the
//! first answer wins.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::server::Writer;
use super::{approvals, late, protocol};
use crate::headless::Verdict;
use live_capture::codex::tools;
use live_model::call::Call;
use live_model::event::{Answer, PermissionAnswer};
use live_model::json::text_of;
use live_model::text;
use live_session::gate::{self, Ask, BackgroundAsk};
use live_session::keeper::Context;
use live_store::{Gating, Store};

#[derive(Default)]
pub struct Dialogs(Vec<Open>);

/// Dropping it withdraws the request, if it is still open.
struct Open {
    thread: String,
    request: Value,
    is_question: bool,
    _waiting: BackgroundAsk,
}

impl Dialogs {
    pub fn ask(&mut self, context: &Context, request: &Value, writer: Writer) -> Result<()> {
        // The server repeats its open requests to a client that subscribes again.
        if self.0.iter().any(|open| open.request == request["id"]) {
            return Ok(());
        }
        let (session, params) = (context.store.session(&context.session)?, &request["params"]);
        let (cwd, is_question) =
            (Path::new(params["cwd"].as_str().unwrap_or(&session.cwd)), request["method"] == protocol::QUESTIONS);
        let form = protocol::form(request);
        let asked = match session.wired_gating {
            _ if request["method"] == protocol::ELICITATION => {
                form.map(|form| (form.call(cwd, None), Ask::Questions(form.questions())))
            }
            _ if is_question => Some((protocol::question_call(params, cwd), Ask::Questions(tools::questions(params)))),
            Gating::Off => None,
            // A call of its own, since a command that the terminal allows runs with this request withdrawn.
            _ => approvals::command(&text::new_id(), params, cwd).map(|call| (call, Ask::default())),
        };
        let Some((call, ask)) = asked else { return Ok(()) };
        let home = context.store.home();
        let reply = Reply {
            store: Store::open(home)?,
            session: session.id,
            call: call.clone(),
            request: request.clone(),
            writer,
        };
        let done = move |answer| {
            if let Err(error) = reply.send(answer) {
                let session = &reply.session;
                reply
                    .store
                    .home()
                    .log(format_args!("session {session}: a dialog stays in Codex's terminal: {error:#}"));
            }
        };
        self.0.push(Open {
            thread: text_of(&params["threadId"]).into(),
            request: request["id"].clone(),
            is_question,
            _waiting: BackgroundAsk::start(home, &context.session, call, ask, done)?,
        });
        Ok(())
    }

    /// Withdraws a prompt that the terminal has answered. A question stays until a hook brings its answer.
    pub fn resolved(&mut self, request: &Value) {
        self.0.retain(|open| open.is_question || open.request != *request);
    }

    /// Withdraws the requests of a thread whose turn has ended.
    pub fn abandon(&mut self, thread: &str) {
        self.0.retain(|open| open.thread != thread);
    }
}

/// What it takes to answer one request of the server.
struct Reply {
    store: Store,
    session: String,
    call: Call,
    request: Value,
    writer: Writer,
}

impl Reply {
    fn send(&self, answer: Result<PermissionAnswer>) -> Result<()> {
        let result = if self.request["method"] == protocol::QUESTIONS {
            let (given, params) = (answer?, &self.request["params"]);
            (given.answer != Answer::Withdrawn)
                .then(|| protocol::answers(params, &given.answers, &gate::denial(&given)))
        } else if let Some(form) = protocol::form(&self.request) {
            // If the gate has failed, the form stays in the terminal.
            let verdict = Verdict::of(Ok(answer?));
            let (reply, result) = form.reply(&self.call, verdict.ending());
            self.store.record(&self.session, vec![result.into()])?;
            (verdict != Verdict::Withdrawn).then_some(reply)
        } else {
            let verdict = Verdict::of(answer);
            self.store.record(&self.session, vec![approvals::result(&self.call, &verdict).into()])?;
            // A refusal has no field for a reason.
            if let Verdict::Denied { why, explained: true } = &verdict {
                late::tell(&self.store, &self.session, &self.call, why)?;
            }
            (verdict != Verdict::Withdrawn).then(|| approvals::response(&self.request, &verdict))
        };
        // The server ignores this if the terminal has answered.
        result.map_or(Ok(()), |result| self.writer.send(&json!({"id": self.request["id"], "result": result})))
    }
}
