//! Deciding a call: rules, risk labels, and what an edit would lose.

mod budget;
mod decide;
pub mod loss;
pub mod risk;
pub mod rules;
mod shell;

pub use decide::{CallContext, Facts, PlanMode, Reason, Ruling, decide};
