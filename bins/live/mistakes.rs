//! Common mistakes in a command line that starts a session, and what was meant.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, anyhow};
use live_agents::Purpose;
use live_model::text;
use live_os::program::{self, CannotRun};

use crate::usage::Usage;

/// The least Jaro similarity for a suggestion. Clap's own 0.7 would take `aider` for `answer`.
const SIMILAR: f64 = 0.83;
/// What other tools call our commands.
const SYNONYMS: [(&str, &str); 7] = [
    ("ls", "list sessions"),
    ("log", "logs history"),
    ("info", "show inspect"),
    ("allow", "approve accept"),
    ("deny", "reject"),
    ("rm", "delete remove"),
    ("stop", "end quit"),
];

/// Refuses an option of ours after an agent's name. The agent would exit over it, and leave a session of nothing.
pub fn check_option_order(command: &[OsString], definition: fn() -> clap::Command) -> Result<()> {
    let words: Vec<String> = command.iter().map(|word| word.to_string_lossy().into()).collect();
    let Some((name, args)) = words.split_first() else { return Ok(()) };
    let agent = live_agents::for_command(Path::new(name));
    let given = Vec::from_iter(std::env::args_os().skip(1));
    let before = &given[..given.len().saturating_sub(command.len())];
    // `live -- claude --plan` is the way to reach an option that an agent gains later.
    if agent.profile().commands.is_empty()
        || !args.iter().any(|word| word.starts_with("--"))
        || before.last().is_some_and(|word| word == "--")
        || agent.purpose(args) == Purpose::PassThrough
    {
        return Ok(());
    }
    let live = definition();
    for flag in agent.grammar().parse(args).flags {
        let word = &args[flag.words.start];
        let long = word.strip_prefix("--").and_then(|rest| rest.split('=').next()).unwrap_or_default();
        let ours = live.get_arguments().find(|option| option.get_long() == Some(long) && !option.is_hide_set());
        let Some(option) = ours.filter(|_| !text::is_listed(agent.shared_options(), long)) else { continue };
        let takes_next = option.get_action().takes_values() && !option.is_require_equals_set() && !word.contains('=');
        let moved = args[flag.words.start..].iter().take(1 + usize::from(takes_next)).map(String::as_str);
        let example = shlex::try_join(moved.chain([name.as_str()]))?;
        return Err(Usage(format!("--{long} is an option of live, so it goes before `{name}`: live {example}")).into());
    }
    Ok(())
}

/// A mistyped command of ours is taken for a program. If there is none, this names what was meant.
pub fn suggest_command(error: anyhow::Error, live: &clap::Command) -> Result<u8> {
    let Some(missing @ CannotRun::NotFound(word)) = error.downcast_ref() else { return Err(error) };
    let commands = live.get_subcommands().filter(|command| !command.is_hide_set()).map(clap::Command::get_name);
    let agents = live_agents::ALL.iter().filter_map(|agent| agent.profile().commands.first().copied());
    let names: Vec<_> = commands.chain(["help"]).chain(agents).collect();
    let Some(meant) = closest(&word.to_string_lossy(), &names) else { return Err(error) };
    program::print_error(&anyhow!("{error}; did you mean `live {meant}`?"));
    Ok(missing.status())
}

fn closest<'a>(typed: &str, names: &[&'a str]) -> Option<&'a str> {
    // An agent that is not installed was not mistyped.
    if names.contains(&typed) || live_agents::named(typed).is_some() {
        return None;
    }
    let typed = typed.to_lowercase();
    if let Some((name, _)) = SYNONYMS.iter().find(|(_, others)| text::is_listed(others, &typed)) {
        return Some(name);
    }
    // Jaro misses a swap in a short word, such as `lgo`.
    let is_one_slip = |name: &str| strsim::osa_distance(&typed, name) <= 1;
    let scored = names.iter().map(|name| (strsim::jaro(&typed, name) + f64::from(is_one_slip(name)), *name));
    scored.max_by(|one, other| one.0.total_cmp(&other.0)).filter(|(score, _)| *score >= SIMILAR).map(|(_, name)| name)
}
