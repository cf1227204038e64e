//! `live completions`. The scripts for bash, zsh and fish ask `live` at each Tab, so they offer sessions and requests.

mod candidates;
mod values;

use std::io::Write;

use anyhow::Result;
use clap_complete::Shell;

use candidates::Completion;

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(live completions bash)
  live completions zsh > ~/.zfunc/_live
  live completions fish > ~/.config/fish/completions/live.fish")]
pub struct Args {
    shell: Shell,
}

/// The words after `live`, up to the cursor. The last is the one to complete.
#[derive(clap::Args)]
pub struct Words {
    #[arg(last = true)]
    words: Vec<std::ffi::OsString>,
}

pub fn script(Args { shell }: Args, all: clap::Command) -> Result<()> {
    let script = match shell {
        Shell::Bash => include_bytes!("live.bash").into(),
        Shell::Zsh => include_bytes!("live.zsh").into(),
        Shell::Fish => include_bytes!("live.fish").into(),
        _ => generated(shell, &all),
    };
    Ok(std::io::stdout().write_all(&script)?)
}

fn generated(shell: Shell, all: &clap::Command) -> Vec<u8> {
    // Rebuild the command, because the generator would offer hidden commands too.
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command = clap::Command::new("live").version(env!("CARGO_PKG_VERSION"));
    command = command.args(all.get_arguments()).subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "live", &mut script);
    script
}

/// Prints each candidate with a tab and its description. `:files` alone leaves the word to the shell.
pub fn complete(Words { words }: Words, mut all: clap::Command) -> Result<()> {
    all.build();
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let lines = match candidates::of(&all, &words) {
        Completion::Files => ":files\n".into(),
        Completion::Words(found) => found.iter().map(|(word, about)| format!("{word}\t{about}\n")).collect::<String>(),
    };
    Ok(std::io::stdout().write_all(lines.as_bytes())?)
}
