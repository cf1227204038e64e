//! Running an agent with no terminal: it is steered and answered from the page or the command line.

use std::ffi::OsString;

use anyhow::{Context, Result, bail};
use live_agents::headless::{Conversation, Harness, Run, Turns};
use live_agents::{Agent, Launch, acp};
use live_model::event::NewEvent;
use live_model::need::Need;
use live_model::text;
use live_model::update::Update;
use live_os::home::Home;
use live_os::{env, program};
use live_session::keeper::Keeper;
use live_store::Store;
use live_terminal::attach::{self, FromSession, FromTerminal};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::starter::Starter;
use super::{Options, Target};

/// The harness that the options, the environment or `agents.json` ask for, if any.
pub fn harness(target: &Target, options: &Options) -> Result<Option<&'static dyn Harness>> {
    let own = target.agent.headless();
    if options.acp || target.entry.as_ref().is_some_and(|entry| entry.acp) || env::flag(env::ACP) == Some(true) {
        return Ok(own.filter(|own| own.speaks_acp()).or(Some(&acp::AnyAgent)));
    }
    if options.headless && own.is_none() {
        let name = options.command[0].display();
        bail!("{name} has no headless mode that live knows; if it speaks ACP, run it with LIVE_ACP=1");
    }
    Ok(own.filter(|own| options.headless || own.wanted()))
}

/// Whether the arguments start the agent's ACP mode, which needs a session although it looks like a pass-through.
pub fn starts_acp_mode(harness: Option<&dyn Harness>, args: &[OsString]) -> bool {
    let starts_acp = |arg: &OsString| arg.to_string_lossy().ends_with("acp");
    harness.is_some_and(|harness| harness.speaks_acp()) && args.iter().any(starts_acp)
}

/// Takes the prompt out of an agent's arguments. The first `fixed` words were not typed as arguments.
pub fn take_prompt(agent: &dyn Agent, words: &mut Vec<OsString>, fixed: usize) -> Option<String> {
    let index = fixed + agent.prompt_argument(&super::lossy(words.get(fixed..)?))?;
    let prompt = words.remove(index).to_string_lossy().into_owned();
    words.pop_if(|last| last == "--");
    Some(prompt).filter(|prompt| !prompt.trim().is_empty())
}

pub fn run(
    launch: Launch,
    store: &Store,
    mut keeper: Keeper,
    conversation: Box<dyn Conversation>,
    prompt: Option<String>,
    starter: Option<Starter>,
) -> Result<u8> {
    let (kind, mut agent_code) = (conversation.kind(), None);
    let run_agent = || -> Result<()> {
        let mut signals = Signals::new([SIGINT, SIGTERM]).context("cannot watch for signals")?;
        let mut turns = Turns::new(Run::start(launch)?, conversation);
        let stopper = turns.run.peer.stopper();
        let (on_signal, on_order) = (stopper.clone(), stopper.clone());
        std::thread::spawn(move || signals.forever().for_each(|_| on_signal.stop()));
        keeper.serve(turns.driver(), move || on_order.stop())?;
        let result = turns.open().and_then(|()| {
            greet(&turns.run.launch, kind, starter.as_ref().is_some_and(|starter| starter.leaves), prompt.is_some());
            prompt.into_iter().for_each(|prompt| turns.begin_with(prompt));
            if let Some(starter) = starter {
                let (launch, stopper) = (&turns.run.launch, stopper.clone());
                let (home, session) = (launch.home.clone(), launch.session.clone());
                std::thread::spawn(move || follow_starter(&starter, &home, &session, || stopper.stop()));
            }
            turns.run_to_end()
        });
        agent_code = turns.run.peer.exit_code();
        if stopper.is_stopping() { Ok(()) } else { result }
    };
    let code = match run_agent() {
        Ok(()) => 0,
        Err(error) => {
            program::print_error(&error);
            let mut notice = NewEvent::failure(format!("live: {error:#}"));
            // Any other cause is reported as the crash that it is.
            notice.content.needs.take_if(|need| *need == Need::FailedTurn);
            let _ = store.record(keeper.session(), vec![notice.into()]);
            agent_code.filter(|code| *code != 0).unwrap_or(1)
        }
    };
    keeper.end(store, Some(code.into()));
    Ok(code)
}

/// A starter that leaves detaches the session. One that is killed ends it.
fn follow_starter(starter: &Starter, home: &Home, session: &str, stop: impl FnOnce()) {
    let mut messages = starter.link.try_clone().into_iter().flat_map(attach::messages);
    if !messages.any(|message| matches!(message, FromTerminal::Leave)) {
        return stop();
    }
    let detached = Update { detached: Some(true), ..Update::default() };
    if let Err(error) = Store::open(home).and_then(|store| store.record(session, vec![detached.into()])) {
        home.log(format_args!("cannot record that session {session} is detached: {error:#}"));
    }
    starter.tell(&FromSession::Detached);
}

fn greet(launch: &Launch, kind: &str, detached: bool, has_prompt: bool) {
    let ending = if detached { "" } else { " Ctrl-C to end." };
    program::say(format_args!("{kind} agent connected — watch, message, and approve from the session page.{ending}"));
    if launch.resume.is_none() && !has_prompt {
        program::say("send the first instruction from the session page to begin.");
    }
    let id = text::short_id(&launch.session);
    program::say(format_args!("from another terminal: live join {id}, or live send {id} TEXT"));
}
