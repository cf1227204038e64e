//! Reading sessions, events and requests as a script would: through `live … --json`.

use live_model::event::Event;
use live_model::summary::Summary;
use serde_json::Value;

use super::{World, wait_for, wait_until};

#[track_caller]
pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"))).collect()
}

/// The same for a file that is still being written, whose last line may be cut.
#[track_caller]
pub fn whole_json_lines(text: &str) -> Vec<Value> {
    json_lines(&text[..text.rfind('\n').unwrap_or(0)])
}

/// A field that holds text.
#[track_caller]
pub fn field<'a>(value: &'a Value, name: &str) -> &'a str {
    value[name].as_str().unwrap_or_else(|| panic!("no text in {name:?} of {value}"))
}

/// Leaves out `session_update`, because timing decides whether an update gets an event of its own.
pub fn kinds(events: &[Value]) -> Vec<&str> {
    events.iter().map(|event| field(event, "kind")).filter(|kind| *kind != "session_update").collect()
}

pub fn of_kind<'a>(events: &'a [Value], kind: &str) -> Vec<&'a Value> {
    events.iter().filter(|event| event["kind"] == kind).collect()
}

/// The `text` of each event of one kind.
pub fn texts<'a>(events: &'a [Value], kind: &str) -> Vec<&'a str> {
    of_kind(events, kind).into_iter().map(|event| field(event, "text")).collect()
}

impl World {
    /// The sessions, newest first.
    #[track_caller]
    pub fn ls(&self) -> Vec<Value> {
        self.try_live(&["ls", "--json"]).json()
    }

    /// One session's line of `live ls`.
    #[track_caller]
    pub fn summary(&self, session: &str) -> Value {
        self.ls().into_iter().find(|found| found["id"] == session).unwrap()
    }

    #[track_caller]
    pub fn log(&self, session: &str) -> Vec<Value> {
        self.try_live(&["log", session, "--json"]).json()
    }

    /// A connection of the test's own, to lock, age or damage the log.
    pub fn sql(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.live_home.join("live.db")).unwrap()
    }

    /// The number of rows in a table of the log. A `WHERE` may follow its name.
    #[track_caller]
    pub fn count(&self, rows: &str) -> i64 {
        self.sql().query_row(&format!("SELECT count(*) FROM {rows}"), [], |row| row.get(0)).unwrap()
    }

    /// Asserts that folding each session's events gives its stored summary.
    #[track_caller]
    pub fn assert_summaries_follow_from_events(&self) {
        let store = self.store();
        for session in store.all_sessions().unwrap() {
            let mut folded = Summary::default();
            for event in self.log(&session.id) {
                let event: Event = serde_json::from_value(event).unwrap();
                folded.apply(event.at, &event.content);
            }
            assert_eq!(folded, store.summary(&session.id).unwrap());
        }
    }

    /// The open requests, oldest first.
    #[track_caller]
    pub fn pending(&self) -> Vec<Value> {
        self.try_live(&["pending", "--json"]).json()
    }

    /// Waits for a session to exist, and gives the id of the newest.
    #[track_caller]
    pub fn session(&self) -> String {
        wait_for("a session", || self.ls().first().map(|session| field(session, "id").to_owned()))
    }

    #[track_caller]
    pub fn wait_for_state(&self, session: &str, state: &str) {
        wait_until(&format!("the state {state}"), || {
            self.ls().iter().any(|found| found["id"] == session && found["state"] == state)
        });
    }

    /// Waits for an open request, and gives the oldest.
    #[track_caller]
    pub fn wait_for_request(&self) -> Value {
        self.wait_for_requests(1).remove(0)
    }

    #[track_caller]
    pub fn wait_for_requests(&self, count: usize) -> Vec<Value> {
        wait_for(&format!("{count} open request(s)"), || Some(self.pending()).filter(|open| open.len() >= count))
    }

    /// Waits for an open request and answers it with `allow`, `always` or `deny`. Gives the request.
    #[track_caller]
    pub fn answer_next(&self, answer: &str) -> Value {
        let request = self.wait_for_request();
        self.live(&[answer, field(&request, "request")]);
        request
    }

    /// Allows the requests that are open now.
    #[track_caller]
    pub fn allow_pending(&self) {
        for request in self.pending() {
            self.live(&["allow", field(&request, "request")]);
        }
    }

    /// Waits until a request is settled, and gives its answer.
    #[track_caller]
    pub fn answer_to(&self, request: &Value) -> Value {
        self.wait_for_event(field(request, "session"), "permission_answer", field(request, "request"))
    }

    /// Waits for the reply that ends a turn.
    #[track_caller]
    pub fn finish_turn(&self, session: &str, last_word: &str) {
        wait_until(&format!("the reply {last_word:?}"), || texts(&self.log(session), "reply").contains(&last_word));
        self.wait_for_state(session, "idle");
    }

    /// Waits for an event of this kind whose JSON holds `text`, which may be empty.
    #[track_caller]
    pub fn wait_for_event(&self, session: &str, kind: &str, text: &str) -> Value {
        wait_for(&format!("a {kind} event with {text:?}"), || {
            self.log(session).into_iter().find(|event| event["kind"] == kind && event.to_string().contains(text))
        })
    }

    /// Waits for `count` events of this kind, and gives the whole log.
    #[track_caller]
    pub fn wait_for_events(&self, session: &str, kind: &str, count: usize) -> Vec<Value> {
        wait_for(&format!("{count} {kind} event(s)"), || {
            Some(self.log(session)).filter(|events| of_kind(events, kind).len() >= count)
        })
    }
}
