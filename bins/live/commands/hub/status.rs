//! `live hub status`.

use std::time::{Duration, Instant};

use anyhow::Result;
use live_link::Membership;
use live_link::membership::Status;
use live_model::hub::Allow;
use live_model::text;
use live_os::home::Home;
use live_session::server;
use serde_json::json;

use crate::output;

const LINK_TIMEOUT: Duration = Duration::from_secs(20);
const POLL_PAUSE: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn meaning(allow: Allow) -> &'static str {
    match allow {
        Allow::Watch => "the hub can only show this machine's sessions",
        Allow::Answer => {
            "the hub can answer requests, send messages and interrupt, which is enough to have commands run as you"
        }
        Allow::All => {
            "the hub can also type in terminals, read files, start sessions, undo, and change rules and levels"
        }
    }
}

/// Starts the server if need be, and waits until it has tried the link under these settings.
pub fn current(home: &Home, membership: &Membership) -> Result<Status> {
    // What a dead server reported no longer holds.
    if server::running(home).is_none() {
        Status::default().save(home, membership)?;
    }
    server::ensure(home)?;
    let started = Instant::now();
    loop {
        let status = Status::load(home, membership).unwrap_or_default();
        if status != Status::default() || started.elapsed() > LINK_TIMEOUT {
            return Ok(status);
        }
        std::thread::sleep(POLL_PAUSE);
    }
}

pub fn run(home: &Home, args: Args) -> Result<()> {
    let Some(membership) = Membership::load(home)? else {
        return if args.json {
            output::json(&json!({ "joined": false }))
        } else {
            output::styled("This machine has joined no hub.\n")
        };
    };
    let Status { online, caught_up, problem } = current(home, &membership)?;
    let Membership { hub, member, machine, machine_id, allow, excluded, since, .. } = membership;
    if args.json {
        return output::json(&json!({
            "joined": true, "url": hub.url, "member": member, "machine": machine, "machine_id": machine_id, "allow": allow,
            "excluded": excluded, "since": since, "online": online, "caught_up": caught_up, "problem": problem,
        }));
    }
    let link = if !online {
        "offline"
    } else if caught_up {
        "online"
    } else {
        "online, and catching up"
    };
    let mut lines = vec![("Hub", hub.url), ("Member", member), ("Machine", machine), ("Link", link.into())];
    lines.extend(problem.map(|problem| ("Problem", problem)));
    lines.push(("Allows", format!("{allow}: {}", meaning(allow))));
    lines.extend(excluded.iter().map(|folder| ("Left out", output::path(folder))));
    lines.extend(since.map(|_| ("Left out", "sessions that had ended before it joined".into())));
    lines.iter().try_for_each(|(name, value)| output::styled(&format!("{name:10}{}\n", text::visible(value))))
}
