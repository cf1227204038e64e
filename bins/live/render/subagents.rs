//! What a session's subagents are called in a list of events, where only some events name their task.

use std::collections::HashMap;

use live_model::event::Content;

use super::wording::subagent_name;

#[derive(Default)]
pub struct SubagentNames(HashMap<String, String>);

impl SubagentNames {
    /// The name of the event's subagent. Call it for each event, in order.
    pub fn of(&mut self, content: &Content) -> Option<String> {
        let (id, name) = (content.subagent.as_ref()?, subagent_name(content)?);
        if content.task.is_some() {
            self.0.insert(id.clone(), name.clone());
        }
        Some(self.0.get(id).cloned().unwrap_or(name))
    }
}
