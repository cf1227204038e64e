//! Codex's questions and network prompts in a terminal session. Its own dialog shows them too, and the first
//! answer wins.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use serde_json::{Value, json};

use super::server::Writer;
use super::{approvals, late, protocol};
use crate::headless::Verdict;
use live_capture::codex::tools;
use live_model::event::Answer;
use live_model::json::text_of;
use live_model::text;
use live_os::doorbell;
use live_os::home::Home;
use live_session::gate::{self, Gate};
use live_session::keeper::Context;
use live_store::{Gating, Store};

#[derive(Default)]
pub struct Dialogs(Vec<Open>);

/// Dropping it withdraws the request, if it is still open.
struct Open {
    thread: String,
    request: Value,
    is_question: bool,
    abandoned: Arc<AtomicBool>,
    home: Home,
    session: String,
}

impl Drop for Open {
    fn drop(&mut self) {
        self.abandoned.store(true, Ordering::Relaxed);
        doorbell::ring(&self.home, [self.session.as_str()]);
    }
}

impl Dialogs {
    pub fn ask(&mut self, context: &Context, request: &Value, writer: Writer) -> Result<()> {
        // The server repeats its open requests to a client that subscribes again.
        if self.0.iter().any(|open| open.request == request["id"]) {
            return Ok(());
        }
        let (home, session) = (context.store.home().clone(), context.session.clone());
        let (store, abandoned, request) = (Store::open(&home)?, Arc::<AtomicBool>::default(), request.clone());
        self.0.push(Open {
            thread: text_of(&request["params"]["threadId"]).into(),
            request: request["id"].clone(),
            is_question: request["method"] == protocol::QUESTIONS,
            abandoned: Arc::clone(&abandoned),
            home,
            session: session.clone(),
        });
        std::thread::spawn(move || {
            if let Err(error) = relay(&store, &session, abandoned, &request, &writer) {
                store.home().log(format_args!("session {session}: a dialog stays in Codex's terminal: {error:#}"));
            }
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

fn relay(store: &Store, session: &str, abandoned: Arc<AtomicBool>, request: &Value, writer: &Writer) -> Result<()> {
    let mut gate = Gate::new(store, session)?;
    gate.abandoned = abandoned;
    let result = match gate.session().gating {
        _ if request["method"] == protocol::QUESTIONS => ask_questions(&gate, &request["params"])?,
        Gating::Off => None,
        _ => ask_permission(store, &gate, request)?,
    };
    // The server ignores this if the terminal has answered.
    result.map_or(Ok(()), |result| writer.send(&json!({"id": request["id"], "result": result})))
}

fn ask_questions(gate: &Gate, params: &Value) -> Result<Option<Value>> {
    let call = protocol::question_call(params, Path::new(&gate.session().cwd));
    let given = gate.ask_questions(&call, tools::questions(params))?;
    Ok((given.answer != Answer::Withdrawn).then(|| protocol::answers(params, &given.answers, &gate::denial(&given))))
}

fn ask_permission(store: &Store, gate: &Gate, request: &Value) -> Result<Option<Value>> {
    let (params, session) = (&request["params"], gate.session());
    let cwd = Path::new(params["cwd"].as_str().unwrap_or(&session.cwd));
    // A call of its own, since a command that the terminal allows runs with this request withdrawn.
    let Some(call) = approvals::command(&text::new_id(), params, cwd) else { return Ok(None) };
    let verdict = Verdict::of(gate.ask(&call, Vec::new()));
    store.record(&session.id, vec![approvals::result(&call, &verdict).into()])?;
    // A refusal has no field for a reason.
    if let Verdict::Denied { why, explained: true } = &verdict {
        late::tell(store, &session.id, &call, why)?;
    }
    Ok((verdict != Verdict::Withdrawn).then(|| approvals::response(request, &verdict)))
}
