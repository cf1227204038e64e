//! The parsers that we wrote, fed seeded mutations of real input. `make soak` runs the long form.

mod hooks;
mod protocols;
mod screens;
mod settings;
mod transcripts;
mod views;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::*;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\r", "\0", " ", "-", "--", "=", "'", "\"", "\\", "`", "$(", ")", "|", ">", "<<E", "~", "..", "/", "@@", "+",
    "*** ", "*** Update File: ", "*** End Patch", "\x1b", "\x1b[", "\x1b[200~", ";", "u", "99999999999999999999",
    "é", "日", "🙂", "\u{301}", "\u{202e}", ">>> ", "... ", "[", "]", "{", "}",
];

pub fn rounds() -> impl Iterator<Item = Rng> {
    let mut seeds = Rng::with_seed(setting("FUZZ_SEED", 1));
    (0..setting("FUZZ_ROUNDS", 1000)).map(move |_| seeds.fork())
}

fn garble(random: &mut Rng, text: &str) -> String {
    let mut text = text.to_owned();
    for _ in 0..random.usize(1..5) {
        let start = text.floor_char_boundary(random.usize(..=text.len()));
        let longest = random.choice([0, 0, 1, 8, text.len()]).unwrap();
        let end = text.floor_char_boundary(start + random.usize(..=longest));
        text.replace_range(start..end, if random.bool() { PIECES[random.usize(..PIECES.len())] } else { "" });
    }
    text
}

/// Changes one place in `value`.
fn mutate(random: &mut Rng, value: &mut Value) {
    let deeper = random.u8(..10) > 0;
    match value {
        Value::Object(fields) if deeper && !fields.is_empty() => {
            let index = random.usize(..fields.len());
            mutate(random, fields.values_mut().nth(index).unwrap());
        }
        Value::Array(items) if deeper && !items.is_empty() => {
            let index = random.usize(..items.len());
            mutate(random, &mut items[index]);
        }
        Value::String(text) if random.u8(..4) > 0 => *text = garble(random, text),
        _ => {
            let odd = json!([null, true, -1, 1e300, u64::MAX, i64::MAX, "", [], {}, [null], [{}], [[""]]]);
            *value = odd[random.usize(..12)].clone();
        }
    }
}

pub fn mutant(random: &mut Rng, samples: &[Value]) -> Value {
    let mut value = samples[random.usize(..samples.len())].clone();
    (0..random.usize(1..4)).for_each(|_| mutate(random, &mut value));
    value
}

/// One for each round.
fn mutants(samples: &[Value]) -> Vec<Value> {
    rounds().map(|mut random| mutant(&mut random, samples)).collect()
}

fn as_lines(values: &[Value]) -> String {
    values.iter().map(|value| format!("{value}\n")).collect()
}
