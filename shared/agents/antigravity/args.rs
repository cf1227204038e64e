//! agy's command line.

use crate::Launch;
use crate::command_line::{Grammar, Parser};
use crate::continuation::{Continuation, Wanted};
use live_capture::antigravity::conversations;
use live_os::env;

pub const GRAMMAR: Grammar =
    Grammar { with_value: "i prompt-interactive model effort mode conversation", ..Grammar::of(Parser::Go) };

/// The launcher's options as agy's flags.
pub fn options(launch: &Launch) -> Vec<String> {
    let mode = launch.plan.then(|| "plan".to_owned());
    let chosen = [
        ("--model", &launch.model),
        ("--effort", &launch.effort),
        ("--mode", &mode),
        ("--conversation", &launch.resume),
    ];
    chosen.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value.clone()?])).flatten().collect()
}

pub fn continuation(args: &[String]) -> Option<Continuation> {
    let args = GRAMMAR.parse(args);
    let flag = args.flag("conversation continue c")?;
    let wanted = match flag.name.as_str() {
        "conversation" => Wanted::Id(flag.value.clone()?),
        _ if flag.value.is_some() => return None,
        _ => Wanted::Last(conversations::last_in(&env::user_home().ok()?, &std::env::current_dir().ok()?)?),
    };
    Some(Continuation::new(wanted, flag.words.clone()))
}
