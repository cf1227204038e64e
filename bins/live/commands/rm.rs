//! `live rm`

use anyhow::Result;
use jiff::{Span, Timestamp, tz::TimeZone};
use live_model::clock::Millis;
use live_os::program;
use live_session::gate::guard;
use live_store::Stage;

use crate::meter::Meter;

/// Delete ended sessions, with all that was kept of them
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  live rm 9c41 07de\n  live rm --older-than 30d")]
pub struct Args {
    /// The session, or a unique prefix of its id
    #[arg(value_name = "ID", required_unless_present = "older_than")]
    ids: Vec<String>,
    /// Delete every session that ended longer ago than this, such as 12h, 30d, 2w or 6mo
    #[arg(long, value_name = "AGE", conflicts_with = "ids", value_parser = moment_before)]
    older_than: Option<Millis>,
}

pub fn run(Args { ids, older_than }: Args) -> Result<()> {
    let store = super::open_to_show()?;
    guard::require_outside_gated_session(&store, "live rm")?;
    let sessions = match older_than {
        Some(moment) => store.sessions_ended_before(moment)?,
        None => ids.iter().map(|id| store.find_session(id)).collect::<Result<_>>()?,
    };
    let mut ids: Vec<String> = sessions.into_iter().map(|session| session.id).collect();
    ids.sort();
    ids.dedup();
    let mut meter = Meter::start();
    let deleted = store.delete_sessions(&ids, &mut |stage, done, total| meter.show(label(stage), done, total));
    deleted.and(live_checkpoints::free_deleted(&store))?;
    drop(meter);
    program::say(format_args!("deleted {} session{}", ids.len(), if ids.len() == 1 { "" } else { "s" }));
    Ok(())
}

fn label(stage: Stage) -> &'static str {
    match stage {
        Stage::Erasing => "erasing",
        Stage::ErasingOldIndex => "erasing the search index of an earlier version",
        Stage::Shrinking => "giving the space back",
    }
}

fn moment_before(age: &str) -> Result<Millis, &'static str> {
    // `m` is ambiguous: read as minutes, it would delete nearly everything for someone who meant months.
    if age.strip_suffix(['m', 'M']).is_some_and(|number| number.trim().parse::<f64>().is_ok()) {
        return Err("write min for minutes, or mo for months");
    }
    let span = age.parse::<Span>().ok().filter(|span| !span.is_negative());
    let moment = span.and_then(|span| Timestamp::now().to_zoned_datetime(TimeZone::UTC).checked_sub(span).ok());
    moment.map(|moment| moment.timestamp().as_millisecond()).ok_or("give a number and a unit, such as 12h, 30d or 6mo")
}
