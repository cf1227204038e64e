//! `live wait`

use std::time::{Duration, Instant};

use anyhow::Result;
use live_model::clock::{self, Millis};
use live_model::event::{Body, Event};
use live_model::need::Need;
use live_model::text;
use live_os::doorbell::Doorbell;
use live_os::program;
use live_session::keeper::{self, Hold};
use live_store::{Page, Session, State, Store};
use serde_json::json;

use crate::{output, render, standing, which};

/// Some agents give a message's receipt a moment before its turn is seen to begin.
const TURN_START: Millis = 10_000;
/// An agent that has just been started may have a prompt among its arguments.
const AGENT_START: Millis = 30_000;
/// A message that an idle agent has not taken for this long is held by something that only a person can clear.
const HELD_TOO_LONG: Duration = Duration::from_secs(10);
/// The times above pass with no doorbell.
const RECHECK: Duration = Duration::from_secs(1);
/// Only this many of the newest events are searched, since a command's output may be endless.
const RECENT_EVENTS: i64 = 1000;

/// Wait until the turn ends, or the session needs a person
#[derive(clap::Args)]
#[command(after_help = "It prints one word, and its exit status says the same:
  0    idle or ended: the turn is over, or the session has ended well
  3    blocked: it needs a person, for a request, a dialog or a failed turn
  4    failed: the session has failed, or the last message did not arrive
  124  working: --timeout has passed

Example:
  live send 9c41 'run the tests' && live wait 9c41 && live log 9c41 -r -n 1")]
pub struct Args {
    /// The session, or a unique prefix of its id. By default, this project's
    id: Option<String>,
    /// Give up after this long, such as 90s or 10m. A bare number is seconds
    #[arg(long, value_name = "TIME", value_parser = duration)]
    timeout: Option<Duration>,
    /// Print `session`, `result` and `why` as one JSON object
    #[arg(long)]
    json: bool,
}

enum Outcome {
    Idle,
    Ended,
    Blocked(String),
    Failed(String),
    StillWorking,
}

pub fn run(args: Args) -> Result<u8> {
    let store = super::open_to_show()?;
    let id = which::session(&store, args.id.as_deref())?.id;
    let bell = Doorbell::for_session(store.home(), &id)?;
    bell.waker().wake_on_release(store.home().keeper_lock(&id));
    let (started, mut held_since) = (Instant::now(), None);
    let outcome = loop {
        let left = args.timeout.map_or(RECHECK, |timeout| timeout.saturating_sub(started.elapsed()));
        match store.snapshot(|store| look(store, &store.session(&id)?, &mut held_since))? {
            Outcome::StillWorking if !left.is_zero() => bell.wait(left.min(RECHECK)),
            outcome => break outcome,
        }
        super::catch_up(&store);
    };
    let (status, result, why) = match outcome {
        Outcome::Idle => (0, "idle", None),
        Outcome::Ended => (0, "ended", None),
        Outcome::Blocked(why) => (3, "blocked", Some(why)),
        Outcome::Failed(why) => (4, "failed", Some(why)),
        Outcome::StillWorking => (124, "working", None),
    };
    // The status is the answer, so a closed pipe must not turn it into a success.
    let _ = match args.json {
        true => output::json(&json!({ "session": id, "result": result, "why": why })),
        false => output::styled(&format!("{result}\n")),
    };
    why.filter(|_| !args.json).iter().for_each(program::say);
    Ok(status)
}

fn look(store: &Store, session: &Session, held_since: &mut Option<Instant>) -> Result<Outcome> {
    let (id, was_held) = (&session.id, held_since.take());
    if let Some(request) = store.open_requests_of(id)?.first() {
        let body = &request.content.body;
        let request_id = body.request().map_or("", |(request, _)| text::short_id(request));
        return Ok(Outcome::Blocked(format!("request {request_id} waits: {}", render::headline(session, body))));
    }
    let has_messages = !store.queued_messages(id)?.is_empty() || !store.sent_messages(id)?.is_empty();
    match (session.state, session.needs) {
        (State::Ended, _) if standing::has_failed(session) => {
            let how = session.exit_code.map_or("was killed".into(), |code| format!("ended with exit code {code}"));
            Ok(Outcome::Failed(format!("the session {how}")))
        }
        (State::Ended, _) => Ok(undelivered(store, session)?.unwrap_or(Outcome::Ended)),
        // A message on its way clears every need but a dialog.
        (_, Some(need)) if !has_messages || need == Need::Dialog => Ok(Outcome::Blocked(explain(session, need))),
        (State::Working | State::Blocked, _) => Ok(Outcome::StillWorking),
        (State::Idle, _) if has_messages => {
            let passes = [Hold::Starting, Hold::Working, Hold::Unconfirmed].map(Hold::reason);
            let reason = keeper::hold_reason(store, id)?.filter(|reason| !passes.contains(&reason.as_str()));
            *held_since = reason.as_ref().map(|_| was_held.unwrap_or_else(Instant::now));
            let is_stuck = held_since.is_some_and(|since| since.elapsed() >= HELD_TOO_LONG);
            let blocked = |reason| Outcome::Blocked(format!("a message waits, because {reason}"));
            Ok(reason.filter(|_| is_stuck).map_or(Outcome::StillWorking, blocked))
        }
        // A plain command has no turns, so it is done only when it ends.
        (State::Idle, _) if !session.takes_prompts && last_turn_end(store, session)? == 0 => Ok(Outcome::StillWorking),
        (State::Idle, _) => Ok(match undelivered(store, session)? {
            Some(failure) => failure,
            None if is_turn_due(store, session)? => Outcome::StillWorking,
            None => Outcome::Idle,
        }),
    }
}

/// What a session needs, and the command that helps.
fn explain(session: &Session, need: Need) -> String {
    let id = text::short_id(&session.id);
    let cause = match need {
        Need::TimedOut => "a tool call timed out with no answer",
        Need::Dialog => "its terminal shows a dialog",
        Need::SignIn => "the agent must be signed in",
        Need::RateLimit => "the agent has hit a rate limit",
        Need::FailedTurn => "the turn failed",
        Need::Crash => "the agent has crashed",
    };
    match need {
        Need::Dialog if session.detached => format!("{cause}; `live attach {id}` brings it here"),
        _ if need.can_retry() && session.takes_prompts => format!("{cause}; `live retry {id}` tries again"),
        _ => cause.into(),
    }
}

/// Whether a session that shows as idle is about to begin a turn.
fn is_turn_due(store: &Store, session: &Session) -> Result<bool> {
    let (id, last_end) = (&session.id, last_turn_end(store, session)?);
    let is_fresh = |kind, age| -> Result<bool> {
        Ok(newest(store, id, kind, last_end)?.is_some_and(|event| clock::now() - event.at < age))
    };
    let may_have_prompt = session.command.len() > 1 || session.handoff_from.is_some();
    Ok(is_fresh("message_delivered", TURN_START)? || (may_have_prompt && is_fresh("session_start", AGENT_START)?))
}

/// The failure of a message after which the agent got no other, and took no turn.
fn undelivered(store: &Store, session: &Session) -> Result<Option<Outcome>> {
    let (id, last_end) = (&session.id, last_turn_end(store, session)?);
    let since = newest(store, id, "message_delivered", last_end)?.map_or(last_end, |event| event.seq);
    Ok(newest(store, id, "message_failed", since)?.and_then(|event| match event.content.body {
        Body::MessageFailed { reason, .. } => Some(Outcome::Failed(format!("the message did not arrive: {reason}"))),
        _ => None,
    }))
}

/// The `seq` of the main agent's last turn end, or 0 if none is recent.
fn last_turn_end(store: &Store, session: &Session) -> Result<i64> {
    let ends = store.events_of_kind(&session.id, Page::After(session.last_seq - RECENT_EVENTS), Some("turn_end"))?;
    Ok(ends.iter().rfind(|end| end.content.subagent.is_none()).map_or(0, |end| end.seq))
}

fn newest(store: &Store, id: &str, kind: &str, after: i64) -> Result<Option<Event>> {
    Ok(store.events_of_kind(id, Page::After(after), Some(kind))?.pop())
}

fn duration(time: &str) -> Result<Duration, &'static str> {
    let seconds = time.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let with_unit = || time.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    seconds.or_else(with_unit).ok_or("give it as 90s, 10m or 2h")
}
