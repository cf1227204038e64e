//! Taking a turn, in the same way with any agent.

use live_store::State;
use serde_json::{Value, json};

use super::{Run, Way};
use crate::support::{field, of_kind, texts, wait_until};

/// The last word of each [`Turn`] starts with this, and no two are the same.
pub const WORD: &str = "word-";

pub struct Turn<'a> {
    run: &'a Run,
    pub word: String,
    /// The last event before it.
    start: i64,
}

/// A directive that calls a tool. Directives in its input are escaped, so that only a subagent's model reads them.
pub fn tool(name: &str, input: Value) -> String {
    format!("[[tool {name} {} ]]", input.to_string().replace("[[", r"\u005b[").replace("]]", r"]\u005d"))
}

impl Run {
    /// Types a prompt that has the model play `script`, and then say `last_word`.
    pub fn prompt(&self, script: &str, last_word: &str) {
        self.terminal.submit(&format!("{script} [[say {last_word}]]"));
    }

    /// Sends a message, and gives its id.
    pub fn send(&self, text: &str) -> String {
        self.world.live(&["send", &self.session, text]);
        let log = self.log();
        field(of_kind(&log, "message").into_iter().rfind(|sent| sent["text"] == text).unwrap(), "message").into()
    }

    #[track_caller]
    pub fn finish_turn(&self, last_word: &str) {
        self.world.finish_turn(&self.session, last_word);
    }

    /// Begins a turn with a message, which is quicker than typing.
    pub(super) fn begin(&self, script: &str) -> Turn<'_> {
        self.begin_by(script, WORD, !self.keeps("message-idle"))
    }

    /// Has a subagent play `script`. Its report may come as a turn of its own, which repeats the last word.
    pub(super) fn delegate(&self, name: &str, script: &str) -> Turn<'_> {
        self.begin_by(&(self.subject.delegate)(name, script), "delegated-", !self.keeps("message-idle"))
    }

    /// Begins a turn at the keyboard, if there is one.
    pub(super) fn begin_typed(&self, script: &str) -> Turn<'_> {
        self.begin_by(script, WORD, self.way == Way::Terminal)
    }

    fn begin_by(&self, script: &str, prefix: &str, is_typed: bool) -> Turn<'_> {
        let word = format!("{prefix}{:03}", self.turns.replace(self.turns.get() + 1));
        let turn = Turn { run: self, word, start: self.state().last_seq };
        if is_typed {
            self.prompt(script, &turn.word);
        } else {
            self.world.live(&["send", &self.session, format!("{script} [[say {}]]", turn.word).trim()]);
        }
        turn
    }

    /// Answers each open request: `allows` says how. One may be withdrawn meanwhile.
    pub(super) fn answer_pending(&self, allows: impl Fn(&Value) -> bool) {
        for request in self.store().open_requests_of(&self.session).unwrap().iter().map(|event| json!(event)) {
            self.world.try_live(&[if allows(&request) { "allow" } else { "deny" }, field(&request, "request")]);
        }
    }
}

impl Turn<'_> {
    pub fn events(&self) -> Vec<Value> {
        self.run.events_after(self.start)
    }

    /// The requests that waited for a person.
    pub fn asked(&self) -> Vec<Value> {
        let events = self.events();
        let answers = of_kind(&events, "permission_answer");
        let by_rule =
            |request: &Value| answers.iter().any(|to| to["request"] == request["request"] && to["by"] == "rule");
        of_kind(&events, "permission_request").into_iter().filter(|request| !by_rule(request)).cloned().collect()
    }

    /// Waits for its last word, and gives its events.
    #[track_caller]
    pub fn finish(&self) -> Vec<Value> {
        wait_until(&format!("the reply {}", self.word), || texts(&self.events(), "reply").contains(&&*self.word));
        self.wait_for_end()
    }

    /// Waits for its end, which a denial may bring before its last word.
    #[track_caller]
    pub fn wait_for_end(&self) -> Vec<Value> {
        wait_until("the turn's end", || self.has_ended());
        self.events()
    }

    /// Answers whatever it asks until it ends, and gives its events.
    #[track_caller]
    pub fn answer(&self, allows: impl Fn(&Value) -> bool) -> Vec<Value> {
        wait_until("the turn's end", || {
            self.run.answer_pending(&allows);
            self.has_ended()
        });
        self.events()
    }

    pub fn has_ended(&self) -> bool {
        let events = self.events();
        let mut own = events.iter().filter(|event| event["subagent"].is_null());
        own.any(|event| event["kind"] == "tool_call" || event["kind"] == "reply")
            && own.any(|event| event["kind"] == "turn_end")
            && self.run.state().state == State::Idle
    }
}
