//! What each agent has been shown to do, as kept in `tests/conformance`.

use std::path::PathBuf;

use super::Way;
use crate::support::repository;

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Kept,
    Lacks(String),
}

/// A promise that does not apply has no entry.
#[derive(Debug, Default, PartialEq)]
pub struct Results(Vec<(String, Outcome)>);

pub fn folder() -> PathBuf {
    repository().join("tests/conformance")
}

fn path(command: &str, way: Way) -> PathBuf {
    folder().join(format!("{command}.{way}.txt"))
}

impl Results {
    /// For a program with no scripted model, whose own test has just shown these promises.
    pub fn kept(names: &[&str]) -> Self {
        Self(names.iter().map(|name| (super::promises::named(name).name.into(), Outcome::Kept)).collect())
    }

    pub fn add(&mut self, promise: &str, outcome: Outcome) {
        self.0.push((promise.into(), outcome));
    }

    pub fn of(&self, promise: &str) -> Option<&Outcome> {
        self.0.iter().find(|(name, _)| name == promise).map(|(_, outcome)| outcome)
    }

    pub fn stored(command: &str, way: Way) -> Option<Self> {
        let entry = |line: &str| {
            let (name, outcome) = line.split_once(": ").unwrap();
            match outcome.strip_prefix("no, ") {
                Some(why) => (name.into(), Outcome::Lacks(why.into())),
                None if outcome == "kept" => (name.into(), Outcome::Kept),
                None => panic!("not a result: {line}"),
            }
        };
        Some(Self(std::fs::read_to_string(path(command, way)).ok()?.lines().map(entry).collect()))
    }

    /// Call this only once every scenario has passed.
    #[track_caller]
    pub fn assert_stored(&self, command: &str, way: Way) {
        if std::env::var_os("UPDATE_GOLDEN").is_some() {
            let line = |(name, outcome): &(String, Outcome)| match outcome {
                Outcome::Kept => format!("{name}: kept\n"),
                Outcome::Lacks(why) => format!("{name}: no, {why}\n"),
            };
            std::fs::write(path(command, way), String::from_iter(self.0.iter().map(line))).unwrap();
        }
        let stale = "every scenario passed, but the stored results differ: run this test with UPDATE_GOLDEN=1";
        assert_eq!(Some(self), Self::stored(command, way).as_ref(), "{stale}");
    }
}
