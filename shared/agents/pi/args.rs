//! Pi's command line.

use super::conversations;
use crate::Purpose;
use crate::command_line::{CommandLine, Grammar, Parser};
use crate::continuation::{self, Continuation, Wanted};
use live_model::text::is_listed;

pub const GRAMMAR: Grammar = Grammar {
    short_names: &[
        ('c', "continue"),
        ('e', "extension"),
        ('h', "help"),
        ('n', "name"),
        ('p', "print"),
        ('r', "resume"),
        ('t', "tools"),
        ('v', "version"),
    ],
    with_value: "agent-dir api-key append-system-prompt exclude-tools export extension fork mode model models name \
        prompt-template provider session session-dir session-id skill system-prompt theme thinking tools tui-mode use-theme",
    ..Grammar::of(Parser::Getopt)
};
const HOUSEKEEPING: &str = "auth config install list mcp remove uninstall update";

/// Pi's switches of several letters, such as `-nc`, read here as `--name` with a value, and so take no word.
pub fn parse(args: &[String]) -> CommandLine {
    let long = |word: &String| if word == "-xt" { "--exclude-tools".into() } else { word.clone() };
    GRAMMAR.parse(&Vec::from_iter(args.iter().map(long)))
}

pub fn purpose(args: &[String]) -> Purpose {
    let line = parse(args);
    if line.has("export help list-models version") || args.first().is_some_and(|first| is_listed(HOUSEKEEPING, first)) {
        Purpose::PassThrough
    } else if line.has("print") || line.value("mode") == Some("json") {
        Purpose::OneShot
    } else {
        Purpose::Interactive
    }
}

pub fn continuation(args: &[String]) -> Option<Continuation> {
    let line = parse(args);
    // With these, the conversation is a new one, or is kept where `live` does not look.
    let flag = line
        .flag("continue resume session session-id")
        .filter(|_| !line.has("agent-dir fork no-session session-dir"))?;
    let wanted = match (flag.name.as_str(), &flag.value) {
        ("continue", None) => Wanted::Newest,
        ("resume", None) => Wanted::Picked,
        // It also takes a path, and the start of an id.
        ("session", Some(id)) if continuation::is_uuid(id) => Wanted::Id(id.clone()),
        ("session-id", Some(id)) if conversations::is_id(id) => Wanted::Id(id.clone()),
        _ => return None,
    };
    Some(Continuation::new(wanted, flag.words.clone()))
}
