//! Open requests, their answers, and the rules that answers have made.

use anyhow::{Context, Result, ensure};
use live_model::clock;
use live_model::rule::Scope;
use live_os::http::refuse;
use live_store::{Decision, MAX_MESSAGE_BYTES, Message, Session};
use serde_json::json;

use crate::call::Call;
use crate::reply::Reply;
use crate::view::View;

pub fn pending(call: &mut Call) -> Result<Reply> {
    // A request can hold megabytes, and the page asks again at every change of any session.
    let known = call.query::<String>("known")?.unwrap_or_default();
    call.store()?.snapshot(|store| {
        let mut requests = Vec::new();
        for event in call.guest_session().map_or_else(|| store.open_requests(), |id| store.open_requests_of(id))? {
            let mut view = View::of(call, store, &event.session)?;
            let Session { title, cwd, project, .. } = view.session()?;
            let mut request = match event.content.body.request() {
                Some((id, _)) if known.split(',').any(|known| known == id) => json!({ "request": id }),
                _ => serde_json::to_value(view.event(event)?)?,
            };
            (request["title"], request["session_cwd"], request["project"]) = (title.into(), cwd.into(), project.into());
            requests.push(request);
        }
        Reply::json(json!({ "requests": requests, "now": clock::now() }))
    })
}

pub fn answer(call: &mut Call) -> Result<Reply> {
    let mut decision: Decision = call.json()?;
    let store = call.store()?;
    let request = store.find_request(call.param("request"))?;
    if !call.is_owner() {
        ensure!(
            !View::of(call, &store, &request.session)?.event(request.clone())?.masked,
            refuse(403, "part of this request is masked, so only the owner can answer it")
        );
        ensure!(decision.scope == Scope::Session, refuse(403, "a guest's rule lasts for the session only"));
        // A wider rule would also allow later calls that have masked text.
        ensure!(decision.offer == 0, refuse(403, "only the owner can make a wider rule"));
    }
    // Sending the body may have taken a while.
    call.recheck_access(&store)?;
    // Agents take a reason only with a denial, so an approval's comment follows as a message.
    let comment = decision.reason.take_if(|text| decision.answer.allows() && !text.trim().is_empty());
    ensure!(
        comment.as_ref().is_none_or(|text| text.len() <= MAX_MESSAGE_BYTES),
        refuse(413, format!("a comment holds at most {MAX_MESSAGE_BYTES} bytes"))
    );
    let answer = store.answer(&request, decision, &call.person()?)?;
    if let Some(text) = comment {
        let message = Message { id: format!("comment-{}", answer.request), from: call.person()?, text };
        store.send(&request.session, message).context("allowed, but the comment was not sent")?;
    }
    Reply::json(answer)
}

pub fn rules(call: &mut Call) -> Result<Reply> {
    Reply::json(json!({ "rules": call.store()?.rules()? }))
}

pub fn remove_rule(call: &mut Call) -> Result<Reply> {
    call.store()?.write(|tx| tx.remove_rule(call.param("rule")))?;
    Reply::done()
}
