//! The part of shell syntax that can be proven, and that bash and zsh read alike. Anything else is an error.
//!
//! The parser's tree is good enough for labels, but it misplaces redirects and skips some text. So `tokens` takes
//! only its leaves and checks every byte, and the commands are put together here from that flat list.

mod heredoc;
mod tokens;
mod words;

use std::iter::Peekable;
use std::ops::Range;
use std::rc::Rc;

use live_model::text::is_listed;

use crate::budget::Budget;
use crate::shell;

const MAX_DEPTH: usize = 16;
const CLOSING_WORDS: &str = "then elif else fi do done }";
/// Reserved in bash or zsh, and not provable.
const OTHER_RESERVED_WORDS: &str = "while until case esac select function coproc repeat foreach end in [[ ]] nocorrect";

/// The place of something that cannot be proven, and what it is.
#[derive(Debug)]
pub struct Unsupported {
    pub range: Range<usize>,
    pub what: &'static str,
}

type Parsed<T> = Result<T, Unsupported>;

/// Pipelines, each with the operator before it.
pub type List = Vec<(Joint, Pipeline)>;

#[derive(Clone, Copy, PartialEq)]
pub enum Joint {
    Then,
    And,
    Or,
}

pub struct Pipeline {
    pub is_negated: bool,
    pub commands: Vec<Command>,
}

pub struct Command {
    /// For a simple command its words, and else its first word.
    pub range: Range<usize>,
    pub body: Body,
    pub redirects: Vec<Redirect>,
}

pub enum Body {
    Simple(Vec<Word>),
    Subshell(List),
    Group(List),
    For { name: String, values: Vec<Word>, body: List },
    If { condition: List, then: List, otherwise: List },
}

pub struct Redirect {
    pub range: Range<usize>,
    pub target: Target,
}

pub enum Target {
    Read(Word),
    Write(Word),
    /// As in `2>file`.
    Errors(Word),
    /// As in `2>&1`.
    Descriptor,
    /// A here-document or here-string.
    Text(Word),
}

pub type Word = Vec<Atom>;

#[derive(Clone)]
pub enum Atom {
    /// A character that may be special, such as `*`.
    Bare(char),
    Quoted(String),
    Variable {
        name: String,
        is_quoted: bool,
    },
    Output {
        of: Rc<List>,
        is_quoted: bool,
    },
}

enum Token {
    Word(Word),
    /// One of `;`, `\n`, `&&`, `||`, `|`, `(` and `)`.
    Operator(&'static str),
    Redirect(Target),
}

type Tokens = Vec<(Range<usize>, Token)>;

pub fn parse(source: &str, budget: Budget) -> Parsed<List> {
    let whole = |what| Unsupported { range: 0..source.len(), what };
    if source.contains(|c: char| c.is_control() && c != '\n' && c != '\t') {
        return Err(whole("a control character"));
    }
    let tree = shell::tree(source, budget).filter(|tree| !tree.root_node().has_error());
    let tree = tree.ok_or(whole("syntax that cannot be parsed"))?;
    let nodes = tree.root_node().children(&mut tree.walk()).collect();
    list_of(source, nodes, 0..source.len(), 0)
}

/// The commands in `range`, which `nodes` cover.
fn list_of(source: &str, nodes: Vec<tree_sitter::Node>, range: Range<usize>, depth: usize) -> Parsed<List> {
    let tokens = tokens::read(source, nodes, range.clone(), depth)?;
    let mut parser = Parser { tokens: tokens.into_iter().peekable(), end: range.end, source };
    let list = parser.list(depth)?;
    if parser.tokens.peek().is_some() { Err(parser.unexpected()) } else { Ok(list) }
}

struct Parser<'a> {
    source: &'a str,
    tokens: Peekable<std::vec::IntoIter<(Range<usize>, Token)>>,
    end: usize,
}

impl<'a> Parser<'a> {
    fn next_range(&mut self) -> Range<usize> {
        self.tokens.peek().map_or(self.end..self.end, |(range, _)| range.clone())
    }

    /// The next token as it is written, so a quoted word equals no reserved one. Empty at the end.
    fn next_text(&mut self) -> &'a str {
        match self.tokens.peek() {
            Some((_, Token::Operator(operator))) => operator,
            _ => &self.source[self.next_range()],
        }
    }

    fn unexpected(&mut self) -> Unsupported {
        Unsupported { range: self.next_range(), what: "shell syntax that live does not prove" }
    }

    fn take(&mut self, text: &str) -> bool {
        self.next_text() == text && self.tokens.next().is_some()
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.take(text) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn skip_newlines(&mut self) {
        while self.take("\n") {}
    }

    fn word(&mut self) -> Option<(Range<usize>, Word)> {
        match self.tokens.next_if(|(_, token)| matches!(token, Token::Word(_)))? {
            (range, Token::Word(word)) => Some((range, word)),
            _ => None,
        }
    }

    fn redirect(&mut self) -> Option<Redirect> {
        match self.tokens.next_if(|(_, token)| matches!(token, Token::Redirect(_)))? {
            (range, Token::Redirect(target)) => Some(Redirect { range, target }),
            _ => None,
        }
    }

    /// Reads up to the end, a `)` or a closing word.
    fn list(&mut self, depth: usize) -> Parsed<List> {
        let (mut list, mut joint) = (List::new(), Joint::Then);
        loop {
            self.skip_newlines();
            let next = self.next_text();
            if joint == Joint::Then && (next.is_empty() || next == ")" || is_listed(CLOSING_WORDS, next)) {
                return Ok(list);
            }
            list.push((joint, self.pipeline(depth)?));
            joint = match self.next_text() {
                "&&" => Joint::And,
                "||" => Joint::Or,
                ";" | "\n" => Joint::Then,
                _ => return Ok(list),
            };
            self.tokens.next();
        }
    }

    fn list_until(&mut self, closing: &str, depth: usize) -> Parsed<List> {
        let list = self.list(depth)?;
        self.expect(closing).map(|()| list)
    }

    fn pipeline(&mut self, depth: usize) -> Parsed<Pipeline> {
        let is_negated = self.take("!");
        let mut commands = vec![self.command(depth)?];
        while self.take("|") {
            self.skip_newlines();
            commands.push(self.command(depth)?);
        }
        Ok(Pipeline { is_negated, commands })
    }

    fn command(&mut self, depth: usize) -> Parsed<Command> {
        let (range, first) = (self.next_range(), self.next_text());
        let is_reserved = first == "!" || is_listed(OTHER_RESERVED_WORDS, first) || is_listed(CLOSING_WORDS, first);
        // `((` starts arithmetic.
        if is_reserved || depth > MAX_DEPTH || self.source[range.start..].starts_with("((") {
            return Err(self.unexpected());
        }
        let body = if self.take("(") {
            Body::Subshell(self.list_until(")", depth + 1)?)
        } else if self.take("{") {
            Body::Group(self.list_until("}", depth + 1)?)
        } else if self.take("for") {
            self.for_loop(depth + 1)?
        } else if self.take("if") {
            self.branches(depth + 1)?
        } else {
            return self.simple_command();
        };
        Ok(Command { range, body, redirects: std::iter::from_fn(|| self.redirect()).collect() })
    }

    fn simple_command(&mut self) -> Parsed<Command> {
        // With no word in front, zsh gives a redirect a command of its own choice.
        let (mut range, first) = self.word().ok_or_else(|| self.unexpected())?;
        let (mut words, mut redirects) = (vec![first], Vec::new());
        loop {
            // zsh ends a group at any lone `}`.
            if self.next_text() == "}" {
                return Err(self.unexpected());
            } else if let Some((last, word)) = self.word() {
                range.end = last.end;
                words.push(word);
            } else if let Some(redirect) = self.redirect() {
                redirects.push(redirect);
            } else {
                return Ok(Command { range, body: Body::Simple(words), redirects });
            }
        }
    }

    fn for_loop(&mut self, depth: usize) -> Parsed<Body> {
        let name = self.next_text().to_owned();
        self.word().ok_or_else(|| self.unexpected())?;
        self.expect("in")?;
        let values = std::iter::from_fn(|| self.word()).map(|(_, word)| word).collect();
        self.expect(";").or_else(|_| self.expect("\n"))?;
        self.skip_newlines();
        self.expect("do")?;
        Ok(Body::For { name, values, body: self.list_until("done", depth)? })
    }

    /// What follows `if` or `elif`.
    fn branches(&mut self, depth: usize) -> Parsed<Body> {
        let (condition, then) = (self.list_until("then", depth)?, self.list(depth)?);
        let range = self.next_range();
        let otherwise = if depth <= MAX_DEPTH && self.take("elif") {
            let commands = vec![Command { range, body: self.branches(depth + 1)?, redirects: Vec::new() }];
            vec![(Joint::Then, Pipeline { is_negated: false, commands })]
        } else if self.take("else") {
            self.list_until("fi", depth)?
        } else {
            self.expect("fi").map(|()| List::new())?
        };
        Ok(Body::If { condition, then, otherwise })
    }
}
