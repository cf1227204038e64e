//! Every route, with the least role that may use it and the largest body that it reads.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use http::Method;
use live_model::access::Role;
use live_model::hub::Allow;
use live_model::message::MAX_MESSAGE_BYTES;
use live_model::refusal::Refusal;
use percent_encoding::percent_decode_str;

use crate::assets;
use crate::backend::{Backend, Server};
use crate::context::{Context, Params};
use crate::handlers::{access, changes, events, keyboard, machine, requests, sessions, steering, timeouts, trust};
use crate::reply::Step;

const ANYONE: Option<Role> = None;
const VIEWER: Option<Role> = Some(Role::Viewer);
const COMMENTER: Option<Role> = Some(Role::Commenter);
pub const OWNER: Option<Role> = Some(Role::Owner);

pub const KIB: usize = 1024;
/// Room for the longest message with every character escaped.
const JSON: usize = 8 * MAX_MESSAGE_BYTES;
/// The largest body of any request: an attachment.
pub const MAX_BODY_BYTES: usize = 25 << 20;

/// The routes that a machine and a hub each serve from their own storage.
/// Here and below, a guest gets past `{session}` and `{request}` only for the session that was shared.
#[rustfmt::skip]
fn common<S: Server>() -> Vec<Route<S>> {
    vec![
        route("POST",   "/api/sign-in",                     ANYONE, KIB,     access::sign_in),
        route("POST",   "/api/proof",                       ANYONE, KIB,     access::prove),
        route("POST",   "/api/pass",                        VIEWER, 0,       access::pass),
        route("GET",    "/api/me",                          VIEWER, 0,       access::me),
        route("GET",    "/api/changes",                     VIEWER, 0,       events::changes),
        route("GET",    "/api/pending",                     VIEWER, 0,       requests::pending),
        route("GET",    "/api/sessions",                    VIEWER, 0,       sessions::list),
        route("GET",    "/api/sessions/{session}/events",   VIEWER, 0,       events::page),
        route("POST",   "/api/sessions/{session}/presence", VIEWER, KIB,     events::presence),
        route("POST",   "/api/sessions/{session}/shares",   OWNER,  JSON,    access::share),
        route("GET",    "/api/access",                      OWNER,  0,       access::list),
        route("DELETE", "/api/access/{access}",             OWNER,  0,       access::revoke),
        route("GET",    "/api/push",                        OWNER,  0,       access::push_key),
        route("POST",   "/api/push",                        OWNER,  8 * KIB, access::subscribe),
        route("DELETE", "/api/push",                        OWNER,  0,       access::unsubscribe),
        route("POST",   "/api/notify/test",                 OWNER,  0,       access::test_notifications),
    ]
}

/// Makes both servers' lists from one table, so that a hub needs none of these handlers.
macro_rules! machine_routes {
    ($($method:literal, $path:literal, $role:ident, $allow:ident, $body:expr, $handler:path;)*) => {
        pub fn of_machine<B: Backend>() -> Vec<Route<B>> {
            let own = [$(Route { hub_needs: Some(Allow::$allow), ..route($method, $path, $role, $body, $handler) }),*];
            common().into_iter().chain(own).collect()
        }

        pub fn of_hub<S: Server>() -> Vec<Route<S>> {
            let relayed = [$(route($method, $path, $role, $body, |_| Ok(Step::Relay))),*];
            common().into_iter().chain(relayed).collect()
        }
    };
}

// The routes that only a machine can serve. A hub relays each, with no code of its own. The fourth column is what the
// machine must allow its hub: `Watch` to read a session, `Answer` for what a commenter could do, and otherwise `All`.
machine_routes! {
    "GET",    "/api/sessions/{session}/turns",              VIEWER,    Watch,  0,              changes::turns;
    "GET",    "/api/sessions/{session}/diff",               VIEWER,    Watch,  0,              changes::diff;
    "GET",    "/api/sessions/{session}/diff/file",          VIEWER,    Watch,  0,              changes::file_diff;
    "POST",   "/api/sessions/{session}/messages",           COMMENTER, Answer, JSON,           steering::send;
    "DELETE", "/api/sessions/{session}/messages/{message}", COMMENTER, Answer, 0,              steering::withdraw;
    "POST",   "/api/requests/{request}/answer",             COMMENTER, Answer, JSON,           requests::answer;
    "POST",   "/api/requests/{request}/extend",             COMMENTER, Answer, KIB,            timeouts::extend;
    "POST",   "/api/sessions/{session}/retry",              COMMENTER, Answer, 0,              timeouts::retry;
    "PATCH",  "/api/sessions/{session}",                    OWNER,     Watch,  JSON,           sessions::change;
    "DELETE", "/api/sessions/{session}",                    OWNER,     All,    0,              sessions::delete;
    "POST",   "/api/sessions/{session}/interrupt",          OWNER,     Answer, 0,              steering::interrupt;
    "POST",   "/api/sessions/{session}/stop",               OWNER,     All,    0,              steering::stop;
    "POST",   "/api/sessions/{session}/model",              OWNER,     All,    JSON,           steering::model;
    "POST",   "/api/sessions/{session}/attachments",        OWNER,     Answer, MAX_BODY_BYTES, machine::attach;
    "GET",    "/api/sessions/{session}/pictures/{picture}", OWNER,     All,    0,              machine::picture;
    "GET",    "/api/sessions/{session}/screen",             OWNER,     All,    0,              machine::screen;
    "POST",   "/api/sessions/{session}/keys",               OWNER,     All,    64 * KIB,       machine::keys;
    "GET",    "/api/sessions/{session}/file",               OWNER,     All,    0,              changes::file;
    "GET",    "/api/sessions/{session}/undo",               OWNER,     All,    0,              changes::preview_undo;
    "POST",   "/api/sessions/{session}/undo",               OWNER,     All,    64 * KIB,       changes::undo;
    "GET",    "/api/start",                                 OWNER,     All,    0,              machine::start_options;
    "POST",   "/api/sessions",                              OWNER,     All,    JSON,           machine::start;
    "POST",   "/api/sessions/{session}/resume",             OWNER,     All,    0,              machine::resume;
    "GET",    "/api/sessions/{session}/worktree",           OWNER,     Watch,  0,              machine::worktree;
    "POST",   "/api/sessions/{session}/worktree/keep",      OWNER,     All,    0,              machine::keep_worktree;
    "DELETE", "/api/sessions/{session}/worktree",           OWNER,     All,    0,              machine::remove_worktree;
    "GET",    "/api/models",                                OWNER,     All,    0,              machine::agent_models;
    "GET",    "/api/sessions/{session}/models",             OWNER,     All,    0,              machine::session_models;
    "POST",   "/api/sessions/{session}/effort",             OWNER,     All,    JSON,           steering::effort;
    "GET",    "/api/sessions/{session}/commands",           OWNER,     All,    0,              keyboard::commands;
    "POST",   "/api/sessions/{session}/commands",           OWNER,     All,    JSON,           keyboard::run_command;
    "POST",   "/api/sessions/{session}/plan",               OWNER,     All,    KIB,            keyboard::plan;
    "GET",    "/api/sessions/{session}/files",              OWNER,     All,    0,              keyboard::files;
    "GET",    "/api/conversations",                         OWNER,     All,    0,              keyboard::conversations;
    "POST",   "/api/conversations/resume",                  OWNER,     All,    8 * KIB,        keyboard::pick_up;
    "GET",    "/api/sessions/{session}/trust",              OWNER,     Watch,  0,              trust::of_session;
    "POST",   "/api/sessions/{session}/trust",              OWNER,     All,    KIB,            trust::set_for_session;
    "GET",    "/api/trust",                                 OWNER,     All,    0,              trust::overview;
    "POST",   "/api/trust",                                 OWNER,     All,    8 * KIB,        trust::set;
    "GET",    "/api/rules",                                 OWNER,     All,    0,              requests::rules;
    "DELETE", "/api/rules/{rule}",                          OWNER,     All,    0,              requests::remove_rule;
}

type Handler<B> = fn(&Context<B>) -> Result<Step>;

pub struct Route<B> {
    method: &'static str,
    path: &'static str,
    pub least_role: Option<Role>,
    /// What the machine must allow its hub. `None` for a route that no hub may use.
    pub hub_needs: Option<Allow>,
    /// 0 for a route that does not read the body.
    pub max_body_bytes: usize,
    pub handler: Handler<B>,
}

pub fn route<B>(
    method: &'static str,
    path: &'static str,
    least_role: Option<Role>,
    max_body_bytes: usize,
    handler: Handler<B>,
) -> Route<B> {
    Route { method, path, least_role, hub_needs: None, max_body_bytes, handler }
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
    of_machine().into_iter().map(describe).collect()
}

pub(crate) fn role_name(role: Option<Role>) -> String {
    role.map_or("anyone".into(), |role| format!("{role:?}").to_lowercase())
}

/// Each path's routes, one for each method.
pub(crate) struct Router<B>(matchit::Router<Vec<Route<B>>>);

impl<B: Server> Router<B> {
    pub fn new(routes: Vec<Route<B>>) -> Result<Self> {
        let (mut by_path, mut router) = (BTreeMap::<_, Vec<_>>::new(), matchit::Router::new());
        routes.into_iter().for_each(|route| by_path.entry(route.path).or_default().push(route));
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
