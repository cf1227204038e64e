//! A tool call, pieced together from `tool_call`, its updates and its permission request.

use std::path::Path;

use serde_json::{Value, json};

use super::{Dialect, content};
use live_model::call::{Action, Call, Effect, FileEdit};
use live_model::json::{items_of, text_of};
use live_model::text;

#[derive(Default)]
pub struct ToolCall {
    /// Its id in the log.
    pub id: String,
    pub fields: Value,
    /// The newest `diff` blocks. A result often replaces them with text.
    diffs: Vec<Value>,
    pub asked: bool,
    /// Whether the last request for it was allowed.
    pub allowed: bool,
    /// What the last allowed request showed.
    pub shown: Option<Action>,
    /// Whether the user has been told that it ran unasked.
    pub reported: bool,
    /// What `live` told the agent, if it was denied.
    pub denial: Option<String>,
}

impl ToolCall {
    pub fn new(id: String) -> Self {
        Self { id, ..Self::default() }
    }

    pub fn merge(&mut self, update: &Value) {
        let is_update = update.get("sessionUpdate").is_some();
        for (name, value) in update.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            match (&mut self.fields[name], value) {
                // A request may repeat only a part of the input, and leave out the folder.
                (Value::Object(known), Value::Object(more)) if !is_update || name == "_meta" => {
                    known.extend(more.clone())
                }
                (Value::Array(_), Value::Array(none)) if none.is_empty() && name == "locations" => {}
                (field, _) => *field = value.clone(),
            }
        }
        let diffs: Vec<_> = items_of(&update["content"]).iter().filter(|block| block["type"] == "diff").collect();
        if !diffs.is_empty() {
            self.diffs = diffs.into_iter().cloned().collect();
        }
    }

    pub fn kind(&self) -> &str {
        match self.fields["kind"].as_str().unwrap_or("other") {
            // A kind is optional, and a diff must be shown without one too.
            "other" if !self.diffs.is_empty() => "edit",
            kind => kind,
        }
    }

    pub fn status(&self) -> &str {
        text_of(&self.fields["status"])
    }

    /// Whether it edits or runs something.
    pub fn changes_things(&self) -> bool {
        matches!(self.kind(), "execute" | "edit" | "delete" | "move")
    }

    pub fn exit_code(&self) -> Option<i64> {
        let output = &self.fields["rawOutput"];
        [&output["metadata"]["exit"], &output["exit_code"], &output["exitCode"]].into_iter().find_map(Value::as_i64)
    }

    fn raw_input(&self) -> Option<&Value> {
        Some(&self.fields["rawInput"]).filter(|input| !input.is_null() && **input != json!({}))
    }

    fn argument(&self, names: &[&str]) -> Option<&Value> {
        names.iter().find_map(|name| self.raw_input()?.get(name).filter(|value| !value.is_null()))
    }

    fn paths(&self) -> Vec<String> {
        let named = self.argument(&["file_path", "filePath", "filepath", "path"]);
        let located: Vec<_> = items_of(&self.fields["locations"]).iter().map(|place| &place["path"]).collect();
        let found = if located.is_empty() { Vec::from_iter(named) } else { located };
        found.into_iter().filter_map(Value::as_str).map(str::to_owned).collect()
    }

    /// A command's bare output, or the text blocks of its content, or else its raw output.
    pub fn text(&self) -> String {
        if let Some(output) = self.exit_code().and(self.fields["rawOutput"]["output"].as_str()) {
            return output.into();
        }
        let blocks = items_of(&self.fields["content"]).iter().map(|block| content::text(&block["content"]));
        match (blocks.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n"), &self.fields["rawOutput"]) {
            (text, Value::String(raw)) if text.is_empty() => raw.clone(),
            (text, raw) if text.is_empty() && self.diffs.is_empty() && !raw.is_null() => raw.to_string(),
            (text, _) => text,
        }
    }

    pub fn pictures(&self, call: &str) -> Vec<live_store::Change> {
        ["content", "rawOutput"]
            .iter()
            .flat_map(|field| live_store::Change::pictures(call, None, &self.fields[field]))
            .collect()
    }

    /// The path and unified diff of each file that it changes.
    fn diffs(&self) -> impl Iterator<Item = (&str, String)> {
        self.diffs.iter().map(|block| {
            let (path, before) = (text_of(&block["path"]), block["oldText"].as_str().filter(|text| !text.is_empty()));
            (path, text::unified_diff(path, before, text_of(&block["newText"])))
        })
    }

    /// The same, or the diffs that its request showed if those cover more files.
    pub fn changes(&self) -> Vec<(&str, String)> {
        match &self.shown {
            Some(Action::Edit { files }) if files.len() > self.diffs.len() => {
                files.iter().filter_map(|file| Some((file.path.as_str(), file.diff.clone()?))).collect()
            }
            _ => self.diffs().collect(),
        }
    }

    fn action(&self, dialect: &Dialect, cwd: &Path) -> Option<Action> {
        match self.kind() {
            "execute" => {
                let command = match self.argument(&["command", "cmd"]) {
                    Some(Value::Array(words)) => shlex::try_join(words.iter().map(text_of)).ok()?,
                    Some(command) => command.as_str()?.into(),
                    None if dialect.title_is_input && self.raw_input().is_none() => {
                        self.fields["title"].as_str()?.into()
                    }
                    None => return None,
                };
                Some(Action::Command { command, unsandboxed: false })
            }
            "edit" => {
                let edit = |path: &str, diff| FileEdit { diff, ..FileEdit::new(path) };
                let mut files: Vec<_> = self.diffs().map(|(path, diff)| edit(path, Some(diff))).collect();
                if files.is_empty() {
                    let content = self.argument(&["content"]).and_then(Value::as_str).map(str::to_owned);
                    files.extend(
                        self.paths().iter().map(|path| FileEdit { content: content.clone(), ..edit(path, None) }),
                    );
                }
                (!files.is_empty()).then_some(Action::Edit { files })
            }
            "delete" => {
                let deleted = |path| FileEdit { effect: Some(Effect::Delete), ..FileEdit::new(path) };
                let files: Vec<_> = self.paths().into_iter().map(deleted).collect();
                (!files.is_empty()).then_some(Action::Edit { files })
            }
            "read" | "search" => match self.paths().as_slice() {
                // A search of a folder prints lines of any file in it, credentials included.
                [path] if self.kind() == "read" || cwd.join(path).is_file() => {
                    Some(Action::Read { path: path.clone() })
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// The action of a call that is no command, edit or read of one file.
    fn other_action(&self, tool: &str, title: &str) -> Action {
        let text = |names: &[&str]| self.argument(names).and_then(Value::as_str).map(str::to_owned);
        match (self.kind(), text(&["url"]), text(&["pattern"]), self.paths().as_slice()) {
            ("fetch", Some(url), ..) => Action::Fetch { url },
            ("search", _, Some(pattern), [path]) => Action::Search {
                path: path.clone(),
                pattern,
                prints_files: true,
                globs: Vec::new(),
                skips_ignored: false,
            },
            _ => Action::of_other_tool(tool, title.into()),
        }
    }

    /// An empty input is a placeholder, except for a tool of no known kind, which may take none.
    fn hides_input(&self, dialect: &Dialect) -> bool {
        !dialect.title_is_input && (self.fields["rawInput"].is_null() || self.kind() != "other")
    }

    pub fn to_call(&self, dialect: &Dialect, cwd: &Path) -> Call {
        let title = text_of(&self.fields["title"]);
        let action = self.action(dialect, cwd);
        let tool = match self.fields["name"].as_str().or(self.fields["_meta"]["toolName"].as_str()) {
            Some(name) => name.into(),
            // Always rules match on tool name and input, so the title serves as the name.
            None if action.is_none() && !title.is_empty() => text::one_line(title, 200),
            None => self.kind().into(),
        };
        let input = match (self.raw_input(), &action) {
            // The action is read from these fields too, so the gate must see that a part of them is unparsed.
            (_, Some(_)) if live_model::json::has_unparsed_part(&self.fields) => self.fields.clone(),
            (Some(input), _) => input.clone(),
            (None, Some(Action::Command { command, .. })) => json!({"command": command}),
            (None, _) => {
                let mut described = json!({"title": title, "paths": self.paths(), "details": self.text()});
                // Another call may be described alike, and Always must not take it for the same.
                if action.is_none() && self.hides_input(dialect) {
                    described["call"] = self.id.as_str().into();
                }
                described
            }
        };
        let folder = self.argument(&["workdir", "directory", "dir_path", "cwd"]).and_then(Value::as_str);
        let mut call = Call {
            id: self.id.clone(),
            action: action.unwrap_or_else(|| self.other_action(&tool, title)),
            tool,
            input,
            cwd: folder.filter(|folder| !folder.is_empty()).map_or_else(|| cwd.into(), |folder| cwd.join(folder)),
            subagent: None,
        };
        (dialect.refine)(&self.fields, &mut call);
        call
    }
}
