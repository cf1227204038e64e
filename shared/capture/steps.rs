//! Recording an agent whose transcript has one JSON line for each step, and names each call before any hook does.
//!
//! The agent's module gives a [`Format`]. Its hooks, its gate, its keeper and an import all work on a [`Steps`].

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde_json::Value;

use crate::follower::{self, Follower, Stateless};
use crate::hook::contains_typed;
use crate::open_calls::{self, OpenCall};
use crate::{Hook, Imported, SessionLog, saved};
use live_model::call::{self, Call};
use live_model::clock::Millis;
use live_model::event::{Answer, Body, NewEvent, Outcome};
use live_model::{json, subagent};
use live_os::lock::Lock;
use live_store::{CONVERSATION, Change, Store, TRANSCRIPT};

/// A note named by this and a path marks a transcript that this run follows.
const FOLLOWED: &str = "run:followed:";
/// A note named by this and a call's id names the subagent that the call has started.
const LAUNCHED: &str = "run:launched:";
/// The messages with which a hook has started another turn. They come back as its prompt.
const CARRIED: &str = "run:carried";
const LOCK_TIMEOUT: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(5);
/// How long a gate waits for the transcript to name its call, and how much of that for the very same input.
const CALL_TIMEOUT: Duration = Duration::from_secs(15);
const EXACT_CALL_TIMEOUT: Duration = Duration::from_secs(1);

pub struct Format {
    /// The call of a tool with an input, in a folder. It has no id yet.
    pub call: fn(&str, &Value, &Path) -> Call,
    pub read_line: fn(&mut Steps, &Value),
}

/// The changes that one hook, or one read of a transcript, makes to a session.
pub struct Steps<'a> {
    pub log: SessionLog<'a>,
    pub cwd: PathBuf,
    pub changes: Vec<Change>,
    /// The open calls with their inputs, as they are after `changes`.
    pub open: Vec<OpenCall<Value>>,
    /// A protocol records the main agent's turns and words, so the transcript adds only calls and subagents.
    pub is_headless: bool,
    /// The transcript that is being read, and the offset of its current line.
    pub place: (PathBuf, u64),
    /// The notes that its earlier lines have set or removed.
    noted: HashMap<String, Option<String>>,
    format: &'static Format,
    /// In an import, the time of the line that is being read.
    at: Option<Millis>,
}

impl Format {
    pub fn steps<'a>(&'static self, log: SessionLog<'a>) -> Steps<'a> {
        let session = log.store.and_then(|store| store.session(log.session).ok());
        let (cwd, is_headless) = session.map(|session| (session.cwd.into(), session.headless)).unwrap_or_default();
        let (changes, place, noted) = Default::default();
        Steps { log, cwd, changes, open: open_calls::all(log), is_headless, place, noted, format: self, at: None }
    }

    /// Records what is new in the transcripts. Hooks do this first, which keeps events in order.
    pub fn catch_up(&'static self, store: &Store, session: &str) -> Result<()> {
        let log = SessionLog::new(store, session);
        for (name, _) in log.notes(FOLLOWED) {
            let open = || Follower::<Stateless>::open(log, Path::new(&name[FOLLOWED.len()..]));
            if open().is_at_end() {
                continue;
            }
            let _reading = Lock::take(&store.home().session_dir(session).join("transcript.lock"), LOCK_TIMEOUT);
            follower::record(store, session, self.steps(log).read(open()))?;
        }
        Ok(())
    }

    /// Catches up until `is_there` is true, since an agent writes its transcript a moment after the fact.
    pub fn await_line(&'static self, log: SessionLog, timeout: Duration, mut is_there: impl FnMut() -> bool) -> bool {
        let (started, Some(store)) = (Instant::now(), log.store) else { return false };
        loop {
            if let Err(error) = self.catch_up(store, log.session) {
                store.home().log(format_args!("cannot follow a transcript: {error:#}"));
                return is_there();
            }
            let is_there = is_there();
            if is_there || started.elapsed() >= timeout {
                return is_there;
            }
            std::thread::sleep(POLL);
        }
    }

    /// The [`Steps`] of a hook, after what the transcripts hold.
    pub fn begin<'a>(&'static self, hook: &Hook<'a>) -> Steps<'a> {
        self.await_line(hook.log(), Duration::ZERO, || true);
        let mut steps = self.steps(hook.log());
        steps.cwd = hook.payload["cwd"].as_str().map_or(steps.cwd, Into::into);
        steps
    }

    /// The open call that a hook without ids is about: one that `fits`, and that has had no request.
    /// Another hook may have changed its input, so one with a different input does in the end.
    pub fn identify(
        &'static self,
        hook: &Hook,
        input: &Value,
        fits: &dyn Fn(&OpenCall<Value>) -> bool,
    ) -> Result<Call> {
        let (log, started, mut found) = (hook.log(), Instant::now(), None);
        let is_new = |id: &str| {
            log.store.is_some_and(|store| store.asked_about(log.session, id).is_ok_and(|had| had.is_empty()))
        };
        self.await_line(log, CALL_TIMEOUT, || {
            let fitting = open_calls::all(log).into_iter().filter(|open| fits(open) && is_new(&open.id));
            found = fitting.min_by_key(|open| !is_same(&open.detail, input));
            found.as_ref().is_some_and(|open| is_same(&open.detail, input) || started.elapsed() > EXACT_CALL_TIMEOUT)
        });
        let Some(OpenCall { id, tool, subagent, .. }) = found else { bail!("the agent's transcript lacks this call") };
        Ok(Call { id, subagent, ..(self.call)(&tool, input, Path::new(hook.text("cwd"))) })
    }

    /// The turns of a transcript whose conversation was begun in `cwd`.
    pub fn import(&'static self, path: &Path, cwd: PathBuf) -> Imported {
        let steps = Steps { cwd: cwd.clone(), at: Some(0), ..self.steps(SessionLog { store: None, session: "" }) };
        let mut changes = steps.read(Follower::new(path));
        changes.retain(|change| !matches!(change, Change::Event(event) if matches!(event.content.body, Body::TurnEnd)));
        Imported { cwd, changes: saved::turns(changes) }
    }
}

/// Whether two inputs are equal, where one may have `1.0` for the other's `1`.
pub fn is_same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(one), Value::Number(other)) => one.as_f64() == other.as_f64(),
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| is_same(one, other))
        }
        (Value::Object(one), Value::Object(fields)) => {
            one.len() == fields.len() && one.iter().all(|(name, value)| is_same(value, &other[name]))
        }
        _ => one == other,
    }
}

impl Steps<'_> {
    fn read(mut self, mut follower: Follower<Stateless>) -> Vec<Change> {
        self.place.0 = follower.path().into();
        follower.read(|_, line, changes| {
            self.place.1 = line.offset;
            let line = json::parse(line.bytes)?;
            self.at = self.at.map(|before| saved::timestamp(&line).unwrap_or(before));
            (self.format.read_line)(&mut self, &line);
            for change in &self.changes {
                if let Change::Note { name, value } = change {
                    self.noted.insert(name.clone(), value.clone());
                }
            }
            changes.extend(saved::dated(self.at, std::mem::take(&mut self.changes)));
            Ok(())
        })
    }

    pub fn is_import(&self) -> bool {
        self.at.is_some()
    }

    pub fn add(&mut self, event: NewEvent) {
        self.changes.push(event.into());
    }

    /// Adds a reply or thinking, unless it is blank.
    pub fn say(&mut self, body: fn(String) -> Body, text: &str, key: String, subagent: Option<String>) {
        if !text.trim().is_empty() {
            self.add(NewEvent::new(body(text.trim().into())).once(key).subagent(subagent));
        }
    }

    /// A note, as it is after `changes`.
    pub fn note(&self, wanted: &str) -> Option<String> {
        let newest = self.changes.iter().rev().find_map(|change| match change {
            Change::Note { name, value } if name == wanted => Some(value.clone()),
            _ => None,
        });
        newest.or_else(|| self.noted.get(wanted).cloned()).unwrap_or_else(|| self.log.note(wanted))
    }

    /// Follows a transcript from its end, unless this run follows it already.
    pub fn follow(&mut self, path: &Path) {
        let name = format!("{FOLLOWED}{}", path.display());
        if self.note(&name).is_none() {
            let cursor = Follower::open(self.log, path).start_at_end(Stateless {});
            self.changes.extend([cursor, Change::note(name, "")]);
        }
        self.changes.push(Change::note(TRANSCRIPT, path.to_string_lossy()));
    }

    /// Notes the conversation that the agent is in, with the earlier turns of one that is new to the session.
    pub fn enter_conversation(&mut self, hook: &Hook, id: &str, path: &Path) {
        let import = |_: &str| path.is_file().then(|| self.format.import(path, self.cwd.clone()));
        let earlier = saved::earlier_turns_of(hook, id, import);
        self.changes.push(Change::note(CONVERSATION, id));
        self.changes.extend(earlier);
    }

    /// What the agent got in the user's name: the receipt of a message, or else a prompt.
    pub fn prompt(&mut self, text: &str, key: Option<String>) {
        let sent = self.log.store.and_then(|store| store.sent_messages(self.log.session).ok()).unwrap_or_default();
        if let Some(message) = sent.iter().find(|message| contains_typed(&message.signed(), text)) {
            self.add(message.delivered());
        } else if self.note(CARRIED).is_some_and(|carried| contains_typed(&carried, text)) {
            self.changes.push(Change::forget(CARRIED));
        } else {
            self.add(NewEvent { key, ..NewEvent::new(Body::Prompt { text: text.into() }) });
        }
        self.changes.push(Change::Working(true));
    }

    /// Takes the queued messages, for a hook whose reply starts another turn with them.
    pub fn carry_messages(&mut self, hook: &Hook) -> Option<String> {
        let text = Some(hook.take_messages(&mut self.changes).join("\n\n")).filter(|text| !text.is_empty())?;
        self.changes.extend([Change::note(CARRIED, &text), Change::Working(true)]);
        Some(text)
    }

    pub fn call(&self, id: &str, tool: &str, input: &Value, subagent: Option<String>) -> Call {
        Call { id: id.into(), subagent, ..(self.format.call)(tool, input, &self.cwd) }
    }

    pub fn open_call(&self, id: &str) -> Option<Call> {
        let open = self.open.iter().find(|open| open.id == id)?;
        Some(self.call(id, &open.tool, &open.detail, open.subagent.clone()))
    }

    /// Records a call, and opens it unless it has ended.
    pub fn begin_call(&mut self, call: &Call) {
        self.add(call.event());
        if !self.open.iter().any(|open| open.id == call.id) && !self.log.has_key(&format!("result:{}", call.id)) {
            let open = OpenCall::new(call, call.input.clone());
            self.changes.push(open.save());
            self.open.push(open);
        }
    }

    pub fn end_call(&mut self, call: &Call, ok: bool, output: &str) {
        self.add(call::result(&call.id, ok, output).subagent(call.subagent.clone()));
        self.close(&call.id, ok);
    }

    /// Settles the call's request, if the person has answered the agent's own dialog first.
    pub fn answered(&mut self, call: &str, allowed: bool, answers: Vec<String>) {
        let answer = if allowed { Answer::Allow } else { Answer::Deny };
        self.changes.push(Change::AnsweredInTerminal { call: call.into(), answer, answers });
    }

    fn close(&mut self, id: &str, ok: bool) {
        self.open.retain(|open| open.id != id);
        let launched = format!("{LAUNCHED}{id}");
        if let Some(subagent) = self.note(&launched) {
            self.changes.push(Change::forget(launched));
            if !ok {
                self.end_subagent(&subagent, Outcome::Stopped, None);
            }
        }
        self.changes.push(open_calls::close(id));
    }

    /// Closes the calls and requests of the main agent, or of one subagent.
    fn abandon(&mut self, subagent: Option<&str>, reason: &str) {
        self.changes.push(Change::Abandoned { subagent: subagent.map(Into::into), reason: reason.into() });
        while let Some(open) = self.open.iter().find(|open| open.subagent.as_deref() == subagent) {
            let id = open.id.clone();
            self.add(call::unfinished(&id, reason).subagent(subagent.map(Into::into)));
            self.close(&id, false);
        }
    }

    /// The subagent ends too if `call`, which has started it, fails or is abandoned.
    pub fn start_subagent(&mut self, id: &str, call: Option<&str>, name: &str, task: &str) {
        self.add(subagent::start(id, call, name, task));
        let open = call.filter(|call| self.open.iter().any(|open| open.id == *call));
        self.changes.extend(open.map(|call| Change::note(format!("{LAUNCHED}{call}"), id)));
    }

    pub fn end_subagent(&mut self, id: &str, outcome: Outcome, reason: Option<&str>) {
        self.abandon(Some(id), "the subagent ended");
        self.add(subagent::end(id, outcome, reason));
    }

    /// `key` makes a second report of the same end harmless.
    pub fn end_turn(&mut self, reason: &str, key: String) {
        self.abandon(None, reason);
        if !self.is_headless {
            self.add(NewEvent::new(Body::TurnEnd).once(key));
            self.changes.push(Change::Working(false));
        }
    }

    pub fn interrupt_turn(&mut self, key: String) {
        if !self.is_headless {
            self.add(NewEvent::notice("The turn was interrupted").once(format!("interrupted:{key}")));
        }
        self.end_turn("the turn was interrupted", key);
    }
}
