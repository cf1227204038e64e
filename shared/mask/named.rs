//! Finding values whose own key or flag, a neighbouring key, or the key above them suggests a secret.

use std::ops::Range;

use super::names::{self, Hint};
use super::random;
use super::value::{self, Link, Value};
use live_model::text::is_listed;

/// Calls and tuples that take a user and then a password.
const LOGINS: &str = "auth authenticate login credential credentials";
const MAX_LINES_APART: usize = 4;
/// Words in the names of other calls that take a secret.
const TAKERS: &str = "connect connection bind sign encrypt decrypt unlock";
/// This far after a secret's name or such a call, any text that looks like a secret is one.
const NEAR_BYTES: usize = 64;
const MAX_BLOCK_LINES: usize = 40;
/// How far into a call's arguments or a list its texts are looked for.
const MAX_LIST_BYTES: usize = 400;

/// A part of a line, with the line's number.
pub type Found = (usize, Range<usize>);

/// Reads line after line, remembering the keys whose values are still to come.
#[derive(Default)]
pub struct Named {
    /// The number of the line that is being read.
    line: usize,
    half_pair: Option<(usize, Half)>,
    block: Option<Block>,
    /// After Kubernetes' `kind: Secret`, whose `data` is all secrets.
    in_manifest: bool,
}

/// What a key is in a pair such as `name: DB_PASS`, `value: …`.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Label,
    /// It may be the label, but more often says something else about the same pair.
    SideLabel,
    Value,
}

impl Role {
    fn of(name: &str) -> Option<Self> {
        match &*names::last_word(name) {
            "name" | "key" => Some(Self::Label),
            "variable" | "type" | "id" | "field" | "header" | "label" => Some(Self::SideLabel),
            "value" | "val" | "default" | "string" | "plaintext" => Some(Self::Value),
            _ => None,
        }
    }
}

enum Half {
    Label(Hint),
    /// Where it would be masked, under a weak and under a strong label.
    Value([Option<Range<usize>>; 2]),
}

/// The lines below a secret's key that has no value on its own line.
struct Block {
    line: usize,
    indent: usize,
    /// They are one text, as after YAML's `|`.
    is_text: bool,
}

impl Named {
    /// The secrets that this line gives away. One may be on an earlier line.
    pub fn find(&mut self, number: usize, line: &str) -> Vec<Found> {
        self.line = number;
        // Line numbers, a diff's signs and frames count as indentation.
        let content = line.trim_start_matches(|c: char| !c.is_alphabetic() && !"\"'<[]{}$".contains(c));
        let indent = line[..line.len() - content.len()].chars().count();
        let is_inside =
            |block: &Block| (indent > block.indent || line.trim().is_empty()) && number - block.line <= MAX_BLOCK_LINES;
        self.block = self.block.take().filter(is_inside);
        let mut found = Vec::from_iter(self.lone_value(line).map(|secret| (number, secret)));
        let (inherited, mut done) = (if self.block.is_some() { Hint::Strong } else { Hint::None }, 0);
        let mut near_until = 0;
        for range in random::runs(line, |byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte)) {
            // A diff's sign starts no flag.
            let range = range.start + usize::from(range.start == 0 && line.starts_with('-'))..range.end;
            if range.start < done || !line[range.clone()].contains(char::is_alphabetic) {
                continue;
            }
            let name = &line[range.clone()];
            let (own, role) = (self.hint(line, &range), Role::of(name));
            let is_quoted = line[..range.start].ends_with(['"', '\'']);
            if is_quoted && own == Hint::None && range.start < near_until {
                let text = value::at(line, range.start - 1, Link::Code);
                found.extend(text.secret(Hint::Weak, "").map(|secret| (number, secret)));
            }
            if own == Hint::Strong || line[range.end..].starts_with('(') && takes_secrets(name) {
                near_until = range.end + NEAR_BYTES;
            }
            // Such as `add_argument("--password", default=…)`.
            if own == Hint::Strong && is_quoted && name.starts_with("--") {
                self.half_pair = Some((number, Half::Label(own)));
            }
            if own == Hint::None && inherited == Hint::None && role.is_none() {
                continue;
            }
            let Some(value) = value::after(line, &range) else { continue };
            let is_field = matches!(value.link, Link::Colon | Link::Equals | Link::Tight) && !names::is_about(name);
            let hint = trusted(own, line, &range, &value).max(if is_field { inherited } else { Hint::None });
            if let Some(role) = role.filter(|_| value.quoted || !matches!(value.link, Link::Space | Link::Comma)) {
                found.extend(self.pair(role, name, &value));
            }
            let is_first = range.start <= line.len() - content.len() + 1 || value.link != Link::Colon;
            if own == Hint::Strong && is_first && value.is_left_open() && self.block.is_none() {
                self.block = Some(Block { line: number, indent, is_text: value.text.starts_with(['|', '>']) });
            }
            let secret = value.secret(hint, name);
            done = secret.as_ref().map_or(done, |secret| secret.end);
            found.extend(secret.into_iter().chain(listed(own, name, line, &value)).map(|secret| (number, secret)));
        }
        self.in_manifest = line.ends_with("kind: Secret") || self.in_manifest && !line.contains("kind: ");
        found
    }

    fn hint(&self, line: &str, name: &Range<usize>) -> Hint {
        match &line[name.clone()] {
            "stringData" => Hint::Strong,
            "data" if self.in_manifest => Hint::Strong,
            "BY" | "by"
                if line[..name.start].ends_with("IDENTIFIED ") || line[..name.start].ends_with("identified ") =>
            {
                Hint::Strong
            }
            name => names::hint(name),
        }
    }

    /// A line of a block that holds a value and no key.
    fn lone_value(&self, line: &str) -> Option<Range<usize>> {
        let block = self.block.as_ref()?;
        let start = line.char_indices().nth(block.indent)?.0;
        let start = line.len() - line[start..].trim_start().trim_start_matches("- ").len();
        if block.is_text {
            return Some(start..line.len());
        }
        let value = value::at(line, start, Link::Colon);
        let rest = line[value.range.end..].trim_matches(['"', '\'', ',', ';', ')', ' ', '\\']);
        value.secret(Hint::Strong, "").filter(|_| rest.is_empty() && !value.text.ends_with(':'))
    }

    /// Takes one half of a pair, and gives the value if the other half makes it a secret.
    fn pair(&mut self, role: Role, name: &str, value: &Value) -> Option<Found> {
        let half = match names::hint(value.text) {
            _ if role == Role::Value => Half::Value([Hint::Weak, Hint::Strong].map(|hint| value.secret(hint, name))),
            Hint::None if role == Role::SideLabel => return None,
            hint => Half::Label(hint),
        };
        let earlier = self.half_pair.take().filter(|(line, _)| self.line - line <= MAX_LINES_APART);
        let (line, hint, [weak, strong]) = match (earlier, half) {
            (Some((_, Half::Label(hint))), Half::Value(places)) => (self.line, hint, places),
            (Some((line, Half::Value(places))), Half::Label(hint)) => {
                // The value before it may have been another's.
                self.half_pair = Some((self.line, Half::Label(hint))).filter(|_| hint > Hint::None);
                (line, hint, places)
            }
            (_, half) => {
                self.half_pair = Some((self.line, half));
                return None;
            }
        };
        if hint == Hint::Strong && value.is_left_open() {
            let is_text = value.text.starts_with(['|', '>']);
            self.block = Some(Block { line, indent: value.range.start.saturating_sub(name.len() + 2), is_text });
        }
        match hint {
            Hint::None => None,
            Hint::Weak => Some((line, weak?)),
            Hint::Strong => Some((line, strong?)),
        }
    }
}

fn takes_secrets(call: &str) -> bool {
    let mut words = names::word_ranges(call).map(|word| call[word].to_ascii_lowercase());
    words.any(|word| is_listed(TAKERS, &word) || is_listed(LOGINS, &word))
}

/// The hint that is left where a name may be just a word of a sentence, or an item of a list.
fn trusted(hint: Hint, line: &str, range: &Range<usize>, value: &Value) -> Hint {
    let (name, before) = (&line[range.clone()], &line[..range.start]);
    let is_word = names::word_ranges(name).count() == 1 && !names::is_variable(name);
    let is_sure = match value.link {
        Link::Comma => {
            let is_argument = before.trim_end_matches(['"', '\'', '\\', '#']).ends_with(['(', '{']);
            let is_pair = ["[[\"", "], [\"", "[['", "], ['"].iter().any(|start| before.ends_with(start));
            (is_argument || is_pair || name.starts_with('-')) && !value.text.starts_with('-')
        }
        // `requirepass swordfish` is a setting, and `the password field` is not.
        Link::Space if !value.quoted => {
            let is_first = !before.bytes().rev().any(|byte| byte.is_ascii_alphabetic());
            let is_cited = ["`", "/ ", "* ", "# "].iter().any(|mark| before.ends_with(mark));
            let is_setting = (is_first || !is_word) && !is_cited && !value.text.ends_with('.');
            let has_verb = !line[range.end..value.range.start].trim().is_empty();
            let is_given = names::last_word(name) == "password"
                && (has_verb && value.ends_line() || before.ends_with(" with ") && !names::is_about(value.text));
            is_given || is_setting && !has_verb && value.ends_line()
        }
        Link::Space => !is_word || !value.text.contains(' '),
        _ => true,
    };
    if is_sure { hint } else { hint.min(Hint::Weak) }
}

/// The texts of a list or call that holds secrets: all in `api_keys = [A, B]`, the last in `login(USER, PASSWORD)`.
fn listed(hint: Hint, name: &str, line: &str, value: &Value) -> Vec<Range<usize>> {
    let opening = value.range.start.saturating_sub(if value.quoted { 2 } else { 0 });
    let is_login = is_listed(LOGINS, &names::last_word(name));
    let (mut texts, mut at) = (Vec::new(), opening + 1);
    if hint == Hint::None || !matches!(line.as_bytes().get(opening), Some(b'(' | b'[')) || value.quoted && !is_login {
        return Vec::new();
    }
    while let Some(rest) = line.get(at..line.floor_char_boundary(opening + MAX_LIST_BYTES)) {
        let item = rest.trim_start_matches([' ', ',']);
        let Some(mark) = item.chars().next().filter(|mark| "\"'".contains(*mark)) else { break };
        let Some(length) = item[1..].find(mark) else { break };
        let start = at + rest.len() - item.len() + 1;
        texts.push(start..start + length);
        at = start + length + 1;
    }
    let hint = if is_login && texts.len() > 1 { Hint::Strong } else { hint };
    let secrets = texts.into_iter().skip(usize::from(is_login));
    secrets.filter(|text| value::is_secret_literal(hint, &line[text.clone()])).collect()
}
