//! `live hub`: this machine's place on a hub.

mod joining;
mod people;
pub mod status;

use anyhow::{Context, Result};
use live_link::Membership;
use live_os::home::Home;
use live_session::gate::guard;

pub use joining::leave;

const EXAMPLES: &str = "Examples:
  live hub join LINK --name laptop --exclude ~/private
  live hub pair                    sign a phone or browser in, or join another machine
  live hub share 9c41 --with team --role commenter
  live hub allow watch
  live hub leave";

/// Join a hub: one inbox for many machines, and for a team
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Join this machine to the hub that made the link
    Join(joining::Join),
    /// Show the hub, what it may do, and whether the link is up
    Status(status::Args),
    /// Change what the hub may do to this machine
    Allow(joining::Allowing),
    /// Send no sessions from a folder, and delete the hub's copies of them
    Exclude(joining::Folder),
    /// Send a folder's sessions again
    Include(joining::Folder),
    /// Leave the hub, which deletes its copies of this machine's sessions
    Leave,
    /// Print a link, and its QR code, that signs a device in or joins another machine as you
    Pair(people::Pair),
    /// Print a token for the hub's HTTP API
    Token(people::Token),
    /// Share a session with a member, the team or a guest, or list who has it
    Share(people::Share),
    /// Print the hub's audit log as JSON Lines: your entries, or for an admin all
    Audit,
}

pub fn run(args: Args) -> Result<()> {
    let store = super::open()?;
    if !matches!(args.command, Command::Status(_)) {
        guard::require_outside_gated_session(&store, "`live hub`")?;
    }
    let home = store.home();
    match args.command {
        Command::Join(args) => joining::join(&store, args),
        Command::Status(args) => status::run(home, args),
        Command::Allow(args) => joining::allow(home, membership(home)?, args),
        Command::Exclude(args) => joining::exclude(&store, membership(home)?, args),
        Command::Include(args) => joining::include(&store, membership(home)?, args),
        Command::Leave => leave(home, &membership(home)?).map(live_os::program::say),
        Command::Pair(args) => people::pair(&membership(home)?, args),
        Command::Token(args) => people::token(&membership(home)?, args),
        Command::Share(args) => people::share(&store, &membership(home)?, args),
        Command::Audit => people::audit(&membership(home)?),
    }
}

fn membership(home: &Home) -> Result<Membership> {
    Membership::load(home)?.context("this machine has joined no hub; see `live hub join --help`")
}
