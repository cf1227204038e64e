//! Reading the loosely shaped JSON of agents, where a missing field counts as an empty one.

use serde_json::Value;

/// A JSON value's text, or the empty text.
pub fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A JSON array's items, or none.
pub fn items_of(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}
