//! Messages to the agent, and orders to its keeper.

use anyhow::Result;
use live_store::{Message, Order};
use serde::Deserialize;
use serde_json::json;

use crate::call::Call;
use crate::reply::Reply;

pub fn send(call: &mut Call) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Sent {
        id: String,
        text: String,
    }
    let Sent { id, text } = call.json()?;
    let store = call.store()?;
    // Sending the body may have taken a while.
    call.recheck_access(&store)?;
    store.send(&call.session()?.id, Message { id: id.clone(), from: call.person()?, text })?;
    Reply::json(json!({ "message": id }))
}

pub fn withdraw(call: &mut Call) -> Result<Reply> {
    let (store, session, id) = (call.store()?, call.session()?.id, call.param("message"));
    store.withdraw_message(&session, id, &call.person()?)?;
    Reply::done()
}

pub fn interrupt(call: &mut Call) -> Result<Reply> {
    order(call, &Order::Interrupt)
}

pub fn stop(call: &mut Call) -> Result<Reply> {
    order(call, &Order::Stop)
}

pub fn model(call: &mut Call) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Model {
        name: String,
    }
    let Model { name } = call.json()?;
    order(call, &Order::Model { name })
}

pub fn effort(call: &mut Call) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Effort {
        level: String,
    }
    let Effort { level } = call.json()?;
    order(call, &Order::Effort { level })
}

fn order(call: &Call, order: &Order) -> Result<Reply> {
    call.store()?.order(&call.session()?.id, order)?;
    Reply::done()
}
