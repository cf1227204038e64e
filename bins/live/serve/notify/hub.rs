//! Notifications for the devices that are paired with the hub, which delivers them.

use anyhow::{Context, Result};
use live_api::backend::{TestOutcome, TestResult};
use live_model::hub::Allow;
use live_model::text;
use live_push::TIME_TO_LIVE;
use serde_json::json;

use super::notice::Notice;
use super::push;
use crate::serve::app::App;

/// False if the notice is nothing for the hub.
pub fn send(app: &App, notice: &Notice) -> Result<bool> {
    let Some((membership, time_to_live)) = app.hub.membership().zip(push::time_to_live(notice)) else {
        return Ok(false);
    };
    let store = app.store()?;
    let is_sent = |id: &&String| store.session(id).is_ok_and(|session| membership.sends(&session));
    let sent = notice.terminals.iter().filter(is_sent).count();
    if sent == 0 {
        return Ok(false);
    }
    let mut payload = push::payload(notice);
    payload["title"] = format!("{} · {}", notice.title, membership.machine).into();
    payload["url"] = notice.session.as_ref().map_or("/".into(), |id| format!("/s/{id}")).into();
    payload["closes"] = app.closed_pushes.tags().into();
    if sent < notice.terminals.len() {
        (payload["title"], payload["body"]) = (format!("Requests wait · {}", membership.machine).into(), "".into());
    }
    if membership.allow == Allow::Watch {
        payload["buttons"] = Vec::<String>::new().into();
    }
    app.hub.push(payload, time_to_live);
    app.changes.wake();
    Ok(true)
}

pub fn close(app: &App, tag: &str) {
    app.hub.push(live_push::closing(tag), TIME_TO_LIVE);
    app.changes.wake();
}

/// Has the hub test each of the member's devices.
pub fn test(app: &App) -> Vec<TestResult> {
    let tested = || -> Result<Vec<TestResult>> {
        let membership = app.hub.membership().context("this machine has left its hub")?;
        let reply = membership.call("POST", "notify/test", &json!({}))?;
        Ok(serde_json::from_value(reply["results"].clone())?)
    };
    let failed =
        |error| vec![TestResult { channel: String::new(), outcome: TestOutcome::Failed, detail: format!("{error:#}") }];
    let named =
        |result: TestResult| TestResult { channel: "hub".into(), detail: text::visible(&result.detail), ..result };
    tested().unwrap_or_else(failed).into_iter().map(named).collect()
}
