//! The words of a notification. They are masked, since they show on lock screens and pass through other services.

use anyhow::Result;
use live_model::clock::Millis;
use live_model::event::{Body, Event};
use live_model::mask::Masker;
use live_model::text;
use live_session::server::Address;
use live_store::{Page, Session, Store};
use serde::Serialize;
use serde_json::Value;

use crate::app::App;

const TITLE_CHARS: usize = 60;
/// With the title, even all of it as `<U+202E>` fits a push's 4 KB.
const BODY_CHARS: usize = 200;
/// A turn's last reply is looked for among this many events before its end.
const REPLY_WINDOW: usize = 20;

#[derive(Serialize)]
pub struct Notice {
    pub title: String,
    pub body: String,
    pub url: String,
    /// A device shows only the newest notification of each tag.
    pub tag: String,
    /// The kind of the event.
    pub kind: Value,
    pub session: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
    /// When its request is denied for want of an answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Millis>,
}

impl Notice {
    pub fn new(app: &App, store: &Store, session: &Session, event: &Event) -> Result<Self> {
        let mut masker = Masker::of(store, &session.id)?;
        let (event, session, mut expires_at) = (&masker.event(event)?, masker.session(session)?, None);
        let (headline, body) = match &event.content.body {
            Body::PermissionRequest(asked) => {
                expires_at = Some(asked.expires_at);
                let headline =
                    if asked.high_risk { "Permission requested (High risk)" } else { "Permission requested" };
                (headline, format!("{}: {}", asked.tool, asked.summary))
            }
            Body::Question { questions, .. } => {
                ("Question", questions.first().map(|first| first.question.clone()).unwrap_or_default())
            }
            Body::Plan { text, .. } => ("Plan to review", text.clone()),
            Body::Notice { text } => ("Alert", text.clone()),
            _ => (
                "Finished",
                last_reply(store, event)?
                    .map_or_else(|| format!("{} has ended its turn", session.agent), |reply| masker.text(&reply)),
            ),
        };
        let fit = |words: &str, chars| text::visible(&text::one_line(words, chars));
        let request = event.content.body.request().map(|(id, _)| id.to_owned());
        let tag = match &event.content.body {
            // The turn's end that follows an alert must not replace it.
            Body::Notice { .. } => format!("{}:{}", session.id, event.seq),
            _ => request.clone().unwrap_or_else(|| session.id.clone()),
        };
        Ok(Self {
            title: format!("{headline} · {}", fit(&session.title, TITLE_CHARS)),
            body: fit(&body, BODY_CHARS),
            url: Address::widest(&app.home, &app.server).page(Some(&session.id)),
            tag,
            kind: serde_json::to_value(event)?["kind"].take(),
            session: session.id.clone(),
            request,
            expires_at,
        })
    }
}

fn last_reply(store: &Store, end: &Event) -> Result<Option<String>> {
    let before = store.events(&end.session, Page::Before { seq: end.seq, count: REPLY_WINDOW })?;
    let main =
        before.into_iter().rev().filter(|event| event.content.subagent.is_none()).map(|event| event.content.body);
    Ok(main.take_while(|body| !matches!(body, Body::Prompt { .. } | Body::TurnEnd)).find_map(|body| match body {
        Body::Reply { text } => Some(text),
        _ => None,
    }))
}
