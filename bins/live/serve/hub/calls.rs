//! Serving a call from the hub. All that the hub says is checked here and in the API, as if it had been broken into.

use anyhow::{Result, ensure};
use live_api::{Api, Response, reply};
use live_link::Membership;
use live_link::protocol::{Call, MAX_UP_BYTES};
use live_model::access::{Access, AccessKind, Role, check_person_name};
use live_model::clock;
use live_model::person::Person;
use live_model::refusal::Refusal;

use crate::serve::app::App;

pub const BUSY: &[u8] = br#"{"error":"the machine is busy; try again shortly"}"#;
const MAX_PERSON_BYTES: usize = 64;
/// Leaves room for the message around it.
const MAX_REPLY_BYTES: usize = MAX_UP_BYTES - 1024;

/// The access of someone who acts through the hub.
pub fn caller(membership: &Membership, id: &str, name: &str, role: Role, session: Option<String>) -> Access {
    let Person { id, name } = Person::through_hub(id, if role == Role::Owner { &membership.member } else { name });
    let (made_at, expires_at, used_at, push, made_by, address, member) = Default::default();
    let kind = AccessKind::Hub(membership.allow);
    Access { id, kind, role, name, session, made_at, expires_at, used_at, push, made_by, address, member }
}

pub fn serve(app: &App, api: &Api<App>, linked: &Membership, call: &Call, body: Vec<u8>) -> Response {
    try_serve(app, api, linked, call, body).unwrap_or_else(|error| match error.downcast_ref::<Refusal>() {
        Some(refusal) => reply::error(reply::status_of(&error), &refusal.to_string()),
        None => {
            app.home.log(format_args!("cannot serve the hub: {error:#}"));
            reply::error(reply::status_of(&error), "the machine failed; the cause is in its live.log")
        }
    })
}

fn try_serve(app: &App, api: &Api<App>, linked: &Membership, call: &Call, mut body: Vec<u8>) -> Result<Response> {
    let too_late = |reason: &str| Refusal::TooLate(format!("{reason}, so nothing was done"));
    ensure!(clock::now() <= call.not_after, too_late("this reached the machine too late"));
    // Read afresh, so that a limit holds from the moment at which `live hub allow` returns.
    ensure!(
        app.hub.refresh(&app.home).is_some_and(|now| *now == *linked),
        too_late("the machine's settings have just changed")
    );
    check_person_name(&call.name, "member")?;
    let is_id = call.person.len() <= MAX_PERSON_BYTES
        && call.person.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    ensure!(is_id, Refusal::Invalid("the caller has no usable id".into()));
    if let Some(id) = &call.session {
        let is_sent = app.store()?.session(id).is_ok_and(|session| linked.sends(&session));
        ensure!(is_sent, Refusal::Unknown("the machine has no such session".into()));
    }
    let mut head = http::Request::builder().method(call.method.as_str()).uri(&call.target);
    if let Some(key) = &call.idempotency_key {
        head = head.header("Idempotency-Key", key);
    }
    let Ok(request) = head.body(()) else { return Ok(live_api::malformed_request()) };
    let caller = caller(linked, &call.person, &call.name, call.role, call.session.clone());
    let response = crate::serve::http::run(app, &mut api.relayed(request.into_parts().0, caller), |_| {
        Ok(std::mem::take(&mut body))
    });
    ensure!(
        response.body().len() <= MAX_REPLY_BYTES,
        Refusal::TooLarge(format!("a reply through a hub holds at most {} MiB", MAX_UP_BYTES >> 20))
    );
    Ok(response)
}
