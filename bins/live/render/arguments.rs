//! A tool's arguments as lines that a person reads.

use serde_json::Value;

use super::{DIM, PLAIN, paint, unpadded};

/// The whole input of a tool that we know nothing about, under its own names.
pub fn whole(input: &Value) -> Vec<String> {
    match input.as_object() {
        Some(fields) if fields.is_empty() => vec![paint(DIM, "(no arguments)")],
        Some(fields) => {
            let line = |(name, value): (&String, _)| {
                paint(DIM, &format!("{}:", one_row(name))) + &paint(PLAIN, &unpadded(&beside_name(value)))
            };
            fields.iter().map(line).collect()
        }
        None => vec![paint(PLAIN, &unpadded(&format!("{input:#}")))],
    }
}

/// The arguments that the command, path or diff does not show, such as a time-out, in words.
pub fn others(input: &Value, is_shown: impl Fn(&Value) -> bool) -> Vec<String> {
    let fields = input.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null() && !is_shown(value));
    let line = |(name, value): (&String, &Value)| match value {
        Value::Bool(set) => format!("{}: {}", in_words(name), if *set { "yes" } else { "no" }),
        _ => format!("{}:{}", in_words(name), beside_name(value)),
    };
    fields.map(|field| paint(DIM, &unpadded(&line(field)))).collect()
}

/// A value of several lines is indented below its name, so that it cannot pass for further arguments.
fn beside_name(value: &Value) -> String {
    match value.as_str().filter(|text| !text.is_empty()).map_or_else(|| format!("{value:#}"), str::to_owned) {
        text if text.contains('\n') => format!("\n{text}").replace('\n', "\n  "),
        text => format!(" {text}"),
    }
}

fn one_row(name: &str) -> String {
    unpadded(&name.replace('\n', "⏎"))
}

/// `run_in_background` or `runInBackground` as "Run in background". A flag such as `-i` stays as it is.
fn in_words(name: &str) -> String {
    if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        return one_row(name);
    }
    let (mut words, mut last) = (String::new(), None);
    for character in one_row(name).chars() {
        if character.is_ascii_uppercase() && last.is_some_and(|last: char| last.is_ascii_lowercase()) {
            words.push(' ');
        }
        words.push(match character {
            '_' => ' ',
            _ if last.is_none() => character.to_ascii_uppercase(),
            _ => character.to_ascii_lowercase(),
        });
        last = Some(character);
    }
    words
}

#[cfg(test)]
mod tests {
    use anstream::adapter::strip_str;
    use serde_json::json;

    use super::*;

    #[test]
    fn arguments_read_as_words_and_none_can_pose_as_another() {
        let plain = |lines: Vec<String>| strip_str(&lines.join("\n")).to_string();
        let input = json!({"-i": true, "command": "ls", "none": null, "runInBackground": true, "wait_ms": 5});
        assert_eq!(plain(others(&input, |value| value == "ls")), "-i: yes\nRun in background: yes\nWait ms: 5");
        let input = json!({"body": "Hello\nto: boss", "draft": false, "to": "all"});
        assert_eq!(plain(whole(&input)), "body:\n  Hello\n  to: boss\ndraft: false\nto: all");
    }
}
