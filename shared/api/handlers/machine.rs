//! Starting sessions, their models, their terminals and their attachments.

use anyhow::{Result, ensure};
use live_model::message::MAX_MESSAGE_BYTES;
use live_model::picture;
use live_model::refusal::Refusal;
use serde::Deserialize;
use serde_json::json;

use super::sessions::respond_with;
use crate::backend::{Backend, StartRequest};
use crate::context::Context;
use crate::relayed;
use crate::replays;
use crate::reply::{self, Step};

pub fn start_options(context: &Context<impl Backend>) -> Result<Step> {
    reply::json(context.backend.start_options()?)
}

pub fn start(context: &Context<impl Backend>) -> Result<Step> {
    let mut request: StartRequest = context.json()?;
    request.key = replays::key(context)?.map(Into::into);
    let StartRequest { model, effort, account, prompt, handoff, worktree_name, .. } = &mut request;
    for field in [model, effort, account, prompt, handoff, worktree_name] {
        field.take_if(|text| text.trim().is_empty());
    }
    ensure!(
        request.prompt.as_ref().is_none_or(|prompt| prompt.len() <= MAX_MESSAGE_BYTES),
        Refusal::TooLarge(format!("a prompt holds at most {MAX_MESSAGE_BYTES} bytes"))
    );
    respond_with(context, &context.backend.start_session(context.caller()?, request)?)
}

pub fn resume(context: &Context<impl Backend>) -> Result<Step> {
    respond_with(context, &context.backend.resume_session(context.session()?)?)
}

pub fn worktree(context: &Context<impl Backend>) -> Result<Step> {
    reply::json(json!({ "worktree": context.backend.inspect_worktree(context.session()?)? }))
}

pub fn keep_worktree(context: &Context<impl Backend>) -> Result<Step> {
    context.backend.keep_worktree(context.session()?)?;
    reply::done()
}

pub fn remove_worktree(context: &Context<impl Backend>) -> Result<Step> {
    context.backend.remove_worktree(context.session()?, context.query::<String>("version")?.as_deref())?;
    reply::done()
}

pub fn agent_models(context: &Context<impl Backend>) -> Result<Step> {
    let (agent, account) = (context.query::<String>("agent")?.unwrap_or_default(), context.query::<String>("account")?);
    reply::json(context.backend.agent_models(&agent, account.as_deref(), context.wait()?)?)
}

pub fn session_models(context: &Context<impl Backend>) -> Result<Step> {
    reply::json(context.backend.session_models(context.session()?, context.wait()?)?)
}

pub fn screen(context: &Context<impl Backend>) -> Result<Step> {
    let screen = context.backend.screen(&context.session()?.id, context.query("after")?, context.wait()?)?;
    // The access may have ended during the wait.
    context.recheck_access()?;
    match context.sees_secrets() {
        true => reply::json(screen),
        false => reply::json(relayed::mask_screen(context, json!(screen))?),
    }
}

pub fn keys(context: &Context<impl Backend>) -> Result<Step> {
    #[derive(Deserialize)]
    struct Keys {
        text: String,
    }
    let Keys { text } = context.json()?;
    context.backend.type_keys(&context.session()?.id, &text)?;
    reply::done()
}

pub fn attach(context: &Context<impl Backend>) -> Result<Step> {
    let name = context.query::<String>("name")?.unwrap_or_else(|| "file".into());
    reply::json(json!({ "path": context.backend.attach(&context.session()?.id, &name, &context.body)? }))
}

pub fn picture(context: &Context<impl Backend>) -> Result<Step> {
    let file = context.param("picture")?;
    let bytes = context.backend.picture(&context.session()?.id, file)?;
    reply::json(json!({ "media_type": picture::media_type(file), "data": picture::encode(&bytes) }))
}
