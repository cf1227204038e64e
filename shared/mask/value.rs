//! The value that follows a name, in any syntax, and whether it is a literal or only code that handles one.

use std::ops::Range;

use super::names::{self, Hint};
use super::random;
use live_model::text::is_listed;

/// How far past a name its type, or the rest of its sentence, is read. It keeps the time linear.
const LOOK_AHEAD_BYTES: usize = 160;
/// A value with no quotes is read this far. The rest of a longer secret is masked for looking random.
const MAX_BARE_BYTES: usize = 256;
const CDATA: &str = "<![CDATA[";
const QUOTES: [char; 3] = ['"', '\'', '`'];
/// Values that are a language's own words.
const KEYWORDS: &str = "true false yes no on off none null nil undefined void unknown any never str string int \
    integer bool boolean bytes number object float char dict list self this new await async yield function fn \
    lambda typeof not if match unsafe mut const ref impl dyn return value required optional usize u8 u16 u32 u64 i32 \
    i64 masked redacted";
/// A value that starts with one of these and goes on is a sentence.
const SENTENCE_STARTS: &str = "a an the to is are of for in if it its and or with this that when used use your";
/// Functions that only wrap the text that they are given.
const WRAPPERS: &str = "some from new string str bytes secret encode";

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Link {
    /// `NAME=value`, `--name value` or `<name>value`, where a literal needs no quotes.
    Tight,
    /// `name = value`, which may be code or a settings file.
    Equals,
    /// `name: value`, or the next cell of a table.
    Colon,
    /// A comparison, a default or an argument. It is code, so a literal has quotes.
    Code,
    /// `"name", value`, which may be just a list of names.
    Comma,
    Space,
}

pub struct Value<'a> {
    pub range: Range<usize>,
    pub text: &'a str,
    pub link: Link,
    pub quoted: bool,
    /// The start of what follows on the line.
    rest: &'a str,
}

/// The value after the name at `name`. It is empty if the line ends after the link.
pub fn after<'a>(line: &'a str, name: &Range<usize>) -> Option<Value<'a>> {
    let (link, start) = link(line, name)?;
    if line[..start].ends_with('>') && link == Link::Tight {
        let start = start + if line[start..].starts_with(CDATA) { CDATA.len() } else { 0 };
        let length = ["]]>", "</"].iter().filter_map(|end| ahead(line, start).find(end)).min()?;
        return Some(Value::new(line, start..start + length, link, true));
    }
    Some(at(line, start, link))
}

/// The value that starts at `start`.
pub fn at(line: &str, start: usize, link: Link) -> Value<'_> {
    let near = ahead(line, start);
    // Such as `b"…"`, `\"…\"` and `String::from("…")`.
    let opening = near.find(QUOTES).filter(|&quote| is_literal_prefix(near[..quote].trim_end_matches('\\')));
    let Some(quote) = opening else { return Value::new(line, start..start + bare_length(&line[start..]), link, false) };
    let mark = char::from(near.as_bytes()[quote]);
    let is_escaped = near[..quote].ends_with('\\');
    let is_triple = near[quote..].chars().take_while(|&c| c == mark).count() == 3;
    let from = start + quote + if is_triple { 3 } else { 1 };
    let inside = &line[from..];
    let closing = inside.match_indices(mark).map(|(at, _)| at).find(|&at| is_escaped || !inside[..at].ends_with('\\'));
    let length = closing.map_or(inside.len(), |at| inside[..at].trim_end_matches('\\').len());
    Value::new(line, from..from + length, link, true)
}

fn ahead(line: &str, start: usize) -> &str {
    &line[start..line.floor_char_boundary(start + LOOK_AHEAD_BYTES)]
}

fn is_literal_prefix(prefix: &str) -> bool {
    let is_path = |callee: &str| callee.chars().all(|c| c.is_ascii_alphanumeric() || "_.: ".contains(c));
    match prefix.trim_end_matches('b').strip_suffix('(') {
        Some(callee) => is_path(callee) && is_listed(WRAPPERS, &names::last_word(callee)),
        None => matches!(prefix, "" | "b" | "r" | "u" | "f" | "L" | "N" | "@" | "$" | "r#" | "&"),
    }
}

/// A value with no quotes ends at a space, at the next parameter, or with the quotes that it stands in.
fn bare_length(text: &str) -> usize {
    let text = &text[..text.floor_char_boundary(MAX_BARE_BYTES)];
    let is_end = |&(at, c): &(usize, char)| {
        let next = || ahead(text, at + 1);
        let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        c.is_whitespace()
            || QUOTES.contains(&c) && !next().starts_with(is_name)
            || "&;,".contains(c) && next().starts_with(is_name) && next().trim_start_matches(is_name).starts_with('=')
    };
    let word = &text[..text.char_indices().find(is_end).map_or(text.len(), |(at, _)| at)];
    word.trim_end_matches([',', ';', ')', '}', ']', '\\']).len()
}

/// The link after a name, and where the value starts.
fn link(line: &str, name: &Range<usize>) -> Option<(Link, usize)> {
    let near = ahead(line, name.end);
    let closed = near.trim_start_matches(['\\', '"', '\'', '`', ']', ')', '*']).trim_start_matches("[]");
    let was_quoted = near.trim_start_matches('\\').starts_with(QUOTES);
    let sign = closed.trim_start();
    let is_spaced = sign.len() < closed.len();
    let strip = |signs: &[&str]| signs.iter().find_map(|known| sign.strip_prefix(known));
    let (link, rest) = if sign.starts_with("::") || sign.starts_with("://") {
        return None;
    } else if let Some(rest) = strip(&["===", "!==", "==", "!=", "||=", "||", "??", "or ", "to ", "(", "{"]) {
        (Link::Code, rest)
    } else if let Some(rest) = strip(&[":=", "=>", "?=", "+=", "<-"]) {
        (Link::Equals, rest)
    } else if let Some(rest) = strip(&[":-"]).filter(|_| line[..name.start].ends_with("${")) {
        (Link::Tight, rest)
    } else if let Some(rest) = strip(&["="]) {
        (
            if is_spaced || rest.starts_with(' ') && !names::is_variable(&line[name.clone()]) {
                Link::Equals
            } else {
                Link::Tight
            },
            rest,
        )
    } else if let Some(rest) = strip(&[":**", ":", "|", "│"]) {
        after_type(rest).map_or((Link::Colon, rest), |rest| (Link::Code, rest))
    } else if let Some(rest) = strip(&[">"]).filter(|_| line[..name.start].ends_with(['<', ':']) || was_quoted) {
        (Link::Tight, rest)
    } else if let Some(rest) = strip(&[","]) {
        ((was_quoted || line[..name.start].ends_with('{')).then_some(Link::Comma)?, rest)
    } else if !is_spaced {
        return None;
    } else if line[name.clone()].starts_with('-') {
        (Link::Tight, Some(sign).filter(|value| !value.starts_with('-'))?)
    } else {
        let after_verb = strip(&["is: ", "is ", "was ", "- "]).unwrap_or(sign);
        after_type(sign).map_or((Link::Space, after_verb), |rest| (Link::Code, rest))
    };
    // `NAME= next` has no value.
    let rest = if link == Link::Tight { rest } else { rest.trim_start() };
    Some((link, name.end + near.len() - rest.len()))
}

/// What follows `TYPE =`, as in `password: &'static str = "…"`.
fn after_type(text: &str) -> Option<&str> {
    let (kind, rest) = text.split_once(" = ")?;
    let is_type = kind.chars().all(|c| c.is_ascii_alphanumeric() || " &'_<>[]|?.:;".contains(c));
    (is_type && kind.split_whitespace().count() <= 3 && !kind.contains(": ")).then_some(rest)
}

/// Whether a text that is known to be a literal is a secret under a name with this hint.
pub fn is_secret_literal(hint: Hint, text: &str) -> bool {
    let is_number = text.bytes().all(|byte| byte.is_ascii_digit());
    let is_constant = text.starts_with("0x") && text.len() <= "0x00000000".len();
    match hint {
        Hint::None => false,
        _ if is_constant || is_stand_in(text) => false,
        Hint::Weak if is_number => text.len() >= 12,
        Hint::Weak => text.len() >= 8 && !text.contains(char::is_whitespace) && random::is_odd(text),
        Hint::Strong => text.len() >= if is_number { 4 } else { 3 },
    }
}

/// Whether a text only stands for a secret, or says where it is.
pub fn is_stand_in(text: &str) -> bool {
    !text.contains(char::is_alphanumeric) || is_reference(text) || is_place(text)
}

/// A variable or template that stands for the secret.
fn is_reference(text: &str) -> bool {
    let is_name = |name: &str| {
        name.chars().all(|c| c.is_ascii_alphanumeric() || "_:".contains(c))
            && (names::is_variable(name) || names::hint(name) > Hint::None || !random::is_odd(name))
    };
    ["${", "$(", "{{", "#{", "%(", "<%", "[masked"].iter().any(|start| text.starts_with(start))
        || text.ends_with('}')
            && [" ${", " {"].iter().any(|start| text.contains(start))
            && text.matches(' ').count() == 1
        || text.strip_prefix('$').is_some_and(is_name)
        || [('<', '>'), ('{', '}'), ('%', '%')]
            .iter()
            .any(|(open, close)| text.starts_with(*open) && text.ends_with(*close))
}

/// A path or address.
fn is_place(text: &str) -> bool {
    let is_path = text.starts_with('/') && text[1..].split('/').next().is_some_and(|top| !random::is_odd(top));
    is_path || ["./", "../", "~/", "http://", "https://"].iter().any(|start| text.starts_with(start))
}

impl<'a> Value<'a> {
    fn new(line: &'a str, range: Range<usize>, link: Link, quoted: bool) -> Self {
        Self { text: &line[range.clone()], rest: ahead(line, range.end), range, link, quoted }
    }

    /// Whether the line ends here, or with a sign that the value is on the lines below.
    pub fn is_left_open(&self) -> bool {
        let opens = matches!(self.text, "" | "|" | "|-" | "|+" | ">" | ">-" | "{" | "[" | "(");
        opens && matches!(self.rest.trim(), "" | "\\") && matches!(self.link, Link::Tight | Link::Equals | Link::Colon)
    }

    /// The part of the line to mask, if this is a secret under a name with this hint.
    pub fn secret(&self, hint: Hint, name: &str) -> Option<Range<usize>> {
        let is_secret = match (self.quoted, self.link) {
            // The quote closed a text, as in `"token: " + token`.
            (true, _) if self.text.starts_with([' ', ',', ')', ';']) => false,
            (true, _) => is_secret_literal(hint, self.text),
            (false, Link::Code | Link::Comma) => false,
            (false, _) if is_listed(KEYWORDS, &self.text.trim_matches(['_', '[', '&']).to_ascii_lowercase()) => false,
            (false, Link::Tight) if names::is_variable(name) || name.starts_with('-') => {
                is_secret_literal(hint, self.text)
            }
            // Markdown's emphasis, or a pointer.
            (false, Link::Space) if self.text.starts_with('*') || self.text.ends_with("**") => false,
            // People choose passwords, but not tokens.
            (false, Link::Equals) if name.ends_with("token") && !random::is_odd(self.text) => false,
            (false, Link::Equals | Link::Colon) if hint == Hint::Weak && self.rest.starts_with([',', ';']) => false,
            (false, _) => is_secret_literal(hint, self.text.trim_end_matches(['!', '.'])) && !self.is_code(name),
        };
        let words = if self.quoted || !is_secret { Some(0) } else { self.more_words() };
        let words = words.or_else(|| random::is_odd(self.text).then_some(0))?;
        is_secret.then(|| self.range.start..self.range.end + words)
    }

    /// Whether a value with no quotes is an expression, a type or a variable.
    fn is_code(&self, name: &str) -> bool {
        let text = self.text.trim_start_matches(['&', '*', '!', '(', '[', '{', '.', '+', '-', '@', ':']);
        let (first, tail) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
        let is_closed = self.rest.starts_with([',', ')', ';', '}', ']']);
        let is_plain = !random::is_odd(first) || names::word_ranges(first).count() > 1 && is_wordy(first);
        let mentions_secret = names::hint(text) > Hint::None;
        if tail.starts_with(['(', '[', '<']) || ["::", "->", "?.", "!(", "!["].iter().any(|sign| tail.starts_with(sign))
        {
            is_plain || self.rest.starts_with([')', ']'])
        } else if tail.starts_with('.') {
            let is_call = tail.contains(['(', '[']);
            let is_field = tail.chars().all(|c| c.is_alphanumeric() || "_.?!".contains(c));
            is_call || is_field && is_plain && (is_closed || mentions_secret || self.link == Link::Equals)
        } else {
            let is_compound = names::word_ranges(text).count() > 1;
            let is_statement = self.link != Link::Tight && self.rest.starts_with(';');
            let is_variable = text.eq_ignore_ascii_case(name.rsplit('.').next().unwrap_or(name))
                || mentions_secret
                    && (is_closed || is_compound && (self.link == Link::Equals || names::is_variable(text)));
            tail.is_empty() && is_plain && (is_statement || is_variable || text.len() < self.text.len())
        }
    }

    /// The length of the further words of a passphrase with no quotes. `None` if they make a sentence or expression.
    fn more_words(&self) -> Option<usize> {
        let ends =
            [" #", "  ", "\t", " |", " │", " //", " }", " ]", " (", " ;"].iter().filter_map(|end| self.rest.find(end));
        let more = self.rest[..ends.min().unwrap_or(self.rest.len())].trim_end();
        let Some(next) = more.split(' ').nth(1).filter(|_| more.starts_with(' ') && self.link != Link::Tight) else {
            return Some(0);
        };
        if next.len() > 1 && next.contains([':', '=']) && next.starts_with(char::is_alphabetic) {
            return Some(0);
        }
        let words = || more.split_whitespace().chain([self.text]);
        let is_prose = |word: &str| {
            !word.chars().all(char::is_alphanumeric)
                || is_listed(SENTENCE_STARTS, &word.to_ascii_lowercase())
                || names::hint(word) > Hint::None
        };
        if self.link == Link::Space { Some(0) } else { (!words().any(is_prose)).then_some(more.len()) }
    }

    pub fn ends_line(&self) -> bool {
        matches!(self.rest.trim(), "" | ";")
    }
}

/// Whether a name with digits, such as `sha256_token`, is otherwise made of words.
fn is_wordy(name: &str) -> bool {
    name.contains('_') && !random::is_odd(&name.replace(|c: char| c.is_ascii_digit(), ""))
}
