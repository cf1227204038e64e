//! The page's files, embedded. The code's URLs contain its hash, so browsers can cache it for ever.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use anyhow::Result;
use http::header::CACHE_CONTROL;
use live_model::refusal::Refusal;
use serde_json::Value;

use crate::backend::Server;
use crate::context::Context;
use crate::reply::{self, Response, Step};

type File = (&'static str, &'static [u8]);

macro_rules! files {
    ($($path:literal,)*) => { &[$(($path, include_bytes!(concat!("page/", $path)))),*] };
}

/// In the order of their cascade.
#[rustfmt::skip]
const STYLES: &[File] = files![
    "styles/theme.css", "styles/base.css", "styles/controls.css", "styles/fields.css", "styles/overlays.css",
    "styles/layout.css", "styles/sidebar.css", "styles/lists.css", "styles/signed-out.css", "styles/text.css",
    "styles/requests.css", "styles/session.css", "styles/timeline.css", "styles/dock.css", "styles/terminal.css",
    "styles/alerts.css",
    "styles/worktree.css",
    "styles/changes.css", "styles/hub.css",
    "styles/keyboard.css",
];

/// All that `main.js` imports at the start, directly or not. The page preloads them, so its first load takes one round trip.
#[rustfmt::skip]
const FIRST_MODULES: &[File] = files![
    "core/api.js", "core/cell.js", "core/clock.js", "core/fresh.js", "core/identity.js", "core/router.js",
    "core/storage.js", "core/updates.js", "core/view.js", "inbox/inbox.js", "inbox/sessions.js", "inbox/sidebar.js",
    "main.js", "requests/bar.js", "requests/bell.js", "requests/card.js", "requests/comments.js", "requests/effects.js",
    "requests/labels.js", "requests/pending.js", "requests/wording.js", "session/composer.js", "session/draft.js",
    "session/feed.js", "session/marks.js", "session/menu.js", "session/outbox.js", "session/presence.js",
    "session/session.js", "session/status.js", "text/code.js", "text/diff.js", "text/format.js", "text/lexer.js",
    "text/markdown.js", "text/patch.js", "text/styled.js", "text/syntax.js", "text/visible.js", "timeline/call.js",
    "timeline/grouping.js", "timeline/message.js", "timeline/row.js", "timeline/scroll.js", "timeline/timeline.js",
    "ui/app.js", "ui/attempt.js", "ui/copy.js", "ui/fields.js", "ui/fold.js", "ui/icon.js", "ui/lazy.js", "ui/menu.js",
    "ui/screen.js", "ui/section.js", "ui/signed-out.js", "ui/steady.js", "ui/toasts.js", "vendor/hooks.js",
    "vendor/htm.js", "vendor/lucide.js", "vendor/marked.js", "vendor/preact.js",
    "requests/extend.js", "session/need.js", "core/drafts.js", "core/files.js", "core/retry.js",
    "session/attachments.js", "session/ended.js", "session/uploads.js", "ui/viewport.js", "settings/push.js",
    "worktree/marks.js", "hub/rights.js",
    "session/commands.js", "session/tasks.js", "session/used.js",
    "changes/sheets.js", "requests/offers.js", "requests/parts.js", "session/level-mark.js", "session/levels.js",
    "text/words.js", "timeline/passed.js", "timeline/paths.js", "timeline/turn.js", "ui/wide.js",
    "timeline/pictures.js", "timeline/progress.js", "timeline/subagent.js",
];

#[rustfmt::skip]
const LATER_MODULES: &[File] = files![
    "requests/plan.js", "requests/questions.js", "requests/review.js", "requests/shortcuts.js", "requests/subject.js",
    "requests/unread.js", "session/catalog.js", "session/dialogs.js", "session/keyboard.js",
    "session/keys.js", "session/models.js", "session/terminal.js", "settings/access.js", "settings/notifications.js",
    "settings/rules.js", "settings/settings.js", "settings/share.js", "start/folder.js", "start/form.js",
    "start/start.js", "text/exact.js", "text/padding.js", "ui/sheet.js", "vendor/highlight.js",
    "session/match.js",
    "session/meter.js", "session/suggestions.js", "start/conversations.js", "timeline/attached.js",
    "start/worktree.js", "worktree/offer.js", "hub/choice.js", "hub/settings.js", "hub/sharing.js",
    "changes/changes.js", "changes/comment-box.js", "changes/comments.js", "changes/file-diff.js", "changes/files.js",
    "changes/caveats.js", "changes/reported.js", "changes/rows.js", "changes/send.js", "changes/undo.js",
    "changes/viewer.js", "session/level-picker.js", "settings/levels.js", "settings/policies.js", "ui/more.js",
];

/// Browsers and installed apps remember these addresses, so they contain no hash.
#[rustfmt::skip]
const FIXED: &[File] = files![
    "sw.js", "manifest.webmanifest", "icons/icon.svg", "icons/icon-192.png", "icons/icon-512.png",
    "vendor/LICENSES.txt",
];

/// The folder of this build's code, such as `/page/1f2e…/`.
static BASE: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    (STYLES, FIRST_MODULES, LATER_MODULES).hash(&mut hasher);
    format!("/page/{:x}/", hasher.finish())
});

pub fn serve<S: Server>(context: &Context<S>) -> Result<Step> {
    let path = context.head.uri.path();
    let cached = |response| reply::with_header(response, CACHE_CONTROL, "max-age=31536000, immutable");
    let found = match path.strip_prefix(&*BASE) {
        Some("style.css") => {
            let styles: Vec<&[u8]> = STYLES.iter().map(|(_, bytes)| *bytes).collect();
            Some(cached(reply::content("text/css; charset=utf-8", styles.concat())))
        }
        Some(name) => find(FIRST_MODULES, name).or_else(|| find(LATER_MODULES, name)).map(cached),
        None if path == "/" || path.starts_with("/s/") => Some(reply::content(
            "text/html; charset=utf-8",
            index(context.backend.agent_labels(), S::IS_HUB).into_bytes(),
        )),
        None => path.strip_prefix('/').and_then(|name| find(FIXED, name)),
    };
    Ok(Step::Respond(found.ok_or_else(|| Refusal::Unknown("no such file".into()))?))
}

fn find(files: &[File], wanted: &str) -> Option<Response> {
    let (name, bytes) = files.iter().find(|(name, _)| *name == wanted)?;
    let content_type = match name.rsplit('.').next()? {
        "js" => "text/javascript; charset=utf-8",
        "svg" => "image/svg+xml",
        "txt" => "text/plain; charset=utf-8",
        "png" => "image/png",
        _ => "application/manifest+json",
    };
    Some(reply::content(content_type, *bytes))
}

fn index(agent_labels: Vec<(&str, &str)>, is_hub: bool) -> String {
    let base = &*BASE;
    let mut tags = vec![format!(r#"<link rel="stylesheet" href="{base}style.css" />"#)];
    tags.extend(FIRST_MODULES.iter().map(|(name, _)| format!(r#"<link rel="modulepreload" href="{base}{name}" />"#)));
    tags.extend(is_hub.then(|| r#"<meta name="live-hub" />"#.into()));
    let labels = Value::from_iter(agent_labels);
    tags.push(format!(r#"<script type="application/json" id="agent-labels">{labels}</script>"#));
    tags.push(format!(r#"<script type="module" src="{base}main.js"></script>"#));
    include_str!("page/index.html").replace("<!-- assets.rs puts the styles and scripts here -->", &tags.join("\n"))
}
