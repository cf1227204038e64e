//! What a conversation can do to its session.

use std::collections::VecDeque;

use anyhow::Result;

use super::model::{MODELS, Model};
use super::peer::Peer;
use super::plan_state::{PlanState, Planning};
use super::requests::Asking;
use super::stream::Stream;
use crate::launch::Launch;
use live_model::call::Call;
use live_model::event::{Body, NewEvent};
use live_model::slash::{self, COMMANDS, SlashCommand};
use live_model::text;
use live_os::{checkpoint, program};
use live_store::{Change, Gating, Store};

pub struct Run {
    pub launch: Launch,
    pub peer: Peer,
    pub store: Store,
    pub(super) stream: Stream,
    pub(super) asking: Asking,
    pub(super) plan: PlanState,
    pub(super) in_turn: bool,
    had_turn: bool,
    pub(super) interrupted: bool,
    pub(super) follow_ups: VecDeque<String>,
    unsaved: Vec<Change>,
}

impl Run {
    /// Starts the agent of a session that has begun.
    pub fn start(launch: Launch) -> Result<Self> {
        let (store, peer) = (Store::open(&launch.home)?, Peer::spawn(&launch)?);
        // Each open request uses a few descriptors. Raised only now, so that the agent inherits the user's limit.
        live_os::process::raise_descriptor_limit();
        store.record(&launch.session, vec![Change::AgentPid(peer.pid())])?;
        Ok(Self {
            launch,
            peer,
            store,
            stream: Stream::default(),
            asking: Asking::default(),
            plan: PlanState::default(),
            in_turn: false,
            had_turn: false,
            interrupted: false,
            follow_ups: VecDeque::new(),
            unsaved: Vec::new(),
        })
    }

    /// Ends the agent and starts `self.launch` afresh, for an agent that can change a setting no other way.
    pub fn restart(&mut self) -> Result<()> {
        self.peer.restart(&self.launch)?;
        self.record(Change::AgentPid(self.peer.pid()));
        Ok(())
    }

    /// Adds to the session. It is stored when the conversation's method returns.
    pub fn record(&mut self, change: impl Into<Change>) {
        self.unsaved.push(change.into());
    }

    pub fn record_call(&mut self, call: &Call) {
        if call.subagent.is_none() {
            self.end_text();
        }
        self.record(call.event());
    }

    /// The agent's id for a new call, made unique if it has used it before, as some do in each turn or run.
    pub fn unused_call_id(&self, id: &str) -> String {
        match self.store.has_key(&self.launch.session, &format!("call:{id}")) {
            Ok(false) => id.into(),
            _ => format!("{id}-{}", text::short_id(&text::new_id())),
        }
    }

    /// Remembers the models that this session can switch to.
    pub fn record_models(&mut self, models: &[Model]) {
        if let (false, Ok(json)) = (models.is_empty(), serde_json::to_string(models)) {
            self.record(Change::note(MODELS, json));
        }
    }

    /// Remembers the commands that the owner can run.
    pub fn record_commands(&mut self, commands: impl IntoIterator<Item = SlashCommand>) {
        self.record(Change::json_note(COMMANDS, &slash::offered(commands)));
    }

    /// Marks the start of a new, empty conversation.
    pub fn record_cleared(&mut self) {
        self.unsaved.extend(Change::conversation_cleared());
    }

    /// Tells the user something, in the session and in the terminal.
    pub fn notice(&mut self, text: impl Into<String>) {
        let text = text.into();
        program::say(&text);
        self.record(NewEvent::notice(text));
    }

    /// The same for the error that has ended a turn. The session then needs a person.
    pub fn report_failure(&mut self, text: impl Into<String>) {
        let text = text.into();
        program::say(&text);
        self.record(NewEvent::failure(text));
    }

    /// Whether the log lacks an allow that this call needed. If the log cannot be read, nothing is known.
    pub fn trips_gate(&self, call: &Call) -> bool {
        self.store.trips_gate(&self.launch.session, &call.id).unwrap_or(false)
    }

    /// Reports a call that the agent made without asking. A gated session stops showing as gated.
    pub fn report_unasked(&mut self, call: &Call) {
        if self.launch.gating == Gating::Every {
            self.launch.gating = Gating::Off;
            self.record(Change::bypassed(call));
            let (agent, summary) = (self.peer.name(), call.summary());
            program::say(format_args!("{agent} acted without asking ({summary}): this session is no longer gated"));
        } else if self.planning() == Planning::Emulated {
            let (agent, summary) = (self.peer.name(), call.summary());
            self.notice(format!("{agent} acted without asking ({summary}): plan mode does not hold it back"));
        }
    }

    pub fn in_turn(&self) -> bool {
        self.in_turn
    }

    pub fn has_had_turn(&self) -> bool {
        self.had_turn
    }

    /// Whether the running turn has been told to stop.
    pub fn interrupted(&self) -> bool {
        self.interrupted
    }

    /// Waits for the checkpoint before a turn. Returns what the agent must be told first, such as an undo.
    pub(super) fn prepare_turn(&mut self) -> Vec<String> {
        // The last turn's end must be in the log, or this turn would be taken for part of it.
        self.save();
        checkpoint::before_turn(&self.launch.home, &self.launch.session);
        let notes = self.store.take_next_turn_notes(&self.launch.session, &mut self.unsaved);
        // At once, or a hook of the agent would pass them on too.
        self.save();
        notes
    }

    /// Marks a turn that the agent began by itself. One that `live` prompts is marked already.
    pub fn begin_turn(&mut self) {
        if !std::mem::replace(&mut self.in_turn, true) {
            (self.had_turn, self.interrupted) = (true, false);
            self.record(Change::Working(true));
        }
    }

    /// Ends the turn, and withdraws the main agent's open tool calls.
    pub fn end_turn(&mut self) {
        self.end_turn_once(None);
    }

    /// The same, where a hook may have stored the turn's end already, under `key`.
    pub fn end_turn_once(&mut self, key: Option<String>) {
        self.end_text();
        if std::mem::take(&mut self.in_turn) {
            self.withdraw_calls();
            if self.interrupted {
                self.record(NewEvent::notice("Interrupted"));
            }
            checkpoint::before_turn_end(&self.launch.home, &self.launch.session);
            self.record(NewEvent { key, ..NewEvent::new(Body::TurnEnd) });
            self.record(Change::Working(false));
            self.offer_plan();
        }
    }

    /// Queues `text` as the next turn, ahead of queued messages.
    pub fn follow_up(&mut self, text: impl Into<String>) {
        self.follow_ups.push_back(text.into());
    }

    /// A failure to record is logged, and the agent runs on.
    pub(super) fn save(&mut self) {
        if let Err(error) = self.store.record(&self.launch.session, std::mem::take(&mut self.unsaved)) {
            self.launch.home.log(format_args!("session {}: cannot record: {error:#}", self.launch.session));
            program::say(format_args!("cannot record: {error:#}"));
        }
    }
}
