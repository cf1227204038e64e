//! Recording the reports that mean the same in a terminal and headless: calls, subagents, usage and state.

use serde_json::Value;

use super::Tools;
use crate::headless::{MODELS, Model};
use live_capture::open_calls::Tracker;
use live_model::call::{self, Action, Call, FileEdit};
use live_model::event::{Answer, Body, NewEvent, Outcome};
use live_model::json::{items_of, text_of};
use live_model::meter::{ContextUse, Cost};
use live_model::slash::{self, COMMANDS, SlashCommand};
use live_model::update::Update;
use live_model::{subagent, task, text};
use live_os::{checkpoint, paths, preview};
use live_store::{Change, STREAMING, Store};

pub struct Recorder {
    tools: &'static Tools,
    calls: Tracker<Open>,
}

struct Open {
    needs_allow: bool,
    /// What the file held that the call writes anew. Neither agent reports a diff for that.
    overwritten: Option<String>,
}

impl Recorder {
    pub fn new(tools: &'static Tools) -> Self {
        Self { tools, calls: Tracker::default() }
    }

    /// Stores a report, then `more`. A failure is logged, and the agent runs on.
    pub fn record(&mut self, store: &Store, session: &str, report: &Value, more: Vec<Change>) {
        let changes = [self.changes(report), more].concat();
        if let Err(error) = if changes.is_empty() { Ok(()) } else { store.record(session, changes) } {
            store.home().log(format_args!("session {session}: cannot record: {error:#}"));
        }
        // A gate waits for the checkpoint itself, once the call is allowed.
        if report["type"] == "call" && report["gated"] == false {
            let project = store.session(session).ok().and_then(|session| session.project);
            checkpoint::before_call(store.home(), session, project.as_deref());
        }
    }

    fn changes(&mut self, report: &Value) -> Vec<Change> {
        let (text, subagent) = (text_of(&report["text"]), report["subagent"].as_str());
        let event = |body| vec![NewEvent::new(body).subagent(subagent.map(Into::into)).into()];
        let count = |name: &str| report[name].as_i64().unwrap_or_default();
        match text_of(&report["type"]) {
            "hello" => vec![Change::GateWorks],
            "state" => state(report),
            "streaming" | "reply" | "thinking" if text.trim().is_empty() => Vec::new(),
            "streaming" => vec![Change::note(STREAMING, text)],
            "reply" => event(Body::Reply { text: text.trim().into() }),
            "thinking" => event(Body::Thinking { text: text.trim().into() }),
            "notice" => event(Body::Notice { text: text.into() }),
            "stuck" => vec![NewEvent::failure(format!("The model's request keeps failing: {text}")).into()],
            "unstuck" => vec![Update { needs: Some(None), ..Update::default() }.into()],
            "usage" if count("input") > 0 || count("output") > 0 => {
                event(Body::Usage { input_tokens: count("input"), output_tokens: count("output") })
            }
            "call" => self.open(report),
            "result" => self.close(report),
            "answered" => vec![Change::AnsweredInTerminal {
                call: text_of(&report["id"]).into(),
                answer: if report["allow"] == true { Answer::Allow } else { Answer::Deny },
                answers: items_of(&report["answers"]).iter().map(|answer| text_of(answer).into()).collect(),
            }],
            "subagent" => {
                let (name, task) = (text_of(&report["name"]), text_of(&report["task"]));
                Vec::from_iter(subagent.map(|id| subagent::start(id, report["call"].as_str(), name, task).into()))
            }
            "end" => self.end(report, subagent),
            _ => Vec::new(),
        }
    }

    fn open(&mut self, report: &Value) -> Vec<Change> {
        let (call, facts) = self.tools.read(report);
        let event = call.event();
        if self.calls.get(&call.id).is_none() {
            let overwritten =
                written(&call).and_then(|(path, _)| preview::preview_file(&paths::resolve(&call.cwd, path)));
            self.calls.open(call, Open { needs_allow: !facts.exempt, overwritten });
        }
        vec![event.into()]
    }

    fn close(&mut self, report: &Value) -> Vec<Change> {
        let (id, ok) = (text_of(&report["id"]), report["ok"] == true);
        let Some((call, open)) = self.calls.take(|call, _| call.id == id) else { return Vec::new() };
        let reported = items_of(&report["diffs"]).iter().map(|file| {
            let diff = text_of(&file["diff"]);
            (text_of(&file["path"]), diff.find("--- ").map_or(diff, |start| &diff[start..]).to_owned())
        });
        let whole = written(&call).filter(|(_, content)| open.overwritten.as_deref() != Some(content));
        let whole = whole.map(|(path, content)| (path, text::unified_diff(path, open.overwritten.as_deref(), content)));
        let diffs = reported.chain(whole).filter(|_| ok).map(|(path, diff)| call::file_diff(id, path, diff));
        let events = [call::result(id, ok, text_of(&report["output"]))].into_iter().chain(diffs);
        let mut changes = Vec::from_iter(events.map(|event| event.subagent(call.subagent.clone()).into()));
        changes.extend(Change::pictures(id, call.subagent.as_deref(), &report["attachments"]));
        changes.extend((report["ran"] == true && open.needs_allow).then(|| Change::ran(&call)));
        changes
    }

    /// Closes what a turn or a subagent leaves open. The turn's own end differs between a terminal and headless.
    fn end(&mut self, report: &Value, subagent: Option<&str>) -> Vec<Change> {
        let (outcome, reason) = match text_of(&report["outcome"]) {
            "stopped" => (Outcome::Stopped, "the turn was interrupted"),
            "failed" => (Outcome::Failed, "the turn failed"),
            _ => (Outcome::Done, "the turn ended"),
        };
        let mut changes = vec![Change::Abandoned { subagent: subagent.map(Into::into), reason: reason.into() }];
        changes.extend(self.calls.abandon_of(subagent, reason));
        changes.push(match subagent {
            Some(id) => subagent::end(id, outcome, report["error"].as_str()).into(),
            None => Change::forget(STREAMING),
        });
        changes
    }
}

/// The path and content of the one file that a call writes whole. A patch's files come with diffs of their own.
fn written(call: &Call) -> Option<(&str, &str)> {
    let Action::Edit { files } = &call.action else { return None };
    match &files[..] {
        [FileEdit { path, content: Some(content), .. }] if call.tool == "write" => Some((path, content)),
        _ => None,
    }
}

/// A `Live.State` has any of these fields.
fn state(report: &Value) -> Vec<Change> {
    let model = |listed: &Value| Model::new(text_of(&listed["id"]), text_of(&listed["label"]));
    let update = Update {
        context: report.get("context").map(|used| ContextUse::new(used["tokens"].as_i64(), used["window"].as_i64())),
        cost: report.get("cost").map(|cost| Cost::new(cost.as_f64(), "USD")),
        tasks: task::list(&report["tasks"], "content"),
        ..Update::default()
    };
    let changes = [
        report["model"].as_str().map(|model| Body::Model { model: model.into() }.into()),
        report.get("models").map(|all| Change::json_note(MODELS, &Vec::from_iter(items_of(all).iter().map(model)))),
        report.get("commands").map(|all| Change::json_note(COMMANDS, &slash::offered(SlashCommand::read_all(all)))),
        (update != Update::default()).then(|| update.into()),
    ];
    changes.into_iter().flatten().collect()
}
