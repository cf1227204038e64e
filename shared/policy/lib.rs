//! Deciding a call: rules, risk labels, and what an edit would lose.

pub mod loss;
pub mod risk;
pub mod rules;
