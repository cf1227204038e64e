//! The models that an agent offers, and the notes in which a session keeps its choices.

use serde::{Deserialize, Serialize};

/// The note in which a session keeps the models that it can switch to, as a JSON array of [`Model`].
pub const MODELS: &str = "models";
/// The note that holds the effort that the user chose.
pub const EFFORT: &str = "effort";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub id: String,
    pub label: String,
    /// The name that a session reports for it, where the id is an alias.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resolved: Option<String>,
    /// The levels that `--effort` takes with this model, where the agent says.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub efforts: Vec<String>,
}

impl Model {
    pub fn new(id: impl Into<String>, label: impl Into<String>) -> Self {
        Self { id: id.into(), label: label.into(), resolved: None, efforts: Vec::new() }
    }
}
