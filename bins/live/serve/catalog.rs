//! The lists of models in memory. A stale one is served at once, while `live models` fetches the next.

use std::collections::{HashMap, HashSet};
use std::process::{Command, Stdio};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use live_agents::models::{Listing, Source};
use live_model::clock;
use live_os::home::Home;
use live_os::sync::locked;
use live_os::{env, process, program};

#[derive(Clone, Default)]
pub struct Catalog(Arc<(Mutex<Known>, Condvar)>);

#[derive(Default)]
struct Known {
    listings: HashMap<Source, Listing>,
    loading: HashSet<Source>,
}

impl Catalog {
    /// The listings as they are once all are fresh or `wait` is over, and whether any is still being fetched.
    pub fn get(&self, home: &Home, sources: &[Source], wait: Duration) -> (Vec<Listing>, bool) {
        let (known, changed) = &*self.0;
        let mut known = locked(known);
        for source in sources {
            if !known.listings.get(source).is_some_and(Listing::is_fresh) {
                let saved = source.cached(home);
                if !saved.is_fresh() && known.loading.insert(source.clone()) {
                    let (catalog, home, source) = (self.clone(), home.clone(), source.clone());
                    std::thread::spawn(move || catalog.refresh(&home, source));
                }
                known.listings.insert(source.clone(), saved);
            }
        }
        let loading = |known: &mut Known| sources.iter().any(|source| known.loading.contains(source));
        let (mut known, _) = changed.wait_timeout_while(known, wait, loading).unwrap_or_else(PoisonError::into_inner);
        (sources.iter().filter_map(|source| known.listings.get(source).cloned()).collect(), loading(&mut known))
    }

    fn refresh(&self, home: &Home, source: Source) {
        let fetched = fetch(home, &source);
        let mut listing = source.cached(home);
        if !listing.is_fresh() {
            let cause =
                fetched.err().map_or_else(|| "run `live models` to see why".into(), |error| format!("{error:#}"));
            listing = Listing { at: clock::now(), error: Some(format!("cannot list models: {cause}")), ..listing };
        }
        let (known, changed) = &*self.0;
        let mut known = locked(known);
        known.loading.remove(&source);
        known.listings.insert(source, listing);
        changed.notify_all();
    }
}

/// Runs `live models`, which updates the list on disk.
fn fetch(home: &Home, source: &Source) -> Result<()> {
    let mut command = Command::new(program::sibling("live")?);
    command.arg("models").env(env::HOME, home.path()).env_remove(env::ACP);
    match source {
        Source::Endpoints => command.arg("--endpoints"),
        Source::Agent { name, account } => {
            command.args(account.iter().map(|account| format!("--account={account}"))).args(["--", name])
        }
    };
    process::spawn_detached(&mut command, Stdio::null())?.wait()?;
    Ok(())
}
