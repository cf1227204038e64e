//! Signing in, who has access, and each device's notifications.

use anyhow::Result;
use live_model::proof::Challenge;
use serde::Deserialize;
use serde_json::json;

use crate::auth;
use crate::backend::Server;
use crate::context::Context;
use crate::reply::{self, Step};
use crate::view::Titled;

pub fn prove(context: &Context<impl Server>) -> Result<Step> {
    let challenge: Challenge = context.json()?;
    let unknown = || context.limits.wrong_secret("this link has been used, or its token is wrong, revoked or expired");
    let digest = context.backend.secret_digest(&challenge.hint)?.ok_or_else(unknown)?;
    reply::json(json!({ "proof": challenge.prove(&digest)? }))
}

pub fn sign_in<S: Server>(context: &Context<S>) -> Result<Step> {
    #[derive(Deserialize)]
    struct SignIn {
        code: String,
        name: Option<String>,
        /// The browser is signed in already, and only wants the code used up.
        #[serde(default)]
        discard: bool,
    }
    let (backend, SignIn { code, name, discard }) = (&context.backend, context.json()?);
    let body = match discard {
        true => backend.discard_code(&code)?.then(|| json!({})),
        false => backend.sign_in(&code, name.as_deref().unwrap_or("browser"))?.map(|token| json!({ "token": token })),
    };
    let remedy = if S::IS_HUB { "`live hub pair`" } else { "`live open` or `live phone`" };
    let wrong = &format!("this link has been used or has expired; run {remedy} for a new one");
    reply::json(body.ok_or_else(|| context.limits.wrong_secret(wrong))?)
}

pub fn pass(context: &Context<impl Server>) -> Result<Step> {
    reply::json(json!({ "pass": context.backend.issue_pass(context.caller()?, auth::bearer(context)?)? }))
}

pub fn me<S: Server>(context: &Context<S>) -> Result<Step> {
    let (backend, caller) = (&context.backend, context.caller()?);
    let person = backend.person(caller);
    reply::json(json!({
        "id": caller.id,
        "person": person.id,
        "name": person.name,
        "role": caller.role,
        "owner": backend.owner_name(caller)?,
        "session": caller.session,
        "can_start": context.is_owner() && backend.can_start(caller)?,
        "hub": S::IS_HUB,
    }))
}

pub fn list(context: &Context<impl Server>) -> Result<Step> {
    let all = context.backend.access_list(context.caller()?)?;
    let (shares, devices): (Vec<_>, Vec<_>) = all.into_iter().partition(|access| access.session.is_some());
    let shares = Titled::all(context, shares, |share| share.session.as_deref())?;
    reply::json(json!({ "devices": devices, "shares": shares }))
}

pub fn revoke(context: &Context<impl Server>) -> Result<Step> {
    context.backend.revoke(context.caller()?, context.param("access")?)?;
    reply::done()
}

pub fn share(context: &Context<impl Server>) -> Result<Step> {
    reply::json(context.backend.share(context.caller()?, &context.session()?.id, &context.json()?)?)
}

pub fn push_key(context: &Context<impl Server>) -> Result<Step> {
    reply::json(json!({ "key": context.backend.push_key()?, "subscribed": context.caller()?.push }))
}

pub fn subscribe(context: &Context<impl Server>) -> Result<Step> {
    context.backend.set_push_subscription(context.caller()?, Some(context.json()?))?;
    reply::done()
}

pub fn unsubscribe(context: &Context<impl Server>) -> Result<Step> {
    context.backend.set_push_subscription(context.caller()?, None)?;
    reply::done()
}

pub fn test_notifications(context: &Context<impl Server>) -> Result<Step> {
    let channel = context.query::<String>("channel")?;
    reply::json(json!({ "results": context.backend.test_notifications(context.caller()?, channel.as_deref())? }))
}
