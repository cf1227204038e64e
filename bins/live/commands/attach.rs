//! `live attach`

use std::io::IsTerminal;
use std::os::unix::net::UnixStream;

use anyhow::{Context, Result, bail, ensure};
use live_model::text;
use live_os::config::Config;
use live_os::{env, lock, process, signals};
use live_session::gate::guard;
use live_store::{Session, Store};
use live_terminal::Terminal;

use crate::attach::{self, Departure, DetachKey, Link, Outcome, Role};
use crate::{launch, which};

const AFTER_HELP: &str = r#"Ctrl-\ detaches again, and the session runs on; "detach_key" in config.json sets another key.
A terminal that is attached already is detached, and told why.

Examples:
  live attach
  ssh -t devbox live attach 9c41"#;

/// Bring a running session into this terminal
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The session, or a unique prefix of its id. By default this project's, and a detached one first
    id: Option<String>,
}

pub fn run(args: Args) -> Result<u8> {
    let store = super::open_to_show()?;
    // The keyboard answers the popup, and the agent's own prompts.
    guard::require_outside_gated_session(&store, "live attach")?;
    let session = choose(&store, args.id.as_deref())?;
    let (home, key) = (store.home().clone(), DetachKey::of(&Config::load(store.home())?)?);
    let link = connect(&store, &session)?;
    drop(store);
    match attach::run(&home, link, Role::Visitor { session: session.id.clone() }, key)?.0 {
        Outcome::Left(departure) => {
            attach::explain(departure, &session.id);
            Ok(if let Departure::Signal(signal) = departure { 128 + signal as u8 } else { 0 })
        }
        Outcome::Ended(status) => {
            // The end is then in the log, for whatever the person runs next.
            lock::wait_for_release(&home.keeper_lock(&session.id));
            let store = Store::open(&home)?;
            store.session(&session.id).iter().for_each(|ended| launch::resume::say_how(&store, ended));
            launch::worktree::offer_removal(&store, &session.id);
            status.map(signals::exit_like).context("the session has ended")
        }
    }
}

fn choose(store: &Store, id: Option<&str>) -> Result<Session> {
    let fits = |session: &Session| {
        let socket = store.home().session_socket(&session.id, live_terminal::attach::SOCKET);
        which::is_running(store, session) && socket.is_ok_and(|socket| socket.exists()) && !encloses_us(session)
    };
    let (mut running, is_here) = (store.running_sessions()?, which::in_this_project());
    running.retain(fits);
    if running.iter().any(&is_here) {
        running.retain(is_here);
    }
    let any_detached = running.iter().any(|session| session.detached);
    which::among(store, id, "attachable", |session| fits(session) && (session.detached || !any_detached))
}

fn encloses_us(session: &Session) -> bool {
    env::session().as_ref() == Some(&session.id)
        || process::ancestors().any(|found| Some(found.id) == session.agent_pid)
}

fn connect(store: &Store, session: &Session) -> Result<Link> {
    let id = text::short_id(&session.id);
    if !which::is_running(store, session) {
        let reason = session.end_reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
        let next = if session.resumable {
            format!("`live resume {id}` carries it on")
        } else {
            format!("`live log {id}` shows it")
        };
        bail!("session {id} has ended{reason}; {next}");
    }
    ensure!(!session.headless, "session {id} is headless, and has no terminal; use `live join {id}`");
    ensure!(!encloses_us(session), "this is inside session {id} already");
    let on_terminal = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    ensure!(on_terminal, "live attach needs a terminal; over SSH, use `ssh -t`");
    match UnixStream::connect(store.home().session_socket(&session.id, live_terminal::attach::SOCKET)?) {
        Ok(stream) => Ok(Link::new(stream)),
        Err(_) if Terminal::of(store.home(), &session.id)?.socket.exists() => {
            bail!("session {id} belongs to the script or pipeline that started it; use `live join {id}`")
        }
        Err(_) => bail!("session {id} has no terminal that live holds, or is still starting; use `live join {id}`"),
    }
}
