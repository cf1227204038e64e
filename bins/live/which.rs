//! Which session a command means when it is given no id.

use anyhow::{Context, Result};
use live_model::text;
use live_os::{env, paths, program};
use live_store::{Session, State, Store};

use crate::output;
use crate::usage::Usage;

/// Keeps the line that names the chosen session within 80 columns.
const TITLE_CHARS: usize = 28;

/// The session that `id` names, or else the default one.
pub fn session(store: &Store, id: Option<&str>) -> Result<Session> {
    among(store, id, "recorded", |_| true)
}

/// Like [`session`], but the default is never one that has ended.
pub fn running(store: &Store, id: Option<&str>) -> Result<Session> {
    among(store, id, "running", |session| is_running(store, session))
}

/// Like [`running`], for `live COMMAND [ID] VALUE`. An id alone is a mistake, and never the value.
pub fn running_before(store: &Store, id: Option<&str>, value: &str, what: &str) -> Result<Session> {
    /// A shorter word, such as `a` or `1`, is more likely a value.
    const MIN_ID: usize = 4;
    if id.is_none() && value.len() >= MIN_ID && store.find_session(value).is_ok() {
        return Err(Usage(format!("{value} is a session's id; give the {what} after it")).into());
    }
    running(store, id)
}

/// Like [`session`], but the default is one that `fits`. `kind` completes "there is no … session".
pub fn among(store: &Store, id: Option<&str>, kind: &str, fits: impl Fn(&Session) -> bool) -> Result<Session> {
    if let Some(id) = id {
        return store.find_session(id);
    }
    let (session, reason) = choose(store, fits)?.with_context(|| format!("there is no {kind} session"))?;
    announce(&session, reason);
    Ok(session)
}

/// For a command that deletes or ends something: the id must be given. The error suggests one.
pub fn named(store: &Store, id: Option<&str>, command: &str) -> Result<Session> {
    if let Some(id) = id {
        return store.find_session(id);
    }
    let hint = match choose(store, |_| true)? {
        Some((session, _)) => format!("`live {command} {}` is for {}", text::short_id(&session.id), title(&session)),
        None => "there is none".into(),
    };
    Err(Usage(format!("`live {command}` never guesses, so name the session: {hint}")).into())
}

/// Like [`named`], but the only session that runs in this project needs no id.
pub fn unambiguous(store: &Store, id: Option<&str>, command: &str) -> Result<Session> {
    if id.is_none()
        && let Some((session, reason @ (Reason::Enclosing | Reason::OnlyRunning))) = choose(store, |_| true)?
    {
        announce(&session, reason);
        return Ok(session);
    }
    named(store, id, command)
}

/// Returns a test for whether a session belongs to the current folder's project.
pub fn in_this_project() -> impl Fn(&Session) -> bool {
    let project = std::env::current_dir().ok().and_then(|cwd| paths::Project::of(&cwd));
    // The main checkout takes in the sessions of its worktrees. A worktree has only its own.
    let root = project.map(|project| project.root.to_string_lossy().into_owned());
    move |session| session.project == root || session.main_project() == root.as_deref()
}

/// The log still shows a session as running after its keeper was killed, until a reader closes it.
pub fn is_running(store: &Store, session: &Session) -> bool {
    session.state != State::Ended && store.keeper_alive(&session.id)
}

#[derive(Clone, Copy)]
enum Reason {
    Enclosing,
    OnlyRunning,
    NewestHere,
    NewestElsewhere,
}

fn choose(store: &Store, fits: impl Fn(&Session) -> bool) -> Result<Option<(Session, Reason)>> {
    let is_here = in_this_project();
    let mut running = store.running_sessions()?;
    running.retain(|session| is_running(store, session) && fits(session));
    if let Some(enclosing) = env::session().and_then(|id| running.iter().find(|session| session.id == id)) {
        return Ok(Some((enclosing.clone(), Reason::Enclosing)));
    }
    running.retain(&is_here);
    if running.len() == 1 {
        return Ok(running.pop().map(|session| (session, Reason::OnlyRunning)));
    }
    let (here, elsewhere): (Vec<_>, Vec<_>) = store.all_sessions()?.into_iter().filter(fits).partition(is_here);
    let newest = |sessions: Vec<Session>, reason| Some((sessions.into_iter().next()?, reason));
    Ok(newest(here, Reason::NewestHere).or_else(|| newest(elsewhere, Reason::NewestElsewhere)))
}

fn announce(session: &Session, reason: Reason) {
    let reason = match reason {
        Reason::Enclosing => "which this runs in".into(),
        Reason::OnlyRunning => "the one that runs here".into(),
        Reason::NewestHere => "the newest here".into(),
        Reason::NewestElsewhere => format!("the newest, in {}", output::folder(&session.cwd)),
    };
    program::say(format_args!("session {}, {reason}: {}", text::short_id(&session.id), title(session)));
}

fn title(session: &Session) -> String {
    format!("\"{}\"", text::one_line(&session.title, TITLE_CHARS))
}
