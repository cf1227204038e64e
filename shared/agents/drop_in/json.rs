//! Editing JSON with comments. Text is spliced at the parser's ranges, so removing what was added restores each byte.
//! The parser's own editor spreads a one-line list over several lines, and cannot put it back.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::{Token, TokenAndRange};
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, ast};
use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

use super::document::Format;

/// No agent reads the looser syntax that the parser takes by default.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub struct Json;

impl Format for Json {
    fn parse(&self, text: &str) -> Result<Value> {
        let value: Option<Value> = jsonc_parser::parse_to_serde_value(text, &SYNTAX)?;
        let value = value.unwrap_or_else(|| serde_json::json!({}));
        ensure!(value.is_object(), "it is not a JSON object");
        Ok(value)
    }

    fn set(&self, text: &str, path: &[String], value: &Value) -> Result<String> {
        let (key, parent) = path.split_last().context("no key")?;
        if jsonc_parser::parse_to_value(text, &SYNTAX)?.is_none() {
            let line_break = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            return self.set(&format!("{text}{line_break}{{}}\n"), path, value);
        }
        let object = Container::at(text, parent)?;
        match object.members.iter().rfind(|member| member.key == *key) {
            Some(member) => Ok(splice(text, [(member.value.clone(), value.to_string())])),
            None => object.append(&format!("{}: ", Value::from(key.as_str())), value),
        }
    }

    fn push(&self, text: &str, path: &[String], value: &Value) -> Result<String> {
        Container::at(text, path)?.append("", value)
    }

    fn remove(&self, text: &str, path: &[String]) -> Result<String> {
        let (key, parent) = path.split_last().context("no key")?;
        let container = Container::at(text, parent)?;
        let index = container.members.iter().rposition(|member| member.key == *key).context("no such key")?;
        Ok(container.without(index))
    }
}

/// An object or a list.
struct Container<'a> {
    text: &'a str,
    /// What is between its brackets.
    inside: Range<usize>,
    members: Vec<Member>,
    tokens: Vec<TokenAndRange<'a>>,
}

struct Member {
    /// A list's items have their indexes.
    key: String,
    whole: Range<usize>,
    value: Range<usize>,
}

impl<'a> Container<'a> {
    fn at(text: &'a str, path: &[String]) -> Result<Self> {
        let collect = CollectOptions { comments: CommentCollectionStrategy::AsTokens, tokens: true };
        let parsed = jsonc_parser::parse_to_ast(text, &collect, &SYNTAX)?;
        let mut node = parsed.value.as_ref().context("it is empty")?;
        for key in path {
            // Of two equal keys, the last counts.
            node = members(node).into_iter().rfind(|(member, _)| member.key == *key).context("no such key")?.1;
        }
        let members = members(node).into_iter().map(|(member, _)| member).collect();
        let inside = node.start() + 1..node.end() - 1;
        Ok(Self { text, inside, members, tokens: parsed.tokens.unwrap_or_default() })
    }

    /// Adds a member in the layout of the others.
    fn append(&self, label: &str, value: &Value) -> Result<String> {
        let text = self.text;
        let end = text[..self.inside.end].trim_end().len();
        let Some(last) = self.members.last() else {
            let outer = indent_at(text, self.inside.start);
            let entry = self.on_own_line(&format!("{outer}{}", indent_unit(text)), label, value)?;
            let close = if text[end..self.inside.end].contains('\n') { String::new() } else { format!("\n{outer}") };
            return Ok(splice(text, [(end..end, entry + &close)]));
        };
        let after = last.whole.end..last.whole.end;
        if !text[self.inside.start..self.members[0].whole.start].contains('\n') {
            return Ok(splice(text, [(after, format!(", {label}{value}"))]));
        }
        let entry = self.on_own_line(indent_at(text, last.whole.start), label, value)?;
        Ok(match self.comma_after(last) {
            Some(_) => splice(text, [(end..end, entry + ",")]),
            None => splice(text, [(after, ",".into()), (end..end, entry)]),
        })
    }

    fn on_own_line(&self, indent: &str, label: &str, value: &Value) -> Result<String> {
        let mut pretty = Vec::new();
        let formatter = PrettyFormatter::with_indent(indent_unit(self.text).as_bytes());
        value.serialize(&mut Serializer::with_formatter(&mut pretty, formatter))?;
        Ok(format!("\n{label}{}", String::from_utf8(pretty)?).replace('\n', &format!("\n{indent}")))
    }

    fn without(&self, index: usize) -> String {
        let (text, member) = (self.text, &self.members[index]);
        let own_comma = self.comma_after(member);
        let end = own_comma.as_ref().map_or(member.whole.end, |comma| comma.end);
        let comments = self.comments_in(member.whole.start..end);
        if self.members.len() == 1 && self.comments_in(self.inside.clone()).is_empty() {
            return splice(text, [(self.inside.clone(), String::new())]);
        }
        let (before, after) = (&text[..member.whole.start], text[end..].trim_start_matches([' ', '\t']));
        let ends_line = after.starts_with(['\n', '\r']);
        let indent = indent_at(text, member.whole.start);
        let cut = match (comments.is_empty(), ends_line) {
            (false, _) => {
                (before.len()..end, comments.join(&format!("\n{indent}")) + if ends_line { "" } else { "\n" })
            }
            (true, true) => (before.trim_end().len()..end, String::new()),
            (true, false) if own_comma.is_some() => (before.len()..text.len() - after.len(), String::new()),
            // The line break before it may end a comment, so it stays.
            (true, false) => (before.trim_end_matches([' ', '\t']).len()..end, String::new()),
        };
        let previous = index.checked_sub(1).filter(|_| own_comma.is_none());
        let previous_comma = previous.and_then(|previous| self.comma_after(&self.members[previous]));
        splice(text, previous_comma.map(|comma| (comma, String::new())).into_iter().chain([cut]))
    }

    fn comma_after(&self, member: &Member) -> Option<Range<usize>> {
        let next = self.tokens.iter().find(|token| token.range.start >= member.whole.end && !is_comment(token))?;
        matches!(next.token, Token::Comma).then_some(next.range.start..next.range.end)
    }

    fn comments_in(&self, range: Range<usize>) -> Vec<&str> {
        let inside = self.tokens.iter().filter(|token| range.contains(&token.range.start) && is_comment(token));
        inside.map(|token| &self.text[token.range.start..token.range.end]).collect()
    }
}

fn members<'a, 'b>(node: &'a ast::Value<'b>) -> Vec<(Member, &'a ast::Value<'b>)> {
    let member = |key: String, start: usize, value: &'a ast::Value<'b>| {
        (Member { key, whole: start..value.end(), value: value.start()..value.end() }, value)
    };
    match node {
        ast::Value::Object(object) => {
            object.properties.iter().map(|pair| member(pair.name.as_str().into(), pair.start(), &pair.value)).collect()
        }
        ast::Value::Array(list) => list
            .elements
            .iter()
            .enumerate()
            .map(|(index, item)| member(index.to_string(), item.start(), item))
            .collect(),
        _ => Vec::new(),
    }
}

fn is_comment(token: &TokenAndRange) -> bool {
    matches!(token.token, Token::CommentLine(_) | Token::CommentBlock(_))
}

fn leading_blanks(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The indentation of the line that holds `offset`.
fn indent_at(text: &str, offset: usize) -> &str {
    leading_blanks(&text[text[..offset].rfind('\n').map_or(0, |line_break| line_break + 1)..])
}

fn indent_unit(text: &str) -> &str {
    let keys = text.lines().filter(|line| line.trim_start().starts_with('"'));
    keys.map(leading_blanks).find(|indent| !indent.is_empty()).unwrap_or("  ")
}

/// Replaces ranges, which are in order and do not overlap.
fn splice(text: &str, changes: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (range, new) in changes {
        result.extend([&text[done..range.start], &new]);
        done = range.end;
    }
    result + &text[done..]
}
