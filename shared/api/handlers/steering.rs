//! Messages to the agent, and orders to its keeper.

use anyhow::Result;
use live_model::order::Order;
use serde::Deserialize;
use serde_json::json;

use crate::backend::Backend;
use crate::context::Context;
use crate::reply::{self, Step};

pub fn send(context: &Context<impl Backend>) -> Result<Step> {
    #[derive(Deserialize)]
    struct NewMessage {
        id: String,
        text: String,
    }
    let NewMessage { id, text } = context.json()?;
    context.backend.send_message(context.caller()?, &context.session()?.id, &id, text)?;
    reply::json(json!({ "message": id }))
}

pub fn withdraw(context: &Context<impl Backend>) -> Result<Step> {
    context.backend.withdraw_message(context.caller()?, &context.session()?.id, context.param("message")?)?;
    reply::done()
}

pub fn interrupt(context: &Context<impl Backend>) -> Result<Step> {
    order(context, &Order::Interrupt)
}

pub fn stop(context: &Context<impl Backend>) -> Result<Step> {
    order(context, &Order::Stop)
}

pub fn model(context: &Context<impl Backend>) -> Result<Step> {
    #[derive(Deserialize)]
    struct Model {
        name: String,
    }
    let Model { name } = context.json()?;
    order(context, &Order::Model { name })
}

pub fn effort(context: &Context<impl Backend>) -> Result<Step> {
    #[derive(Deserialize)]
    struct Effort {
        level: String,
    }
    let Effort { level } = context.json()?;
    order(context, &Order::Effort { level })
}

pub(super) fn order(context: &Context<impl Backend>, order: &Order) -> Result<Step> {
    context.backend.order(context.caller()?, &context.session()?.id, order)?;
    reply::done()
}
