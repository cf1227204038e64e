//! Time-outs, sessions that need a person, and the channels that say so. Web Push is in `server::notifications`.

mod agents;
mod channels;
mod history;
mod timeouts;

use serde_json::Value;

use crate::support::*;

/// Has the `notify` command keep each notification.
pub fn keep_notifications(world: &World) {
    world.write(world.live_home.join("config.json"), r#"{"notify": "cat >> told"}"#);
}

pub fn told(world: &World) -> Vec<Value> {
    whole_json_lines(&world.read(world.home.join("told")).unwrap_or_default())
}

/// Waits for `count` notifications, and gives all that there are.
#[track_caller]
fn wait_until_told(world: &World, count: usize) -> Vec<Value> {
    wait_for(&format!("{count} notification(s)"), || Some(told(world)).filter(|told| told.len() >= count))
}

/// Each notification's `needs`, or else its `kind`.
fn causes(told: &[Value]) -> Vec<&str> {
    told.iter().map(|notice| notice["needs"].as_str().unwrap_or(field(notice, "kind"))).collect()
}

#[track_caller]
fn wait_for_need(world: &World, session: &str, need: impl Into<Value>) {
    let need = need.into();
    wait_until(&format!("the need {need}"), || world.summary(session)["needs"] == need);
}
