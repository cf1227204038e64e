//! A device's subscription to notifications.

use anyhow::Result;
use live_os::http::refuse;
use serde_json::json;

use crate::call::Call;
use crate::notify::push::Subscription;
use crate::notify::vapid::Key;
use crate::reply::Reply;

const MAX_SUBSCRIPTION_BYTES: usize = 8 * 1024;

pub fn key(call: &mut Call) -> Result<Reply> {
    Reply::json(json!({ "key": Key::of(&call.app.home)?.public(), "subscribed": call.access()?.push }))
}

pub fn subscribe(call: &mut Call) -> Result<Reply> {
    let subscription: Subscription = call.json_up_to(MAX_SUBSCRIPTION_BYTES)?;
    subscription.builder().map_err(|error| refuse(400, format!("{error:#}")))?;
    call.store()?.write(|tx| {
        // A browser that signs in again has a new token and the same endpoint.
        subscription.remove(tx)?;
        tx.run(
            "UPDATE access SET push = ?2 WHERE id = ?1",
            [&call.access()?.id, &serde_json::to_string(&subscription)?],
        )
    })?;
    Reply::done()
}

pub fn unsubscribe(call: &mut Call) -> Result<Reply> {
    call.store()?.write(|tx| tx.run("UPDATE access SET push = NULL WHERE id = ?1", [&call.access()?.id]))?;
    Reply::done()
}
