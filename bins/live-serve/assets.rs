//! The page's files, embedded. Code is served under a digest of itself, so browsers keep it for good.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use anyhow::Result;
use live_os::http::refuse;
use serde_json::Value;

use crate::call::Call;
use crate::reply::Reply;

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
];

/// What `main.js` imports, however indirectly. The page asks for all at once, and so waits for one round trip.
#[rustfmt::skip]
const FIRST_MODULES: &[File] = files![
    "core/api.js", "core/cell.js", "core/clock.js", "core/fresh.js", "core/identity.js", "core/pulse.js",
    "core/router.js", "core/storage.js", "core/view.js", "inbox/inbox.js", "inbox/sessions.js", "inbox/sidebar.js",
    "main.js", "requests/bar.js", "requests/bell.js", "requests/card.js", "requests/comments.js", "requests/effects.js",
    "requests/labels.js", "requests/pending.js", "requests/wording.js", "session/composer.js", "session/draft.js",
    "session/feed.js", "session/marks.js", "session/menu.js", "session/outbox.js", "session/presence.js",
    "session/session.js", "session/status.js", "text/code.js", "text/diff.js", "text/format.js", "text/lexer.js",
    "text/markdown.js", "text/patch.js", "text/styled.js", "text/syntax.js", "text/visible.js", "timeline/call.js",
    "timeline/grouping.js", "timeline/message.js", "timeline/row.js", "timeline/scroll.js", "timeline/timeline.js",
    "ui/app.js", "ui/attempt.js", "ui/copy.js", "ui/fields.js", "ui/fold.js", "ui/icon.js", "ui/lazy.js", "ui/menu.js",
    "ui/screen.js", "ui/section.js", "ui/signed-out.js", "ui/steady.js", "ui/toasts.js", "vendor/hooks.js",
    "vendor/htm.js", "vendor/lucide.js", "vendor/marked.js", "vendor/preact.js",
];

#[rustfmt::skip]
const LATER_MODULES: &[File] = files![
    "requests/plan.js", "requests/questions.js", "requests/review.js", "requests/shortcuts.js", "requests/subject.js",
    "requests/unread.js", "session/catalog.js", "session/changes.js", "session/dialogs.js", "session/keyboard.js",
    "session/keys.js", "session/models.js", "session/terminal.js", "settings/access.js", "settings/notifications.js",
    "settings/rules.js", "settings/settings.js", "settings/share.js", "start/folder.js", "start/form.js",
    "start/start.js", "text/exact.js", "text/padding.js", "ui/sheet.js", "vendor/highlight.js",
];

/// Browsers and installed apps remember these addresses, so they hold no digest.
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

pub fn serve(call: &mut Call) -> Result<Reply> {
    let path = call.request.target().0;
    if path == "/" || path.starts_with("/s/") {
        return Ok(Reply::new("text/html; charset=utf-8", index().into_bytes()));
    }
    let kept = |reply: Reply| reply.header("Cache-Control", "max-age=31536000, immutable");
    let found = match path.strip_prefix(&*BASE) {
        Some("style.css") => {
            let styles: Vec<&[u8]> = STYLES.iter().map(|(_, bytes)| *bytes).collect();
            Some(kept(Reply::new("text/css; charset=utf-8", styles.concat())))
        }
        Some(name) => find(FIRST_MODULES, name).or_else(|| find(LATER_MODULES, name)).map(kept),
        None => path.strip_prefix('/').and_then(|name| find(FIXED, name)),
    };
    found.ok_or_else(|| refuse(404, "no such file"))
}

fn find(files: &[File], wanted: &str) -> Option<Reply> {
    let (name, bytes) = files.iter().find(|(name, _)| *name == wanted)?;
    let content_type = match name.rsplit('.').next()? {
        "js" => "text/javascript; charset=utf-8",
        "svg" => "image/svg+xml",
        "txt" => "text/plain; charset=utf-8",
        "png" => "image/png",
        _ => "application/manifest+json",
    };
    Some(Reply::new(content_type, *bytes))
}

fn index() -> String {
    let base = &*BASE;
    let mut tags = vec![format!(r#"<link rel="stylesheet" href="{base}style.css" />"#)];
    tags.extend(FIRST_MODULES.iter().map(|(name, _)| format!(r#"<link rel="modulepreload" href="{base}{name}" />"#)));
    let known = live_agents::ALL.iter().map(|agent| agent.profile()).filter(|profile| !profile.commands.is_empty());
    let labels: Value = known.map(|profile| (profile.name, profile.label)).collect();
    tags.push(format!(r#"<script type="application/json" id="agent-labels">{labels}</script>"#));
    tags.push(format!(r#"<script type="module" src="{base}main.js"></script>"#));
    include_str!("page/index.html").replace("<!-- assets.rs puts the styles and scripts here -->", &tags.join("\n"))
}
