//! Why a session's messages have not reached its agent yet. The reason is kept in a note, for viewers.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use live_store::{Change, Store};
use live_terminal::Screen;
use live_terminal::typing::{self, Obstacle};

const NOTE: &str = "run:held";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hold {
    Starting,
    Working,
    /// The message would be typed, and the terminal is not ready for that.
    Terminal(Obstacle),
    /// As [`Hold::Terminal`], for an agent whose screen does not tell a draft from a dialog.
    DraftOrDialog,
    /// Only a hook can carry the message.
    UntilNextStep,
    UntilPromptIsTyped,
    /// The agent fetches its messages from `live-channel`.
    UntilFetched,
    /// The driver answered [`Delivery::Later`](super::Delivery::Later).
    Retrying,
    /// The oldest message has been sent, and has no receipt yet.
    Unconfirmed,
}

impl Hold {
    /// The hold for an empty prompt at which somebody has just pressed a key.
    pub fn for_keyboard(screen: &Screen) -> Option<Self> {
        (!typing::keyboard_is_idle(screen)).then_some(Self::Terminal(Obstacle::InUse))
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::Starting => "the agent is still starting",
            Self::Working | Self::Terminal(Obstacle::NoPrompt) => "the agent is working",
            Self::Terminal(Obstacle::InUse) => "the terminal is in use",
            Self::Terminal(Obstacle::Password) => "the terminal is asking for a password",
            Self::Terminal(Obstacle::Dialog) => "the terminal shows a dialog",
            Self::Terminal(Obstacle::Draft) => "the terminal has an unsent draft",
            Self::DraftOrDialog => "the terminal shows a draft or a dialog",
            Self::UntilNextStep => "the agent takes messages at its next prompt or tool call",
            Self::UntilPromptIsTyped => "the agent takes no messages until a prompt is typed in its terminal",
            Self::UntilFetched => "the agent has not fetched its messages yet",
            Self::Retrying => "the agent is not ready for a message",
            Self::Unconfirmed => "the agent has not yet taken the last message sent to it",
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Note {
    /// The oldest waiting message. Once that is closed, the note is out of date.
    message: String,
    reason: String,
}

/// Why the session's waiting messages have not arrived. `None` if none waits, or no reason is known yet.
pub fn hold_reason(store: &Store, session: &str) -> Result<Option<String>> {
    let Some(note) = store.note(session, NOTE)? else { return Ok(None) };
    let Note { message, reason } = serde_json::from_str(&note)?;
    let waiting = [store.sent_messages(session)?, store.queued_messages(session)?].concat();
    Ok(waiting.first().is_some_and(|oldest| oldest.id == message).then_some(reason))
}

/// Records a hold only when it changes, since the same one is found several times a second.
#[derive(Default)]
pub struct HoldRecorder {
    last: Option<(String, Hold)>,
}

impl HoldRecorder {
    /// `message` is the id of the oldest waiting message.
    pub fn record(&mut self, store: &Store, session: &str, message: &str, hold: Hold) -> Result<()> {
        let current = Some((message.to_owned(), hold));
        if self.last != current {
            let note = Note { message: message.into(), reason: hold.reason().into() };
            store.record(session, vec![Change::json_note(NOTE, &note)])?;
            self.last = current;
        }
        Ok(())
    }
}
