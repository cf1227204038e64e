//! Masking secrets in everything that others may see: guests' views, exports, notifications and briefings.
//!
//! No list of secret formats is complete, so several independent detectors run, each in linear time.

mod columns;
mod credentials;
mod environment;
mod flags;
pub mod handoff;
mod json;
mod lines;
mod masker;
mod named;
mod names;
mod patterns;
mod plain;
mod random;
#[cfg(test)]
mod rates;
#[cfg(test)]
mod tests;
mod value;

pub use credentials::is_secret_file;
pub use environment::fingerprints;
pub use lines::MASK;
pub use masker::{Masker, text};
