//! One request's way from its head to its response.

use std::io;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use http::StatusCode;
use http::request::Parts;
use live_model::refusal::Refusal;

use crate::auth;
use crate::backend::Backend;
use crate::context::Context;
use crate::limits::{Limits, Permit};
use crate::replays::Replays;
use crate::reply::{self, Step};
use crate::routes::{self, Route, Router};

/// What all requests share.
pub struct Api<B> {
    backend: Arc<B>,
    limits: Arc<Limits>,
    replays: Arc<Replays>,
    router: Arc<Router<B>>,
}

impl<B: Backend> Api<B> {
    pub fn new(backend: Arc<B>) -> Result<Self> {
        Ok(Self { backend, limits: Arc::default(), replays: Arc::default(), router: Router::new()?.into() })
    }

    /// Begins a request. Nothing is checked or read before the first [`Exchange::step`].
    pub fn exchange(&self, head: Parts) -> Exchange<B> {
        let context = Context::new(Arc::clone(&self.backend), Arc::clone(&self.limits), head);
        let (router, replays) = (Arc::clone(&self.router), Arc::clone(&self.replays));
        Exchange { router, replays, context, route: None, body_was_cut_off: false, _permit: None }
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

impl<B: Backend> Exchange<B> {
    /// Does all that can be done now. It calls the backend, so an async server runs it where blocking is allowed.
    pub fn step(&mut self) -> Step {
        match self.try_step().unwrap_or_else(|error| Step::Respond(self.failure(&error))) {
            Step::Respond(response) => Step::Respond(reply::finish(response, &self.context.head.headers)),
            unfinished => unfinished,
        }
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
        auth::check_host_and_origin(context)?;
        let Some((route, params)) = self.router.find(&context.head.method, context.head.uri.path())? else {
            return Ok(Step::Respond(reply::error(StatusCode::METHOD_NOT_ALLOWED, "this route takes another method")));
        };
        context.params = params;
        if let Some(least_role) = route.least_role {
            let access = auth::authenticate(context)?;
            if access.role < least_role {
                bail!(Refusal::Forbidden(format!("this needs the role of {}", routes::role_name(Some(least_role)))));
            }
            self._permit = Some(context.limits.permit(&access)?);
            context.session = auth::named_session(context, &access)?;
            context.access = Some(access);
        }
        self.route = Some(route);
        if route.max_body_bytes == 0 {
            return self.replays.run_once(context, route.handler);
        }
        route.check_body_length(context.header("Content-Length").and_then(|text| text.parse().ok()).unwrap_or(0))?;
        Ok(Step::ReadBody { max_bytes: route.max_body_bytes + 1 })
    }

    fn failure(&self, error: &anyhow::Error) -> reply::Response {
        let (context, status, message) = (&self.context, reply::status_of(error), format!("{error:#}"));
        if !status.is_server_error() {
            return reply::error(status, &message);
        }
        context.backend.log_failure(&format!("{} {}: {message}", context.head.method, context.head.uri.path()));
        // The cause may quote a path or part of the log, so only the owner is told.
        reply::error(status, if context.is_owner() { &message } else { "the server failed; the cause is in live.log" })
    }
}
