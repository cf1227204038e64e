//! One field of a form, and the answers that it takes.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The option that leaves an optional field empty. An empty answer does the same.
pub const SKIP: &str = "(leave empty)";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// Its key in the form's content. Empty for the confirmation of a form that has no fields.
    pub name: String,
    pub r#type: Type,
    pub required: bool,
    /// Each option's label and value.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<(String, Value)>,
    /// Bounds on a number, on the length of a text, or on how many options are chosen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    #[default]
    Text,
    Integer,
    Number,
    Choice,
    Choices,
}

impl Field {
    /// The value that an answer stands for, or `None` if it leaves the field empty.
    pub fn value(&self, answer: &str) -> Result<Option<Value>> {
        let typed = answer.trim();
        if typed.is_empty() || typed == SKIP {
            ensure!(!self.required, "{} is required", self.name);
            return Ok(None);
        }
        let option = |label: &str| {
            let fits = |(known, value): &&(String, Value)| known.eq_ignore_ascii_case(label) || value == label;
            let exact = self.values.iter().find(|(known, _)| known == label);
            exact.or_else(|| self.values.iter().find(fits)).map(|(_, value)| value.clone())
        };
        let read: Option<(Value, f64)> = match self.r#type {
            Type::Text => Some((answer.into(), answer.chars().count() as f64)),
            Type::Integer => typed.parse::<i64>().ok().map(|number| (number.into(), number as f64)),
            Type::Number => typed.parse::<f64>().ok().filter(|number| number.is_finite()).map(|n| (n.into(), n)),
            Type::Choice => option(typed).map(|value| (value, 1.0)),
            Type::Choices => {
                let chosen: Option<Vec<_>> = typed.split(", ").map(option).collect();
                chosen.map(|chosen| (chosen.len() as f64, chosen)).map(|(count, chosen)| (chosen.into(), count))
            }
        };
        let fits = |size: f64| self.min.is_none_or(|min| size >= min) && self.max.is_none_or(|max| size <= max);
        let value = read.filter(|(_, size)| fits(*size)).map(|(value, _)| Some(value));
        value.with_context(|| {
            format!("{} takes {}", if self.name.is_empty() { "this" } else { &self.name }, self.takes())
        })
    }

    /// Such as "a whole number, from 1 to 8".
    pub fn takes(&self) -> String {
        let (what, unit) = match self.r#type {
            Type::Text => ("text", " characters"),
            Type::Integer => ("a whole number", ""),
            Type::Number => ("a number", ""),
            Type::Choice => ("one of its options", ""),
            Type::Choices => ("some of its options", ""),
        };
        match (self.min, self.max) {
            (Some(min), Some(max)) => format!("{what}, from {min} to {max}{unit}"),
            (Some(min), None) => format!("{what}, at least {min}{unit}"),
            (None, Some(max)) => format!("{what}, at most {max}{unit}"),
            (None, None) => what.into(),
        }
    }
}
