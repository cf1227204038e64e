//! The input and output of a recording hook.

use serde_json::Value;

use crate::SessionLog;
use live_model::json::text_of;
use live_store::{Change, Message, Store};

/// The file in a session's folder where the launcher leaves a handoff briefing for a hook.
pub const BRIEFING_FILE: &str = "briefing";

/// The reason that a hook gives when it ends a turn because a call got past the gate.
pub(crate) const TRIPPED: &str =
    "live: this call ran without an allow, so the turn ends and the session is no longer gated";

/// The input of one hook process.
pub struct Hook<'a> {
    pub payload: &'a Value,
    /// The arguments after the agent's name.
    pub args: &'a [String],
    pub session: &'a str,
    /// Missing only in a recording hook, when the log cannot be opened.
    pub store: Option<&'a Store>,
}

impl<'a> Hook<'a> {
    pub fn log(&self) -> SessionLog<'a> {
        SessionLog { store: self.store, session: self.session }
    }

    /// A text field of the payload, or `""` if it is missing.
    pub fn text(&self, field: &str) -> &str {
        text_of(&self.payload[field])
    }

    pub fn has_arg(&self, name: &str) -> bool {
        self.args.iter().any(|arg| arg == name)
    }

    pub fn note(&self, name: &str) -> Option<String> {
        self.log().note(name)
    }

    pub fn notes(&self, prefix: &str) -> Vec<(String, String)> {
        self.log().notes(prefix)
    }

    /// Whether [`Change::ran`] will set off the tripwire, so that the hook's reply should end the turn.
    pub fn trips_gate(&self, call: &str) -> bool {
        self.store.is_some_and(|store| store.trips_gate(self.session, call).unwrap_or(false))
    }

    /// Takes the handoff briefing that the launcher left. Only the first hook to ask gets it.
    pub fn take_briefing(&self) -> Option<String> {
        let path = self.store?.home().session_dir(self.session).join(BRIEFING_FILE);
        std::fs::read_to_string(&path).ok().filter(|_| std::fs::remove_file(&path).is_ok())
    }

    /// Takes what the agent must be told as a turn starts, such as an undo, and adds its removal to `changes`.
    pub fn take_next_turn_notes(&self, changes: &mut Vec<Change>) -> Vec<String> {
        self.store.map(|store| store.take_next_turn_notes(self.session, changes)).unwrap_or_default()
    }

    /// Takes the queued messages, to pass them on in [`Recording::stdout`], and adds their receipts to `changes`.
    pub fn take_messages(&self, changes: &mut Vec<Change>) -> Vec<String> {
        let messages =
            self.store.and_then(|store| store.claim_messages(self.session, usize::MAX).ok()).unwrap_or_default();
        changes.extend(messages.iter().map(|message| message.delivered().into()));
        messages.iter().map(Message::signed).collect()
    }

    /// The messages that the keeper has sent to the agent, and that have no receipt yet.
    pub fn sent_messages(&self) -> Vec<Message> {
        self.store.and_then(|store| store.sent_messages(self.session).ok()).unwrap_or_default()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    /// A tool runs once the hook has exited.
    CallBegins,
    /// The main agent has finished its turn.
    TurnEnds,
}

#[derive(Debug, Default)]
pub struct Recording {
    pub changes: Vec<Change>,
    /// The hook's reply to the agent. It is printed before `changes` are stored, so they can hold receipts.
    pub stdout: String,
}

impl From<Vec<Change>> for Recording {
    fn from(changes: Vec<Change>) -> Self {
        Self { changes, stdout: String::new() }
    }
}

/// Whether a prompt that an agent reports contains the `text` that was typed. Whitespace and escapes are ignored.
pub(crate) fn contains_typed(text: &str, prompt: &str) -> bool {
    let bare = |text: &str| text.replace(|c: char| c.is_whitespace() || c.is_control() || c == '\\', "");
    bare(prompt).contains(&bare(text))
}
