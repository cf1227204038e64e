//! Our hooks in Codex's `config.toml`. Codex trusts a hook by its place in the file.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::wiring::{self, SCRIPT_WAIT, TTY_FEATURE};
use crate::drop_in::{Change, DropIn, Settings, child, is_our_hook};
use live_model::json::items_of;
use live_store::Gating;

pub struct Hooks;

impl DropIn for Hooks {
    fn file(&self, account: Option<&Path>) -> Result<PathBuf> {
        wiring::config_file(account.map(Into::into))
    }

    fn additions(&self, gating: Gating, file: &Path, present: &Value) -> Result<Value> {
        // Shown a `features` table, the printer would comment its own lines out.
        let mut ours: Value = toml::from_str(&wiring::drop_in(gating, file, &json!({ "hooks": present["hooks"] }))?)?;
        if !present["features"]["code_mode"].is_null() {
            ours["features"].as_object_mut().map(|features| features.remove("code_mode"));
        }
        // A hook that once had this place may have been switched off.
        for (key, state) in ours["hooks"]["state"].as_object_mut().into_iter().flatten() {
            if present["hooks"]["state"][key]["enabled"] == false {
                state["enabled"] = true.into();
            }
        }
        Ok(ours)
    }

    fn pasted(&self, present: &Value) -> Vec<Change> {
        let wait = format!("/features/{}", SCRIPT_WAIT.replace('.', "/"));
        let mut changes = vec![
            Change::added("/features/daemon_auto_start", false),
            Change::added(&format!("/features/{TTY_FEATURE}"), false),
        ];
        // Its value depends on the time-out at the time. Beside other settings of that feature, it is the user's.
        let is_alone = present["features"]["code_mode"].as_object().is_some_and(|feature| feature.len() == 1);
        changes.extend(present.pointer(&wait).filter(|_| is_alone).map(|value| Change::added(&wait, value.clone())));
        let groups = events(present).flat_map(|(_, groups)| groups);
        if groups.flat_map(|group| items_of(&group["hooks"])).all(is_our_hook) {
            changes.push(Change::added("/features/hooks", true));
        }
        changes
    }

    /// Drops the trust of our hooks, and moves that of the user's later ones to their new places.
    fn before_removal(&self, file: &Path, settings: &mut Settings) -> Result<()> {
        let present = settings.value().clone();
        let mut moved = json!({});
        for (event, groups) in events(&present) {
            let key =
                |(group, hook): (usize, usize)| format!("{}:{}:{group}:{hook}", file.display(), snake_case(event));
            for (old, new) in new_places(groups).into_iter().filter(|(old, new)| Some(*old) != *new) {
                if let Some(state) = present["hooks"]["state"].get(key(old)) {
                    settings.remove(&child("/hooks/state", &key(old)))?;
                    new.into_iter().for_each(|new| moved["hooks"]["state"][key(new)] = state.clone());
                }
            }
        }
        settings.merge(&moved).map(drop)
    }
}

fn events(settings: &Value) -> impl Iterator<Item = (&String, &Vec<Value>)> {
    settings["hooks"].as_object().into_iter().flatten().filter_map(|(event, groups)| Some((event, groups.as_array()?)))
}

/// A hook's group, and its index in that group.
type Place = (usize, usize);

/// Each hook's place now, and its place once ours are gone.
fn new_places(groups: &[Value]) -> Vec<(Place, Option<Place>)> {
    let (mut places, mut new_group) = (Vec::new(), 0);
    for (group, hooks) in groups.iter().map(|group| items_of(&group["hooks"])).enumerate() {
        let mut kept = 0;
        for (index, hook) in hooks.iter().enumerate() {
            let stays = !is_our_hook(hook);
            places.push(((group, index), stays.then_some((new_group, kept))));
            kept += usize::from(stays);
        }
        new_group += usize::from(kept > 0 || hooks.is_empty());
    }
    places
}

fn snake_case(event: &str) -> String {
    let letters = event.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()));
    letters.skip(1).collect()
}
