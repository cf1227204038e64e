//! `live rules`

use anyhow::Result;
use live_model::text;
use live_os::program;
use live_session::gate::guard;

use crate::output;
use crate::render::{DIM, PLAIN, YELLOW};

/// List or remove the rules that Always has made
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  live rules\n  live rules rm 51be", args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print one JSON object for each rule
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Remove rules, so that their calls are asked about again
    #[command(alias = "remove")]
    Rm {
        /// The rule, or a unique prefix of its id
        #[arg(value_name = "RULE", required = true)]
        rules: Vec<String>,
    },
}

pub fn run(args: Args) -> Result<()> {
    let store = super::open_to_show()?;
    if let Some(Action::Rm { rules }) = args.action {
        guard::require_outside_gated_session(&store, "live rules rm")?;
        return super::for_each(&rules, |rule| {
            store.write(|tx| tx.remove_rule(rule))?;
            program::say(format_args!("removed rule {rule}"));
            Ok(())
        });
    }
    let rules = store.rules()?;
    if args.json {
        return rules.iter().try_for_each(output::json);
    }
    let rows = rules.into_iter().map(|rule| {
        let scope = match (&rule.session, &rule.project) {
            (Some(session), _) => format!("session {}", text::short_id(session)),
            (None, project) => format!("project {}", output::folder(project.as_deref().unwrap_or_default())),
        };
        [(YELLOW, text::short_id(&rule.id).into()), (PLAIN, scope), (DIM, rule.by), (PLAIN, rule.label)]
    });
    output::table(["ID", "FOR", "BY", "ALLOWS"], rows)
}
