//! What is known of a value or an argument before the command runs.

use std::path::PathBuf;
use std::rc::Rc;

use super::listing::Listing;

/// What a variable holds, or a command prints.
#[derive(Clone, PartialEq)]
pub enum Value {
    Text(String),
    /// What git prints for these arguments in this folder. It is asked only if the value is used.
    OfGit(Rc<(PathBuf, Vec<String>)>),
    /// Some of these files' names.
    Files(Rc<Listing>),
    /// Input that may be neither a pipe nor a file, so that a program acts as if it had none.
    Device,
    Unknown,
}

#[derive(Clone, PartialEq)]
pub enum Arg {
    Text(String),
    /// Any of these paths, in any number and order. None starts with `-`.
    Paths(Vec<String>),
    /// The same from a command's output, so there may be none.
    Listed(Vec<String>),
    /// One argument, of which only the start is known.
    Starting(String),
    /// Any number of unknown arguments.
    Anything,
}

impl Arg {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// Every text that it could be, if they are known.
    pub fn texts(&self) -> Option<&[String]> {
        match self {
            Self::Text(text) => Some(std::slice::from_ref(text)),
            Self::Paths(paths) | Self::Listed(paths) => Some(paths),
            _ => None,
        }
    }

    pub fn is_listed(&self) -> bool {
        matches!(self, Self::Listed(_))
    }

    pub fn into_values(self) -> Vec<Value> {
        self.texts().map_or(vec![Value::Unknown], |texts| texts.iter().cloned().map(Value::Text).collect())
    }
}
