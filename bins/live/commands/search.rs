//! `live search`

use std::io::IsTerminal;

use anyhow::Result;
use live_model::text;
use live_store::{Hit, Session};
use serde::Serialize;

use crate::meter::Meter;
use crate::output;
use crate::render::{self, BOLD, DIM, PLAIN, YELLOW, paint};

/// Find sessions by what they hold
///
/// A session matches if its title, or one of its events, holds every word, in any case. A word may be part of a
/// longer one. Quotes, stars and the like are plain text.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  live search connection refused\n  live search -- --force")]
pub struct Args {
    /// The words to look for
    #[arg(required = true)]
    text: Vec<String>,
    /// Print one JSON object for each session, with the match's `seq` and `excerpt`
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Found<'a> {
    #[serde(flatten)]
    session: &'a Session,
    #[serde(flatten)]
    hit: Hit,
}

pub fn run(args: Args) -> Result<()> {
    let store = super::open_to_show()?;
    let search = store.search(&args.text.join(" "))?;
    let (sessions, mut meter) = (store.all_sessions()?, Meter::start());
    let (mut done, total) = (0, sessions.iter().map(|session| session.last_seq as u64).sum());
    // With a pipe, the meter's line could be mixed with what the next program prints.
    let shows_progress = std::io::stdout().is_terminal();
    search.each(&sessions, &mut |session, hit| {
        if let Some(hit) = hit {
            meter.clear();
            if args.json { output::json(&Found { session, hit }) } else { show(session, &hit) }?;
        }
        done += session.last_seq as u64;
        if shows_progress {
            meter.show("searching", done, total);
        }
        Ok(true)
    })
}

fn show(session: &Session, hit: &Hit) -> Result<()> {
    let (id, title) = (paint(YELLOW, text::short_id(&session.id)), paint(BOLD, &session.title));
    let day = render::local_time(session.started_at, "%Y-%m-%d");
    let place = paint(DIM, &format!("{} · {} · {day}", session.agent, output::folder(&session.cwd)));
    let margin = " ".repeat(10);
    output::styled(&output::prefix_lines("", &margin, &format!("{id}  {title}  {place}")))?;
    output::styled(&output::prefix_lines(&margin, &margin, &paint(PLAIN, &hit.excerpt)))
}
