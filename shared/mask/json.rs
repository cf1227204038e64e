//! Masking structured data, where a field's name or the word before may be all that marks a secret.

use serde_json::{Map, Value};

use super::environment::Known;
use super::lines::{Lines, MASK};
use super::names::{self, Hint};
use super::{credentials, value};

/// Masks every string inside a value.
pub fn all(mut value: Value, known: &Known) -> Value {
    mask(&mut value, Hint::None, known);
    value
}

fn mask(value: &mut Value, hint: Hint, known: &Known) {
    match value {
        Value::Number(number) if value::is_secret_literal(hint, &number.to_string()) && hint == Hint::Strong => {
            *value = MASK.into();
        }
        Value::String(string) if value::is_secret_literal(hint, string) => *string = MASK.into(),
        Value::String(string) => *string = Lines::default().text(string, known),
        Value::Array(items) => {
            let of_flag = |item: &Value| {
                let flag = item.as_str().filter(|word| word.starts_with('-') && !word.contains(['=', ' ']));
                flag.map_or(Hint::None, names::hint)
            };
            let flags = Vec::from_iter(items.iter().map(of_flag));
            let as_command = as_command(items, known);
            for (item, flag) in items.iter_mut().zip([Hint::None].into_iter().chain(flags)) {
                let is_flag = item.as_str().is_some_and(|word| word.starts_with("--"));
                mask(item, if is_flag { hint } else { hint.max(flag) }, known);
            }
            for (index, shown) in as_command {
                items[index] = shown.into();
            }
        }
        Value::Object(fields) => {
            let (label, is_of_credentials) = (label(fields), names_credentials_file(fields));
            for (name, mut field) in std::mem::take(fields) {
                if is_of_credentials && credentials::is_text_field(&name) {
                    mask_whole(&mut field);
                }
                let of_pair = if names::last_word(&name) == "value" { label } else { Hint::None };
                mask(&mut field, hint.max(names::hint(&name)).max(of_pair), known);
                fields.insert(Lines::default().text(&name, known), field);
            }
        }
        _ => {}
    }
}

/// What the `name` of a pair says about its `value`.
fn label(fields: &Map<String, Value>) -> Hint {
    let labels = fields.iter().filter(|(name, _)| matches!(&*names::last_word(name), "name" | "key"));
    labels.filter_map(|(_, label)| label.as_str()).map(names::hint).max().unwrap_or_default()
}

/// Whether this is an edit or diff of a file of credentials, whose text is then in the other fields.
fn names_credentials_file(fields: &Map<String, Value>) -> bool {
    let mut paths = fields.iter().filter(|(name, _)| matches!(&*names::last_word(name), "path" | "file" | "filename"));
    paths.any(|(_, path)| path.as_str().is_some_and(credentials::is_file))
}

fn mask_whole(value: &mut Value) {
    match value {
        Value::String(string) if !string.is_empty() => *string = MASK.into(),
        Value::Array(items) => items.iter_mut().for_each(mask_whole),
        Value::Object(fields) => fields.values_mut().for_each(mask_whole),
        _ => {}
    }
}

/// The words that show a secret only beside the others, as in `curl`, `-u`, `admin:…`, each with its index.
fn as_command(items: &[Value], known: &Known) -> Vec<(usize, String)> {
    let words = items.iter().enumerate().filter_map(|(index, item)| Some((index, item.as_str()?)));
    let words = Vec::from_iter(words.filter(|(_, word)| !word.contains('\n')));
    let mut secrets = Lines::alone(&Vec::from_iter(words.iter().map(|(_, word)| *word)).join(" "), known);
    secrets.sort_by_key(|secret| secret.start);
    let (mut secrets, mut start, mut masked) = (secrets.into_iter().peekable(), 0, Vec::new());
    for (index, word) in words {
        let end = start + word.len();
        // An unquoted secret ends with its word, even if that has spaces.
        let first = secrets.peek().filter(|secret| secret.start < end).map(|secret| secret.start.saturating_sub(start));
        let shows_alone = |first: usize| Lines::alone(word, known).iter().any(|secret| secret.start <= first);
        if let Some(first) = first.filter(|first| word.starts_with('-') || !shows_alone(*first)) {
            masked.push((index, Lines::default().text(&word[..first], known) + MASK));
        }
        while secrets.next_if(|secret| secret.start < end).is_some() {}
        start = end + 1;
    }
    masked
}
