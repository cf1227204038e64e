//! `live completions`, and the man pages of `live` and its commands.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap_complete::Shell;

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(live completions bash)
  live completions zsh > ~/.zfunc/_live
  live completions fish > ~/.config/fish/completions/live.fish")]
pub struct Completions {
    shell: Shell,
}

#[derive(clap::Args)]
pub struct ManPages {
    folder: PathBuf,
}

pub fn completions(Completions { shell }: Completions, all: clap::Command) -> Result<()> {
    // Rebuild the command, because the generator would offer hidden commands too.
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command = clap::Command::new("live").version(env!("CARGO_PKG_VERSION"));
    command = command.args(all.get_arguments()).subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "live", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}

pub fn man_pages(ManPages { folder }: ManPages, all: clap::Command) -> Result<()> {
    let mut command = all.disable_help_subcommand(true);
    command.build();
    write_pages(&command, &folder).with_context(|| format!("cannot write to {}", folder.display()))
}

fn write_pages(command: &clap::Command, folder: &std::path::Path) -> Result<()> {
    // The generator would run the examples together into one paragraph.
    let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let man = clap_mangen::Man::new(command.clone().after_help(None).override_usage(None));
    let man = man.source(concat!("live ", env!("CARGO_PKG_VERSION")));
    let mut page = Vec::new();
    man.render(&mut page)?;
    if !examples.is_empty() {
        writeln!(page, ".SH EXAMPLES\n.nf")?;
        for line in examples.lines().filter(|line| !line.starts_with("Example")) {
            let line = line.replace('\\', r"\e").replace('-', r"\-").replace('\'', r"\(aq");
            writeln!(page, r"\&{}", line.strip_prefix("  ").unwrap_or(&line))?;
        }
    }
    std::fs::write(folder.join(man.get_filename()), page)?;
    command.get_subcommands().filter(|inner| !inner.is_hide_set()).try_for_each(|inner| write_pages(inner, folder))
}
