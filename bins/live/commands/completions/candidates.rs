//! What can stand at the cursor, by the definition of the command line.
//!
//! clap's own engine for this is unstable, shows no descriptions in bash, and reads an agent's arguments as ours.

use clap::builder::StyledStr;
use clap::{Arg, Command, ValueHint};
use live_model::text;
use live_model::trust::Trust;

use super::values::{self, Candidate};

const MAX_ABOUT_CHARS: usize = 58;

pub enum Completion {
    Words(Vec<Candidate>),
    Files,
}

pub fn of(live: &Command, words: &[String]) -> Completion {
    let Some((typed, before)) = words.split_last() else { return Completion::Words(Vec::new()) };
    let (mut command, mut operands, mut awaited, mut options_ended) = (live, 0, None::<&Arg>, false);
    let mut may_be_command = true;
    for word in before {
        let inner = command.find_subcommand(word).filter(|_| may_be_command);
        may_be_command = inner.is_some();
        if awaited.take().is_some() {
            continue;
        } else if let Some(inner) = inner {
            command = inner;
        } else if word == "--" && !options_ended {
            options_ended = true;
        } else if word.starts_with('-') && word != "-" && !options_ended {
            awaited = find_option(command, word)
                .filter(|arg| arg.get_action().takes_values() && !arg.is_require_equals_set());
        } else if std::ptr::eq(command, live) {
            // What follows the program's name is the program's own.
            return Completion::Files;
        } else {
            operands += 1;
        }
    }
    let mut found = Vec::new();
    if let Some(option) = awaited {
        return values_of(command, option, typed);
    } else if typed.starts_with('-') && !options_ended {
        let shown = command.get_arguments().filter(|option| !option.is_hide_set());
        found.extend(shown.filter_map(|option| Some((format!("--{}", option.get_long()?), about(option.get_help())))));
    } else if may_be_command {
        let shown = command.get_subcommands().filter(|inner| !inner.is_hide_set());
        found.extend(shown.map(|inner| (inner.get_name().to_owned(), about(inner.get_about()))));
    }
    found.retain(|(word, _)| word.starts_with(typed));
    let repeated =
        || command.get_positionals().last().filter(|last| matches!(last.get_action(), clap::ArgAction::Append));
    match command.get_positionals().nth(operands).or_else(repeated).map(|operand| values_of(command, operand, typed)) {
        Some(Completion::Words(more)) => found.extend(more),
        Some(Completion::Files) if found.is_empty() => return Completion::Files,
        _ => {}
    }
    Completion::Words(found)
}

fn find_option<'a>(command: &'a Command, word: &str) -> Option<&'a Arg> {
    command.get_arguments().find(|option| match word.strip_prefix("--") {
        Some(long) => option.get_long() == Some(long),
        None => option.get_short().is_some_and(|short| word == format!("-{short}")),
    })
}

fn values_of(command: &Command, arg: &Arg, typed: &str) -> Completion {
    let starting =
        |all: Vec<Candidate>| all.into_iter().filter(|(word, _)| word.starts_with(typed)).collect::<Vec<_>>();
    let name = arg.get_value_names().and_then(<[_]>::first).map_or("", |name| name.as_str());
    Completion::Words(match name {
        "ID" | "ID|LINK" => values::sessions(command.get_name(), typed),
        "REQUEST" => starting(values::requests()),
        "LEVEL" if command.get_name() != "effort" => starting(
            Trust::ALL.map(|level| (level.name().into(), text::one_line(level.passes(), MAX_ABOUT_CHARS))).into(),
        ),
        "AGENT" => starting(values::agents(|agent| command.get_name() != "hooks" || agent.drop_in().is_some())),
        "CMD" => match starting(values::agents(values::is_installed)) {
            agents if agents.is_empty() => return Completion::Files,
            agents => agents,
        },
        _ if name == "ARGS" || arg.get_value_hint() == ValueHint::AnyPath => return Completion::Files,
        _ => {
            let possible = arg.get_possible_values().into_iter().filter(|value| !value.is_hide_set());
            starting(possible.map(|value| (value.get_name().to_owned(), about(value.get_help()))).collect())
        }
    })
}

fn about(help: Option<&StyledStr>) -> String {
    let help = help.map(ToString::to_string).unwrap_or_default();
    text::one_line(help.split(". ").next().unwrap_or_default(), MAX_ABOUT_CHARS)
}
