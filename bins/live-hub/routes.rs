//! The routes that only a hub has: joining, members, machines, sharing and the audit log.

use anyhow::{Result, ensure};
use live_api::routes::{self, KIB, OWNER, Route, route};
use live_api::{Context, Step, reply};
use live_model::access::{CODE_LIFETIME, Role};
use live_model::person::Person;
use live_model::refusal::Refusal;
use serde::Deserialize;
use serde_json::json;

use crate::backend::{address_for, member_of};
use crate::hub::Hub;
use crate::store::access::{self, New};
use crate::store::{audit, grants, machines, members};

#[rustfmt::skip]
pub fn all() -> Vec<Route<Hub>> {
    let own = [
        route("POST",   "/api/hub/machines",                        None,  KIB, join),
        route("GET",    "/api/hub",                                 OWNER, 0,   overview),
        route("DELETE", "/api/hub/machines/{machine}",              OWNER, 0,   remove_machine),
        route("POST",   "/api/hub/links",                           OWNER, 0,   new_link),
        route("POST",   "/api/hub/tokens",                          OWNER, KIB, new_token),
        route("POST",   "/api/hub/members",                         OWNER, KIB, invite),
        route("DELETE", "/api/hub/members/{member}",                OWNER, 0,   remove_member),
        route("GET",    "/api/hub/audit",                           OWNER, 0,   audit_log),
        route("GET",    "/api/sessions/{session}/members",          OWNER, 0,   shared_with),
        route("POST",   "/api/sessions/{session}/members",          OWNER, KIB, share),
        route("DELETE", "/api/sessions/{session}/members/{member}", OWNER, 0,   unshare),
    ];
    routes::of_hub().into_iter().chain(own).collect()
}

fn member(context: &Context<Hub>) -> Result<&Person> {
    member_of(context.caller()?)
}

/// The one member whose machines and entries the caller sees. `None` for an admin, who sees those of all.
fn scope(context: &Context<Hub>) -> Result<Option<&str>> {
    let id = &member(context)?.id;
    Ok((!members::is_admin(&context.backend.db.read()?, id)?).then_some(id))
}

fn admin(context: &Context<Hub>) -> Result<&Person> {
    ensure!(scope(context)?.is_none(), Refusal::Forbidden("only an admin can do this".into()));
    member(context)
}

fn join(context: &Context<Hub>) -> Result<Step> {
    #[derive(Deserialize)]
    struct Joining {
        code: String,
        name: String,
    }
    let Joining { code, name } = context.json()?;
    context.backend.db.write(|tx| {
        let spent = || Refusal::Unauthenticated("this link has been used or has expired; ask for a new one".into());
        let (member, address) = access::spend_code(tx, &code)?.ok_or_else(spent)?;
        let (id, secret) = machines::add(tx, &member, &name, &address)?;
        reply::json(json!({ "id": id, "secret": secret, "member": member.name }))
    })
}

fn overview(context: &Context<Hub>) -> Result<Step> {
    let (member, scope, sql) = (member(context)?, scope(context)?, context.backend.db.read()?);
    reply::json(json!({
        "member": member.name,
        "admin": scope.is_none(),
        "members": members::list(&sql)?,
        "machines": machines::list(&sql, scope)?,
    }))
}

fn remove_machine(context: &Context<Hub>) -> Result<Step> {
    let (by, scope, wanted) = (&member(context)?.name, scope(context)?, context.param("machine")?);
    context.backend.db.write(|tx| machines::remove(tx, &machines::find(tx, scope, wanted)?, by))?;
    reply::done()
}

/// A link that signs a browser in, or joins a machine, as the caller.
fn new_link(context: &Context<Hub>) -> Result<Step> {
    let (hub, caller) = (&context.backend, context.caller()?);
    let new = New::of(access::CODE, &member(context)?.id, "link", address_for(hub, caller));
    let (_, code) =
        hub.db.write(|tx| access::add(tx, New { lifetime: Some(CODE_LIFETIME), made_by: Some(&caller.id), ..new }))?;
    reply::json(json!({ "link": format!("{}/#code={code}", address_for(hub, caller)) }))
}

fn new_token(context: &Context<Hub>) -> Result<Step> {
    #[derive(Deserialize)]
    struct Wanted {
        name: String,
    }
    let (hub, caller, member, Wanted { name }) =
        (&context.backend, context.caller()?, member(context)?, context.json()?);
    let new = New::of(access::TOKEN, &member.id, &name, address_for(hub, caller));
    hub.db.write(|tx| {
        let (id, token) = access::add(tx, New { made_by: Some(&caller.id), ..new })?;
        audit::record(tx, &member.id, "token", &member.name, json!({ "device": id }))?;
        reply::json(json!({ "id": id, "token": token }))
    })
}

fn invite(context: &Context<Hub>) -> Result<Step> {
    #[derive(Deserialize)]
    struct Invitation {
        name: String,
        #[serde(default)]
        admin: bool,
    }
    let (hub, by, invited) = (&context.backend, &admin(context)?.name, context.json::<Invitation>()?);
    let address = address_for(hub, context.caller()?);
    reply::json(
        json!({ "link": hub.db.write(|tx| members::invite_new(tx, &invited.name, invited.admin, address, by))? }),
    )
}

fn remove_member(context: &Context<Hub>) -> Result<Step> {
    let (by, name) = (&admin(context)?.name, context.param("member")?);
    ensure!(by.to_lowercase() != name.to_lowercase(), Refusal::Invalid("another admin must remove you".into()));
    context.backend.db.write(|tx| members::remove(tx, name, by))?;
    reply::done()
}

fn audit_log(context: &Context<Hub>) -> Result<Step> {
    let (scope, after) = (scope(context)?, context.query("after")?.unwrap_or(0));
    let entries = audit::after(&context.backend.db.read()?, scope, after)?;
    reply::json(json!({ "more": entries.len() == audit::PAGE, "entries": entries }))
}

fn shared_with(context: &Context<Hub>) -> Result<Step> {
    reply::json(json!({ "members": grants::list(&context.backend.db.read()?, &context.session()?.id)? }))
}

fn share(context: &Context<Hub>) -> Result<Step> {
    #[derive(Deserialize)]
    struct Grant {
        name: String,
        #[serde(default)]
        role: Role,
    }
    let Grant { name, role } = context.json()?;
    set_role(context, &name, Some(role))
}

fn unshare(context: &Context<Hub>) -> Result<Step> {
    set_role(context, context.param("member")?, None)
}

fn set_role(context: &Context<Hub>, name: &str, role: Option<Role>) -> Result<Step> {
    context.backend.db.write(|tx| grants::set(tx, member(context)?, &context.session()?.id, name, role))?;
    shared_with(context)
}
