//! `live log`

use anyhow::Result;
use live_model::event::{Body, Event};
use live_model::text;
use live_os::doorbell::{Doorbell, HEARTBEAT};
use live_store::{Page, State, Store};

use crate::output;
use crate::render::{LateEvents, Timeline, is_shown};

/// How many events before a tail are read, so that its results can name their calls.
const CONTEXT_EVENTS: usize = 200;

/// Print a session's events
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  live log --follow --tail 20
  live log 9c41 --replies --tail 1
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
    /// Start with the last N events, or replies
    #[arg(short = 'n', long, value_name = "N")]
    tail: Option<usize>,
    /// Print only what the agent said, as plain text
    #[arg(short, long, conflicts_with = "full")]
    replies: bool,
}

pub fn run(args: Args) -> Result<()> {
    let store = super::open_to_show()?;
    let session = crate::which::session(&store, args.id.as_deref())?.id;
    let bell = args.follow.then(|| Doorbell::for_session(store.home(), &session)).transpose()?;
    if let Some(bell) = &bell {
        output::end_with_reader();
        bell.waker().wake_on_release(store.home().keeper_lock(&session));
    }
    let mut timeline = Timeline::new(&store.session(&session)?, args.full).fitting(output::columns());
    let counts =
        |event: &Event| if args.replies { reply(event).is_some() } else { args.json || is_shown(&event.content.body) };
    let mut seq = args.tail.map_or(Ok(0), |count| start_of_tail(&store, &session, count, counts))?;
    for event in store.events(&session, Page::Before { seq: seq + 1, count: CONTEXT_EVENTS })? {
        timeline.skip(&event);
    }
    let mut gap = "";
    loop {
        // Read first, so that the events of a session that ends meanwhile are not missed.
        let ended = store.session(&session)?.state == State::Ended;
        seq = match (args.json, args.replies) {
            (true, _) => {
                store.each_event(&session, seq, |event| if counts(&event) { output::json(&event) } else { Ok(()) })?
            }
            (false, true) => each_in_order(&store, &session, seq, |event| match reply(&event) {
                Some(said) => {
                    let said = text::visible(said.replace("\r\n", "\n").trim_end());
                    output::styled(&format!("{}{said}\n", std::mem::replace(&mut gap, "\n")))
                }
                None => Ok(()),
            })?,
            (false, false) => each_in_order(&store, &session, seq, |event| output::styled(&timeline.row(&event)))?,
        };
        output::styled(&timeline.flush())?;
        let Some(bell) = bell.as_ref().filter(|_| !ended) else { return Ok(()) };
        bell.wait(HEARTBEAT);
        super::catch_up(&store);
    }
}

/// A subagent's replies are to the agent, not to the person.
fn reply(event: &Event) -> Option<&str> {
    match &event.content.body {
        Body::Reply { text } if event.content.subagent.is_none() => Some(text),
        _ => None,
    }
}

/// The `seq` after which `count` events that `counts` are left.
fn start_of_tail(store: &Store, session: &str, mut count: usize, counts: impl Fn(&Event) -> bool) -> Result<i64> {
    let mut first = store.session(session)?.last_seq + 1;
    while count > 0 && first > 1 {
        let page = store.events(session, Page::Before { seq: first, count: count.max(CONTEXT_EVENTS) })?;
        first = 1;
        for event in page.iter().rev() {
            (first, count) = (event.seq, count - usize::from(counts(event)));
            if count == 0 {
                break;
            }
        }
    }
    Ok(first - 1)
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
