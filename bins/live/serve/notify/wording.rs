//! The words of a notification. They are masked, since they show on lock screens and pass through other services.

use anyhow::{Context, Result};
use live_mask::Masker;
use live_model::call::Action;
use live_model::clock;
use live_model::event::{Body, Event, PermissionRequest};
use live_model::text;
use live_os::announcement::Announcement;
use live_session::server::Address;
use live_store::{Need, Page, Store};

use super::notice::{Notice, TEST};
use crate::serve::app::App;

const TITLE_CHARS: usize = 60;
const TASK_CHARS: usize = 30;
/// With the title, even all of it as `<U+202E>` fits a push's 4 KB.
const BODY_CHARS: usize = 200;
/// A notification with buttons shows about this much on a phone.
const WHOLE_CHARS: usize = 120;
/// Of several requests, this many are named.
const MAX_NAMED: usize = 4;
/// A turn's last reply is looked for among this many events before its end.
const REPLY_WINDOW: usize = 20;

fn fit(words: &str, chars: usize) -> String {
    text::visible(&text::one_line(words, chars))
}

fn page(app: &App, session: Option<&str>) -> String {
    Address::widest(&app.home, &app.server).page(session)
}

/// A notice about one session. `body` is masked already.
fn about(app: &App, store: &Store, event: &Event, headline: &str, body: &str) -> Result<Notice> {
    let session = Masker::of(store, &event.session)?.session(&store.session(&event.session)?)?;
    Ok(Notice {
        title: format!("{headline} · {}", fit(&session.title, TITLE_CHARS)),
        body: fit(body, BODY_CHARS),
        url: page(app, Some(&event.session)),
        tag: format!("{}:{}", event.session, event.seq),
        session: Some(event.session.clone()),
        terminals: vec![event.session.clone()],
        ..Notice::default()
    })
}

/// What an event says, masked.
fn gist(store: &Store, event: &Event) -> Result<String> {
    Ok(match Masker::of(store, &event.session)?.event(event)?.content.body {
        Body::PermissionRequest(asked) => format!("{}: {}", asked.tool, asked.summary),
        Body::Question { questions, .. } => {
            questions.into_iter().next().map(|first| first.question).unwrap_or_default()
        }
        Body::Plan { text, .. } | Body::Notice { text } => text,
        _ => String::new(),
    })
}

/// Each of the first few requests gets an equal share of the body.
fn gists(store: &Store, requests: &[Event]) -> Result<String> {
    let (named, more) = requests.split_at(requests.len().min(MAX_NAMED));
    let share = if named.len() > 1 { BODY_CHARS / named.len() - 7 } else { BODY_CHARS };
    let mut parts =
        named.iter().map(|event| Ok(text::one_line(&gist(store, event)?, share))).collect::<Result<Vec<_>>>()?;
    parts.extend((!more.is_empty()).then(|| format!("{} more", more.len())));
    Ok(parts.join(" • "))
}

/// For open requests, of one session or of several.
pub fn requests(app: &App, store: &Store, events: &[Event]) -> Result<Notice> {
    let first = events.first().context("no request is open")?;
    let calls = || {
        events.iter().filter_map(|event| match &event.content.body {
            Body::PermissionRequest(asked) => Some(asked),
            _ => None,
        })
    };
    let (kind, headline) = match &first.content.body {
        Body::Question { .. } => ("question", "Question"),
        Body::Plan { .. } => ("plan", "Plan to review"),
        _ => ("permission_request", "Permission requested"),
    };
    let headline = if events.len() > 1 { format!("{} requests wait", events.len()) } else { headline.into() };
    let headline = headline + if calls().any(|asked| asked.high_risk) { " (High risk)" } else { "" };
    let task = first.content.task.as_deref().filter(|_| events.len() == 1);
    let task = task.map(|task| Masker::of(store, &first.session).map(|masker| masker.text(task))).transpose()?;
    let headline = task.map_or(headline.clone(), |task| format!("{headline} by “{}”", fit(&task, TASK_CHARS)));
    let request = first.content.body.request().context("not a request")?.0.to_owned();
    let mut notice = Notice {
        kind,
        tag: request.clone(),
        request: Some(request),
        count: Some(events.len()),
        expires_at: calls().map(|asked| asked.expires_at).min(),
        terminals: events.iter().map(|event| event.session.clone()).collect(),
        ..about(app, store, first, &headline, &gists(store, events)?)?
    };
    notice.terminals.dedup();
    if notice.terminals.len() > 1 {
        let title = format!("{headline} in {} sessions", notice.terminals.len());
        return Ok(Notice { title, url: page(app, None), session: None, ..notice });
    }
    if let Body::PermissionRequest(asked) = &first.content.body {
        if events.len() == 1 && is_shown_whole(asked, &notice.body, &store.session(&first.session)?.cwd) {
            notice.buttons.extend(["allow", "deny"]);
        }
        notice.buttons.extend(asked.can_extend().then_some("extend"));
    }
    Ok(notice)
}

/// Whether `body` is all that there is to know: nothing is cut, masked or joined, and the call runs where one expects.
fn is_shown_whole(asked: &PermissionRequest, body: &str, session_cwd: &str) -> bool {
    let subject = match &asked.action {
        Action::Command { command, unsandboxed: false } => command,
        Action::Read { path } => path,
        Action::Fetch { url } => url,
        _ => return false,
    };
    !asked.high_risk
        && asked.cwd == session_cwd
        && body == format!("{}: {subject}", asked.tool)
        && body.chars().count() <= WHOLE_CHARS
}

/// Turns the notice of open requests into a reminder that they are about to time out.
pub fn reminder(notice: Notice) -> Notice {
    let seconds = notice.expires_at.map_or(0, |at| (at - clock::now() + 500) / 1000).max(1);
    let left = if seconds < 90 { format!("{seconds} s") } else { format!("{} min", (seconds + 30) / 60) };
    Notice { kind: "reminder", title: format!("Times out in {left}: {}", notice.title), ..notice }
}

/// For the event that raised a need, or for all the answers of one time-out.
pub fn need(app: &App, store: &Store, events: &[&Event]) -> Result<Notice> {
    let event = *events.first().context("nothing is needed")?;
    let need = event.content.needs.context("nothing is needed")?;
    let summary = store.summary(&event.session)?;
    let mut requests = Vec::new();
    for event in events {
        if let Body::PermissionAnswer(answer) = &event.content.body {
            requests.push(store.find_request(&answer.request)?);
        }
    }
    let (headline, body) = match (need, summary.exit_code) {
        (Need::TimedOut, _) if requests.len() > 1 => {
            (format!("{} requests timed out", requests.len()), gists(store, &requests)?)
        }
        (Need::TimedOut, _) => ("Timed out".into(), gists(store, &requests)?),
        (Need::Dialog, _) => ("Waiting in its terminal".into(), gist(store, event)?),
        (Need::SignIn, _) => ("Sign-in needed".into(), gist(store, event)?),
        (Need::RateLimit, _) => ("Rate limit".into(), gist(store, event)?),
        (Need::FailedTurn, _) => ("Turn failed".into(), gist(store, event)?),
        (Need::Crash, Some(code)) => ("Crashed".into(), format!("{} ended with status {code}", summary.agent)),
        (Need::Crash, None) => ("Crashed".into(), format!("{} ended unexpectedly", summary.agent)),
    };
    let can_retry =
        need.can_retry() && need != Need::SignIn && summary.attributes.takes_prompts && summary.ended_at.is_none();
    Ok(Notice {
        kind: "needs",
        needs: Some(need),
        count: Some(requests.len()).filter(|count| *count > 0),
        buttons: Vec::from_iter(can_retry.then_some("retry")),
        ..about(app, store, event, &headline, &body)?
    })
}

pub fn alert(app: &App, store: &Store, event: &Event) -> Result<Notice> {
    Ok(Notice { kind: "notice", ..about(app, store, event, "Alert", &gist(store, event)?)? })
}

pub fn turn_end(app: &App, store: &Store, end: &Event) -> Result<Notice> {
    let body = match last_reply(store, end)? {
        Some(reply) => Masker::of(store, &end.session)?.text(&reply),
        None => format!("{} has ended its turn", store.session(&end.session)?.agent),
    };
    // The next turn's end replaces it.
    Ok(Notice { kind: "turn_end", tag: end.session.clone(), ..about(app, store, end, "Finished", &body)? })
}

fn last_reply(store: &Store, end: &Event) -> Result<Option<String>> {
    let before = store.events(&end.session, Page::Before { seq: end.seq, count: REPLY_WINDOW })?;
    let is_own = |event: &Event| event.content.subagent == end.content.subagent;
    let own = before.into_iter().rev().filter(is_own).map(|event| event.content.body);
    Ok(own.take_while(|body| !matches!(body, Body::Prompt { .. } | Body::TurnEnd)).find_map(|body| match body {
        Body::Reply { text } => Some(text),
        _ => None,
    }))
}

pub fn announcement(Announcement { title, body, url }: Announcement) -> Notice {
    let (title, body) = (fit(&title, TITLE_CHARS), fit(&body, BODY_CHARS));
    Notice { title, body, url, tag: text::new_id(), kind: "announcement", ..Notice::default() }
}

pub fn test(app: &App) -> Result<Notice> {
    Ok(Notice {
        title: "Test from live".into(),
        body: "You will be told here when an agent needs you.".into(),
        url: page(app, None),
        tag: TEST.into(),
        kind: TEST,
        terminals: app.store()?.running_sessions()?.into_iter().map(|session| session.id).collect(),
        ..Notice::default()
    })
}
