//! agy's command line.

use crate::Launch;
use crate::command_line::{Grammar, Parser};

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
