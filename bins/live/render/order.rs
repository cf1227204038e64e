//! Putting events that arrived late where they happened.

use std::collections::{HashMap, HashSet};

use live_model::event::{Body, Event};

/// First [`note`](Self::note) every event of a range, then [`place`](Self::place) each in turn.
#[derive(Default)]
pub struct LateEvents {
    by_call: HashMap<String, Vec<Event>>,
    moved: HashSet<i64>,
}

impl LateEvents {
    pub fn note(&mut self, event: &Event) {
        if let Some(call) = &event.content.before {
            self.by_call.entry(call.clone()).or_default().push(event.clone());
        }
    }

    /// What to show at this event's place: a call comes after the events that precede it.
    pub fn place(&mut self, event: Event) -> Vec<Event> {
        if self.moved.remove(&event.seq) {
            return Vec::new();
        }
        let mut shown = match &event.content.body {
            Body::ToolCall { call, .. } => self.by_call.remove(call).unwrap_or_default(),
            _ => Vec::new(),
        };
        shown.retain(|late| late.seq > event.seq);
        self.moved.extend(shown.iter().map(|late| late.seq));
        shown.push(event);
        shown
    }
}
