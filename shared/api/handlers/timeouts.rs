//! Giving a request more time, and trying again after it has run out.

use std::time::Duration;

use anyhow::Result;
use live_model::need::EXTENSION;
use serde::Deserialize;
use serde_json::json;

use crate::backend::Backend;
use crate::context::Context;
use crate::reply::{self, Step};

pub fn extend(context: &Context<impl Backend>) -> Result<Step> {
    #[derive(Default, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Extension {
        seconds: Option<u64>,
    }
    let Extension { seconds } = if context.body.is_empty() { Extension::default() } else { context.json()? };
    let request = context.read(|log| log.history().find_request(context.param("request")?))?;
    let time = seconds.map_or(EXTENSION, Duration::from_secs);
    reply::json(json!({ "expires_at": context.backend.extend(context.caller()?, &request, time)? }))
}

pub fn retry(context: &Context<impl Backend>) -> Result<Step> {
    context.backend.retry(context.caller()?, &context.session()?.id)?;
    reply::done()
}
