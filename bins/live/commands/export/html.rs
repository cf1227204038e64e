//! The HTML export: one file that runs no script and loads nothing.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, html};

use super::Document;
use super::entry::{Detail, Entry};
use crate::render::{self, DiffLine};

#[derive(Default)]
pub struct Html {
    in_terminal: bool,
}

impl Html {
    fn leave_terminal(&mut self) -> &'static str {
        if std::mem::take(&mut self.in_terminal) { "</pre>\n" } else { "" }
    }
}

impl Document for Html {
    fn begin(&mut self, title: &str, facts: &str) -> String {
        let (title, facts, style) = (escape(title), escape(facts), include_str!("style.css"));
        format!(
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="referrer" content="no-referrer">
<title>{title}</title>
<style>
{style}</style>
<main>
<h1>{title}</h1>
<p class="facts">{facts}</p>
"#
        )
    }

    fn entry(&mut self, Entry { time, label, subject, detail }: &Entry) -> String {
        let head = format!("<time>{time}</time> <b>{label}</b> <span>{}</span>", escape(subject));
        let under_head = |block: String| format!("<header>{head}</header>{block}");
        let content = match detail {
            Detail::None => under_head(String::new()),
            Detail::Markdown(text) => under_head(format!("<div>{}</div>", markdown(text))),
            Detail::Verbatim(text) => under_head(format!("<pre>{}</pre>", escape(text.trim_end()))),
            Detail::Folded(text) => format!("<details><summary>{head}</summary><pre>{}</pre></details>", escape(text)),
            Detail::Diff(text) => under_head(format!("<pre>{}</pre>", diff(text))),
            Detail::TerminalLine(line) => {
                let opening =
                    if std::mem::replace(&mut self.in_terminal, true) { "" } else { "<pre class=\"terminal\">" };
                return format!("{opening}{}\n", escape(line));
            }
        };
        format!("{}<section class=\"{label}\">{content}</section>\n", self.leave_terminal())
    }

    fn end(&mut self) -> String {
        format!("{}</main>\n</html>\n", self.leave_terminal())
    }
}

/// Escapes text for HTML. Invisible characters are replaced first, because `<U+202E>` needs escaping too.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    html::push_html(&mut escaped, [Event::Text(visible(text).into())].into_iter());
    escaped
}

fn visible(text: &str) -> String {
    live_model::text::visible(&text.replace("\r\n", "\n"))
}

fn diff(diff: &str) -> String {
    let line = |(kind, line): (DiffLine, &str)| match kind {
        DiffLine::Added => format!("<ins>{}</ins>\n", escape(line)),
        DiffLine::Removed => format!("<del>{}</del>\n", escape(line)),
        DiffLine::Hunk | DiffLine::Context => format!("{}\n", escape(line)),
    };
    render::diff_lines(diff).map(line).collect()
}

/// Raw HTML becomes text, an image becomes its description, and only web links stay links.
fn markdown(text: &str) -> String {
    let (text, mut links, mut rendered) = (visible(text), Vec::new(), String::new());
    let events = Parser::new_ext(&text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
    let safe = events.filter_map(|event| match event {
        Event::Html(raw) | Event::InlineHtml(raw) | Event::Text(raw) => Some(Event::Text(visible(&raw).into())),
        Event::SoftBreak => Some(Event::HardBreak),
        Event::Start(Tag::HtmlBlock) => Some(Event::Start(Tag::Paragraph)),
        Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::Paragraph)),
        Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => None,
        Event::Start(Tag::Link { ref dest_url, .. }) => {
            let is_web = dest_url.starts_with("https://") || dest_url.starts_with("http://");
            links.push(is_web);
            is_web.then_some(event)
        }
        Event::End(TagEnd::Link) => links.pop()?.then_some(event),
        other => Some(other),
    });
    html::push_html(&mut rendered, safe);
    rendered
}
