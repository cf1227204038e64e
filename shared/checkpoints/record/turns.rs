//! Numbering a session's turns from its events.

use std::collections::HashSet;

use live_model::changes::Turn;
use live_model::clock::Millis;
use live_store::Mark;

use crate::journal::TurnList;

pub struct Counter {
    pub list: TurnList,
    /// The open turn began before its prompt was in the log, so the next prompt is its own.
    awaits_prompt: bool,
    open_calls: HashSet<String>,
}

/// What an event means for the checkpoints.
#[derive(Clone, Copy, PartialEq)]
pub enum Signal {
    /// A turn began or ended, or the last call outside a turn did.
    Boundary,
    CallBegan,
    CallEnded,
}

impl Counter {
    pub fn new(list: TurnList) -> Self {
        Self { list, awaits_prompt: false, open_calls: HashSet::new() }
    }

    pub fn last(&self) -> usize {
        self.list.turns.len()
    }

    pub fn is_in_turn(&self) -> bool {
        self.list.turns.last().is_some_and(|turn| turn.last_seq.is_none())
    }

    pub fn is_at_rest(&self) -> bool {
        !self.is_in_turn() && self.open_calls.is_empty()
    }

    /// Opens a turn that has no prompt yet, unless one is open.
    pub fn open(&mut self, seq: i64, at: Millis) {
        if !self.is_in_turn() {
            self.list.turns.push(Turn { turn: self.last() + 1, seq, last_seq: None, at });
            self.awaits_prompt = true;
            self.open_calls.clear();
        }
    }

    /// `is_agent` is false for a plain command, whose messages are only input and whose `working` follows its output.
    pub fn read(&mut self, mark: Mark, is_agent: bool) -> Option<Signal> {
        let (was_in_turn, kind) = (self.is_in_turn(), mark.kind.as_str());
        if mark.is_main_agent && (kind == "prompt" || (kind == "message_delivered" && is_agent)) {
            self.open(mark.seq, mark.at);
            if let Some(turn) = self.list.turns.last_mut().filter(|_| std::mem::take(&mut self.awaits_prompt)) {
                turn.seq = mark.seq;
            }
        }
        let ends = (kind == "turn_end" && mark.is_main_agent) || kind == "session_end" || (mark.stops_work && is_agent);
        if let Some(turn) = self.list.turns.last_mut().filter(|_| ends) {
            turn.last_seq.get_or_insert(mark.seq);
            self.open_calls.clear();
        }
        match (kind, mark.call) {
            _ if was_in_turn != self.is_in_turn() => Some(Signal::Boundary),
            ("tool_call", Some(call)) => {
                self.open_calls.insert(call);
                Some(Signal::CallBegan)
            }
            ("tool_result", Some(call)) => {
                self.open_calls.remove(&call);
                Some(if was_in_turn || !self.open_calls.is_empty() { Signal::CallEnded } else { Signal::Boundary })
            }
            _ => None,
        }
    }
}
