//! One request's way from its head to its response.

use std::io;
use std::sync::Arc;

use anyhow::{Result, ensure};
use http::StatusCode;
use http::request::Parts;
use live_model::access::{Access, Role};
use live_model::refusal::Refusal;

use crate::backend::Server;
use crate::context::Context;
use crate::limits::{Limits, Permit};
use crate::replays::Replays;
use crate::reply::{self, Response, Step};
use crate::routes::{self, Route, Router};
use crate::{auth, relayed};

/// What all requests share.
pub struct Api<B> {
    backend: Arc<B>,
    limits: Arc<Limits>,
    replays: Arc<Replays>,
    router: Arc<Router<B>>,
}

impl<B: Server> Api<B> {
    pub fn new(backend: Arc<B>, routes: Vec<Route<B>>) -> Result<Self> {
        Ok(Self { backend, limits: Arc::default(), replays: Arc::default(), router: Router::new(routes)?.into() })
    }

    /// Begins a request. Nothing is checked or read before the first [`Exchange::step`].
    pub fn exchange(&self, head: Parts) -> Exchange<B> {
        let context = Context::new(Arc::clone(&self.backend), Arc::clone(&self.limits), head);
        let (router, replays) = (Arc::clone(&self.router), Arc::clone(&self.replays));
        Exchange { router, replays, context, route: None, body_was_cut_off: false, _permit: None }
    }

    /// Begins a request that the hub has relayed for `caller`, whom the hub has authenticated.
    pub fn relayed(&self, head: Parts, caller: Access) -> Exchange<B> {
        let mut exchange = self.exchange(head);
        exchange.context.access = Some(caller);
        exchange
    }

    /// Whether anyone with a token has made a request since the last call, or has one in progress.
    pub fn take_was_used(&self) -> bool {
        self.limits.take_was_used()
    }
}

/// A request in progress. Call [`step`](Self::step) until it gives a response.
///
/// Drop it only after the response is sent, so that a client that reads slowly counts against its own limit.
pub struct Exchange<B> {
    router: Arc<Router<B>>,
    replays: Arc<Replays>,
    context: Context<B>,
    /// Set once the caller has been admitted.
    route: Option<Route<B>>,
    body_was_cut_off: bool,
    _permit: Option<Permit>,
}

impl<B: Server> Exchange<B> {
    /// Does all that can be done now. It calls the backend, so an async server runs it where blocking is allowed.
    pub fn step(&mut self) -> Step {
        match self.try_step().unwrap_or_else(|error| Step::Respond(self.failure(&error))) {
            Step::Respond(response) => Step::Respond(self.seal(response)),
            unfinished => unfinished,
        }
    }

    pub fn context(&self) -> &Context<B> {
        &self.context
    }

    /// Makes the response from the outcome of [`Step::Relay`]. It calls the backend.
    pub fn finish(&self, relayed: Result<Response>) -> Response {
        // The access may have ended while the machine was waiting.
        let checked = relayed.and_then(|response| self.context.recheck_access().map(|()| response));
        self.seal(checked.unwrap_or_else(|error| self.failure(&error)))
    }

    fn seal(&self, response: Response) -> Response {
        let response = match self.context.access.as_ref().is_some_and(Access::is_through_hub) {
            true => relayed::mask(&self.context, response).unwrap_or_else(|error| self.failure(&error)),
            false => response,
        };
        reply::finish(response, &self.context.head.headers)
    }

    /// Hands over the result of [`Step::ReadBody`].
    pub fn set_body(&mut self, body: io::Result<Vec<u8>>) {
        self.body_was_cut_off = body.is_err();
        self.context.body = body.unwrap_or_default();
    }

    fn try_step(&mut self) -> Result<Step> {
        let Some(route) = self.route else { return self.first_step() };
        // The access may have ended while the server was reading the body or waiting.
        self.context.recheck_access()?;
        ensure!(!self.body_was_cut_off, Refusal::Invalid("the request's body was cut off".into()));
        route.check_body_length(self.context.body.len() as u64)?;
        self.context.is_first_step = false;
        self.replays.run_once(&self.context, route.handler)
    }

    fn first_step(&mut self) -> Result<Step> {
        let context = &mut self.context;
        let relayed_for = context.access.clone();
        if relayed_for.is_none() {
            auth::check_host_and_origin(context)?;
        }
        let Some((route, params)) = self.router.find(&context.head.method, context.head.uri.path())? else {
            return Ok(Step::Respond(reply::error(StatusCode::METHOD_NOT_ALLOWED, "this route takes another method")));
        };
        context.params = params;
        if let Some(caller) = &relayed_for {
            caller.require(route.hub_needs.ok_or_else(|| Refusal::Forbidden("no hub may use this route".into()))?)?;
        }
        if let Some(least_role) = route.least_role {
            let mut access = relayed_for.map_or_else(|| auth::authenticate(context), Ok)?;
            require_role(&access, least_role)?;
            self._permit = Some(context.limits.permit(&access)?);
            context.access = Some(access.clone());
            context.session = auth::named_session(context)?;
            context.session.iter().for_each(|session| auth::narrow_to(session, &mut access));
            require_role(&access, least_role)?;
            context.access = Some(access);
        }
        self.route = Some(route);
        if route.max_body_bytes == 0 {
            return self.replays.run_once(context, route.handler);
        }
        route.check_body_length(context.header("Content-Length").and_then(|text| text.parse().ok()).unwrap_or(0))?;
        Ok(Step::ReadBody { max_bytes: route.max_body_bytes + 1 })
    }

    fn failure(&self, error: &anyhow::Error) -> Response {
        let (context, status, message) = (&self.context, reply::status_of(error), format!("{error:#}"));
        if !status.is_server_error() {
            return reply::error(status, &message);
        }
        context.backend.log_failure(&format!("{} {}: {message}", context.head.method, context.head.uri.path()));
        // The cause may quote a path or part of the log, so only the owner is told.
        reply::error(
            status,
            match B::IS_HUB {
                true => "the hub failed; the cause is in its log",
                false if context.sees_secrets() => &message,
                false => "the server failed; the cause is in live.log",
            },
        )
    }
}

fn require_role(access: &Access, least: Role) -> Result<()> {
    let refusal = || Refusal::Forbidden(format!("this needs the role of {}", routes::role_name(Some(least))));
    ensure!(access.role >= least, refusal());
    Ok(())
}
