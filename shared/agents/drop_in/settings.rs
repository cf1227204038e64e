//! Adding our entries to an agent's settings, and taking them out again.

use std::path::Path;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::document::{self, Document, child, parent};
use super::json::Json;
use super::toml::Toml;
use live_capture::hook_run::DROP_IN;

/// A change that cannot be told from the user's own settings afterwards, as a hook can by its command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum Change {
    Set {
        at: String,
        value: Value,
        before: Option<Value>,
    },
    Listed {
        at: String,
        value: Value,
    },
    /// The user's own empty object or list, which stays when it is empty again.
    Filled {
        at: String,
    },
}

impl Change {
    /// A setting that was not there before.
    pub fn added(at: &str, value: impl Into<Value>) -> Self {
        Self::Set { at: at.into(), value: value.into(), before: None }
    }

    /// Describes it, if it replaced a value of the user's.
    pub fn replacement(&self) -> Option<String> {
        let Self::Set { at, value, before: Some(before) } = self else { return None };
        Some(format!("{} from {before} to {value}", document::name(at)))
    }
}

pub struct Settings {
    document: Document,
    /// Containers that stay even if they become empty.
    kept: Vec<String>,
}

impl Settings {
    /// `file` only decides the format.
    pub fn new(file: &Path, text: &str) -> Result<Self> {
        let is_toml = file.extension().is_some_and(|extension| extension == "toml");
        Ok(Self { document: Document::new(if is_toml { &Toml } else { &Json }, text)?, kept: Vec::new() })
    }

    pub fn text(&self) -> String {
        self.document.text()
    }

    pub fn value(&self) -> &Value {
        self.document.value()
    }

    /// Objects are merged, lists are extended, and any other value of ours wins.
    pub fn merge(&mut self, ours: &Value) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        self.merge_at("", ours, &mut changes).map(|()| changes)
    }

    fn merge_at(&mut self, at: &str, ours: &Value, changes: &mut Vec<Change>) -> Result<()> {
        let Some(theirs) = self.document.get(at).filter(|theirs| !theirs.is_null()).cloned() else {
            note_added(at, ours, changes);
            return self.document.set(at, ours);
        };
        if size(&theirs) == Some(0) {
            changes.push(Change::Filled { at: at.into() });
        }
        match (theirs, ours) {
            (Value::Object(_), Value::Object(fields)) => {
                fields.iter().try_for_each(|(key, value)| self.merge_at(&child(at, key), value, changes))
            }
            (Value::Array(listed), Value::Array(items)) => {
                let new: Vec<_> = items.iter().filter(|item| !listed.contains(item)).cloned().collect();
                new.iter().try_for_each(|item| self.document.push(at, item))?;
                note_added(at, &new.into(), changes);
                Ok(())
            }
            (_, Value::Object(_)) => bail!("`{}` must be an object", document::name(at)),
            (_, Value::Array(_)) => bail!("`{}` must be a list", document::name(at)),
            (theirs, _) if theirs == *ours => Ok(()),
            (theirs, _) => {
                changes.push(Change::Set { at: at.into(), value: ours.clone(), before: Some(theirs) });
                self.document.set(at, ours)
            }
        }
    }

    /// Takes changes back. One that the user has changed since is left alone.
    pub fn undo(&mut self, changes: &[Change]) -> Result<()> {
        let filled =
            changes.iter().filter_map(|change| if let Change::Filled { at } = change { Some(at) } else { None });
        self.kept = filled.cloned().collect();
        for change in changes.iter().rev() {
            match change {
                Change::Set { at, value, before } if self.document.get(at) == Some(value) => match before {
                    Some(before) => self.document.set(at, before)?,
                    None => self.remove(at)?,
                },
                Change::Listed { at, value } => {
                    let listed = self.document.get(at).and_then(Value::as_array);
                    if let Some(index) = listed.and_then(|listed| listed.iter().rposition(|item| item == value)) {
                        self.remove(&child(at, &index.to_string()))?;
                    }
                }
                Change::Set { .. } | Change::Filled { .. } => {}
            }
        }
        Ok(())
    }

    /// The places of our hooks, in the file's order within each list.
    pub fn hooks(&self) -> Vec<String> {
        fn find(at: String, value: &Value) -> Vec<String> {
            match value {
                _ if is_our_hook(value) => vec![at],
                Value::Object(fields) => fields.iter().flat_map(|(key, field)| find(child(&at, key), field)).collect(),
                Value::Array(items) => (0..).zip(items).flat_map(|(n, item)| find(format!("{at}/{n}"), item)).collect(),
                _ => Vec::new(),
            }
        }
        find(String::new(), self.value())
    }

    pub fn remove_hooks(&mut self) -> Result<()> {
        self.hooks().iter().rev().try_for_each(|at| self.remove(at))
    }

    /// Removes an entry, and the containers that held nothing else.
    pub fn remove(&mut self, mut at: &str) -> Result<()> {
        loop {
            let above = parent(at);
            // A group's other keys, such as its matcher, mean nothing without its hooks.
            let is_group = at.ends_with("/hooks") && self.document.get(parent(above)).is_some_and(Value::is_array);
            let is_alone = is_group || self.document.get(above).and_then(size) == Some(1);
            if above.is_empty() || !is_alone || self.kept.iter().any(|kept| kept == above) {
                return self.document.remove(at);
            }
            at = above;
        }
    }
}

pub fn is_our_hook(hook: &Value) -> bool {
    let is_ours = |command: &str| {
        command.contains(DROP_IN) && ["live-gate", "live-hook"].iter().any(|name| command.contains(name))
    };
    hook["command"].as_str().is_some_and(is_ours)
}

fn size(container: &Value) -> Option<usize> {
    container.as_object().map(|fields| fields.len()).or(container.as_array().map(Vec::len))
}

fn note_added(at: &str, value: &Value, changes: &mut Vec<Change>) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, field)| note_added(&child(at, key), field, changes)),
        Value::Array(items) => {
            let words = items.iter().filter(|item| item.is_string());
            changes.extend(words.map(|word| Change::Listed { at: at.into(), value: word.clone() }));
        }
        value => changes.push(Change::added(at, value.clone())),
    }
}
