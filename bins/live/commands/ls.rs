//! `live ls`

use std::io::IsTerminal;

use anyhow::Result;
use live_model::{clock, text};
use live_session::server::{self, Address};
use live_store::{Session, State};

use crate::render::{self, DIM, PLAIN, YELLOW};
use crate::{output, standing};

const MAX_FOLDER_CHARS: usize = 32;
/// On a terminal the folder gets at most one part in this many, which leaves room for the title.
const FOLDER_SHARE: usize = 5;

/// List the sessions, those that run first
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  live ls | head
  live ls --json | jq -r 'select(.state == "blocked").title'"#)]
pub struct Args {
    /// Print one JSON object for each session, newest first
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let store = super::open_to_show()?;
    let mut sessions = store.all_sessions()?;
    if args.json {
        return sessions.iter().try_for_each(output::json);
    }
    if sessions.is_empty() {
        output::say_none("no sessions yet; start one in your project, as in `live claude`");
    }
    sort(&mut sessions);
    let room =
        output::columns().map_or(MAX_FOLDER_CHARS, |columns| (columns / FOLDER_SHARE).clamp(8, MAX_FOLDER_CHARS));
    let now = clock::now();
    let rows = sessions.into_iter().map(|session| {
        let ((style, state), marks) = (standing::label(&session), marks(&session).join(", "));
        let cells = [
            (YELLOW, text::short_id(&session.id).into()),
            (style, state.into()),
            (PLAIN, text::one_line(&session.agent, room.min(16))),
            (DIM, format!("{} ago", render::span(now - session.updated_at))),
            (DIM, last_part(&output::folder(session.worktree.as_ref().map_or(&session.cwd, |tree| &tree.main)), room)),
            (PLAIN, session.title),
        ];
        (cells, marks)
    });
    output::listing(["ID", "STATE", "AGENT", "ACTIVE", "FOLDER", "TITLE"], rows)?;
    if let Some(server) = server::running(store.home()).filter(|_| std::io::stdout().is_terminal()) {
        live_os::program::say(Address::widest(store.home(), &server).page(None));
    }
    Ok(())
}

/// Running sessions come first, each project's together, starting with any that needs a person. Otherwise newest first.
fn sort(sessions: &mut [Session]) {
    sessions.sort_by_key(|session| (session.state == State::Ended, !standing::needs_person(session)));
    let running = sessions.partition_point(|session| session.state != State::Ended);
    let projects: Vec<_> =
        sessions[..running].iter().map(|session| session.main_project().map(str::to_owned)).collect();
    sessions[..running]
        .sort_by_key(|session| projects.iter().position(|project| project.as_deref() == session.main_project()));
}

/// What only some sessions have. A column for each would leave no room for the title.
fn marks(session: &Session) -> Vec<String> {
    let is_running = session.state != State::Ended;
    let marks = [
        session.detached.then(|| "detached".into()),
        session
            .branch
            .as_ref()
            .filter(|_| is_running || session.worktree.is_some())
            .map(|name| format!("branch {name}")),
        (is_running && session.gated).then(|| format!("level {}", session.trust)),
        session.exit_code.filter(|_| standing::has_failed(session)).map(|code| format!("exit code {code}")),
    ];
    marks.into_iter().flatten().collect()
}

/// Keeps the end of a long path, so that one path does not widen every row.
fn last_part(folder: &str, room: usize) -> String {
    let count = folder.chars().count();
    if count <= room {
        return folder.into();
    }
    let end: String = folder.chars().skip(count + 1 - room).collect();
    format!("…{}", end.find('/').map_or(&*end, |whole_names| &end[whole_names..]))
}
