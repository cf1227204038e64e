//! The command line of `live`.

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser};

use crate::commands::Command;
use crate::launch;
use crate::usage::Usage;

const EXAMPLES: &str = "Examples:
  live claude                 record, approve and steer Claude Code
  live --agent-rules claude   ask only where Claude itself would have asked
  live attach                 get back a session after Ctrl-\\ or a closed terminal
  live -- ./deploy.sh         record any command
  live -- ls -l               use -- when live has a command of that name
  live allow                  show what waits for an answer, and ask
  live open                   watch and answer in a browser

With no id, a command takes this project's session, and says which.
`live help COMMAND` explains one command, with examples.";

/// Record, approve and steer a coding agent, or any command, from anywhere.
#[derive(Parser)]
#[command(name = "live", version, args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(arg_required_else_help = true, after_help = EXAMPLES, max_term_width = 110)]
#[command(override_usage = "live [OPTIONS] [--] <CMD>...\n       live <COMMAND>")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub launch: launch::Options,
}

/// Reads the command line. Help and the version are printed here, and end the process.
pub fn parse() -> Result<Cli> {
    // The help's list of commands takes long to make, so it is left out unless there is something to print.
    let matches =
        Cli::command().try_get_matches().or_else(|_| crate::commands::help::grouped(Cli::command()).try_get_matches());
    let error = match matches.and_then(|mut matches| Cli::from_arg_matches_mut(&mut matches)) {
        Ok(cli) => return Ok(cli),
        Err(error) if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            error.exit()
        }
        Err(error) => error.to_string(),
    };
    // Of clap's paragraphs, the cause and its tip fit the one line that every error is.
    let wanted = |paragraph: &&str| !paragraph.starts_with("Usage:") && !paragraph.starts_with("For more");
    // Beside a likelier tip, the one to put `--` before the option is noise.
    let is_noise = |line: &&str| line.contains("tip: to pass") && error.matches("tip: ").count() > 1;
    let error = Vec::from_iter(error.lines().filter(|line| !is_noise(line))).join("\n");
    let parts: Vec<_> = error.split("\n\n").filter(wanted).map(|part| live_model::text::one_line(part, 300)).collect();
    Err(Usage(format!("{} (see --help)", parts.join("; ").trim_start_matches("error: "))).into())
}
