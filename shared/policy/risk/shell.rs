//! Taking a shell script apart into the simple commands that it would run.

use tree_sitter::{Node, ParseOptions, ParseState, Parser};

use super::Budget;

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
    let mut script = Script { steps: Vec::new(), understood: !tree.root_node().has_error() };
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

fn step(node: Node, group: usize, source: &str) -> Option<Step> {
    match node.kind() {
        "command" => {
            let mut cursor = node.walk();
            let parts = node
                .child_by_field_name("name")
                .into_iter()
                .chain(node.children_by_field_name("argument", &mut cursor));
            Some(Step::Command { words: parts.map(|part| word(part, source)).collect(), group })
        }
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
