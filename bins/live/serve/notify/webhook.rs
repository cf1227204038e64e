//! ntfy, Slack and Discord. A notification's words come from an agent, so they go in a JSON body, never in a
//! header, and in a form that mentions nobody and hides no link.

use anyhow::{Context, Result};
use live_os::channels::{Service, Webhook};
use serde_json::{Value, json};
use ureq::http::{Method, Request};

use super::notice::Notice;
use super::post;
use crate::serve::app::App;

const NTFY_DEFAULT_PRIORITY: u8 = 3;
const NTFY_HIGH_PRIORITY: u8 = 4;
const DISCORD_SUPPRESS_EMBEDS: u8 = 1 << 2;

pub fn send(app: &App, service: Service, webhook: &Webhook, notice: &Notice) -> Result<()> {
    let (url, message) = match service {
        Service::Ntfy => {
            // A JSON message goes to the server's root, and names its topic.
            let (server, topic) = webhook.ntfy_topic()?;
            (format!("{server}/{}", webhook.split_query().1), ntfy(topic, notice))
        }
        Service::Slack => (webhook.url.clone(), slack(notice)),
        Service::Discord => (webhook.url.clone(), discord(notice)),
    };
    let build = || request(webhook, Method::POST, &url, serde_json::to_vec(&message)?).map(Some);
    post::with_retries(app, notice, build)
}

/// Servers before 2.16 refuse this.
pub fn delete_from_ntfy(webhook: &Webhook, tag: &str) -> Result<()> {
    let (topic, query) = webhook.split_query();
    post::once(request(webhook, Method::DELETE, &format!("{topic}/{}{query}", sequence_id(tag)), Vec::new())?)
}

fn request(webhook: &Webhook, method: Method, url: &str, body: Vec<u8>) -> Result<Request<Vec<u8>>> {
    let mut request = Request::builder().method(method).uri(url).header("Content-Type", "application/json");
    if let Some(token) = &webhook.token {
        request = request.header("Authorization", format!("Bearer {token}"));
    }
    request.body(body).context("notify.json holds a URL or token that cannot be sent")
}

/// A later message with the same id replaces or deletes this one.
fn sequence_id(tag: &str) -> String {
    tag.replace(':', "-")
}

fn ntfy(topic: &str, notice: &Notice) -> Value {
    json!({
        "topic": topic,
        "title": notice.title,
        "message": notice.body,
        "click": notice.url,
        "priority": if notice.is_urgent() { NTFY_HIGH_PRIORITY } else { NTFY_DEFAULT_PRIORITY },
        "sequence_id": sequence_id(&notice.tag),
    })
}

fn slack(notice: &Notice) -> Value {
    // Mentions and named links are written between angle brackets.
    let escape = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let text = format!("{}\n{}\n<{}>", escape(&notice.title), escape(&notice.body), escape(&notice.url));
    json!({ "text": text, "mrkdwn": false, "link_names": false, "unfurl_links": false, "unfurl_media": false })
}

fn discord(notice: &Notice) -> Value {
    // Markdown is off inside a code block, which only backticks can end. A zero-width space keeps them apart,
    // and keeps `@everyone` plain for services that copy Discord's format without `allowed_mentions`.
    let plain = |text: &str| text.replace('`', "`\u{200B}").replace('@', "@\u{200B}");
    let [title, body] = [&notice.title, &notice.body].map(|text| plain(&live_model::text::one_line(text, 400)));
    json!({
        "content": format!("```\n{title}\n{body}\n```\n<{}>", notice.url),
        "allowed_mentions": { "parse": [] },
        "flags": DISCORD_SUPPRESS_EMBEDS,
    })
}
