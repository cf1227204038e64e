//! OpenCode's command line.

use crate::command_line::{Grammar, Parser};
use crate::{Launch, Purpose};
use live_model::text::is_listed;

pub const GRAMMAR: Grammar = Grammar {
    short_names: &[('c', "continue"), ('h', "help"), ('m', "model"), ('s', "session"), ('v', "version")],
    with_value: "agent attach command dir format hostname loglevel model port prompt session title variant",
    ..Grammar::of(Parser::Yargs)
};
const HOUSEKEEPING: &str =
    "agent auth completion db debug export import mcp models plugin providers session stats uninstall upgrade";

pub fn purpose(args: &[String]) -> Purpose {
    let line = GRAMMAR.parse(args);
    match line.leading_operands().next() {
        _ if line.has("help version") => Purpose::PassThrough,
        Some(first) if is_listed(HOUSEKEEPING, first) => Purpose::PassThrough,
        Some("run") => Purpose::OneShot,
        _ => Purpose::Interactive,
    }
}

/// Why this run would not load a plugin where its tools run, if so.
pub fn without_plugins(launch: &Launch) -> Option<&'static str> {
    let line = GRAMMAR.parse(&launch.words());
    let is_on = |value: &str| is_listed("1 true", &value.to_lowercase());
    let is_pure = line.flag("pure").is_some_and(|flag| flag.value.as_deref().is_none_or(is_on));
    if line.has("attach") || line.leading_operands().next() == Some("attach") {
        Some("an attached opencode runs its tools in another server")
    } else if is_pure || launch.var("OPENCODE_PURE").is_some_and(|value| is_on(&value.to_string_lossy())) {
        Some("with --pure, opencode does not load live's plugin")
    } else {
        None
    }
}

/// Whether it opens the full-screen terminal, which alone loads terminal plugins. The other operand is a folder.
pub fn has_full_screen(launch: &Launch) -> bool {
    let line = GRAMMAR.parse(&launch.words());
    let is_command = |first| is_listed("acp github pr run serve web", first);
    !line.has("mini") && !line.leading_operands().next().is_some_and(is_command)
}
