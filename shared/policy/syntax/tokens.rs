//! The leaves of the parser's tree as tokens, with every byte between them accounted for.

use std::ops::Range;

use live_model::text::is_listed;
use tree_sitter::Node;

use super::heredoc::Heredoc;
use super::{Atom, MAX_DEPTH, Parsed, Target, Token, Tokens, Unsupported, words};

/// The nodes that are read whole, as a word or part of one.
const WORD_NODES: &str = "word string raw_string concatenation number simple_expansion expansion command_substitution \
    variable_assignment ansi_c_string translated_string arithmetic_expansion process_substitution brace_expression";
const OPERATORS: [&str; 6] = [";", "&&", "||", "|", "(", ")"];
const REDIRECTS: &str = "< > >> &> >& <<< << <<-";

pub fn read<'a>(source: &'a str, nodes: Vec<Node<'a>>, range: Range<usize>, depth: usize) -> Parsed<Tokens> {
    if depth > MAX_DEPTH {
        return Err(Unsupported { range, what: "nesting that is too deep" });
    }
    let leaves = leaves(nodes);
    let mut reader = Reader { source, leaves: &leaves, at: range.start, depth, tokens: Vec::new(), heredoc: None };
    loop {
        reader.skip_blanks(range.end)?;
        if reader.at == range.end && reader.leaves.is_empty() && reader.heredoc.is_none() {
            return Ok(reader.tokens);
        }
        reader.token()?;
    }
}

fn leaves(mut pending: Vec<Node>) -> Vec<Node> {
    let mut leaves = Vec::new();
    pending.reverse();
    while let Some(node) = pending.pop() {
        if node.child_count() == 0 || is_listed(WORD_NODES, node.kind()) {
            leaves.push(node);
        } else if node.kind() != "heredoc_body" {
            let start = pending.len();
            pending.extend(node.children(&mut node.walk()));
            pending[start..].reverse();
        }
    }
    leaves.retain(|leaf| leaf.kind() != "heredoc_body" && !leaf.byte_range().is_empty());
    leaves
}

struct Reader<'a> {
    source: &'a str,
    leaves: &'a [Node<'a>],
    at: usize,
    depth: usize,
    tokens: Tokens,
    /// A here-document whose text starts on the next line, with the index of its token.
    heredoc: Option<(usize, Heredoc<'a>)>,
}

impl<'a> Reader<'a> {
    fn unsupported<T>(&self, what: &'static str) -> Parsed<T> {
        let end = self.leaves.first().map_or(self.source.len(), Node::end_byte).max(self.at);
        Err(Unsupported { range: self.at..end, what })
    }

    /// The text of the next leaf, if it starts here.
    fn leaf_text(&self) -> Option<&'a str> {
        self.leaves.first().filter(|leaf| leaf.start_byte() == self.at).map(|leaf| &self.source[leaf.byte_range()])
    }

    fn take_leaf(&mut self) -> Node<'a> {
        let leaf = self.leaves[0];
        (self.leaves, self.at) = (&self.leaves[1..], leaf.end_byte());
        leaf
    }

    /// Moves to the next leaf. The parser drops more than blanks, such as an escaped space.
    fn skip_blanks(&mut self, end: usize) -> Parsed<()> {
        while self.at < self.leaves.first().map_or(end, Node::start_byte) {
            match &self.source.as_bytes()[self.at..] {
                [b' ' | b'\t', ..] => self.at += 1,
                // With no blank before it, this would join two tokens into one.
                [b'\\', b'\n', ..] if self.source[..self.at].ends_with([' ', '\t', '\n']) => self.at += 2,
                [b'\n', ..] => self.end_line()?,
                _ => return self.unsupported("an escape between words"),
            }
        }
        Ok(())
    }

    fn end_line(&mut self) -> Parsed<()> {
        self.tokens.push((self.at..self.at + 1, Token::Operator("\n")));
        self.at += 1;
        let Some((index, heredoc)) = self.heredoc.take() else { return Ok(()) };
        // The parser must have ended the text at the same place, or its later tokens are wrong.
        let found = heredoc.text(&self.source[self.at..], self.depth > 0).filter(|(_, length)| {
            self.leaves.first().is_some_and(|leaf| leaf.kind() == "heredoc_end" && leaf.end_byte() == self.at + length)
        });
        let Some((text, _)) = found else { return self.unsupported("a here-document that expands or ends unclearly") };
        self.tokens[index].1 = Token::Redirect(Target::Text(vec![Atom::Quoted(text)]));
        self.take_leaf();
        Ok(())
    }

    fn token(&mut self) -> Parsed<()> {
        let Some(text) = self.leaf_text() else { return self.unsupported("syntax that cannot be parsed") };
        let (start, kind) = (self.at, self.leaves[0].kind());
        let token = if kind == "comment" {
            if !(start == 0 || self.source[..start].ends_with([' ', '\t', '\n'])) {
                return self.unsupported("a `#` inside a word");
            }
            self.take_leaf();
            return Ok(());
        } else if let Some(operator) = OPERATORS.into_iter().find(|operator| *operator == text) {
            self.take_leaf();
            Token::Operator(operator)
        } else if kind == "file_descriptor" || is_listed(REDIRECTS, text) {
            Token::Redirect(self.redirect()?)
        } else {
            Token::Word(self.word()?)
        };
        self.tokens.push((start..self.at, token));
        Ok(())
    }

    /// Leaves that touch make one word.
    fn word(&mut self) -> Parsed<Vec<Atom>> {
        let (start, mut nodes) = (self.at, Vec::new());
        while self.leaf_text().is_some_and(|text| !text.starts_with([';', '&', '|', '(', ')', '<', '>'])) {
            nodes.push(self.take_leaf());
        }
        if nodes.is_empty() {
            return self.unsupported("shell syntax that live does not prove");
        }
        let (text, rest) = (&self.source[start..self.at], &self.source[self.at..]);
        // Before a redirect, a number or `{name}` is its descriptor, and zsh reads `<1-9>` as part of a glob.
        let is_descriptor = text.bytes().all(|byte| byte.is_ascii_digit()) || text.ends_with(['}', '-']);
        if rest.starts_with(['(', '<']) || (rest.starts_with('>') && is_descriptor) {
            return self.unsupported("a word that touches `(`, `<` or `>`");
        }
        words::read(self.source, &nodes, start..self.at, self.depth)
    }

    fn redirect(&mut self) -> Parsed<Target> {
        let descriptor = self.leaf_text().filter(|text| is_listed("1 2", text));
        if descriptor.is_some() {
            self.take_leaf();
        }
        let is_known = |text: &&str| is_listed(if descriptor.is_some() { "> >> >&" } else { REDIRECTS }, text);
        let Some(operator) = self.leaf_text().filter(is_known) else { return self.unsupported("an unusual redirect") };
        self.take_leaf();
        self.at = self.source.len() - self.source[self.at..].trim_start_matches([' ', '\t']).len();
        let start = self.at;
        if is_listed("<< <<-", operator) {
            let heredoc = self.leaf_text().and_then(|delimiter| Heredoc::new(delimiter, operator == "<<-"));
            let Some(heredoc) = heredoc.filter(|_| self.heredoc.is_none()) else {
                return self.unsupported("an unusual here-document");
            };
            self.take_leaf();
            self.heredoc = Some((self.tokens.len(), heredoc));
            let is_whole = self.source[self.at..].starts_with([' ', '\t', '\n']);
            return if is_whole { Ok(Target::Descriptor) } else { self.unsupported("an unusual here-document") };
        }
        let word = self.word()?;
        let (text, touches_next) = (&self.source[start..self.at], self.source[self.at..].starts_with('>'));
        match operator {
            // zsh has `>!`.
            _ if touches_next || text.starts_with('!') => self.unsupported("an unusual redirect"),
            "<" => Ok(Target::Read(word)),
            "<<<" => Ok(Target::Text(word)),
            ">&" if is_listed("1 2", text) => Ok(Target::Descriptor),
            ">&" => self.unsupported("an unusual redirect"),
            // A POSIX shell reads `a &>f b` as two commands.
            "&>" if !self.source[self.at..]
                .trim_start_matches(' ')
                .chars()
                .next()
                .is_none_or(|c| "\n;&|)".contains(c)) =>
            {
                self.unsupported("words after `&>`")
            }
            _ if descriptor == Some("2") => Ok(Target::Errors(word)),
            _ => Ok(Target::Write(word)),
        }
    }
}
