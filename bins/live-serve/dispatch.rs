//! From a request to its handler, past every check of who may do what.

use std::time::Duration;

use anyhow::{Result, ensure};
use live_model::clock::{self, Millis};
use live_os::http::{Request, refuse};
use live_session::server::Route;
use live_store::{Access, Session, Store};

use crate::app::App;
use crate::call::Call;
use crate::reply::{self, Reply};
use crate::routes;

const LOOPBACK_NAMES: &[&str] = &["127.0.0.1", "localhost", "[::1]"];
/// How exact a device's "last used" is. Each update is a write.
const USE_PRECISION: Millis = 10 * 60 * 1000;

/// `admit` is asked about a caller whose token and role are right.
pub fn respond(app: &App, request: &mut Request, admit: impl FnOnce(&Access) -> Result<()>) -> Reply {
    let mut call = Call { app, request, access: None, params: Vec::new(), session: None };
    let reply = handle(&mut call, admit).unwrap_or_else(|error| {
        let (status, message) = (reply::status_of(&error), format!("{error:#}"));
        if status == 500 {
            app.home.log(format_args!("{} {}: {message}", call.request.head.method, call.request.target().0));
        }
        // The cause of our own failure may quote a path, or part of the log.
        let is_private = status == 500 && !call.is_owner();
        Reply::error(status, if is_private { "the server failed; the cause is in live.log" } else { &message })
    });
    reply.finish(request.header("Accept-Encoding").is_some_and(|encodings| encodings.contains("gzip")))
}

fn handle(call: &mut Call, admit: impl FnOnce(&Access) -> Result<()>) -> Result<Reply> {
    let app = call.app;
    check_host_and_origin(app, call.request)?;
    let (route, params) = routes::find(&call.request.head.method, call.request.target().0)?;
    call.params = params;
    let Some(least) = route.least_role else { return (route.handler)(call) };
    let store = app.store()?;
    let access = authenticate(call, &store)?;
    ensure!(access.role >= least, refuse(403, format!("this needs the role of {}", routes::role_name(Some(least)))));
    admit(&access)?;
    call.session = named_session(call, &store, &access)?;
    call.access = Some(access);
    drop(store);
    (route.handler)(call)
}

/// Keeps out pages of other sites, and names that were pointed at this machine (DNS rebinding).
fn check_host_and_origin(app: &App, request: &Request) -> Result<()> {
    let host = request.header("Host").unwrap_or_default().to_ascii_lowercase();
    let route = || Route::recorded(&app.home).map(|route| route.url);
    // Any port will do, since `ssh -L` and proxies change it.
    let is_ours = LOOPBACK_NAMES.contains(&without_port(&host))
        || route().is_some_and(|url| {
            url.split_once("://").is_some_and(|(_, ours)| without_port(ours) == without_port(&host))
        });
    ensure!(is_ours, refuse(403, "this server does not answer to that host name; see `live phone --url`"));
    let is_own_page = request.header("Origin").is_none_or(|origin| {
        origin.strip_prefix("http://") == Some(&host) && LOOPBACK_NAMES.contains(&without_port(&host))
            || route().is_some_and(|url| url == origin)
    });
    ensure!(is_own_page, refuse(403, "requests from other sites are refused"));
    Ok(())
}

fn without_port(host: &str) -> &str {
    host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name)
}

fn authenticate(call: &Call, store: &Store) -> Result<Access> {
    let bearer = call.request.header("Authorization").and_then(|value| value.split_once(' '));
    let Some((_, token)) = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("Bearer")) else {
        return Err(refuse(401, "not signed in; run `live open`"));
    };
    let access = match call.app.passes.holder(token.trim())? {
        Some(id) => store.access(&id)?,
        None => store.access_of(token.trim())?,
    };
    let access = access.ok_or_else(|| call.app.limits.wrong_secret("this token is wrong, revoked or expired"))?;
    if access.used_at.is_none_or(|at| clock::now() - at > USE_PRECISION) {
        // Not worth waiting for, so a busy log leaves it to the next request.
        let _ = Store::open_with_patience(store.home(), Duration::ZERO).and_then(|store| {
            store.write(|tx| tx.run("UPDATE access SET used_at = ?2 WHERE id = ?1", (&access.id, clock::now())))
        });
    }
    Ok(access)
}

/// Every route that names a session or a request comes through here, so no handler can forget a guest's bounds.
fn named_session(call: &Call, store: &Store, access: &Access) -> Result<Option<Session>> {
    let found = match (call.param("session"), call.param("request")) {
        ("", "") => return Ok(None),
        ("", request) => store.find_request(request).and_then(|event| store.session(&event.session)),
        (session, _) => store.find_session(session),
    };
    match (&access.session, found) {
        (None, found) => found.map(Some),
        (Some(own), Ok(session)) if *own == session.id => Ok(Some(session)),
        (_, Err(error)) if reply::status_of(&error) == 500 => Err(error),
        // The same whether or not it exists.
        _ => Err(refuse(403, "your link is for another session")),
    }
}
