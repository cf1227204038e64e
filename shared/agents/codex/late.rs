//! Telling the model of an answer that came after it had stopped waiting.
//!
//! A model in code mode calls tools from a script. Codex returns to the model while the script still runs if
//! the model has set a time limit, or if a message arrives. The model hears no more unless it calls `wait`.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use live_model::call::Call;
use live_model::event::{Answer, PermissionAnswer};
use live_model::json::{self, text_of};
use live_model::person::Person;
use live_model::text;
use live_os::lines::Tail;
use live_session::gate;
use live_store::{Message, Store};

const STILL_RUNNING: &str = "Script running with cell ID ";
/// How much of the rollout before a request is searched for scripts that were left running.
const LOOK_BACK_BYTES: u64 = 1 << 20;

/// The end of a rollout at the moment that a request is made.
pub struct Mark {
    rollout: PathBuf,
    offset: u64,
}

impl Mark {
    pub fn new(rollout: &str) -> Self {
        Self { rollout: rollout.into(), offset: Path::new(rollout).metadata().map_or(0, |found| found.len()) }
    }

    /// Sends the outcome as a message, unless the model is still waiting for the call.
    pub fn tell_if_missed(&self, store: &Store, session: &str, call: &Call, answer: &PermissionAnswer) -> Result<()> {
        // After a time-out the turn is stopped, and a message would start another.
        if matches!(answer.answer, Answer::Withdrawn | Answer::Timeout) {
            return Ok(());
        }
        let Some(cell) = self.script_left_running() else { return Ok(()) };
        let outcome = match answer.answer.allows() {
            true if call.subagent.is_some() => format!("Allowed by {}.", answer.by),
            true => format!("Allowed by {}. For its result, call `wait` on the script's cell, {cell}.", answer.by),
            false => format!("It did not run. {}", gate::denial(answer)),
        };
        tell(store, session, call, &outcome)
    }

    /// The cell of a script that the model no longer waits for.
    pub fn script_left_running(&self) -> Option<String> {
        // The offset at which each cell was left, and the calls that have no output yet.
        let (mut left, mut awaited) = (BTreeMap::new(), HashSet::new());
        let mut tail = Tail::new(&self.rollout, self.offset.saturating_sub(LOOK_BACK_BYTES));
        let read = tail.read(|offset, line| {
            let line = json::parse(line).unwrap_or_default();
            let (item, id) = (&line["payload"], text_of(&line["payload"]["call_id"]));
            match text_of(&item["type"]) {
                "task_started" => awaited.clear(),
                "custom_tool_call" | "function_call" => {
                    awaited.insert(id.to_owned());
                    let arguments = json::parse(text_of(&item["arguments"]).as_bytes()).unwrap_or_default();
                    left.remove(text_of(&arguments["cell_id"]));
                }
                "custom_tool_call_output" | "function_call_output" => {
                    awaited.remove(id);
                    let output = item["output"].as_str().unwrap_or(text_of(&item["output"][0]["text"]));
                    let cell = output.strip_prefix(STILL_RUNNING).and_then(|rest| rest.lines().next());
                    left.extend(cell.map(|cell| (cell.to_owned(), offset)));
                }
                _ => {}
            }
        });
        let (cell, offset) = read.ok().and(left.into_iter().max_by_key(|(_, offset)| *offset))?;
        // An older script counts only if the call cannot be one that the model waits for.
        (offset >= self.offset || awaited.is_empty()).then_some(cell)
    }
}

/// Sends the model a message about one of its calls.
pub fn tell(store: &Store, session: &str, call: &Call, outcome: &str) -> Result<()> {
    store.send(session, Message { id: text::new_id(), from: Person::live("live"), text: about(call, outcome) })
}

pub fn about(call: &Call, outcome: &str) -> String {
    let whose = if call.subagent.is_some() { "a subagent's" } else { "your" };
    format!("About {whose} {} call ({}). {outcome}", call.tool, call.summary())
}
