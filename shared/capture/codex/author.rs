//! Whose rollout a file is. Its first line says so.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::SessionLog;
use live_model::event::{Body, NewEvent, Page};
use live_model::json::text_of;
use live_model::subagent;

/// The call that spawned a subagent is looked for among this many of the newest.
const RECENT_CALLS: usize = 100;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Author {
    pub subagent: Option<String>,
    /// The file is that of a `/review`, whose items Codex also writes to the conversation's own.
    pub is_review: bool,
    /// The lines before this ordinal are the parent's, which a fork copies. They end in a turn marked as aborted.
    pub own_lines_from: u64,
    nickname: String,
    task: String,
    call: Option<String>,
}

impl Author {
    pub fn of(subagent: Option<&str>) -> Self {
        Self { subagent: subagent.map(Into::into), ..Self::default() }
    }

    pub fn read_first_line(&mut self, log: SessionLog, line: &[u8]) {
        let meta = serde_json::from_slice::<Value>(line).unwrap_or_default()["payload"].take();
        self.is_review = self.subagent.is_none() && meta["source"]["subagent"] == "review";
        if self.subagent.is_some() {
            self.own_lines_from = meta["subagent_history_start_ordinal"].as_u64().unwrap_or_default();
            self.nickname = text_of(&meta["agent_nickname"]).into();
            self.task = text_of(&meta["agent_path"]).rsplit('/').next().unwrap_or_default().into();
            self.call = spawning_call(log, &self.task);
        }
    }

    /// The start of this subagent's work.
    pub fn start(&self) -> Option<NewEvent> {
        Some(subagent::start(self.subagent.as_ref()?, self.call.as_deref(), &self.nickname, &self.task))
    }
}

fn spawning_call(log: SessionLog, task: &str) -> Option<String> {
    let newest = Page::Before { seq: i64::MAX, count: RECENT_CALLS };
    let calls = log.store?.events_of_kind(log.session, newest, Some("tool_call")).ok()?;
    calls.into_iter().rev().find_map(|event| match event.content.body {
        Body::ToolCall { call, tool, input, .. } if tool.ends_with("spawn_agent") && input["task_name"] == task => {
            Some(call)
        }
        _ => None,
    })
}
