//! Passes: stand-ins for tokens, which only this process accepts.
//!
//! A client cannot know that the server died a moment ago. With a pass in each request, whoever takes
//! the port next receives nothing of value.

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::Result;
use live_model::refusal::Refusal;
use live_model::secret;
use live_os::sync::locked;
use live_store::Store;

const PREFIX: &str = "pass-";

/// The pass of each access that has asked for one, by the access's id.
#[derive(Default)]
pub struct Passes(Mutex<HashMap<String, Pass>>);

struct Pass {
    text: String,
    digest: [u8; 32],
}

impl Passes {
    pub fn issue(&self, store: &Store, access: &str) -> Result<String> {
        let mut passes = locked(&self.0);
        if let Some(pass) = passes.get(access) {
            return Ok(pass.text.clone());
        }
        passes.retain(|id, _| !matches!(store.access(id), Ok(None)));
        let text = format!("{PREFIX}{}", secret::new()?);
        passes.insert(access.into(), Pass { text: text.clone(), digest: secret::digest(&text) });
        Ok(text)
    }

    /// The id of the access that `bearer` stands for. `None` if it is not a pass.
    pub fn holder(&self, bearer: &str) -> Result<Option<String>> {
        if !bearer.starts_with(PREFIX) {
            return Ok(None);
        }
        let digest = secret::digest(bearer);
        let holder = locked(&self.0).iter().find(|(_, pass)| pass.digest == digest).map(|(id, _)| id.clone());
        Ok(Some(holder.ok_or_else(|| Refusal::Stale("this pass has ended; ask for a new one".into()))?))
    }
}
