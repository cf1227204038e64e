//! Reading the loosely shaped JSON of agents, where a missing field counts as an empty one.

mod crowded;

use serde_json::Value;

pub use crowded::{AsReceived, excess_bytes, has_unparsed_part, is_crowded};

/// A JSON value's text, or the empty text.
pub fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A JSON array's items, or none.
pub fn items_of(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}

/// Parses an agent's JSON. Half a surrogate pair, which JavaScript writes where it has cut an emoji, becomes U+FFFD.
/// A part that would take far more memory than its text stays text: see [`has_unparsed_part`].
pub fn parse(json: &[u8]) -> serde_json::Result<Value> {
    crowded::parse(json).or_else(|_| crowded::parse(&without_lone_surrogates(json)))
}

fn without_lone_surrogates(json: &[u8]) -> Vec<u8> {
    const ESCAPE_BYTES: usize = r"\ufffd".len();
    let unit_at = |at: usize| {
        let digits = json.get(at..at + ESCAPE_BYTES)?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut mended, mut at) = (json.to_vec(), 0);
    while let Some(backslash) = json.get(at..).and_then(|rest| rest.iter().position(|byte| *byte == b'\\')) {
        at += backslash;
        match (unit_at(at), unit_at(at + ESCAPE_BYTES)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => at += ESCAPE_BYTES,
            (Some(0xD800..0xE000), _) => mended[at..at + ESCAPE_BYTES].copy_from_slice(br"\ufffd"),
            _ => {}
        }
        at += 2;
    }
    mended
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_string_of_javascript_is_read_as_a_browser_would_show_it() {
        let units = [0xD83D, 0xDE42, 0xE9, b'\\'.into(), b'u'.into(), b'd'.into(), b'8'.into()];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let string = Vec::from_iter((0..random.usize(..12)).map(|_| random.choice(units).unwrap()));
            let escaped = string.iter().map(|unit: &u16| match u8::try_from(*unit) {
                Ok(ascii @ ..128) => ascii.escape_ascii().to_string(),
                _ => format!("\\u{unit:04x}"),
            });
            let json = format!("\"{}\"", String::from_iter(escaped));
            assert_eq!(parse(json.as_bytes()).unwrap(), String::from_utf16_lossy(&string), "{json}");
            assert!(parse(&json.as_bytes()[..random.usize(..json.len())]).is_err());
        }
    }
}
