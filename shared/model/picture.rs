//! Pictures in tools' results, which agents pass around as base64.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

/// Stands for a picture in a result's text.
pub const MARK: &str = "[picture]";
/// How each format starts in base64, and its extension. SVG is left out, since it can hold scripts.
const FORMATS: [(&str, &str); 4] = [("iVBORw0KGg", "png"), ("/9j/", "jpeg"), ("R0lGOD", "gif"), ("UklGR", "webp")];
/// The keys under which agents and MCP servers put a picture's bare base64.
const KEYS: [&str; 3] = ["data", "base64", "blob"];
const DATA_URL: &str = ";base64,";
/// A shorter run is not worth taking out of a text.
const MIN_CHARS: usize = 64;
const MAX_PER_RESULT: usize = 20;

fn extension(base64: &str) -> Option<&'static str> {
    FORMATS.iter().find(|(start, _)| base64.starts_with(start)).map(|(_, extension)| *extension)
}

/// The base64 of each picture in a result of any agent.
pub fn find(result: &Value) -> Vec<&str> {
    fn walk<'a>(key: &str, value: &'a Value, found: &mut Vec<&'a str>) {
        match value {
            Value::String(text) => {
                let in_url = text.strip_prefix("data:").and_then(|rest| Some(rest.split_once(DATA_URL)?.1));
                let data = in_url.or(KEYS.contains(&key).then_some(text));
                found.extend(data.map(str::trim_end).filter(|data| extension(data).is_some()));
            }
            Value::Array(items) => items.iter().for_each(|item| walk(key, item, found)),
            Value::Object(fields) => fields.iter().for_each(|(key, field)| walk(key, field, found)),
            _ => {}
        }
    }
    let mut found = Vec::new();
    walk("", result, &mut found);
    found.truncate(MAX_PER_RESULT);
    found
}

/// A picture's extension and bytes. `None` if it is damaged, or a sound that starts as WebP does.
pub fn decode(base64: &str) -> Option<(&'static str, Vec<u8>)> {
    let (extension, bytes) = (extension(base64)?, STANDARD.decode(base64).ok()?);
    (extension != "webp" || bytes.get(8..12) == Some(b"WEBP")).then_some((extension, bytes))
}

pub fn encode(bytes: &[u8]) -> String {
    STANDARD.encode(bytes)
}

/// The media type of a stored picture. `None` for any other name, so that a name cannot lead out of its folder.
pub fn media_type(file: &str) -> Option<String> {
    let (stem, extension) = file.split_once('.')?;
    let is_ours = stem.bytes().all(|byte| byte.is_ascii_hexdigit()) && FORMATS.iter().any(|known| known.1 == extension);
    is_ours.then(|| format!("image/{extension}"))
}

/// Replaces the pictures that a text holds as JSON strings or data URLs.
pub fn strip(text: &str) -> Cow<'_, str> {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
    let (mut stripped, mut copied) = (String::new(), 0);
    for before in memchr::memchr2_iter(b'"', b',', text.as_bytes()) {
        let (start, rest) = (before + 1, &text[before + 1..]);
        if extension(rest).is_none() || (text[before..].starts_with(',') && !text[..start].ends_with(DATA_URL)) {
            continue;
        }
        let run = |text: &str| text.find(|c| !is_base64(c)).unwrap_or(text.len());
        let mut length = run(rest);
        // Codex cuts the middle out of a long result.
        let cut = rest[length..].strip_prefix('…').map(|cut| cut.trim_start_matches(|c: char| c.is_ascii_digit()));
        if let Some(tail) = cut.and_then(|cut| cut.strip_prefix(" chars truncated…")) {
            length = rest.len() - tail.len() + run(tail);
        }
        if length >= MIN_CHARS {
            stripped.extend([&text[copied..start], MARK]);
            copied = start + length;
        }
    }
    if copied == 0 { text.into() } else { (stripped + &text[copied..]).into() }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_picture_is_found_in_each_agents_shape_and_leaves_the_text() {
        let png = encode(&[&b"\x89PNG\r\n\x1a\n"[..], &[7; 90]].concat());
        for result in [
            json!({"type": "image", "file": {"base64": png}}),
            json!([{"type": "image", "source": {"data": png}}]),
            json!([{"image_url": format!("data:application/octet-stream;base64,{png}")}]),
            json!({"inlineData": {"data": png}}),
        ] {
            assert_eq!(find(&result), [&png]);
            assert_eq!(strip(&result.to_string()), result.to_string().replace(&png, MARK));
        }
        assert_eq!(strip(&format!(r#"["{png}…12 chars truncated…AAAA==","x"]"#)), r#"["[picture]","x"]"#);
        // The output of `base64 FILE` is text that was asked for.
        assert!(find(&json!({"stdout": png})).is_empty() && strip(&png) == png);
        assert_eq!(["../a.png", "a.svg", "a.png"].map(media_type), [None, None, Some("image/png".into())]);
    }
}
