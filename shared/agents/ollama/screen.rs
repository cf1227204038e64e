//! The texts by which Ollama's screen is read.

pub const PROMPT: &str = ">>>";
pub const CONTINUATION: &str = "...";
/// How the text in the empty prompt starts.
pub const PLACEHOLDER: &str = "Send a message (/";
pub const LOADING: &str = "Loading model '";

/// Whether a line after `/load` says that it failed.
pub fn is_failure(line: &str) -> bool {
    ["Couldn't find model", "error:", "Error:"].iter().any(|start| line.starts_with(start))
}
