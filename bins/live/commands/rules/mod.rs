//! `live rules`

mod accept;
mod import;
mod listing;

use anyhow::Result;
use live_model::pattern::{List, Pattern};
use live_model::person::Person;
use live_model::rule::Scope;
use live_os::{env, program};
use live_session::gate::guard;
use live_store::Store;

use super::trust::policies_of_project;

/// List, add, remove, accept or import rules
#[derive(clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Examples:
  live rules
  live rules add allow 'Bash(npm test *)'
  live rules add deny 'Read(./secrets/**)' --everywhere
  live rules rm 51be
  live rules accept                 review this project's .live/policy.json
  live rules import                 take over your agents' own allowlists"
)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print one JSON object for each rule
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Allow, ask about or deny the calls that match a pattern
    Add {
        /// allow, ask or deny
        #[arg(value_name = "LIST")]
        list: List,
        /// Such as 'Bash(npm test *)', 'Read(./secrets/**)', 'WebFetch(domain:example.com)' or mcp__server__tool
        pattern: String,
        /// For this project, which is the default
        #[arg(long)]
        project: bool,
        /// For every project
        #[arg(long, conflicts_with = "project")]
        everywhere: bool,
    },
    /// Remove rules that Always or `add` has made
    #[command(alias = "remove")]
    Rm {
        /// The rule, or a unique prefix of its id
        #[arg(value_name = "RULE", required = true)]
        rules: Vec<String>,
    },
    /// Show this project's .live/policy.json, and accept what it loosens
    Accept {
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// Offer the rules that you have in Claude Code, Codex, Gemini CLI, Copilot CLI, OpenCode and Qwen Code
    Import(import::Args),
}

pub fn run(args: Args) -> Result<()> {
    let store = super::open_to_show()?;
    let Some(action) = args.action else { return listing::run(&store, args.json) };
    let name = match action {
        Action::Add { .. } => "add",
        Action::Rm { .. } => "rm",
        Action::Accept { .. } => "accept",
        Action::Import(_) => "import",
    };
    guard::require_outside_gated_session(&store, &format!("live rules {name}"))?;
    match action {
        Action::Add { list, pattern, everywhere, .. } => add(&store, list, &pattern, everywhere),
        Action::Rm { rules } => super::for_each(&rules, |rule| {
            store.write(|tx| tx.remove_rule(rule))?;
            program::say(format_args!("removed rule {rule}"));
            Ok(())
        }),
        Action::Accept { yes } => accept::run(&store, yes),
        Action::Import(args) => import::run(&store, args),
    }
}

fn add(store: &Store, list: List, pattern: &str, everywhere: bool) -> Result<()> {
    let pattern: Pattern = pattern.parse().map_err(anyhow::Error::msg)?;
    let project = if everywhere { None } else { policies_of_project(store)?.project };
    store.write(|tx| tx.add_pattern(project.as_deref(), list, pattern.clone(), &Person::owner(env::owner_name())))?;
    let scope = if everywhere { Scope::Everywhere } else { Scope::Project };
    program::say(format_args!("new rule {}: {} {pattern}", scope.extent(), list.name()));
    Ok(())
}
