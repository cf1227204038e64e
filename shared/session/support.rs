//! How well an agent supports a feature.

use serde::Serialize;

/// Whether something works, with a few words on how or why not.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "support", content = "note", rename_all = "snake_case")]
pub enum Support {
    Yes(&'static str),
    Partly(&'static str),
    No(&'static str),
}
