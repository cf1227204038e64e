//! `live keep`: the keeper of a session that drop-in hooks started. It ends with the agent.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use live_os::home::Home;
use live_os::process;
use live_session::keeper::Keeper;
use live_store::{Change, Gating, NewSession, Store};
use rustix::process::Signal;

use crate::popup;

/// The agent is not our child, so we poll for its exit.
const CHECK_EVERY: Duration = Duration::from_millis(1500);

#[derive(clap::Args)]
pub struct Args {
    agent: String,
    pid: i32,
    cwd: PathBuf,
    #[arg(long)]
    gated: bool,
    #[arg(long)]
    agent_rules: bool,
}

pub fn run(Args { agent, pid, cwd, gated, agent_rules }: Args) -> Result<()> {
    let driver = live_agents::with_hooks(&agent)?.drop_in_driver();
    let store = Store::open(&Home::from_env()?)?;
    let mut keeper = Keeper::claim(&store, None)?;
    let gating = Gating::chosen(!gated && !agent_rules, agent_rules);
    keeper.begin(
        &store,
        &NewSession { title: None, command: vec![agent.clone()], agent, cwd, gating, takes_prompts: true },
    )?;
    // Gemini CLI hides secret variables from its hooks, and so from this process.
    let mut changes = live_store::secret_notes(keeper.session(), process::environment(pid));
    changes.push(Change::AgentPid(pid));
    store.write(|tx| tx.apply(keeper.session(), &changes))?;
    crate::launch::take_checkpoints(&store, &mut keeper);
    keeper.serve(driver, move || process::signal(pid, Signal::TERM))?;
    println!("{}", keeper.session());
    popup::start(store.home(), keeper.session(), popup::Host::UserTmux);
    process::wait_for_exit(pid, CHECK_EVERY);
    keeper.end(&store, None);
    Ok(())
}
