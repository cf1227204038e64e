//! `live trust`

use anyhow::{Context, Result};
use live_model::person::Person;
use live_model::rule::Scope;
use live_model::text;
use live_model::trust::{Levels, Source, Trust};
use live_os::paths::Project;
use live_os::{env, program};
use live_session::gate::guard;
use live_store::{Policies, Store};

use crate::output;
use crate::render::{BOLD, DIM, paint};

/// Show or set how much passes without a question
#[derive(clap::Args)]
#[command(after_help = "Levels:
  ask    only what a rule covers passes (the default)
  read   also what is proven to only read inside the project
  edit   also proven edits inside the project

Examples:
  live trust                       the level here, and where it comes from
  live trust edit                  for this project
  live trust read --everywhere
  live trust ask --session 9c41")]
pub struct Args {
    /// ask, read or edit
    level: Option<Trust>,
    /// For this session
    #[arg(long, value_name = "ID", group = "scope")]
    session: Option<String>,
    /// For this project, which is the default
    #[arg(long, group = "scope")]
    project: bool,
    /// For every project that has no level of its own
    #[arg(long, group = "scope")]
    everywhere: bool,
    /// Forget the level of this project or of everywhere
    #[arg(long, conflicts_with_all = ["level", "session"])]
    unset: bool,
    /// Print the levels as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let store = super::open_to_show()?;
    let changes = args.level.is_some() || args.unset;
    if changes {
        guard::require_outside_gated_session(&store, "live trust LEVEL")?;
    }
    // Inside a session, "here" is that session.
    let inside =
        env::session().filter(|id| !changes && !args.project && !args.everywhere && store.running_session(id).is_ok());
    if let Some(id) = args.session.clone().or(inside) {
        let id = store.find_session(&id)?.id;
        if let Some(level) = args.level {
            store.set_session_trust(&id, level, Scope::Session, &Person::owner(env::owner_name()))?;
        }
        return show(&store.in_force(&store.session(&id)?)?.1, args.json);
    }
    let read = || match args.everywhere {
        true => store.policies(None, None),
        false if changes || args.project => policies_of_project(&store),
        false => policies_here(&store),
    };
    if changes {
        let policies = read()?;
        store.set_standing_trust(&policies, args.level)?;
        name_exceptions(&store, &policies)?;
    }
    show(&store.levels(&read()?, None)?, args.json)
}

/// The policies of the current folder.
pub fn policies_here(store: &Store) -> Result<Policies> {
    let project = Project::of(&std::env::current_dir().context("cannot read the current folder")?);
    let (main, root) =
        project.as_ref().map(|found| (found.main().to_string_lossy(), found.root.to_string_lossy())).unzip();
    store.policies(main.as_deref(), root.as_deref())
}

/// The same, for a command that needs a project.
pub fn policies_of_project(store: &Store) -> Result<Policies> {
    let policies = Some(policies_here(store)?).filter(|policies| policies.project.is_some());
    policies.context("this folder is not in a project; go to one, or use --everywhere")
}

/// Names the running sessions that the change does not reach.
fn name_exceptions(store: &Store, changed: &Policies) -> Result<()> {
    let wanted = store.levels(&store.policies(changed.project.as_deref(), None)?, None)?.trust;
    for session in store.running_sessions()? {
        let is_meant = changed.project.is_none() || changed.project.as_deref() == session.main_project();
        if is_meant && session.trust != wanted {
            let (id, source) = (text::short_id(&session.id), store.in_force(&session)?.1.source);
            program::say(format_args!("session {id} stays at {}, which is {}", session.trust, source.describe()));
        }
    }
    Ok(())
}

fn show(levels: &Levels, json: bool) -> Result<()> {
    levels.problem.iter().for_each(program::say);
    if json {
        return output::json(levels);
    }
    let Levels { trust, source, .. } = *levels;
    let detail = paint(DIM, &format!("({}; passes {})", source.describe(), trust.passes()));
    output::styled(&format!("{}  {detail}\n", paint(BOLD, trust.name())))?;
    if source == Source::Default {
        program::say("`live trust read` or `live trust edit` asks less in this project");
    }
    Ok(())
}
