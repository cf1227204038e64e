//! One HTTP request: a health check, metrics, a machine that opens its link, or the page and the API.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, ensure};
use http::header::{AUTHORIZATION, CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, UPGRADE};
use http::{HeaderMap, Request, StatusCode};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use live_api::{Api, Context, Exchange, Response, Server, Step, reply};
use live_link::protocol::LINK_PATH;
use live_model::access::Role;
use live_model::refusal::Refusal;
use live_model::secret;
use live_os::env;
use tokio::task::spawn_blocking;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;

use crate::backend::member_of;
use crate::hub::Hub;
use crate::relay::Relay;
use crate::store::{access, members, settings};
use crate::{link, topics};

const BODY_TIMEOUT: Duration = Duration::from_secs(30);
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(600);
/// A route that reads more than this takes uploads.
const UPLOAD_BYTES: usize = 4 << 20;

pub async fn respond(hub: &Arc<Hub>, api: &Api<Hub>, request: Request<Incoming>) -> Response {
    let responded = match request.uri().path() {
        "/healthz" => Ok(health(hub).await),
        "/metrics" => metrics(hub, bearer(request.headers())).await,
        LINK_PATH => open_link(hub, request).await,
        _ => exchange(hub, api, request).await,
    };
    responded.unwrap_or_else(|error| match error.downcast_ref::<Refusal>() {
        Some(refusal) => reply::error(reply::status_of(&error), &refusal.to_string()),
        None => {
            hub.log_failure(&format!("{error:#}"));
            reply::error(StatusCode::SERVICE_UNAVAILABLE, "the hub failed; the cause is in its log")
        }
    })
}

fn bearer(headers: &HeaderMap) -> String {
    let value = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
    value.and_then(|value| value.strip_prefix("Bearer ")).unwrap_or_default().into()
}

async fn health(hub: &Arc<Hub>) -> Response {
    match hub.blocking(|hub| settings::get(&hub.db.read()?, settings::URL)).await {
        Ok(_) => reply::content(reply::JSON, br#"{"ok":true}"#.as_slice()),
        Err(_) => reply::error(StatusCode::SERVICE_UNAVAILABLE, "the hub cannot reach its database"),
    }
}

async fn metrics(hub: &Arc<Hub>, token: String) -> Result<Response> {
    let is_for_metrics =
        env::text("LIVE_HUB_METRICS_TOKEN").is_some_and(|set| secret::digest(&set) == secret::digest(&token));
    let is_admins = move |hub: &Hub| {
        let sql = hub.db.read()?;
        let found = access::of_token(&sql, &token)?.filter(|found| found.role == Role::Owner);
        found.map_or(Ok(false), |found| members::is_admin(&sql, &member_of(&found)?.id))
    };
    ensure!(
        is_for_metrics || hub.blocking(is_admins).await?,
        Refusal::Unauthenticated("this needs the token in LIVE_HUB_METRICS_TOKEN, or an admin's".into())
    );
    Ok(reply::content("text/plain; version=0.0.4", hub.metrics.render(hub.links.count()).into_bytes()))
}

async fn open_link(hub: &Arc<Hub>, request: Request<Incoming>) -> Result<Response> {
    let secret = bearer(request.headers());
    let found = hub.in_turn(move |hub| access::of_machine_secret(&hub.db.read()?, &secret)).await?;
    let machine = found.ok_or_else(|| Refusal::Unauthenticated("the hub does not know this machine".into()))?.id;
    let key = request.headers().get(SEC_WEBSOCKET_KEY).filter(|_| request.headers().contains_key(UPGRADE));
    let key = key.ok_or_else(|| Refusal::Invalid("the hub's proxy must pass WebSocket upgrades on".into()))?;
    ensure!(hub.links.charge(&machine, 0).is_zero(), Refusal::TooMany("this machine is over its rate".into()));
    let response = http::Response::builder().status(StatusCode::SWITCHING_PROTOCOLS).header(CONNECTION, "Upgrade");
    let response =
        response.header(UPGRADE, "websocket").header(SEC_WEBSOCKET_ACCEPT, derive_accept_key(key.as_bytes()));
    let (hub, upgrade) = (Arc::clone(hub), hyper::upgrade::on(request));
    tokio::spawn(async move {
        if let Ok(upgraded) = upgrade.await {
            link::serve(hub, machine, upgraded).await;
        }
    });
    Ok(response.body(Vec::new().into())?)
}

/// Steps an exchange to its response. It has a thread only while it works.
async fn exchange(hub: &Arc<Hub>, api: &Api<Hub>, request: Request<Incoming>) -> Result<Response> {
    hub.metrics.requests.add(1);
    let (head, mut body) = request.into_parts();
    let (mut exchange, mut _upload) = (Box::new(api.exchange(head)), None);
    loop {
        let mark = hub.db.topics.mark();
        let (step, relay);
        (exchange, step, relay) = spawn_blocking(move || {
            let step = exchange.step();
            let relay = matches!(step, Step::Relay).then(|| Relay::prepare(exchange.context()));
            (exchange, step, relay)
        })
        .await?;
        match step {
            Step::ReadBody { max_bytes } => {
                let busy = |_| Refusal::TooMany("too many uploads are on their way; try again shortly".into());
                _upload = (max_bytes > UPLOAD_BYTES).then(|| hub.uploads.try_acquire()).transpose().map_err(busy)?;
                let limit = if max_bytes > UPLOAD_BYTES { UPLOAD_TIMEOUT } else { BODY_TIMEOUT };
                let read = timeout(limit, read_body(&mut body, max_bytes)).await;
                exchange.set_body(read.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into())));
            }
            Step::Wait { session, timeout: limit } => {
                let names = topics_of(exchange.context(), session.as_deref())?;
                let subscription = hub.db.topics.subscribe_since(mark, names);
                tokio::select! {
                    _ = timeout(limit, subscription.changed()) => {}
                    () = hub.stopped() => return Ok(reply::error(StatusCode::SERVICE_UNAVAILABLE, "this hub is stopping")),
                }
            }
            Step::Relay => {
                return finish(hub, exchange, relay.unwrap_or_else(|| Err(anyhow!("nothing to relay")))).await;
            }
            Step::Respond(response) => return Ok(response),
        }
    }
}

async fn finish(hub: &Arc<Hub>, exchange: Box<Exchange<Hub>>, relay: Result<Relay>) -> Result<Response> {
    let relayed = async { relay?.run(hub, &exchange.context().body).await }.await;
    spawn_blocking(move || exchange.finish(relayed)).await.context("the request's thread failed")
}

async fn read_body(body: &mut Incoming, max_bytes: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() < max_bytes
        && let Some(frame) = body.frame().await
    {
        bytes.extend(frame.map_err(io::Error::other)?.into_data().unwrap_or_default());
    }
    Ok(bytes)
}

/// What a long poll on this session, or on the caller's inbox, wakes for.
fn topics_of(context: &Context<Hub>, session: Option<&str>) -> Result<Vec<String>> {
    let member = &member_of(context.caller()?)?.id;
    let origin = context.session.as_ref().and_then(|session| session.origin.as_ref());
    let mut names = vec![topics::access(member)];
    match (session, origin) {
        (Some(session), Some(origin)) => names.extend([topics::session(session), topics::machine(&origin.machine_id)]),
        // A guest's session is in the inbox of the member who shared it.
        (Some(session), None) => names.extend([topics::session(session), topics::inbox(member)]),
        (None, _) => names.extend([topics::inbox(member), topics::TEAM.into()]),
    }
    Ok(names)
}
