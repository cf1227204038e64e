//! What a session has used up: context, quota and money, as its agent reports them.

use serde::{Deserialize, Serialize};

use crate::clock::Millis;

const HOUR_MINUTES: i64 = 60;
const DAY_MINUTES: i64 = 24 * HOUR_MINUTES;

/// How full the model's context is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ContextUse {
    pub tokens: i64,
    /// How many tokens fit, if the agent says.
    pub window: Option<i64>,
}

impl ContextUse {
    /// `None` until there is a count. Agents report zero before the first reply.
    pub fn new(tokens: Option<i64>, window: Option<i64>) -> Option<Self> {
        Some(Self { tokens: tokens.filter(|tokens| *tokens > 0)?, window: window.filter(|window| *window > 0) })
    }

    pub fn percent(self) -> Option<f64> {
        self.window.map(|window| (100.0 * self.tokens as f64 / window as f64).min(100.0))
    }
}

/// One limit of the account's plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quota {
    /// Such as `5-hour` or `weekly`.
    pub name: String,
    pub used_percent: f64,
    pub resets_at: Option<Millis>,
}

impl Quota {
    pub fn new(name: impl Into<String>, used_percent: f64, resets_at: Option<Millis>) -> Self {
        Self { name: name.into(), used_percent: rounded(used_percent.clamp(0.0, 100.0), 1), resets_at }
    }

    /// The name of a limit that counts over this many minutes.
    pub fn name_of_span(minutes: i64) -> String {
        match minutes {
            _ if minutes == 7 * DAY_MINUTES => "weekly".into(),
            _ if minutes % DAY_MINUTES == 0 => format!("{}-day", minutes / DAY_MINUTES),
            _ if minutes % HOUR_MINUTES == 0 => format!("{}-hour", minutes / HOUR_MINUTES),
            _ => format!("{minutes}-minute"),
        }
    }
}

/// The agent's own estimate for its conversation so far.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    pub amount: f64,
    /// An ISO 4217 code.
    pub currency: String,
}

impl Cost {
    /// `None` for zero, which agents report for a model whose price they do not know.
    pub fn new(amount: Option<f64>, currency: &str) -> Option<Self> {
        let is_code = currency.len() == 3 && currency.bytes().all(|letter| letter.is_ascii_uppercase());
        let amount = amount.map(|amount| rounded(amount, 6)).filter(|amount| amount.is_normal() && *amount > 0.0)?;
        is_code.then(|| Self { amount, currency: currency.into() })
    }
}

/// A short decimal reads back from JSON as the same number, so an unchanged value is seen to be unchanged.
fn rounded(number: f64, decimals: i32) -> f64 {
    let scale = 10_f64.powi(decimals);
    (number * scale).round() / scale
}
