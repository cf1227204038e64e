//! Every route, with the least role that may use it.

use anyhow::Result;
use live_os::http::refuse;
use live_store::Role;
use percent_encoding::percent_decode_str;

use crate::api::{access, attachments, events, models, push, requests, sessions, start, steering, terminal};
use crate::assets;
use crate::call::Call;
use crate::reply::Reply;

const ANYONE: Option<Role> = None;
const VIEWER: Option<Role> = Some(Role::Viewer);
const COMMENTER: Option<Role> = Some(Role::Commenter);
const OWNER: Option<Role> = Some(Role::Owner);

/// A guest gets past `{session}` and `{request}` only for the session that was shared.
#[rustfmt::skip]
pub const ROUTES: &[Route] = &[
    route("POST",   "/api/sign-in",                              ANYONE,    access::sign_in),
    route("POST",   "/api/proof",                                ANYONE,    access::prove),
    route("POST",   "/api/pass",                                 VIEWER,    access::pass),
    route("GET",    "/api/me",                                   VIEWER,    access::me),
    route("GET",    "/api/changes",                              VIEWER,    events::changes),
    route("GET",    "/api/pending",                              VIEWER,    requests::pending),
    route("GET",    "/api/sessions",                             VIEWER,    sessions::list),
    route("GET",    "/api/sessions/{session}/events",            VIEWER,    events::page),
    route("POST",   "/api/sessions/{session}/presence",          VIEWER,    events::presence),
    route("POST",   "/api/sessions/{session}/messages",          COMMENTER, steering::send),
    route("DELETE", "/api/sessions/{session}/messages/{message}", COMMENTER, steering::withdraw),
    route("POST",   "/api/requests/{request}/answer",            COMMENTER, requests::answer),
    route("PATCH",  "/api/sessions/{session}",                   OWNER,     sessions::change),
    route("DELETE", "/api/sessions/{session}",                   OWNER,     sessions::delete),
    route("POST",   "/api/sessions/{session}/interrupt",         OWNER,     steering::interrupt),
    route("POST",   "/api/sessions/{session}/stop",              OWNER,     steering::stop),
    route("POST",   "/api/sessions/{session}/model",             OWNER,     steering::model),
    route("POST",   "/api/sessions/{session}/attachments",       OWNER,     attachments::add),
    route("GET",    "/api/sessions/{session}/screen",            OWNER,     terminal::screen),
    route("POST",   "/api/sessions/{session}/keys",              OWNER,     terminal::keys),
    route("POST",   "/api/sessions/{session}/shares",            OWNER,     access::share),
    route("GET",    "/api/start",                                OWNER,     start::options),
    route("POST",   "/api/sessions",                             OWNER,     start::start),
    route("POST",   "/api/sessions/{session}/resume",            OWNER,     start::resume),
    route("GET",    "/api/models",                               OWNER,     models::of_agent),
    route("GET",    "/api/sessions/{session}/models",            OWNER,     models::of_session),
    route("POST",   "/api/sessions/{session}/effort",            OWNER,     steering::effort),
    route("GET",    "/api/rules",                                OWNER,     requests::rules),
    route("DELETE", "/api/rules/{rule}",                         OWNER,     requests::remove_rule),
    route("GET",    "/api/access",                               OWNER,     access::list),
    route("DELETE", "/api/access/{access}",                      OWNER,     access::revoke),
    route("GET",    "/api/push",                                 OWNER,     push::key),
    route("POST",   "/api/push",                                 OWNER,     push::subscribe),
    route("DELETE", "/api/push",                                 OWNER,     push::unsubscribe),
];

/// Any other path outside `/api` is one of the page's files, which hold nothing private.
const PAGE: Route = route("GET", "/", ANYONE, assets::serve);

type Handler = fn(&mut Call) -> Result<Reply>;
type Params = Vec<(&'static str, String)>;

pub struct Route {
    method: &'static str,
    path: &'static str,
    pub least_role: Option<Role>,
    pub handler: Handler,
}

const fn route(method: &'static str, path: &'static str, least_role: Option<Role>, handler: Handler) -> Route {
    Route { method, path, least_role, handler }
}

impl Route {
    fn params(&self, path: &str) -> Option<Params> {
        let (mut given, mut params) = (path.split('/'), Vec::new());
        for part in self.path.split('/') {
            let value = given.next()?;
            match part.strip_prefix('{').and_then(|name| name.strip_suffix('}')) {
                Some(name) if !value.is_empty() => {
                    params.push((name, percent_decode_str(value).decode_utf8_lossy().into_owned()));
                }
                _ if part == value => {}
                _ => return None,
            }
        }
        given.next().is_none().then_some(params)
    }
}

impl std::fmt::Display for Route {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} {} {}", self.method, self.path, role_name(self.least_role))
    }
}

pub fn role_name(role: Option<Role>) -> String {
    role.map_or("anyone".into(), |role| format!("{role:?}").to_lowercase())
}

pub fn find(method: &str, path: &str) -> Result<(&'static Route, Params)> {
    if !path.starts_with("/api/") && matches!(method, "GET" | "HEAD") {
        return Ok((&PAGE, Vec::new()));
    }
    let mut at_path = ROUTES.iter().filter_map(|route| Some((route, route.params(path)?))).peekable();
    at_path.peek().ok_or_else(|| refuse(404, "no such route"))?;
    at_path.find(|(route, _)| route.method == method).ok_or_else(|| refuse(405, "this route takes another method"))
}
