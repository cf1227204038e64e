//! The keeper's side of an agent that runs in its own terminal, with our plugin.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};

use super::gate::TURN_ENDS;
use super::{Link, Recorder, Tools};
use crate::{Agent, Launch, interrupt};
use live_model::event::{Body, NewEvent};
use live_model::json::text_of;
use live_model::need::Need;
use live_model::session::GateDoubt;
use live_model::slash::Invocation;
use live_model::update::Update;
use live_os::checkpoint;
use live_os::sync::locked;
use live_session::keeper::{Context, Delivery, Driver, Hold};
use live_store::{CONVERSATION, Change, Gating, Message, Store};

/// How long the agent may be without the plugin, as it starts or reloads, before the owner is told.
const ABSENCE_TIMEOUT: Duration = Duration::from_secs(20);

pub struct PluginDriver {
    link: Option<Link>,
    /// Until it is handed to the link's threads.
    listener: Option<Listener>,
    shown: Arc<Shown>,
    absent_since: Option<Instant>,
    has_reported_absence: bool,
    pub can_switch_model: bool,
    pub can_plan: bool,
    /// What it means for this agent's calls that the plugin is missing.
    without_plugin: &'static str,
}

/// What the plugin has last said of its agent.
#[derive(Default)]
struct Shown {
    is_ready: AtomicBool,
    has_dialog: AtomicBool,
}

/// Records a terminal's turns, beside all that [`Recorder`] records.
struct Listener {
    agent: &'static dyn Agent,
    account: Option<PathBuf>,
    briefing: Option<String>,
    recorder: Recorder,
}

impl PluginDriver {
    /// For a session that a drop-in plugin has started.
    pub fn new(agent: &'static dyn Agent, tools: &'static Tools, without_plugin: &'static str) -> Self {
        Self {
            link: None,
            listener: Some(Listener { agent, account: None, briefing: None, recorder: Recorder::new(tools) }),
            shown: Arc::default(),
            absent_since: None,
            has_reported_absence: false,
            can_switch_model: false,
            can_plan: false,
            without_plugin,
        }
    }

    /// Takes the briefing, which goes to the model with the first prompt.
    pub fn launched(mut self, launch: &mut Launch) -> Result<Self> {
        self.link = Some(Link::bind(&launch.home, &launch.session)?);
        if let Some(listener) = &mut self.listener {
            listener.briefing = launch.briefing.take();
            listener.account = listener.agent.account_variable().and_then(|name| launch.var(name)).map(Into::into);
        }
        Ok(self)
    }

    fn link(&mut self, context: &Context) -> Result<Link> {
        let link = self.link.take().map_or_else(|| Link::bind(context.store.home(), &context.session), Ok)?;
        Ok(self.link.insert(link).clone())
    }

    fn listen(&mut self, context: &Context, link: &Link) -> Result<()> {
        let store = Store::open(context.store.home())?;
        let Some(listener) = self.listener.take() else { return Ok(()) };
        let (session, waker, shown) = (context.session.clone(), context.waker.clone(), Arc::clone(&self.shown));
        let (listener, answering) = (Mutex::new((listener, store)), link.clone());
        link.serve(move |report| {
            let (listener, store) = &mut *locked(&listener);
            answering.answer(&report, &listener.hear(store, &session, &report));
            for (name, flag) in [("ready", &shown.is_ready), ("dialog", &shown.has_dialog)] {
                if let Some(value) = report[name].as_bool() {
                    flag.store(value, Ordering::Relaxed);
                    waker.wake();
                }
            }
        });
        Ok(())
    }

    /// The session shows as gated again when the plugin next greets.
    fn report_absence(&self, context: &Context) -> Result<()> {
        let session = context.store.session(&context.session)?;
        let text = format!("{} has not loaded live's plugin, so {}", session.agent, self.without_plugin);
        // It fails while nobody is attached, and the session has the notice too.
        let _ = context.terminal().map(|terminal| terminal.notice(&text));
        let doubt = Update { gate_doubt: Some(Some(GateDoubt::Unproven)), ..Update::default() };
        let notice = if session.wired_gating == Gating::Off { NewEvent::notice(text) } else { NewEvent::alert(text) };
        context.record([notice.into()].into_iter().chain(session.gated.then(|| doubt.into())).collect())
    }
}

impl Listener {
    /// Returns what the model must be told, if a turn is about to start.
    fn hear(&mut self, store: &Store, session: &str, report: &Value) -> Vec<String> {
        let (mut changes, mut notes) = (Vec::new(), Vec::new());
        match text_of(&report["type"]) {
            "state" => changes.extend(report["mode"].as_str().map(|mode| Change::PermissionMode(mode.into()))),
            "conversation" => changes = self.enter(store, session, text_of(&report["id"]), text_of(&report["origin"])),
            "cleared" => changes.extend(Change::conversation_cleared()),
            "prepare" => {
                notes.extend(self.briefing.take());
                notes.extend(store.take_next_turn_notes(session, &mut changes));
            }
            "working" => changes.push(Change::Working(true)),
            "prompt" => changes.push(Body::Prompt { text: text_of(&report["text"]).into() }.into()),
            "delivered" => {
                let receipt = Body::MessageDelivered { message: text_of(&report["message"]).into(), shown: false };
                changes.extend([receipt.into(), Change::Working(true)]);
            }
            "end" if report["subagent"].is_null() => {
                checkpoint::before_turn_end(store.home(), session);
                changes.extend(match text_of(&report["outcome"]) {
                    "stopped" => Some(NewEvent::notice("Interrupted").into()),
                    "failed" => {
                        Some(NewEvent::failure(format!("The turn failed: {}", text_of(&report["error"]))).into())
                    }
                    _ => None,
                });
                changes.extend([Body::TurnEnd.into(), Change::forget(TURN_ENDS)]);
            }
            _ => {}
        }
        self.recorder.record(store, session, report, changes);
        notes
    }

    /// Moves the session to the conversation that the agent is in, with its earlier turns if the log lacks them.
    fn enter(&self, store: &Store, session: &str, id: &str, origin: &str) -> Vec<Change> {
        let current = store.note(session, CONVERSATION).ok().flatten();
        if current.as_deref() == Some(id) {
            return Vec::new();
        }
        let is_cleared = origin == "new" && current.is_some();
        let mut changes = Vec::from_iter(is_cleared.then(Change::conversation_cleared).into_iter().flatten());
        changes.push(Change::note(CONVERSATION, id));
        // A fork within the session holds turns that it has already.
        let has_earlier = origin == "saved" || (origin == "fork" && current.is_none());
        if has_earlier
            && store.has_recorded_conversation(session, id).is_ok_and(|has| !has)
            && let Ok(Some(earlier)) = self.agent.import(id, self.account.as_deref())
        {
            changes.extend(earlier.changes.into_iter().chain([Change::imported()]));
        }
        changes
    }
}

impl Driver for PluginDriver {
    fn follow(&mut self, context: &Context) -> Result<Option<Duration>> {
        let link = self.link(context)?;
        if self.listener.is_some() {
            self.listen(context, &link)?;
        }
        if link.is_connected() {
            (self.absent_since, self.has_reported_absence) = (None, false);
            return Ok(None);
        }
        let left = ABSENCE_TIMEOUT.saturating_sub(self.absent_since.get_or_insert_with(Instant::now).elapsed());
        if left.is_zero() && !std::mem::replace(&mut self.has_reported_absence, true) {
            self.report_absence(context)?;
        }
        Ok((!left.is_zero()).then_some(left))
    }

    fn dialog(&mut self, _context: &Context) -> Option<Need> {
        self.shown.has_dialog.load(Ordering::Relaxed).then_some(Need::Dialog)
    }

    fn hold(&mut self, context: &Context) -> Result<Option<Hold>> {
        if context.note(TURN_ENDS)?.is_some() && !interrupt::is_idle(context)? {
            return Ok(Some(Hold::Working));
        }
        let is_ready = self.shown.is_ready.load(Ordering::Relaxed) && self.link(context)?.is_connected();
        Ok((!is_ready).then_some(Hold::Starting))
    }

    fn deliver(&mut self, context: &Context, message: &Message) -> Result<Delivery> {
        self.link(context)?.order("message", json!({"id": message.id, "text": message.signed()}))?;
        Ok(Delivery::Sent)
    }

    fn interrupt(&mut self, context: &Context) -> Result<()> {
        self.link(context)?.order("interrupt", json!({}))
    }

    fn switch_model(&mut self, context: &Context, name: &str) -> Result<()> {
        self.link(context)?.order("model", json!({"name": name}))
    }

    fn can_switch_model(&self) -> bool {
        self.can_switch_model
    }

    fn run_command(&mut self, context: &Context, command: &Invocation) -> Result<()> {
        self.link(context)?.order("command", json!({"name": command.name, "arguments": command.arguments}))
    }

    fn can_plan(&self) -> bool {
        self.can_plan
    }

    fn switch_plan(&mut self, context: &Context, on: bool) -> Result<()> {
        self.link(context)?.order("plan", json!({"on": on}))
    }

    fn finish(&mut self, _context: &Context) -> Result<()> {
        self.link.as_ref().map_or(Ok(()), Link::drain)
    }
}
