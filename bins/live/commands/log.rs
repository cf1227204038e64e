//! `live log`

use anyhow::Result;
use live_model::event::Event;
use live_os::doorbell::{Doorbell, HEARTBEAT};
use live_store::{State, Store};

use crate::output;
use crate::render::{LateEvents, Timeline};

/// Print a session's events
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  live log 9c41 --follow
  live log 9c41 --json | jq -r 'select(.kind == "tool_call").summary'"#)]
pub struct Args {
    /// The session, or a unique prefix of its id. By default, this project's
    id: Option<String>,
    /// Print one JSON object for each event, in the order of arrival
    #[arg(long)]
    json: bool,
    /// Go on printing new events until the session ends
    #[arg(short, long)]
    follow: bool,
    /// Show all of each tool's output, and each call that passed unasked
    #[arg(long)]
    full: bool,
}

pub fn run(args: Args) -> Result<()> {
    let store = super::open_to_show()?;
    let session = crate::which::session(&store, args.id.as_deref())?.id;
    let bell = args.follow.then(|| Doorbell::for_session(store.home(), &session)).transpose()?;
    if let Some(bell) = &bell {
        output::end_with_reader();
        bell.waker().wake_on_release(store.home().keeper_lock(&session));
    }
    let (mut timeline, mut seq) = (Timeline::new(&store.session(&session)?, args.full).fitting(output::columns()), 0);
    loop {
        // Read first, so that the events of a session that ends meanwhile are not missed.
        let ended = store.session(&session)?.state == State::Ended;
        seq = match args.json {
            true => store.each_event(&session, seq, |event| output::json(&event))?,
            false => each_in_order(&store, &session, seq, |event| output::styled(&timeline.row(&event)))?,
        };
        output::styled(&timeline.flush())?;
        let Some(bell) = bell.as_ref().filter(|_| !ended) else { return Ok(()) };
        bell.wait(HEARTBEAT);
        super::catch_up(&store);
    }
}

/// Like [`Store::each_event`], in the order in which the events happened.
pub fn each_in_order(
    store: &Store,
    session: &str,
    after: i64,
    mut each: impl FnMut(Event) -> Result<()>,
) -> Result<i64> {
    let mut late = LateEvents::default();
    store.each_event(session, after, |event| {
        late.note(&event);
        Ok(())
    })?;
    store.each_event(session, after, |event| late.place(event).into_iter().try_for_each(&mut each))
}
