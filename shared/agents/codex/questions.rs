//! Codex's questions in a terminal session. Its own dialog shows them too, and the first answer wins.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use serde_json::{Value, json};

use super::server::Writer;
use super::{protocol, tools};
use crate::doorbell;
use crate::event::Answer;
use crate::gate::{self, Gate};
use crate::home::Home;
use crate::json::text_of;
use crate::keeper::Context;
use crate::store::Store;

#[derive(Default)]
pub struct Questions(Vec<Open>);

/// Dropping it withdraws the question, if it is still open.
struct Open {
    thread: String,
    request: Value,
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

impl Questions {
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
            abandoned: Arc::clone(&abandoned),
            home,
            session: session.clone(),
        });
        std::thread::spawn(move || {
            if let Err(error) = relay(&store, &session, abandoned, &request, &writer) {
                store.home().log(format_args!("session {session}: a question stays in Codex's terminal: {error:#}"));
            }
        });
        Ok(())
    }

    /// Withdraws the questions of a thread whose turn has ended.
    pub fn abandon(&mut self, thread: &str) {
        self.0.retain(|open| open.thread != thread);
    }
}

fn relay(store: &Store, session: &str, abandoned: Arc<AtomicBool>, request: &Value, writer: &Writer) -> Result<()> {
    let params = &request["params"];
    let mut gate = Gate::new(store, session)?;
    gate.abandoned = abandoned;
    let call = protocol::question_call(params, Path::new(&gate.session().cwd));
    let given = gate.ask_questions(&call, tools::questions(params))?;
    if given.answer == Answer::Withdrawn {
        return Ok(());
    }
    // The server ignores this if the terminal has answered.
    writer
        .send(&json!({"id": request["id"], "result": protocol::answers(params, &given.answers, &gate::denial(&given))}))
}
