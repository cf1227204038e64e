//! Taking a shell script apart into the simple commands that it would run. Risk labels and deny patterns read this.
//! It finds what it can in any script, where `syntax` takes only what can be proven.

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use crate::budget::Budget;

const MAX_SCRIPT_BYTES: usize = 256 * 1024;
/// Each level of nesting holds the text of those below it, so depth multiplies the work.
const MAX_DEPTH: usize = 200;
/// The parser's memory grows with the square of an unfinished pipeline, in one step that cannot be stopped.
const MAX_PIPES: usize = 2000;

#[derive(Default)]
pub struct Script {
    pub steps: Vec<Step>,
    /// False if some of it could not be parsed.
    pub understood: bool,
    /// The words whose value is known only once it runs.
    pub computed: Vec<String>,
    /// The shell would find words or commands in it that `steps` lacks.
    pub hides_words: bool,
}

pub enum Step {
    Command {
        words: Vec<String>,
        /// Names the outermost pipeline or command around it: commands of one group can feed each other.
        group: usize,
    },
    Reads(String),
    Writes(String),
}

/// `None` for a script that is past the limits.
pub(crate) fn tree(source: &str, budget: Budget) -> Option<Tree> {
    let mut parser = Parser::new();
    let fits = source.len() <= MAX_SCRIPT_BYTES && source.matches('|').count() <= MAX_PIPES;
    let ready = fits && parser.set_language(&tree_sitter_bash::LANGUAGE.into()).is_ok();
    let mut text = |offset, _| source.as_bytes().get(offset..).unwrap_or_default();
    let mut gives_up = |_: &ParseState| budget.is_spent();
    let options = Some(ParseOptions::new().progress_callback(&mut gives_up));
    ready.then(|| parser.parse_with_options(&mut text, None, options)).flatten()
}

pub fn parse(source: &str, budget: Budget) -> Script {
    let Some(tree) = tree(source, budget) else { return Script::default() };
    let understood = !tree.root_node().has_error();
    let mut script = Script { understood, ..Script::default() };
    let mut pending = vec![(tree.root_node(), None, 0)];
    while let Some((node, group, depth)) = pending.pop() {
        let group = group.or(matches!(node.kind(), "pipeline" | "command").then(|| node.id()));
        script.steps.extend(step(node, group.unwrap_or_default(), source));
        script.hides_words |= hides_words(node, source);
        let words = if node.kind() == "command" {
            parts(node)
        } else {
            Vec::from_iter(node.child_by_field_name("destination"))
        };
        let computed = words.into_iter().filter(|part| is_computed(&source[part.byte_range()]));
        script.computed.extend(computed.map(|part| word(part, source)));
        if depth == MAX_DEPTH {
            script.understood = false;
            continue;
        }
        // `a && b && c` nests to the left, but no word holds the others.
        let depth = depth + usize::from(node.kind() != "list");
        let children: Vec<_> = node.named_children(&mut node.walk()).collect();
        pending.extend(children.into_iter().rev().map(|child| (child, group, depth)));
    }
    script
}

/// A command's name and arguments.
fn parts(command: Node) -> Vec<Node> {
    let mut cursor = command.walk();
    command
        .child_by_field_name("name")
        .into_iter()
        .chain(command.children_by_field_name("argument", &mut cursor))
        .collect()
}

fn step(node: Node, group: usize, source: &str) -> Option<Step> {
    match node.kind() {
        "command" => Some(Step::Command { words: parts(node).iter().map(|part| word(*part, source)).collect(), group }),
        "file_redirect" => {
            let target = node.child_by_field_name("destination").filter(|target| target.kind() != "number")?;
            let writes = source[node.start_byte()..target.start_byte()].contains('>');
            Some(if writes { Step::Writes(word(target, source)) } else { Step::Reads(word(target, source)) })
        }
        _ => None,
    }
}

/// The parser takes words after a redirect for part of it, misses backticks in a here-document, and ends a word
/// at an escaped line break. After a word `==` or `=~` it reads on past the end of the command.
fn hides_words(node: Node, source: &str) -> bool {
    match node.kind() {
        "file_redirect" => node.children_by_field_name("destination", &mut node.walk()).count() > 1,
        "heredoc_redirect" => {
            let text = &source[node.byte_range()];
            let delimiter = text.trim_start_matches(['<', '-', ' ']).split_whitespace().next().unwrap_or_default();
            node.child_by_field_name("argument").is_some()
                || (text.contains('`') && !delimiter.contains(['\'', '"', '\\']))
        }
        "command" => parts(node).windows(2).any(|pair| {
            let gap = source[pair[0].end_byte()..pair[1].start_byte()].replace("\\\n", "");
            gap.is_empty() || gap.contains('\n') || pair[1].kind() == "regex"
        }),
        _ => false,
    }
}

/// Whether the shell expands a variable, a command or braces in a word. [`word`] takes care of `$HOME`.
fn is_computed(raw: &str) -> bool {
    let bare = raw.trim_start_matches('"');
    let home = ["$HOME/", "${HOME}/"].iter().find(|home| bare.starts_with(**home));
    let mut quote = (home.is_some() && bare.len() < raw.len()).then_some('"');
    let (mut chars, mut in_braces) = (home.map_or(raw, |home| &bare[home.len()..]).chars().peekable(), false);
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (Some('\''), _) => {}
            (_, '\\') => drop(chars.next()),
            (_, '`') => return true,
            (Some(_), '$') if chars.peek().is_some_and(|next| next.is_alphanumeric() || "_{(@*!".contains(*next)) => {
                return true;
            }
            (None, '$') if chars.peek().is_some_and(|next| *next != '?') => return true,
            (None, '\'' | '"') => quote = Some(c),
            (None, '{') => in_braces = true,
            (None, ',' | '.') if in_braces && (c == ',' || chars.peek() == Some(&'.')) => return true,
            (None, '}') => in_braces = false,
            _ => {}
        }
    }
    false
}

/// A word with its quotes removed, and `$HOME` as `~`.
fn word(node: Node, source: &str) -> String {
    let raw = &source[node.byte_range()];
    let unquoted = shlex::split(raw).map_or_else(|| raw.to_owned(), |parts| parts.join(" "));
    let below_home = ["$HOME", "${HOME}"].iter().find_map(|home| unquoted.strip_prefix(home));
    below_home.map_or_else(|| unquoted.clone(), |rest| format!("~{rest}"))
}
