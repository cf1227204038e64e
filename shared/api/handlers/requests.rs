//! Open requests, their answers, and the rules that answers have made.

use anyhow::{Context as _, Result, ensure};
use live_model::clock;
use live_model::decision::Decision;
use live_model::event::{Answer, Body};
use live_model::hub::Allow;
use live_model::message::MAX_MESSAGE_BYTES;
use live_model::refusal::Refusal;
use live_model::rule::Scope;
use live_model::session::Session;
use serde_json::{Value, json};

use crate::backend::{Backend, Server};
use crate::context::Context;
use crate::reply::{self, Step};
use crate::view::{Titled, View};

pub fn pending(context: &Context<impl Server>) -> Result<Step> {
    // A request can hold megabytes, so the page lists the ones that it has already.
    let (caller, known) = (context.caller()?, context.query::<String>("known")?.unwrap_or_default());
    context.read(|log| {
        let mut requests = Vec::new();
        for event in context.guest_session().map_or_else(|| log.open_requests(caller), |id| log.open_requests_of(id))? {
            let mut view = View::of(caller, log.history(), &event.session)?;
            let Session { title, cwd, project, worktree, branch, origin, .. } = view.session()?;
            let mut request = match (event.content.body.request(), &event.content.body) {
                (Some((id, _)), body) if known.split(',').any(|known| known == id) => match body {
                    Body::PermissionRequest(asked) => json!({ "request": id, "expires_at": asked.expires_at }),
                    _ => json!({ "request": id }),
                },
                _ => serde_json::to_value(view.event(event)?)?,
            };
            (request["title"], request["session_cwd"], request["project"]) = (title.into(), cwd.into(), project.into());
            (request["worktree"], request["branch"]) = (json!(worktree), branch.into());
            if let (Value::Object(fields), Value::Object(origin)) = (&mut request, json!(origin)) {
                fields.extend(origin);
            }
            requests.push(request);
        }
        let needs = if context.is_owner() { log.sessions_in_need(caller)? } else { Vec::new() };
        reply::json(json!({ "requests": requests, "needs": needs, "now": clock::now() }))
    })
}

pub fn answer(context: &Context<impl Backend>) -> Result<Step> {
    let (backend, caller, session) = (&context.backend, context.caller()?, &context.session()?.id);
    let mut decision: Decision = context.json()?;
    let request = context.read(|log| {
        View::of(caller, log.history(), session)?.event(log.history().find_request(context.param("request")?)?)
    })?;
    let forbidden = |reason: &str| Refusal::Forbidden(reason.into());
    let is_masked = request.content.masked;
    if context.is_owner() {
        let reason = "part of this request is masked, so it can be allowed only on its own machine";
        ensure!(!is_masked || decision.answer == Answer::Deny, forbidden(reason));
        if decision.answer == Answer::Always || decision.trust.is_some() {
            caller.require(Allow::All)?;
        }
    } else {
        ensure!(!is_masked, forbidden("part of this request is masked, so only the owner can answer it"));
        // The machine never learns that a hub's guest has been removed, so the rule would outlive them.
        let makes_rule = caller.is_through_hub() && decision.answer == Answer::Always;
        ensure!(!makes_rule, forbidden("through a hub, only the session's owner can make a rule"));
        ensure!(decision.scope == Scope::Session, forbidden("a guest's rule lasts for the session only"));
        ensure!(decision.trust.is_none(), forbidden("only the owner can change the trust level"));
        // A wider rule would also allow later calls that have masked text.
        ensure!(decision.offer == 0, forbidden("only the owner can make a wider rule"));
    }
    // Agents take a reason only with a denial, so an approval's comment follows as a message.
    let comment = decision.reason.take_if(|text| decision.answer.allows() && !text.trim().is_empty());
    ensure!(
        comment.as_ref().is_none_or(|text| text.len() <= MAX_MESSAGE_BYTES),
        Refusal::TooLarge(format!("a comment holds at most {MAX_MESSAGE_BYTES} bytes"))
    );
    let answer = backend.answer(caller, &request, decision)?;
    if let Some(text) = comment {
        let id = format!("comment-{}", answer.request);
        backend.send_message(caller, session, &id, text).context("allowed, but the comment was not sent")?;
    }
    reply::json(answer)
}

pub fn rules(context: &Context<impl Backend>) -> Result<Step> {
    let rules = Titled::all(context, context.backend.rules()?, |rule| rule.session.as_deref())?;
    reply::json(json!({ "rules": rules }))
}

pub fn remove_rule(context: &Context<impl Backend>) -> Result<Step> {
    context.backend.remove_rule(context.caller()?, context.param("rule")?)?;
    reply::done()
}
