//! Every route, with the least role that may use it and the largest body that it reads.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use http::Method;
use live_model::access::Role;
use live_model::message::MAX_MESSAGE_BYTES;
use live_model::refusal::Refusal;
use percent_encoding::percent_decode_str;

use crate::assets;
use crate::backend::Backend;
use crate::context::{Context, Params};
use crate::handlers::{access, changes, events, machine, requests, sessions, steering, timeouts, trust};
use crate::reply::Step;

const ANYONE: Option<Role> = None;
const VIEWER: Option<Role> = Some(Role::Viewer);
const COMMENTER: Option<Role> = Some(Role::Commenter);
const OWNER: Option<Role> = Some(Role::Owner);

const KIB: usize = 1024;
/// Room for the longest message with every character escaped.
const JSON: usize = 8 * MAX_MESSAGE_BYTES;
/// The largest body of any request: an attachment.
pub const MAX_BODY_BYTES: usize = 25 << 20;

/// A guest gets past `{session}` and `{request}` only for the session that was shared.
#[rustfmt::skip]
fn routes<B: Backend>() -> Vec<Route<B>> {
    vec![
        route("POST",   "/api/sign-in",                               ANYONE,    KIB,            access::sign_in),
        route("POST",   "/api/proof",                                 ANYONE,    KIB,            access::prove),
        route("POST",   "/api/pass",                                  VIEWER,    0,              access::pass),
        route("GET",    "/api/me",                                    VIEWER,    0,              access::me),
        route("GET",    "/api/changes",                               VIEWER,    0,              events::changes),
        route("GET",    "/api/pending",                               VIEWER,    0,              requests::pending),
        route("GET",    "/api/sessions",                              VIEWER,    0,              sessions::list),
        route("GET",    "/api/sessions/{session}/events",             VIEWER,    0,              events::page),
        route("GET",    "/api/sessions/{session}/turns",               VIEWER,    0,              changes::turns),
        route("GET",    "/api/sessions/{session}/diff",                VIEWER,    0,              changes::diff),
        route("GET",    "/api/sessions/{session}/diff/file",           VIEWER,    0,              changes::file_diff),
        route("POST",   "/api/sessions/{session}/presence",           VIEWER,    KIB,            events::presence),
        route("POST",   "/api/sessions/{session}/messages",           COMMENTER, JSON,           steering::send),
        route("DELETE", "/api/sessions/{session}/messages/{message}", COMMENTER, 0,              steering::withdraw),
        route("POST",   "/api/requests/{request}/answer",             COMMENTER, JSON,           requests::answer),
        route("POST",   "/api/requests/{request}/extend",             COMMENTER, KIB,            timeouts::extend),
        route("POST",   "/api/sessions/{session}/retry",              COMMENTER, 0,              timeouts::retry),
        route("PATCH",  "/api/sessions/{session}",                    OWNER,     JSON,           sessions::change),
        route("DELETE", "/api/sessions/{session}",                    OWNER,     0,              sessions::delete),
        route("POST",   "/api/sessions/{session}/interrupt",          OWNER,     0,              steering::interrupt),
        route("POST",   "/api/sessions/{session}/stop",               OWNER,     0,              steering::stop),
        route("POST",   "/api/sessions/{session}/model",              OWNER,     JSON,           steering::model),
        route("POST",   "/api/sessions/{session}/attachments",        OWNER,     MAX_BODY_BYTES, machine::attach),
        route("GET",    "/api/sessions/{session}/pictures/{picture}", OWNER,     0,              machine::picture),
        route("GET",    "/api/sessions/{session}/screen",             OWNER,     0,              machine::screen),
        route("POST",   "/api/sessions/{session}/keys",               OWNER,     64 * KIB,       machine::keys),
        route("GET",    "/api/sessions/{session}/file",                OWNER,     0,              changes::file),
        route("GET",    "/api/sessions/{session}/undo",                OWNER,     0,              changes::preview_undo),
        route("POST",   "/api/sessions/{session}/undo",                OWNER,     64 * KIB,       changes::undo),
        route("POST",   "/api/sessions/{session}/shares",             OWNER,     JSON,           access::share),
        route("GET",    "/api/start",                                 OWNER,     0,              machine::start_options),
        route("POST",   "/api/sessions",                              OWNER,     JSON,           machine::start),
        route("POST",   "/api/sessions/{session}/resume",             OWNER,     0,              machine::resume),
        route("GET",    "/api/sessions/{session}/worktree",           OWNER,     0,              machine::worktree),
        route("POST",   "/api/sessions/{session}/worktree/keep",      OWNER,     0,              machine::keep_worktree),
        route("DELETE", "/api/sessions/{session}/worktree",           OWNER,     0,              machine::remove_worktree),
        route("GET",    "/api/models",                                OWNER,     0,              machine::agent_models),
        route("GET",    "/api/sessions/{session}/models",             OWNER,     0,              machine::session_models),
        route("POST",   "/api/sessions/{session}/effort",             OWNER,     JSON,           steering::effort),
        route("GET",    "/api/sessions/{session}/trust",              OWNER,     0,              trust::of_session),
        route("POST",   "/api/sessions/{session}/trust",              OWNER,     KIB,            trust::set_for_session),
        route("GET",    "/api/trust",                                 OWNER,     0,              trust::overview),
        route("POST",   "/api/trust",                                 OWNER,     8 * KIB,        trust::set),
        route("GET",    "/api/rules",                                 OWNER,     0,              requests::rules),
        route("DELETE", "/api/rules/{rule}",                          OWNER,     0,              requests::remove_rule),
        route("GET",    "/api/access",                                OWNER,     0,              access::list),
        route("DELETE", "/api/access/{access}",                       OWNER,     0,              access::revoke),
        route("GET",    "/api/push",                                  OWNER,     0,              access::push_key),
        route("POST",   "/api/push",                                  OWNER,     8 * KIB,        access::subscribe),
        route("DELETE", "/api/push",                                  OWNER,     0,              access::unsubscribe),
        route("POST",   "/api/notify/test",                           OWNER,     0,              access::test_notifications),
    ]
}

type Handler<B> = fn(&Context<B>) -> Result<Step>;

pub struct Route<B> {
    method: &'static str,
    path: &'static str,
    pub least_role: Option<Role>,
    /// 0 for a route that does not read the body.
    pub max_body_bytes: usize,
    pub handler: Handler<B>,
}

fn route<B>(
    method: &'static str,
    path: &'static str,
    least_role: Option<Role>,
    max_body_bytes: usize,
    handler: Handler<B>,
) -> Route<B> {
    Route { method, path, least_role, max_body_bytes, handler }
}

// Derived impls would require `B: Copy`.
impl<B> Copy for Route<B> {}

impl<B> Clone for Route<B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B> Route<B> {
    pub fn check_body_length(&self, bytes: u64) -> Result<()> {
        ensure!(
            bytes <= self.max_body_bytes as u64,
            Refusal::TooLarge(format!("this request's body holds at most {} KiB", self.max_body_bytes / KIB))
        );
        Ok(())
    }
}

/// One line for each route: its method, path and least role.
pub fn describe_routes<B: Backend>() -> Vec<String> {
    let describe = |route: Route<B>| format!("{} {} {}", route.method, route.path, role_name(route.least_role));
    routes().into_iter().map(describe).collect()
}

pub fn role_name(role: Option<Role>) -> String {
    role.map_or("anyone".into(), |role| format!("{role:?}").to_lowercase())
}

/// Each path's routes, one for each method.
pub struct Router<B>(matchit::Router<Vec<Route<B>>>);

impl<B: Backend> Router<B> {
    pub fn new() -> Result<Self> {
        let (mut by_path, mut router) = (BTreeMap::<_, Vec<_>>::new(), matchit::Router::new());
        routes().into_iter().for_each(|route| by_path.entry(route.path).or_default().push(route));
        by_path.into_iter().try_for_each(|(path, routes)| router.insert(path, routes))?;
        Ok(Self(router))
    }

    /// `None` if the path takes only other methods.
    pub fn find(&self, method: &Method, path: &str) -> Result<Option<(Route<B>, Params)>> {
        // The page's files hold nothing private.
        if !path.starts_with("/api/") && matches!(*method, Method::GET | Method::HEAD) {
            return Ok(Some((route("GET", "/", ANYONE, 0, assets::serve), Params::new())));
        }
        let found = self.0.at(path).map_err(|_| Refusal::Unknown("no such route".into()))?;
        let decode = |(name, value): (&str, _)| (name.into(), percent_decode_str(value).decode_utf8_lossy().into());
        let route = found.value.iter().find(|route| route.method == method);
        Ok(route.map(|route| (*route, found.params.iter().map(decode).collect())))
    }
}
