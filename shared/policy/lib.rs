//! Deciding a call: rules, risk labels, and what an edit would lose.

pub mod budget;
mod chosen;
mod decide;
mod explain;
#[cfg(test)]
mod fixture;
pub mod loss;
pub mod patterns;
mod proof;
pub mod risk;
pub mod rules;
pub mod shell;
mod spelling;
mod syntax;

pub use chosen::{NoPatterns, Patterns, Restriction};
pub use decide::{CallContext, Facts, PlanMode, Question, Reason, Ruling, TOO_CROWDED, decide, decide_repeat};
