//! The quotes and expansions inside one word.

use std::ops::Range;
use std::rc::Rc;

use tree_sitter::Node;

use super::{Atom, Parsed, Unsupported, Word, list_of};

/// Reads the word in `range`. `nodes` are the parser's view of it, which tells where each `$(…)` ends.
pub fn read(source: &str, nodes: &[Node], range: Range<usize>, depth: usize) -> Parsed<Word> {
    let unsupported = |what| Err(Unsupported { range: range.clone(), what });
    let (mut word, mut at, mut is_quoted) = (Word::new(), range.start, false);
    while let Some(c) = source.get(at..range.end).and_then(|rest| rest.chars().next()) {
        at += c.len_utf8();
        let rest = &source[at..range.end];
        match c {
            '"' => {
                is_quoted = !is_quoted;
                push_quoted(&mut word, "");
            }
            '\'' if !is_quoted => {
                // With RC_QUOTES, zsh reads `''` inside quotes as a quote.
                let Some((text, _)) = rest.split_once('\'').filter(|(_, after)| !after.starts_with('\'')) else {
                    return unsupported("unusual quoting");
                };
                push_quoted(&mut word, text);
                at += text.len() + 1;
            }
            '\\' => match rest.chars().next() {
                Some('\n') if is_quoted => at += 1,
                None | Some('\n') => return unsupported("a word that continues on the next line"),
                Some(next) if is_quoted && !"$`\"\\".contains(next) => push_quoted(&mut word, "\\"),
                Some(next) => {
                    push_quoted(&mut word, &rest[..next.len_utf8()]);
                    at += next.len_utf8();
                }
            },
            '$' if rest.starts_with('(') && !rest.starts_with("((") => {
                let Some(mut inner) = substitution_at(nodes, at + 1) else { return unsupported("a substitution") };
                let end = inner.pop().map_or(at, |bracket| bracket.end_byte());
                word.push(Atom::Output { of: Rc::new(list_of(source, inner, at + 1..end - 1, depth + 1)?), is_quoted });
                at = end;
            }
            '$' if is_quoted && is_literal_dollar(rest) => push_quoted(&mut word, "$"),
            '$' => {
                let Some((name, length)) = variable(rest) else { return unsupported("an unusual use of `$`") };
                word.push(Atom::Variable { name: name.into(), is_quoted });
                at += length;
            }
            '`' => return unsupported("a substitution in backticks"),
            _ if is_quoted => push_quoted(&mut word, &source[at - c.len_utf8()..at]),
            _ if c.is_whitespace() || ";&|()<>".contains(c) || (c == '#' && word.is_empty()) => {
                return unsupported("shell syntax that live does not prove");
            }
            _ => word.push(Atom::Bare(c)),
        }
    }
    if is_quoted || at != range.end { unsupported("unusual quoting") } else { Ok(word) }
}

fn push_quoted(word: &mut Word, text: &str) {
    match word.last_mut() {
        Some(Atom::Quoted(last)) => last.push_str(text),
        _ => word.push(Atom::Quoted(text.into())),
    }
}

/// The nodes after the `$(` that ends at `offset`, with the closing bracket last.
fn substitution_at<'a>(nodes: &[Node<'a>], offset: usize) -> Option<Vec<Node<'a>>> {
    let around = nodes.iter().find(|node| node.byte_range().contains(&offset))?;
    let opening = around.descendant_for_byte_range(offset - 1, offset).filter(|node| node.kind() == "$(")?;
    let parent = opening.parent().filter(|node| node.kind() == "command_substitution")?;
    let inner: Vec<_> = parent.children(&mut parent.walk()).skip(1).collect();
    (inner.last()?.kind() == ")").then_some(inner)
}

/// Inside double quotes, as at the end of a regular expression.
fn is_literal_dollar(after: &str) -> bool {
    after.starts_with(['"', '|', ')', ' ', '/', '.', ',']) || (after.starts_with('\\') && !after.starts_with("\\\n"))
}

/// The name in `$name`, `${name}` or `$?`, and the length that it takes after the `$`.
fn variable(after: &str) -> Option<(&str, usize)> {
    let is_braced = after.starts_with('{');
    let text = &after[usize::from(is_braced)..];
    let length = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    let (name, rest) = text.split_at(length.max(usize::from(text.starts_with('?'))));
    // zsh evaluates `$name[…]`, and changes the value in `$name:h`.
    let is_modified =
        rest.strip_prefix(':').is_some_and(|next| next.starts_with(|c: char| c.is_alphabetic() || c == '&'));
    let ends_clearly = if is_braced { rest.starts_with('}') } else { !is_modified && !rest.starts_with('[') };
    let continues = rest.starts_with("\\\n") || rest.starts_with(":\\\n");
    (!name.is_empty() && ends_clearly && !continues).then_some((name, name.len() + 2 * usize::from(is_braced)))
}
