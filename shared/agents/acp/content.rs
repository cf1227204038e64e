//! Content blocks, of which replies, thoughts and results are made.

use std::borrow::Cow;

use serde_json::Value;

use live_model::json::text_of;
use live_model::picture;

/// A block's text, or a line that names what has none.
pub fn text(block: &Value) -> Cow<'_, str> {
    let resource = &block["resource"];
    if let Some(text) = block["text"].as_str().or(resource["text"].as_str()) {
        return text.into();
    }
    match text_of(&block["type"]) {
        "resource_link" => format!("[{}]({})", text_of(&block["name"]), text_of(&block["uri"])).into(),
        "resource" => format!("[{}]", text_of(&resource["uri"])).into(),
        "image" => picture::MARK.into(),
        "audio" => format!("[{}]", text_of(&block["mimeType"])).into(),
        _ => "".into(),
    }
}
