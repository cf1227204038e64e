//! Turning the calls that a plugin describes into [`Call`]s.

use std::path::Path;

use serde_json::Value;

use live_model::call::{Action, Call};
use live_model::json::text_of;
use live_session::gate::Facts;

const REPLACED: &str = "a plugin has put its own tool in place of the built-in one";
/// The arguments that best say what a call of any other tool is about.
const SUBJECTS: [&str; 7] = ["url", "query", "description", "task", "name", "pattern", "code"];

/// One agent's tools, in `live`'s terms.
pub struct Tools {
    /// The action of a built-in tool, from its name, its input and the agent's folder.
    pub action: fn(&str, &Value, &Path) -> Option<Action>,
    pub facts: fn(&Call) -> Facts,
    /// The argument in which a command names its folder, if the agent heeds one.
    pub folder_argument: Option<&'static str>,
}

impl Tools {
    pub fn call(&self, id: &str, tool: &str, input: &Value, cwd: &Path) -> Call {
        let action = (self.action)(tool, input, cwd).unwrap_or_else(|| {
            let named = SUBJECTS.into_iter().find_map(|name| input[name].as_str());
            Action::of_other_tool(tool, named.or(input["questions"][0]["question"].as_str()).unwrap_or("").into())
        });
        let folder = self
            .folder_argument
            .and_then(|name| input[name].as_str())
            .filter(|_| matches!(action, Action::Command { .. }));
        let cwd = folder.filter(|folder| !folder.is_empty()).map_or_else(|| cwd.into(), |folder| cwd.join(folder));
        Call { id: id.into(), tool: tool.into(), input: input.clone(), action, cwd, subagent: None }
    }

    /// For `live check`.
    pub fn describe(&self, tool: &str, input: &Value, cwd: &Path) -> (Call, Facts) {
        let call = self.call("", tool, input, cwd);
        let facts = (self.facts)(&call);
        (call, facts)
    }

    /// Reads a `Live.Call`.
    pub fn read(&self, told: &Value) -> (Call, Facts) {
        let text = |name: &str| text_of(&told[name]);
        let mut call = self.call(text("id"), text("tool"), &told["input"], text("cwd").as_ref());
        call.subagent = told["subagent"].as_str().map(Into::into);
        let mut facts = (self.facts)(&call);
        if let Some(server) = told["server"].as_str() {
            let tool = call.tool.get(server.len() + 1..).unwrap_or_default().into();
            let subject = if let Action::Other { subject } = call.action { subject } else { String::new() };
            (call.action, facts) = (Action::Mcp { server: server.into(), tool, subject }, Facts::default());
        } else if told["custom"] == true {
            // It keeps the action, so that a deny pattern still matches.
            let is_known = !matches!(call.action, Action::Other { .. } | Action::Mcp { .. });
            facts = Facts { unprovable: is_known.then_some(REPLACED), bookkeeping: false, exempt: false, ..facts };
        }
        (call, facts)
    }
}
