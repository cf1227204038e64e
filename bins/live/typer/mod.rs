//! `live-typer`: types stdin, or a session's messages, into a session's terminal or a tmux pane.

mod pane;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::Parser;
use live_model::person::Person;
use live_os::doorbell::{Doorbell, HEARTBEAT};
use live_os::home::Home;
use live_os::lock::Lock;
use live_os::{env, lines, program};
use live_session::gate::guard;
use live_session::keeper::{Hold, HoldRecorder};
use live_store::{Message, Store};
use live_terminal::tmux::Tmux;
use live_terminal::typing::{self, Keyboard, Obstacle, Prompt, Typist};
use live_terminal::{Screen, Terminal};

const POLL: Duration = Duration::from_millis(150);
const EXAMPLES: &str = "Examples:
  echo 'run the tests' | live-typer --session 9c41      type into a session's terminal
  tail -f alerts.log | live-typer --tmux %3 --from ci   type each line into a tmux pane
  live-typer --session 9c41 --messages --tmux work:1    deliver a session's messages to a pane
  echo 'make test' | live-typer --tmux %3 --verbatim    your own command, with no name in front";

/// Type each line of stdin, or each message of a session, into a terminal.
///
/// It waits for an idle, empty prompt, puts the sender's name in front, and sends no control keys.
#[derive(Parser)]
#[command(name = "live-typer", version, after_help = EXAMPLES)]
struct Options {
    /// The session [default: LIVE_SESSION]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Type into this tmux pane, not the session's terminal
    #[arg(long, value_name = "PANE")]
    tmux: Option<String>,
    /// The socket of that tmux server
    #[arg(long, value_name = "PATH", requires = "tmux")]
    tmux_socket: Option<PathBuf>,
    /// Type the session's messages until it ends, not stdin
    #[arg(long, conflicts_with_all = ["from", "verbatim"])]
    messages: bool,
    /// The name in front of each line [default: yours]
    #[arg(long, value_name = "NAME")]
    from: Option<String>,
    /// Put no name in front, so that a line can be a command
    #[arg(long, conflicts_with = "from")]
    verbatim: bool,
}

pub fn main() -> ExitCode {
    program::exit(run(&Options::parse()).map(|()| 0))
}

fn run(options: &Options) -> Result<()> {
    let store = Store::open(&Home::from_env()?)?;
    guard::require_outside_gated_session(&store, "live-typer")?;
    let session = || -> Result<String> {
        let named = options.session.clone().or_else(env::session);
        let named = named.context("name a session with --session ID, or a pane with --tmux PANE")?;
        Ok(store.running_session(&store.find_session(&named)?.id)?.id)
    };
    let keyboard: Box<dyn Keyboard> = match &options.tmux {
        Some(target) => Box::new(pane::Pane::find(Tmux { socket: options.tmux_socket.clone() }, target)?),
        None => Box::new(Terminal::of(store.home(), &session()?)?),
    };
    if options.messages { type_messages(&store, &session()?, &*keyboard) } else { type_stdin(options, &*keyboard) }
}

fn type_stdin(options: &Options, keyboard: &dyn Keyboard) -> Result<()> {
    let (mut typist, from) = (Typist::default(), options.from.clone().unwrap_or_else(env::owner_name));
    while let Some(line) = lines::read_line(&mut std::io::stdin().lock())? {
        let text = typing::one_line(&String::from_utf8_lossy(&line));
        if text.is_empty() {
            continue;
        }
        let text = if options.verbatim {
            text
        } else {
            typing::escape_mentions(&Message { id: String::new(), from: Person::owner(&from), text }.signed())
        };
        loop {
            match free_prompt(&mut typist, keyboard, options.verbatim)? {
                Ok(seen) if typist.send(keyboard, &seen, &text)? => break,
                _ => std::thread::sleep(POLL),
            }
        }
    }
    Ok(())
}

fn type_messages(store: &Store, session: &str, keyboard: &dyn Keyboard) -> Result<()> {
    let taken = Lock::take(&store.home().typer_lock(session), POLL)?;
    let _ours = taken.context("another live-typer delivers this session's messages")?;
    let (bell, mut typist) = (Doorbell::for_session(store.home(), session)?, Typist::default());
    bell.waker().wake_on_release(store.home().keeper_lock(session));
    let mut holds = HoldRecorder::default();
    while store.keeper_alive(session) {
        let oldest = store.queued_messages(session)?.into_iter().next();
        // While a claimed message lacks its receipt, the keeper records the hold.
        if !store.sent_messages(session)?.is_empty() {
            holds = HoldRecorder::default();
        } else if let Some(oldest) = &oldest {
            match free_prompt(&mut typist, keyboard, false)? {
                Ok(seen) => type_next_message(store, session, &mut typist, keyboard, &seen)?,
                Err(obstacle) => holds.record(store, session, &oldest.id, Hold::Terminal(obstacle))?,
            }
        }
        bell.wait(if oldest.is_some() { POLL } else { HEARTBEAT });
    }
    Ok(())
}

fn type_next_message(
    store: &Store,
    session: &str,
    typist: &mut Typist,
    keyboard: &dyn Keyboard,
    seen: &Screen,
) -> Result<()> {
    let Some(message) = store.claim_messages(session, 1)?.pop() else { return Ok(()) };
    match typist.send(keyboard, seen, &typing::escape_mentions(&message.signed())) {
        Ok(true) => store.record(session, vec![message.delivered().into()]),
        Ok(false) => store.requeue_message(session, &message.id),
        Err(error) => store.record(session, vec![message.failed(&format!("{error:#}")).into()]),
    }
}

/// The screen, if it shows a prompt to type into, or else what is in the way.
fn free_prompt(
    typist: &mut Typist,
    keyboard: &dyn Keyboard,
    commands_allowed: bool,
) -> Result<Result<Screen, Obstacle>> {
    match typist.prompt(keyboard)? {
        Prompt::Empty(screen) => Ok(Ok(screen)),
        Prompt::Shell(screen) if commands_allowed => Ok(Ok(screen)),
        Prompt::Shell(_) => bail!("that is a shell's prompt, which would run a message; --verbatim types commands"),
        Prompt::Busy(obstacle) => Ok(Err(obstacle)),
        Prompt::Missing => bail!("the command does not read a terminal"),
    }
}
