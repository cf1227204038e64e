//! JSON that would take far more memory parsed than as text, such as a million tiny objects.
//!
//! Its crowded arrays and objects are not parsed. Each becomes `{"live_json_text": "its JSON"}`, so nothing is lost.

use std::collections::BTreeMap;

use serde::de::Error as _;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Error, Result, Value};

const TEXT_KEY: &str = "live_json_text";

/// Parsed JSON may take this many times its text, and `SPARE_BYTES` more.
const GROWTH: usize = 8;
const SPARE_BYTES: usize = 4 << 20;
/// What a `Value` takes for an object's first tree node, for an array's first items, and for each key or value.
const OBJECT_BYTES: usize = 640;
const ARRAY_BYTES: usize = 128;
const ENTRY_BYTES: usize = 64;

/// A crowded array or object is taken apart, to keep its other parts readable, only if it is this shallow and short.
const MAX_OPENED_DEPTH: usize = 6;
const MAX_OPENED_ENTRIES: usize = 200;
/// The same as serde_json's.
const MAX_DEPTH: usize = 128;

#[derive(Default)]
struct Shape {
    /// The estimated memory of the parsed value, beyond [`GROWTH`] times its text.
    excess: usize,
    /// The commas in the outermost array or object.
    commas: usize,
    depth: usize,
}

impl Shape {
    fn of(json: &[u8]) -> Self {
        let (mut shape, mut bytes, mut depth, mut at) = (Self::default(), 0, 0_usize, 0);
        while at < json.len() {
            match json[at] {
                b'"' => at = string_end(json, at + 1),
                opening @ (b'{' | b'[') => {
                    bytes += if opening == b'{' { OBJECT_BYTES } else { ARRAY_BYTES };
                    depth += 1;
                    shape.depth = shape.depth.max(depth);
                }
                b'}' | b']' => depth = depth.saturating_sub(1),
                b':' => bytes += ENTRY_BYTES,
                b',' => {
                    bytes += ENTRY_BYTES;
                    shape.commas += usize::from(depth == 1);
                }
                _ => {}
            }
            at += 1;
        }
        Self { excess: bytes.saturating_sub(GROWTH * json.len()), ..shape }
    }
}

fn string_end(json: &[u8], mut at: usize) -> usize {
    while let Some(found) = json.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if json[at + found] == b'"' {
            return at + found;
        }
        at += found + 2;
    }
    json.len()
}

/// How much more memory this JSON takes when it is parsed than usual JSON of its size does.
pub fn excess_bytes(json: &[u8]) -> usize {
    Shape::of(json).excess
}

/// Whether this JSON would take more memory parsed than any input may.
pub fn is_crowded(json: &[u8]) -> bool {
    excess_bytes(json) > SPARE_BYTES
}

pub(super) fn parse(json: &[u8]) -> Result<Value> {
    if json.len() <= SPARE_BYTES / OBJECT_BYTES {
        return serde_json::from_slice(json);
    }
    let shape = Shape::of(json);
    if shape.excess <= SPARE_BYTES {
        return serde_json::from_slice(json);
    }
    if shape.depth >= MAX_DEPTH {
        return Err(Error::custom("recursion limit exceeded"));
    }
    let mut spare = SPARE_BYTES;
    open(serde_json::from_slice(json)?, &shape, 0, &mut spare)?
        .ok_or_else(|| Error::custom("it has too many small values at its top level"))
}

/// Parses the parts of a crowded value that are not crowded. `None` if those are too many.
fn open(raw: &RawValue, shape: &Shape, depth: usize, spare: &mut usize) -> Result<Option<Value>> {
    if depth > MAX_OPENED_DEPTH || shape.commas >= MAX_OPENED_ENTRIES {
        return Ok(None);
    }
    let (keys, parts): (Option<Vec<String>>, Vec<&RawValue>) = if raw.get().starts_with('{') {
        let (keys, parts) = serde_json::from_str::<BTreeMap<String, &RawValue>>(raw.get())?.into_iter().unzip();
        (Some(keys), parts)
    } else {
        (None, serde_json::from_str(raw.get())?)
    };
    let shapes = Vec::from_iter(parts.iter().map(|part| Shape::of(part.get().as_bytes())));
    let is_crowded = |shape: &Shape| shape.excess > SPARE_BYTES / 4;
    let needed = shapes.iter().filter(|shape| !is_crowded(shape)).map(|shape| shape.excess).sum();
    let Some(left) = spare.checked_sub(needed) else { return Ok(None) };
    *spare = left;
    let mut values = Vec::new();
    for (part, shape) in parts.into_iter().zip(&shapes) {
        values.push(if is_crowded(shape) {
            open(part, shape, depth + 1, spare)?.unwrap_or_else(|| Value::from_iter([(TEXT_KEY, part.get())]))
        } else {
            serde_json::from_str(part.get())?
        });
    }
    Ok(Some(match keys {
        Some(keys) => Value::Object(keys.into_iter().zip(values).collect()),
        None => Value::Array(values),
    }))
}

fn kept_text(value: &Value) -> Option<&str> {
    value.as_object().filter(|fields| fields.len() == 1)?.get(TEXT_KEY)?.as_str()
}

/// Whether a part of this value was too crowded to be parsed.
pub fn has_unparsed_part(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_unparsed_part),
        Value::Object(fields) => kept_text(value).is_some() || fields.values().any(has_unparsed_part),
        _ => false,
    }
}

/// Writes a value on one line with its unparsed parts as they came, for sending it back to the agent.
pub struct AsReceived<'a>(pub &'a Value);

impl Serialize for AsReceived<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        match self.0 {
            kept if let Some(text) = kept_text(kept).filter(|text| excess_bytes(text.as_bytes()) > SPARE_BYTES / 4) => {
                RawValue::from_string(text.replace(['\n', '\r'], " "))
                    .map_err(serde::ser::Error::custom)?
                    .serialize(out)
            }
            Value::Array(items) => out.collect_seq(items.iter().map(AsReceived)),
            Value::Object(fields) => out.collect_map(fields.iter().map(|(name, value)| (name, AsReceived(value)))),
            other => other.serialize(out),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn tree(levels: usize, width: usize) -> Value {
        if levels == 0 { json!({"a": 1}) } else { json!(vec![tree(levels - 1, width); width]) }
    }

    fn count(value: &Value) -> usize {
        match value {
            Value::Array(items) => 1 + items.iter().map(count).sum::<usize>(),
            Value::Object(fields) => 1 + fields.values().map(count).sum::<usize>(),
            _ => 1,
        }
    }

    #[test]
    fn only_the_crowded_parts_stay_text_and_they_go_back_as_they_came() {
        let keys = Value::from_iter((0..30_000).map(|number| (number.to_string(), json!({"a": 1}))));
        for crowd in [tree(1, 30_000), tree(3, 32), tree(15, 2), json!(vec![0; 200_000]), keys] {
            let whole = json!({"id": "a \"{[\\", "input": {"path": "p", "rows": crowd}});
            let text = whole.to_string();
            let parsed = parse(text.as_bytes()).unwrap();
            assert_eq!((&parsed["id"], &parsed["input"]["path"]), (&whole["id"], &json!("p")));
            assert!(has_unparsed_part(&parsed["input"]) && count(&parsed) < 20_000, "{}", count(&parsed));
            assert!(serde_json::to_string(&AsReceived(&parsed)).unwrap() == text);
        }
    }

    #[test]
    fn usual_json_of_any_size_is_parsed_whole() {
        let entry = json!({"type": "text", "text": "{[,:".repeat(25)});
        let whole = json!({"content": vec![entry; 20_000], "small": tree(1, 1000), "spoof": {TEXT_KEY: "[1]"}});
        let parsed = parse(whole.to_string().as_bytes()).unwrap();
        assert!(parsed == whole && serde_json::to_value(AsReceived(&parsed)).unwrap() == whole);
    }

    #[test]
    fn a_crowd_that_is_broken_or_at_the_top_is_an_error() {
        let crowd = tree(1, 30_000).to_string();
        assert!(parse(crowd.as_bytes()).unwrap_err().to_string().contains("too many small values"));
        assert!(parse(format!(r#"{{"a": {crowd}"#).as_bytes()).unwrap_err().is_eof());
    }
}
