//! The man pages of `live` and its commands.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

#[derive(clap::Args)]
pub struct ManPages {
    folder: PathBuf,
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
