//! The file of rules through which a stream-json session allows a call. A hook removes a rule once its call has run.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use live_model::call::{Action, Call};
use live_model::json::text_of;
use live_os::home;

pub const FOLDER: &str = "projects";
pub const PREFIX: &str = "liveshortly-";

/// A session's project, as agy and its hooks see it.
pub struct File {
    pub id: String,
    pub path: PathBuf,
}

impl File {
    pub fn of(config_dir: &Path, session: &str) -> Self {
        let id = format!("{PREFIX}{session}");
        Self { path: config_dir.join(FOLDER).join(format!("{id}.json")), id }
    }

    /// Whether one of its rules might let `call` run. To be safe, a rule counts for any part of a command.
    pub fn may_cover(&self, call: &Call) -> Result<bool> {
        let text = rule_for(call).unwrap_or_else(|| format!("{}{}", call.summary(), call.input));
        let covers = |(kind, target): (&str, &str)| {
            // An agent often reads a file before it makes the edit that was allowed.
            let is_read_first = kind == "write_file" && call.action.read_path().is_some();
            !is_read_first && text.contains(target)
        };
        Ok(self.read()?.iter().filter_map(|rule| rule.strip_suffix(')')?.split_once('(')).any(covers))
    }

    pub fn remove_rule_of(&self, call: &Call) -> Result<()> {
        let (mut rules, own) = (self.read()?, rule_for(call));
        if rules.extract_if(.., |rule| Some(&*rule) == own.as_ref()).count() > 0 { self.write(&rules) } else { Ok(()) }
    }

    fn read(&self) -> Result<Vec<String>> {
        let project: Value = serde_json::from_slice(&std::fs::read(&self.path)?)?;
        Ok(Vec::deserialize(&project["permissionGrants"]["permissionGrants"]["allow"])?)
    }

    pub fn write(&self, rules: &[String]) -> Result<()> {
        let grants = json!({"permissionGrants": {"allow": rules}});
        let project = json!({"id": self.id, "name": "live", "projectResources": {}, "permissionGrants": grants});
        home::replace_file(&self.path, project.to_string().as_bytes())
    }
}

/// The narrowest rule that lets agy make this call. There is none for text that agy would read as a pattern.
pub fn rule_for(call: &Call) -> Option<String> {
    let absolute = |path: &str| call.cwd.join(path).to_string_lossy().into_owned();
    let (kind, target) = match &call.action {
        Action::Command { command, unsandboxed: false } => ("command", command.trim().into()),
        Action::Command { command, unsandboxed: true } => ("unsandboxed", command.trim().into()),
        Action::Edit { files } => ("write_file", absolute(&files.first()?.path)),
        action if let Some(path) = action.read_path() => ("read_file", absolute(path)),
        _ if call.tool.starts_with("mcp__") => {
            ("mcp", format!("{}/{}", text_of(&call.input["ServerName"]), text_of(&call.input["ToolName"])))
        }
        _ => ("read_url", call.input["Url"].as_str()?.split('/').nth(2)?.to_owned()),
    };
    let is_pattern = target.is_empty()
        || target == "*"
        || target.starts_with("regex:")
        || (kind != "command" && target.contains('*'));
    (!is_pattern).then(|| format!("{kind}({target})"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_may_cover_a_longer_command_and_other_content_but_no_read_before_an_edit() {
        let folder = tempfile::tempdir().unwrap();
        let file = File::of(folder.path(), "1");
        file.write(&["command(npm test)".into(), "write_file(/shop/a)".into()]).unwrap();
        for (tool, input, covered) in [
            ("run_command", json!({"CommandLine": "cd web && npm test -- -u"}), true),
            ("run_command", json!({"CommandLine": "npm ci"}), false),
            ("write_file", json!({"Path": "a", "Content": "any"}), true),
            ("read_file", json!({"Path": "a"}), false),
        ] {
            let call = super::super::tools::call(String::new(), tool, &input, Path::new("/shop"), None);
            assert_eq!(file.may_cover(&call).unwrap(), covered, "{input}");
        }
    }
}
