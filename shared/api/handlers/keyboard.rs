//! What the owner would otherwise do at the agent's keyboard: commands, file names, plan mode, and picking a conversation.

use std::path::PathBuf;

use anyhow::Result;
use live_model::order::Order;
use serde::Deserialize;
use serde_json::json;

use super::steering::order;
use crate::backend::Backend;
use crate::context::Context;
use crate::reply::{self, Step};

pub fn commands(context: &Context<impl Backend>) -> Result<Step> {
    reply::json(json!({ "commands": context.backend.commands(context.session()?)? }))
}

pub fn run_command(context: &Context<impl Backend>) -> Result<Step> {
    #[derive(Deserialize)]
    struct Command {
        text: String,
    }
    let Command { text } = context.json()?;
    order(context, &Order::Command { text })
}

pub fn plan(context: &Context<impl Backend>) -> Result<Step> {
    #[derive(Deserialize)]
    struct Plan {
        on: bool,
    }
    let Plan { on } = context.json()?;
    order(context, &Order::Plan { on })
}

pub fn files(context: &Context<impl Backend>) -> Result<Step> {
    let query = context.query::<String>("q")?.unwrap_or_default();
    reply::json(json!({ "files": context.backend.project_files(context.session()?, &query)? }))
}

pub fn conversations(context: &Context<impl Backend>) -> Result<Step> {
    let agent = context.query::<String>("agent")?.unwrap_or_default();
    let folder = context.query::<PathBuf>("folder")?.unwrap_or_default();
    reply::json(json!({ "conversations": context.backend.conversations(&agent, &folder)? }))
}

pub fn pick_up(context: &Context<impl Backend>) -> Result<Step> {
    #[derive(Deserialize)]
    struct Picked {
        agent: String,
        folder: PathBuf,
        conversation: String,
    }
    let Picked { agent, folder, conversation } = context.json()?;
    reply::json(json!({ "session": context.backend.pick_up(&agent, &folder, &conversation)? }))
}
