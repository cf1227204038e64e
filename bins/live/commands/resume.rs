//! `live resume`.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use live_agents::headless::EFFORT;
use live_agents::{Agent, Support};
use live_model::text;
use live_os::config::Config;
use live_os::{accounts, program};
use live_store::start::Choices;
use live_store::{CONVERSATION, Refusal, Session, State, Store};

use crate::launch::{self, Options, Resume};

/// Carry on a session, or a conversation begun without live
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  live resume 9c41\n  live resume --headless 9c41\n  live resume 9c41 -- --add-dir ../docs"
)]
pub struct Args {
    /// The session, a unique prefix of its id, or the id of a conversation in the agent. By default, this project's newest
    id: Option<String>,
    /// Run with no terminal, steered from the page
    #[arg(long)]
    headless: bool,
    /// Run in the agent's own terminal, even where live can then only record the screen
    #[arg(long, conflicts_with = "headless")]
    terminal: bool,
    /// Run in the background, for `live attach` to bring here later
    #[arg(long)]
    detach: bool,
    /// Record and steer, but leave approvals to the agent
    #[arg(long)]
    no_permissions: bool,
    /// Ask only where the agent's own rules would have asked
    #[arg(long, conflicts_with = "no_permissions")]
    agent_rules: bool,
    /// Carry on at this level: ask, read or edit
    #[arg(long, value_name = "LEVEL", conflicts_with = "no_permissions")]
    trust: Option<live_model::trust::Trust>,
    /// Carry on with this model
    #[arg(long, value_name = "M")]
    model: Option<String>,
    #[arg(long, hide = true)]
    for_server: bool,
    /// Arguments for the agent
    #[arg(last = true, value_name = "ARGS")]
    args: Vec<OsString>,
}

pub fn run(args: Args) -> Result<u8> {
    launch::run_with(args.for_server, || {
        let store = super::open_to_show()?;
        let id = match &args.id {
            Some(id) => id.clone(),
            None => crate::which::among(&store, None, "resumable", can_resume)?.id,
        };
        let mut options = match find(&store, &id) {
            Ok(session) => reopen(&store, &session, &id, &args)?,
            Err(error) if matches!(error.downcast_ref(), Some(Refusal::Unknown(_))) => {
                pick_up(&store, &id, &args)?.with_context(|| format!("no session or conversation matches {id}"))?
            }
            Err(error) => return Err(error),
        };
        options.model = args.model.or(options.model);
        options.command.extend(args.args);
        Ok(Options {
            no_permissions: args.no_permissions,
            agent_rules: args.agent_rules,
            trust: args.trust,
            detach: args.detach,
            for_server: args.for_server,
            ..options
        })
    })
}

/// Resuming a running session would end its headless agent, so that is never the default.
fn can_resume(session: &Session) -> bool {
    session.resumable && session.state == State::Ended
}

/// If the conversation already has a session, that session is resumed.
fn find(store: &Store, id: &str) -> Result<Session> {
    store.session_of_conversation(id)?.map_or_else(|| store.find_session(id), Ok)
}

fn goes_headless(agent: Option<&dyn Agent>, conversation: &str, args: &Args) -> Result<bool> {
    let support = agent.map(|agent| agent.profile().terminal.resume);
    if args.terminal {
        ensure!(
            matches!(support, Some(Support::Yes(_) | Support::Partly(_))),
            "this agent can only be resumed headless"
        );
        return Ok(false);
    }
    let prefers_terminal =
        matches!(support, Some(Support::Yes(_))) || agent.is_some_and(|agent| !agent.resumes_headless(conversation));
    Ok(args.headless || !(args.detach || std::io::stdin().is_terminal()) || !prefers_terminal)
}

/// `named` is the id that found the session. It may be that of a conversation which the session has since left.
fn reopen(store: &Store, session: &Session, named: &str, args: &Args) -> Result<Options> {
    let id = text::short_id(&session.id);
    let named = store.has_recorded_conversation(&session.id, named)?.then(|| named.to_owned());
    let conversation = named.or(store.note(&session.id, CONVERSATION)?).with_context(|| {
        format!("session {id} has no conversation to resume; `live --handoff {id} AGENT` carries its work on")
    })?;
    // The launcher makes a session's own worktree again.
    ensure!(
        Path::new(&session.cwd).is_dir() || session.worktree_status.is_some(),
        "the folder of session {id} is gone: {}",
        session.cwd
    );
    let before = Choices::of(store, &session.id)?;
    let headless = goes_headless(live_agents::named(&session.agent), &conversation, args)?;
    let resume = Resume::of_session(store, session, conversation, headless)?;
    // Terminal arguments may hold a first prompt, and terminal and headless modes take different arguments.
    let kept = if before.headless && headless { session.command.len() } else { 1 };
    if session.command.len() > kept && args.args.is_empty() {
        program::say(format_args!(
            "the agent's earlier arguments are left out; give any again after `live resume {id} --`"
        ));
    }
    let mut command = session.command.iter().take(kept).map(Into::into).collect();
    // The first run has sent it.
    live_agents::named(&session.agent).and_then(|agent| launch::take_prompt(agent, &mut command, 1));
    Ok(Options {
        command,
        headless,
        acp: headless && before.acp,
        plan: session.is_planning(),
        model: before.endpoint_model.or(session.model.clone().filter(|_| before.headless)),
        effort: store.note(&session.id, EFFORT)?.filter(|_| headless),
        account: before.account,
        resume: Some(resume),
        ..Options::default()
    })
}

/// Looks for the conversation in each agent's usual home, and in its accounts.
fn pick_up(store: &Store, id: &str, args: &Args) -> Result<Option<Options>> {
    // The id becomes part of a file's name, and an argument.
    if id.starts_with('-') || !id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
        return Ok(None);
    }
    let (home, config) = (store.home(), Config::load(store.home())?);
    for &agent in live_agents::ALL {
        let name = agent.profile().name;
        for account in [None].into_iter().chain(accounts::names(home, &config, name).into_iter().map(Some)) {
            let Some(resume) = launch::resume::import(store, agent, id, account.as_deref())? else { continue };
            ensure!(resume.cwd.is_dir(), "the folder of that conversation is gone: {}", resume.cwd.display());
            let (command, headless) = (vec![agent.profile().commands[0].into()], goes_headless(Some(agent), id, args)?);
            return Ok(Some(Options { command, headless, account, resume: Some(resume), ..Options::default() }));
        }
    }
    Ok(None)
}
