//! The Markdown export. HTML and images that an agent wrote are escaped.

use pulldown_cmark::{Event, Parser, Tag};

use super::Document;
use super::entry::{Detail, Entry};

#[derive(Default)]
pub struct Markdown {
    in_terminal: bool,
}

impl Document for Markdown {
    fn begin(&mut self, title: &str, facts: &str) -> String {
        format!("# {}\n\n{}\n", inline(title), inline(facts))
    }

    fn entry(&mut self, Entry { time, label, subject, detail }: &Entry) -> String {
        let continues = std::mem::replace(&mut self.in_terminal, matches!(detail, Detail::TerminalLine(_)));
        let block = match detail {
            Detail::None => String::new(),
            Detail::Markdown(text) => format!("\n{}", quoted(text)),
            Detail::Verbatim(text) | Detail::Folded(text) => fenced("", text),
            Detail::Diff(diff) => fenced("diff", diff),
            // Indented, not fenced: a later line could hold enough backticks to close a fence.
            Detail::TerminalLine(line) => {
                return format!("{}    {}\n", if continues { "" } else { "\n" }, line.replace('\n', "\n    "));
            }
        };
        format!("\n{}\n{block}", format!("`{time}` **{label}** {}", inline(subject)).trim_end())
    }

    fn end(&mut self) -> String {
        String::new()
    }
}

fn inline(text: &str) -> String {
    let escaped = |c: char| "\\`*_[]<>&~$".contains(c).then_some('\\').into_iter().chain([c]);
    text.replace("\r\n", " ").replace('\n', " ").chars().flat_map(escaped).collect()
}

fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("\n{fence}{language}\n{}\n{fence}\n", text.trim_end_matches('\n'))
}

/// Wraps the text in a block quote, which closes any fence or list that the text leaves open.
fn quoted(text: &str) -> String {
    let quote: String = text.lines().map(|line| format!("> {line}\n")).collect();
    let is_active = |event| matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }));
    if Parser::new(&quote).any(is_active) { fenced("text", text)[1..].into() } else { quote }
}
