//! Deciding a call: rules, risk labels, and what an edit would lose.

pub mod budget;
mod chosen;
mod decide;
pub mod loss;
pub mod patterns;
pub mod risk;
pub mod rules;
pub mod shell;

pub use chosen::{NoPatterns, Patterns, Restriction};
pub use decide::{CallContext, Facts, PlanMode, Question, Reason, Ruling, decide, decide_repeat};
