//! The allows of a stream-json session that are yet to be used. Each lets one call run, once.
//!
//! A rule of agy's covers more than that: any repeat, and any content of a file. So the launcher only leaves
//! a pass, and the hook that agy waits for before each tool trades it for a rule that lasts until the next.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use crate::call::{Action, Call};
use crate::{home, text};

pub struct Passes(PathBuf);

impl Passes {
    pub fn of(session_dir: &Path) -> Self {
        Self(session_dir.join("agy-passes"))
    }

    pub fn issue(&self, call: &Call) -> Result<()> {
        home::replace_file(&self.0.join(text::new_id()), effect(call).to_string().as_bytes())
    }

    /// Uses up a pass for exactly this call, and says whether there was one.
    pub fn take(&self, call: &Call) -> bool {
        let wanted = effect(call);
        let fits = |path: &PathBuf| {
            std::fs::read(path)
                .is_ok_and(|pass| serde_json::from_slice::<Value>(&pass).is_ok_and(|pass| pass == wanted))
        };
        self.all().filter(fits).any(|path| std::fs::remove_file(path).is_ok())
    }

    pub fn void_all(&self) -> Result<()> {
        Ok(self.all().try_for_each(std::fs::remove_file)?)
    }

    fn all(&self) -> impl Iterator<Item = PathBuf> {
        std::fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path())
    }
}

/// What a call does, which is equal for a call that is made again.
pub fn effect(call: &Call) -> Value {
    let mut input = call.input.as_object().filter(|_| matches!(call.action, Action::Other { .. })).cloned();
    // The model words its caption anew each time.
    input.iter_mut().for_each(|input| drop(input.remove("toolSummary")));
    json!([call.tool, call.action, call.cwd.to_string_lossy(), input])
}
