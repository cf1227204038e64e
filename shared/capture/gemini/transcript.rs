//! Gemini's transcript: the source of call ids, replies, thinking, usage, refused calls and Esc.
//!
//! Hooks catch up with it before they record, which keeps events in order. A message is appended
//! again whenever it changes, so every event from here has a key.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::tools::{self, ToolUse};
use super::turn;
use crate::SessionLog;
use crate::follower::{self, Follower};
use crate::open_calls::input_digest;
use live_model::call;
use live_model::event::{Answer, Body, NewEvent};
use live_model::json::{self, items_of, text_of};
use live_model::meter::ContextUse;
use live_model::update::Update;
use live_os::lock::Lock;
use live_store::{Change, Store, TRANSCRIPT};

/// The reply that Gemini itself writes for the model after Esc.
pub(super) const FILLER: &str = "[The previous response was interrupted before it completed.]";
const LOCK_TIMEOUT: Duration = Duration::from_secs(1);

/// What the parser carries from one line to the next.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// Older messages are history that a resumed conversation brought with it.
    since: String,
    /// The calls of the newest model step that have not ended.
    pub scheduled: Vec<Scheduled>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Scheduled {
    pub id: String,
    pub tool: String,
    pub digest: String,
}

/// Starts to follow the file that a hook names, unless it is followed already.
pub fn attach(log: SessionLog, named: &Path, now: &str) -> Vec<Change> {
    let path = original(named).unwrap_or_else(|| named.to_owned());
    if path.as_os_str().is_empty() || open(log).is_some_and(|follower| follower.path() == path) {
        return Vec::new();
    }
    let cursor = Follower::open(log, &path).start_at_end(Progress { since: now.into(), scheduled: Vec::new() });
    vec![Change::note(TRANSCRIPT, path.to_string_lossy()), cursor]
}

fn open(log: SessionLog) -> Option<Follower<Progress>> {
    Some(Follower::open(log, Path::new(&log.note(TRANSCRIPT)?))).filter(|follower| !follower.is_new())
}

/// After a resume, hooks name a new `session-TIME-ID.jsonl`, but Gemini keeps writing to the original file.
fn original(named: &Path) -> Option<PathBuf> {
    let ending = format!("-{}", named.file_name()?.to_str()?.rsplit_once('-')?.1);
    let siblings = std::fs::read_dir(named.parent().filter(|_| !named.exists())?).ok()?.flatten();
    siblings.map(|entry| entry.path()).filter(|path| path.to_string_lossy().ends_with(&ending)).min()
}

/// Records what is new. Gives `None` if there is no transcript that can be followed.
pub fn catch_up(store: &Store, session: &str) -> Result<Option<Progress>> {
    let log = SessionLog::new(store, session);
    // Older versions keep one JSON value, which they rewrite each time.
    let has_lines = |path: &Path| path.extension().is_some_and(|found| found == "jsonl") && path.exists();
    match open(log).filter(|follower| has_lines(follower.path())) {
        Some(follower) if !follower.is_at_end() => {}
        unchanged => return Ok(unchanged.map(|follower| follower.state().clone())),
    }
    // The lock keeps events in order. Without it, their keys still prevent duplicates.
    let _reading = Lock::take(&store.home().session_dir(session).join("transcript.lock"), LOCK_TIMEOUT);
    let Some(mut follower) = open(log) else { return Ok(None) };
    let cwd = PathBuf::from(store.session(session)?.cwd);
    let changes = follower.read(|progress, line, changes| {
        Reader { log, cwd: &cwd, progress, changes }.message(&json::parse(line.bytes)?);
        Ok(())
    });
    follower::record(store, session, changes)?;
    Ok(Some(follower.state().clone()))
}

struct Reader<'a> {
    log: SessionLog<'a>,
    cwd: &'a Path,
    progress: &'a mut Progress,
    changes: &'a mut Vec<Change>,
}

impl Reader<'_> {
    fn add(&mut self, body: Body, key: String) {
        self.changes.push(NewEvent::new(body).once(key).into());
    }

    fn message(&mut self, message: &Value) {
        let (id, content) = (text_of(&message["id"]), tools::content_text(&message["content"]));
        if text_of(&message["timestamp"]) < self.progress.since.as_str() {
            return;
        }
        match text_of(&message["type"]) {
            "gemini" => self.step(id, message, content),
            // Other errors are about a slash command or a setting.
            "error" if content.starts_with("[API Error") || self.log.is_in_turn() => {
                self.changes.push(NewEvent::failure(content).once(format!("notice:{id}")).into());
            }
            "error" => self.add(Body::Notice { text: content }, format!("notice:{id}")),
            // No hook reports Esc.
            "info" if content == "Request cancelled." && !self.log.has_key(&format!("notice:{id}")) => {
                self.add(Body::Notice { text: "The turn was interrupted".into() }, format!("notice:{id}"));
                self.changes.extend(turn::end(self.log, "the turn was interrupted"));
            }
            _ => {}
        }
    }

    fn step(&mut self, id: &str, step: &Value, reply: String) {
        if let Some(model) = step["model"].as_str() {
            self.add(Body::Model { model: model.into() }, format!("model:{id}"));
        }
        for (index, thought) in items_of(&step["thoughts"]).iter().enumerate() {
            let thought = format!("{}\n\n{}", text_of(&thought["subject"]), text_of(&thought["description"]));
            self.add(Body::Thinking { text: thought.trim().into() }, format!("thinking:{id}:{index}"));
        }
        if !reply.trim().is_empty() && reply != FILLER {
            self.add(Body::Reply { text: reply }, format!("reply:{id}"));
        }
        if let Some(input_tokens) = step["tokens"]["input"].as_i64() {
            let output_tokens = ["output", "thoughts"]
                .iter()
                .filter_map(|kind| step["tokens"][kind].as_i64())
                .fold(0, i64::saturating_add);
            self.add(Body::Usage { input_tokens, output_tokens }, format!("usage:{id}"));
            let context = ContextUse::new(step["tokens"]["total"].as_i64(), None).map(Some);
            self.changes.push(Update { context, ..Update::default() }.into());
        }
        self.progress.scheduled.clear();
        for call in items_of(&step["toolCalls"]) {
            let (id, tool) = (text_of(&call["id"]).to_owned(), text_of(&call["name"]).to_owned());
            match text_of(&call["status"]) {
                "success" | "error" | "cancelled" => self.ended(id, tool, call),
                _ => self.progress.scheduled.push(Scheduled { id, tool, digest: input_digest(&call["args"]) }),
            }
        }
    }

    /// A call that was invalid, refused or cancelled has no `AfterTool`, and perhaps no hook at all.
    fn ended(&mut self, id: String, tool: String, call: &Value) {
        let succeeded = call["status"] == "success";
        if succeeded || self.log.has_key(&format!("result:{id}")) {
            return;
        }
        if call["status"] == "cancelled" && turn::dialogs(self.log).iter().any(|dialog| dialog.id == id) {
            self.changes.push(Change::AnsweredInTerminal {
                call: id.clone(),
                answer: Answer::Deny,
                answers: Vec::new(),
            });
        }
        let response = &call["result"][0]["functionResponse"]["response"];
        let why = response["error"].as_str().or(response["output"].as_str()).unwrap_or(text_of(&call["status"]));
        let ended = ToolUse { id, tool, input: call["args"].clone(), cwd: self.cwd.into(), subagent: None };
        self.changes.extend([ended.call().event().into(), call::result(&ended.id, false, why).into()]);
        self.changes.extend(turn::call_closed(&ended.id));
    }
}
