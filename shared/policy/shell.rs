//! Taking a shell script apart into the simple commands that it would run. Rules and risk labels both read this.

use tree_sitter::{Node, ParseOptions, ParseState, Parser};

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
    /// It is one command of literal words, with no other shell syntax.
    is_plain: bool,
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

pub fn parse(source: &str, budget: Budget) -> Script {
    let mut parser = Parser::new();
    let fits = source.len() <= MAX_SCRIPT_BYTES && source.matches('|').count() <= MAX_PIPES;
    let ready = fits && parser.set_language(&tree_sitter_bash::LANGUAGE.into()).is_ok();
    let mut text = |offset, _| source.as_bytes().get(offset..).unwrap_or_default();
    let mut gives_up = |_: &ParseState| budget.is_spent();
    let options = Some(ParseOptions::new().progress_callback(&mut gives_up));
    let Some(tree) = ready.then(|| parser.parse_with_options(&mut text, None, options)).flatten() else {
        return Script::default();
    };
    let understood = !tree.root_node().has_error();
    let mut script =
        Script { steps: Vec::new(), understood, is_plain: understood && is_plain(tree.root_node(), source) };
    let mut pending = vec![(tree.root_node(), None, 0)];
    while let Some((node, group, depth)) = pending.pop() {
        let group = group.or(matches!(node.kind(), "pipeline" | "command").then(|| node.id()));
        script.steps.extend(step(node, group.unwrap_or_default(), source));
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

/// The words of a command that holds no shell syntax but spaces and simple quotes.
pub fn plain_words(source: &str) -> Option<Vec<String>> {
    let mut script = Some(parse(source, Budget::start())).filter(|script| script.is_plain)?;
    match script.steps.pop()? {
        Step::Command { words, .. } => Some(words),
        _ => None,
    }
}

/// The parser misses some syntax inside words, so the characters are checked too.
fn is_plain(root: Node, source: &str) -> bool {
    let is_literal = |c: char| c.is_alphanumeric() || " -_./:=,+@%'\"".contains(c);
    let Some(command) = root.child(0).filter(|first| first.kind() == "command") else { return false };
    // Anything that is no word, such as `NAME=value` in front, shows as a gap.
    let parts = parts(command);
    let starts = parts.iter().map(Node::start_byte).chain([source.len()]);
    let ends = [0].into_iter().chain(parts.iter().map(Node::end_byte));
    let is_space = |(index, (end, start)): (usize, (usize, usize))| {
        source[end..start].bytes().all(|byte| byte == b' ') && (end < start || index == 0 || index == parts.len())
    };
    source.chars().all(is_literal) && ends.zip(starts).enumerate().all(is_space)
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

/// A word with its quotes removed, and `$HOME` as `~`.
fn word(node: Node, source: &str) -> String {
    let raw = &source[node.byte_range()];
    let unquoted = shlex::split(raw).map_or_else(|| raw.to_owned(), |parts| parts.join(" "));
    let below_home = ["$HOME", "${HOME}"].iter().find_map(|home| unquoted.strip_prefix(home));
    below_home.map_or_else(|| unquoted.clone(), |rest| format!("~{rest}"))
}
