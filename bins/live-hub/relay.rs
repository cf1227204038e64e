//! Having a machine serve a request. No route is known here: the machine decides what its hub may do.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use live_api::{Context, Response};
use live_link::protocol::{self, Call};
use live_model::access::AccessKind;
use live_model::refusal::Refusal;
use live_model::{clock, text};
use serde_json::json;
use tokio::time::{Instant, timeout};

use crate::backend::member_of;
use crate::hub::Hub;
use crate::links::{self, MAX_CALL_TIME};
use crate::store::{audit, calls, machines};
use crate::topics;

/// How often a hub that waits for another checks that the other is still there.
const CHECK_PAUSE: Duration = Duration::from_secs(3);
/// The same call by the same person, such as typing, is in the audit log once in this many milliseconds.
const AUDIT_PERIOD: i64 = 60_000;

pub struct Relay {
    machine: String,
    link: String,
    call: Call,
}

impl Relay {
    /// Finds the machine, and puts anything but a read in the audit log. It blocks.
    pub fn prepare(context: &Context<Hub>) -> Result<Self> {
        let (hub, caller) = (&context.backend, context.caller()?);
        let (member, mut role) = (member_of(caller)?, caller.role);
        let machine = match &context.session {
            Some(session) => {
                // Read again, since the session's share may have ended while the body came.
                let origin =
                    context.read(|log| log.history().session(&session.id))?.origin.context("it has no machine")?;
                role = role.min(origin.role);
                machines::get(&hub.db.read()?, &origin.machine_id)?.ok_or_else(links::offline)?
            }
            None => chosen_machine(context, &member.id)?,
        };
        let link = machine
            .link
            .ok_or_else(|| Refusal::TooLate(format!("{} is offline, so nothing was done", machine.name)))?;
        let (person, name) =
            if caller.kind == AccessKind::Share { (&caller.id, &caller.name) } else { (&member.id, &member.name) };
        let (method, path) = (context.head.method.as_str(), context.head.uri.path());
        // A PATCH only renames, archives or marks as read, and the page sends them all the time.
        if !matches!(method, "GET" | "PATCH") {
            let entry = json!({
                "action": "call", "by": name, "device": caller.id, "method": method, "path": text::one_line(path, 300),
                "machine": machine.name, "machine_id": machine.id, "owner": machine.owner,
                "session": context.session.as_ref().map(|session| &session.id),
            });
            let (key, now) = (format!("{entry} {}", clock::now() / AUDIT_PERIOD), clock::now());
            hub.db.write(|tx| audit::record_once(tx, &key, &machine.member, now, &entry))?;
        }
        let call = Call {
            id: 0,
            not_after: 0,
            method: method.into(),
            target: context.head.uri.path_and_query().map_or(path, |target| target.as_str()).into(),
            idempotency_key: context.header("Idempotency-Key").map(Into::into),
            session: context.session.as_ref().map(|session| session.id.clone()),
            person: person.clone(),
            name: name.clone(),
            role,
        };
        Ok(Self { machine: machine.id, link, call })
    }

    pub async fn run(self, hub: &Arc<Hub>, body: &[u8]) -> Result<Response> {
        hub.metrics.calls.add(1);
        match hub.links.get(&self.link) {
            Some(link) => link.call(self.call, body).await,
            None => self.through_other_hub(hub, body).await,
        }
    }

    async fn through_other_hub(self, hub: &Arc<Hub>, body: &[u8]) -> Result<Response> {
        let (request, started) = (protocol::encode(&self.call, body)?, Instant::now());
        let names = Arc::new((text::new_id(), self.machine, self.link));
        let (subscription, added) = (hub.db.topics.subscribe(vec![topics::reply(&names.0)]), Arc::clone(&names));
        hub.blocking(move |hub| hub.db.write_quickly(|tx| calls::add(tx, &added.0, &added.1, &added.2, &request)))
            .await?;
        while started.elapsed() < MAX_CALL_TIME {
            let _ = timeout(CHECK_PAUSE, subscription.changed()).await;
            let names = Arc::clone(&names);
            let look = move |hub: &Hub| {
                let (id, machine, link) = &*names;
                if let Some((status, body)) = hub.db.write_quickly(|tx| calls::collect(tx, id))? {
                    return Ok(Some(Ok(links::response(status, body))));
                }
                if hub.db.write(|tx| calls::withdraw(tx, id))? {
                    return Ok(Some(Err(links::offline())));
                }
                let found = machines::get(&hub.db.read()?, machine)?;
                Ok(found.is_none_or(|found| found.link.as_ref() != Some(link)).then(|| Ok(links::unconfirmed())))
            };
            match hub.blocking(look).await {
                Ok(None) => {}
                Ok(Some(outcome)) => return Ok(outcome?),
                // The other hub may have taken the call all the same.
                Err(_) => break,
            }
        }
        Ok(links::unconfirmed())
    }
}

/// For a route that names no session: the member's machine that the request names, or their only one.
fn chosen_machine(context: &Context<Hub>, member: &str) -> Result<machines::Machine> {
    // A guest's link counts as its maker's in the store.
    ensure!(context.is_owner(), Refusal::Forbidden("this needs the role of owner".into()));
    let sql = context.backend.db.read()?;
    if let Some(wanted) = context.query::<String>("machine")?.or(context.header("Live-Machine").map(Into::into)) {
        return machines::find(&sql, Some(member), &wanted);
    }
    match <[_; 1]>::try_from(machines::list(&sql, Some(member))?) {
        Ok([only]) => Ok(only),
        Err(all) if all.is_empty() => {
            bail!(Refusal::Unknown("you have no machine on this hub; see `live hub join`".into()))
        }
        Err(_) => bail!(Refusal::Invalid("you have several machines; name one with `?machine=`".into())),
    }
}
