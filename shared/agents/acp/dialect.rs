//! How one agent's ACP differs from the standard.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Launch;
use crate::headless::{Run, Verdict};
use live_model::call::Call;
use live_model::event::Question;
use live_model::slash::SlashCommand;
use live_session::gate::Facts;
use live_store::Change;

pub struct Dialect {
    /// Whether the agent is known to speak ACP, and so is given time to start.
    pub known: bool,
    /// The mode in which the agent asks. A gated session is put in it, and kept there.
    pub asking_mode: Option<&'static str>,
    /// The agent's own plan mode. Without one, plan mode is emulated.
    pub plan_mode: Option<&'static str>,
    /// Fills in a `toolCall`'s missing ACP fields from the agent's own fields and the cwd.
    pub complete: fn(&Value, &Path) -> Option<Value>,
    /// Corrects a call from the merged fields of its `toolCall`.
    pub refine: fn(&Value, &mut Call),
    /// Whether a title stands for the input of a call that has none. To ACP it is only a description.
    pub title_is_input: bool,
    /// Why a gated or planning session denies a call outright, since what it starts would never be asked about.
    pub escapes_gate: fn(&Call) -> Option<&'static str>,
    /// Whether an edit is the agent's own housekeeping, such as its plan file, which it never asks about.
    pub is_housekeeping: fn(&Launch, &Call) -> bool,
    /// What the gate must know about a call beyond its action.
    pub facts: fn(&Launch, &Call) -> Facts,
    /// The plan that a permission request puts forward, if the standard `switch_mode` does not show it.
    pub plan: fn(&Value) -> Option<String>,
    /// The questions that a permission request stands for. Their answers go back in `answers`, by index.
    pub questions: fn(&Value) -> Option<Vec<Question>>,
    /// The methods outside ACP with which the agent asks the user something.
    pub own_requests: &'static [OwnRequest],
    /// The new mode, if a reply chunk is really an announcement of a mode change.
    pub announced_mode: fn(&str) -> Option<&str>,
    /// Whether `in_progress` shows that a call has begun. Some agents say it before they ask.
    pub in_progress_means_running: bool,
    /// Whether a call that was refused ends as `completed` too.
    pub completes_refused_calls: bool,
    /// A model's name, from the id under which the agent lists it.
    pub model_name: fn(&str) -> &str,
    /// Whether the session may use the model of this id. One on an endpoint must not move to another provider.
    pub allows_model: fn(&str) -> bool,
    /// The value that the option `provider` must have, since a loaded session keeps the one it was saved with.
    pub provider: Option<&'static str>,
    /// The MCP servers to name on opening the session.
    pub mcp_servers: Vec<Value>,
    /// The commands that it runs but leaves out of its list.
    pub unlisted_commands: Vec<SlashCommand>,
    /// Where to find what its updates leave out.
    pub transcript: Option<Transcript>,
    /// Sees each message of the agent first, and says whether it has dealt with it.
    pub intercept: fn(&mut Run, &mut Value) -> bool,
    /// What else must happen for a cancelled turn to end.
    pub after_cancel: fn(&mut Run),
    /// How to sign in, for the message of an agent that is not.
    pub sign_in: Option<&'static str>,
}

pub struct Transcript {
    /// The file of the conversation with this id.
    pub path: fn(&Launch, &str) -> Option<PathBuf>,
    /// What the updates lack about the calls that end in a line.
    pub outcomes: fn(&Value, &LoggedId) -> Vec<Change>,
}

/// Takes the agent's id of a call, and gives the log's if the call is of this turn.
pub type LoggedId<'a> = dyn Fn(&str) -> Option<String> + 'a;

/// A request that names its call in `toolCallId`.
pub struct OwnRequest {
    pub method: &'static str,
    /// Puts the request to the user.
    pub ask: fn(&mut Run, Call, Value),
    /// The result for the request's `params`.
    pub result: fn(&Value, &Verdict) -> Value,
    /// Whether it puts a plan forward, after which the agent stays in plan mode and ends its turn.
    pub is_plan: bool,
}

impl Dialect {
    pub const KNOWN: Self = Self {
        known: true,
        asking_mode: None,
        plan_mode: None,
        complete: |_, _| None,
        refine: |_, _| {},
        title_is_input: false,
        escapes_gate: |_| None,
        is_housekeeping: |_, _| false,
        facts: |_, call| common_facts(call),
        plan: |_| None,
        questions: |_| None,
        own_requests: &[],
        announced_mode: |_| None,
        in_progress_means_running: false,
        completes_refused_calls: false,
        model_name: |id| id,
        allows_model: |_| true,
        provider: None,
        mcp_servers: Vec::new(),
        unlisted_commands: Vec::new(),
        transcript: None,
        intercept: |_, _| false,
        after_cancel: |_| {},
        sign_in: None,
    };
}

/// For the tools that agents name alike, but for case and underscores.
pub fn common_facts(call: &Call) -> Facts {
    let name = call.tool.to_ascii_lowercase().replace('_', "");
    let known_as = [("WebSearch", ""), ("WebFetch", ""), ("TodoWrite", ""), ("Skill", "name")];
    Facts {
        bookkeeping: call.action.is_opaque() && matches!(name.as_str(), "todowrite" | "todoread" | "todotodowrite"),
        unprovable: (!call.input["env"].is_null()).then_some("it sets its own environment"),
        known_as: match name.as_str() {
            "glob" | "grep" | "grepsearch" | "readmanyfiles" => Some(("Read", "")),
            _ => known_as.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(&name)),
        },
        ..Facts::default()
    }
}
