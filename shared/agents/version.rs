//! The version of an installed agent. Asking can take seconds, so a launch uses a cached answer.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::agent::Agent;
use live_model::clock;
use live_os::home::{self, Home};
use live_os::process;

const TIMEOUT: Duration = Duration::from_secs(60);
/// A version manager's shim stays the same through an upgrade, so an answer is kept only this long.
const MAX_AGE_MS: i64 = 24 * 3600 * 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Version(pub u32, pub u32, pub u32);

#[derive(Serialize, Deserialize)]
struct Cached {
    /// The executable's inode, size and time of last change.
    file: (u64, u64, i64, i64),
    at: clock::Millis,
    version: Version,
}

impl Version {
    /// The first `X.Y.Z` in a text.
    pub fn find(text: &str) -> Option<Self> {
        text.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|word| {
            let mut numbers = word.split('.').map(|number| number.parse().ok());
            Some(Self(numbers.next()??, numbers.next()??, numbers.next()??))
        })
    }

    /// What `program --version` says, or said last if the executable has not changed since.
    pub fn of(home: &Home, program: &Path) -> Option<Self> {
        let fresh = remembered(home, program).filter(|known| clock::now() - known.at < MAX_AGE_MS);
        fresh.map(|known| known.version).or_else(|| Self::ask(home, program))
    }

    /// What it said last, however long ago. This runs nothing.
    pub fn last_said(home: &Home, program: &Path) -> Option<Self> {
        remembered(home, program).map(|known| known.version)
    }

    /// The version of the npm package that the executable belongs to. This runs nothing.
    pub fn packaged(program: &Path) -> Option<Self> {
        let program = program.canonicalize().ok()?;
        let in_a_package = |folder: &&Path| folder.iter().any(|part| part == "node_modules");
        program.ancestors().skip(1).take_while(in_a_package).find_map(|folder| {
            let package: serde_json::Value =
                serde_json::from_slice(&std::fs::read(folder.join("package.json")).ok()?).ok()?;
            Self::find(package["version"].as_str()?)
        })
    }

    /// The newest that the tests run, in the agent's terminal or headless.
    pub fn tested(agent: &dyn Agent) -> Option<Self> {
        let headless = agent.headless().and_then(|harness| harness.capabilities().tested_on);
        [agent.profile().terminal.tested_on, headless].into_iter().flatten().filter_map(Self::find).max()
    }

    /// Runs `program --version`, and remembers the answer.
    pub fn ask(home: &Home, program: &Path) -> Option<Self> {
        let output = process::output_with_timeout(Command::new(program).arg("--version"), b"", TIMEOUT).ok()?;
        let version = Self::find(&String::from_utf8_lossy(&output.stdout))?;
        let mut all = cached(home);
        let answer = Cached { file: identity(program)?, at: clock::now(), version };
        all.insert(program.to_string_lossy().into(), answer);
        let _ = home::replace_file(&home.join("versions.json"), &serde_json::to_vec(&all).ok()?);
        Some(version)
    }
}

impl Display for Version {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}.{}.{}", self.0, self.1, self.2)
    }
}

fn cached(home: &Home) -> BTreeMap<String, Cached> {
    serde_json::from_slice(&std::fs::read(home.join("versions.json")).unwrap_or_default()).unwrap_or_default()
}

fn remembered(home: &Home, program: &Path) -> Option<Cached> {
    cached(home).remove(program.to_string_lossy().as_ref()).filter(|known| Some(known.file) == identity(program))
}

fn identity(program: &Path) -> Option<(u64, u64, i64, i64)> {
    std::fs::metadata(program).ok().map(|found| (found.ino(), found.size(), found.ctime(), found.ctime_nsec()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_found_among_words_and_compared_by_number() {
        assert_eq!(Version::find("codex-cli 0.166.0\n"), Some(Version(0, 166, 0)));
        assert_eq!(Version::find("v2 0.72.0-preview.1"), Some(Version(0, 72, 0)));
        assert_eq!(Version::find("unknown flag"), None);
        assert!(Version::find("0.100.0") > Version::find("0.26.3"));
    }
}
