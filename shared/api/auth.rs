//! The checks that come before any handler: the host, the origin, the token, and a guest's one session.

use anyhow::{Result, bail, ensure};
use live_model::access::{Access, Role};
use live_model::refusal::Refusal;
use live_model::session::Session;

use crate::backend::Server;
use crate::context::Context;

const LOOPBACK_NAMES: &[&str] = &["127.0.0.1", "localhost", "[::1]"];
const OTHER_SITE: &str = "requests from other sites are refused";

/// Keeps out pages of other sites, and names that were pointed at this machine (DNS rebinding).
pub fn check_host_and_origin<S: Server>(context: &Context<S>) -> Result<()> {
    let host = context.header("Host").unwrap_or_default().to_ascii_lowercase();
    // A hub is there to be reached, by whatever name, and its proxy may speak either scheme.
    if S::IS_HUB {
        let is_own = |origin: &str| {
            origin.split_once("://").is_some_and(|(_, authority)| authority == host)
                || context.backend.public_origin().is_some_and(|public| public == origin)
        };
        ensure!(context.header("Origin").is_none_or(is_own), Refusal::Forbidden(OTHER_SITE.into()));
        return Ok(());
    }
    // Any port will do, since `ssh -L` and proxies change it.
    let is_loopback = LOOPBACK_NAMES.contains(&without_port(&host));
    let is_public = || {
        let origin = context.backend.public_origin().unwrap_or_default();
        origin.split_once("://").is_some_and(|(_, public)| without_port(public) == without_port(&host))
    };
    ensure!(
        is_loopback || is_public(),
        Refusal::Forbidden("this server does not answer to that host name; see `live phone --url`".into())
    );
    let is_own_page = context.header("Origin").is_none_or(|origin| {
        is_loopback && origin.strip_prefix("http://") == Some(&host)
            || context.backend.public_origin().is_some_and(|public| public == origin)
    });
    ensure!(is_own_page, Refusal::Forbidden(OTHER_SITE.into()));
    Ok(())
}

fn without_port(host: &str) -> &str {
    host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name)
}

pub fn bearer<S: Server>(context: &Context<S>) -> Result<&str> {
    let credentials = context.header("Authorization").and_then(|value| value.split_once(' '));
    let Some((_, bearer)) = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("Bearer")) else {
        bail!(Refusal::Unauthenticated(format!(
            "not signed in; run `live {}`",
            if S::IS_HUB { "hub pair" } else { "open" }
        )));
    };
    Ok(bearer.trim())
}

pub fn authenticate(context: &Context<impl Server>) -> Result<Access> {
    let access = context.backend.authenticate(bearer(context)?)?;
    Ok(access.ok_or_else(|| context.limits.wrong_secret("this token is wrong, revoked or expired"))?)
}

/// The session that the path names, directly or by one of its requests.
/// Every route comes through here, so no handler can forget to keep a guest to the shared session.
pub fn named_session(context: &Context<impl Server>) -> Result<Option<Session>> {
    let access = context.caller()?;
    let found = match (context.param("session"), context.param("request")) {
        (Ok(id), _) => context.read(|log| log.find_session(id)),
        (_, Ok(id)) => context.read(|log| log.history().session(&log.history().find_request(id)?.session)),
        _ => return Ok(None),
    };
    match (&access.session, found) {
        (None, found) if !access.is_through_hub() => found.map(Some),
        (Some(shared), Ok(session)) if *shared == session.id => Ok(Some(session)),
        (_, Err(error)) if !error.is::<Refusal>() => Err(error),
        // A guest is not told whether the other session exists.
        _ => bail!(Refusal::Forbidden("your link is for another session".into())),
    }
}

/// A hub's member is only a guest in a session that another member has shared.
pub fn narrow_to(session: &Session, access: &mut Access) {
    if let Some(origin) = session.origin.as_ref().filter(|origin| origin.role != Role::Owner) {
        (access.role, access.session) = (access.role.min(origin.role), Some(session.id.clone()));
    }
}
