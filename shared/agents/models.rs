//! Lists of models, kept on disk because asking an agent takes seconds.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::headless::Model;
use live_model::clock::{self, Millis};
use live_model::text;
use live_os::home::{self, Home};

const FRESH_MS: Millis = 10 * 60 * 1000;
/// A failure, or a server that was not running, is likely to be fixed soon.
const RETRY_MS: Millis = 20 * 1000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Agent { name: String, account: Option<String> },
    Endpoints,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Listing {
    pub at: Millis,
    /// After a failure, the models of the last success.
    pub models: Vec<Model>,
    pub error: Option<String>,
}

impl Listing {
    pub fn is_fresh(&self) -> bool {
        let lasts = if self.error.is_some() || self.models.is_empty() { RETRY_MS } else { FRESH_MS };
        (0..lasts).contains(&(clock::now() - self.at))
    }
}

impl Source {
    fn path(&self, home: &Home) -> PathBuf {
        let name = match self {
            Self::Agent { name, account } => {
                text::digest(format!("{name}\n{}", account.as_deref().unwrap_or_default()))
            }
            Self::Endpoints => "endpoints".into(),
        };
        home.join("models").join(name).with_extension("json")
    }

    /// What was last listed. It is stale if the settings have changed since.
    pub fn cached(&self, home: &Home) -> Listing {
        let path = self.path(home);
        let mut listing: Listing =
            serde_json::from_slice(&std::fs::read(&path).unwrap_or_default()).unwrap_or_default();
        let changed = |path: PathBuf| path.metadata().and_then(|found| found.modified()).ok();
        if ["config.json", "agents.json"].into_iter().any(|name| changed(home.join(name)) > changed(path.clone())) {
            listing.at = 0;
        }
        listing
    }

    pub fn save(&self, home: &Home, outcome: Result<Vec<Model>>) -> Result<Listing> {
        let (models, error) = match outcome {
            Ok(models) => (models, None),
            Err(error) => (self.cached(home).models, Some(format!("{error:#}"))),
        };
        let listing = Listing { at: clock::now(), models, error };
        home::replace_file(&self.path(home), &serde_json::to_vec(&listing)?).map(|()| listing)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_lasts_ten_minutes_and_a_failed_or_empty_one_20_seconds() {
        let is_fresh = |seconds: Millis, count, error: Option<&str>| {
            let (models, error) = (vec![Model::new("id", "label"); count], error.map(Into::into));
            Listing { at: clock::now() - seconds * 1000, models, error }.is_fresh()
        };
        assert!(is_fresh(20, 1, None) && is_fresh(0, 0, None) && is_fresh(0, 1, Some("down")));
        assert!(!is_fresh(600, 1, None) && !is_fresh(20, 0, None) && !is_fresh(20, 1, Some("down")));
    }
}
