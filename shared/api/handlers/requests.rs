//! Open requests, their answers, and the rules that answers have made.

use anyhow::{Context as _, Result, ensure};
use live_model::clock;
use live_model::decision::Decision;
use live_model::event::Body;
use live_model::message::MAX_MESSAGE_BYTES;
use live_model::refusal::Refusal;
use live_model::rule::Scope;
use live_model::session::Session;
use serde_json::json;

use crate::backend::Backend;
use crate::context::Context;
use crate::reply::{self, Step};
use crate::view::{Shown, Titled, View};

pub fn pending(context: &Context<impl Backend>) -> Result<Step> {
    // A request can hold megabytes, so the page lists the ones that it has already.
    let (caller, known) = (context.caller()?, context.query::<String>("known")?.unwrap_or_default());
    context.backend.read(|log| {
        let mut requests = Vec::new();
        for event in context.guest_session().map_or_else(|| log.open_requests(caller), |id| log.open_requests_of(id))? {
            let mut view = View::of(caller, log.history(), &event.session)?;
            let Session { title, cwd, project, worktree, branch, .. } = view.session()?;
            let mut request = match (event.content.body.request(), &event.content.body) {
                (Some((id, _)), body) if known.split(',').any(|known| known == id) => match body {
                    Body::PermissionRequest(asked) => json!({ "request": id, "expires_at": asked.expires_at }),
                    _ => json!({ "request": id }),
                },
                _ => serde_json::to_value(view.event(event)?)?,
            };
            (request["title"], request["session_cwd"], request["project"]) = (title.into(), cwd.into(), project.into());
            (request["worktree"], request["branch"]) = (json!(worktree), branch.into());
            requests.push(request);
        }
        let needs = if context.is_owner() { log.sessions_in_need(caller)? } else { Vec::new() };
        reply::json(json!({ "requests": requests, "needs": needs, "now": clock::now() }))
    })
}

pub fn answer(context: &Context<impl Backend>) -> Result<Step> {
    let (backend, caller, session) = (&context.backend, context.caller()?, &context.session()?.id);
    let mut decision: Decision = context.json()?;
    let Shown { event: request, masked } = backend.read(|log| {
        View::of(caller, log.history(), session)?.event(log.history().find_request(context.param("request")?)?)
    })?;
    let forbidden = |reason: &str| Refusal::Forbidden(reason.into());
    ensure!(!masked, forbidden("part of this request is masked, so only the owner can answer it"));
    if !context.is_owner() {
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
    context.backend.read(|log| {
        let rules = Titled::all(log.history(), log.rules(context.caller()?)?, |rule| rule.session.as_deref());
        reply::json(json!({ "rules": rules }))
    })
}

pub fn remove_rule(context: &Context<impl Backend>) -> Result<Step> {
    context.backend.remove_rule(context.caller()?, context.param("rule")?)?;
    reply::done()
}
