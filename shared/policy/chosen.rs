//! What `decide` needs to know about the patterns in policy files.

use std::path::Path;

use live_model::call::Call;

/// A pattern that keeps a call from passing, with the reason to show. A denial sorts last.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Restriction {
    Ask(String),
    Deny(String),
}

/// The allow, ask and deny patterns in force. The defaults say that there are none. Paths have their symlinks resolved.
pub trait Patterns {
    /// The strongest pattern against a call.
    fn restriction(&self, _call: &Call) -> Option<Restriction> {
        None
    }

    /// The strongest pattern against one simple command, with its words as the proof has expanded them.
    fn restricts_words(&self, _words: &[String]) -> Option<Restriction> {
        None
    }

    /// Why the call may reach a guarded path that it does not name. Such a call asks, unless all of it is proven.
    fn doubt(&self, _call: &Call) -> Option<String> {
        None
    }

    /// The label of an allow pattern that covers a call that is not a command.
    fn allows_call(&self, _call: &Call) -> Option<String> {
        None
    }

    /// The same for one simple command. The caller checks its redirects, substitutions and risks.
    fn allows_words(&self, _words: &[String]) -> Option<String> {
        None
    }

    /// The same for a path that a proven command reads or writes.
    fn allows_path(&self, _real: &Path, _writes: bool) -> Option<String> {
        None
    }

    /// The strongest pattern against a path that a proven command or a search reads or writes.
    fn guards_path(&self, _real: &Path, _writes: bool) -> Option<Restriction> {
        None
    }

    /// Whether [`Self::guards_path`] can give anything.
    fn guards_paths(&self) -> bool {
        false
    }
}

pub struct NoPatterns;

impl Patterns for NoPatterns {}
