//! agy's command line.

use crate::Launch;
use crate::command_line::{Grammar, Parser};
use crate::continuation::{Continuation, Wanted};
use live_os::env;

/// From the home folder. It has a folder for each conversation.
const CONVERSATIONS: &str = ".gemini/antigravity-cli/brain";
const TRANSCRIPT: &str = ".system_generated/logs/transcript_full.jsonl";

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
    let flag = args.flag("conversation continue")?;
    let wanted = match flag.name.as_str() {
        "conversation" => Wanted::Id(flag.value.clone()?),
        _ => Wanted::Likely(newest_conversation().filter(|_| flag.value.is_none())?),
    };
    Some(Continuation::new(wanted, flag.words.clone()))
}

/// Of every folder, since agy's files do not say where a conversation took place.
fn newest_conversation() -> Option<String> {
    let folders = std::fs::read_dir(env::user_home().ok()?.join(CONVERSATIONS)).ok()?.flatten();
    let used = folders
        .filter_map(|found| Some((found.path().join(TRANSCRIPT).metadata().ok()?.modified().ok()?, found.file_name())));
    used.max()?.1.into_string().ok()
}
