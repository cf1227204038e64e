//! What is known about an open ACP session. The other files of this module add its methods.

use std::collections::HashMap;

use serde_json::Value;

use super::calls::ToolCall;
use super::dialect::Dialect;
use super::settings::Settings;
use live_os::lines::Tail;

pub struct Acp {
    pub(super) dialect: Dialect,
    pub(super) settings: Settings,
    /// The calls that have no result yet, by the agent's id.
    pub(super) calls: HashMap<String, ToolCall>,
    pub(super) turn: Turn,
    pub(super) was_in_plan: bool,
}

#[derive(Default)]
pub(super) struct Turn {
    /// The id of the `session/prompt` whose response ends it.
    pub prompt: Option<Value>,
    /// Whether usage came with its steps, so that the response's would count twice.
    pub counted: bool,
    pub message_id: Option<String>,
    /// The calls that have their result, which a late update must not reopen. Each has its id in the log.
    pub finished: HashMap<String, String>,
    /// How far the agent's transcript has been read.
    pub transcript: Option<Tail>,
}

impl Acp {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            settings: Settings::default(),
            calls: HashMap::new(),
            turn: Turn::default(),
            was_in_plan: false,
        }
    }
}
