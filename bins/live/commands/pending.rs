//! `live pending`

use std::collections::HashSet;

use anyhow::Result;
use live_model::event::{Body, Event};
use live_model::{clock, text};
use live_os::doorbell::{Doorbell, HEARTBEAT};
use live_store::Store;

use crate::render::{self, BOLD, DIM, YELLOW, paint};
use crate::{output, typed};

/// Show the open requests, questions and plans of all sessions
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  live pending --follow
  live pending --json --follow |
    jq --unbuffered -r 'select(.high_risk).request' | xargs -n1 live deny"#)]
pub struct Args {
    /// Print each request's event as one JSON object
    #[arg(long)]
    json: bool,
    /// Go on printing each new request, once
    #[arg(short, long)]
    follow: bool,
}

pub fn run(args: Args) -> Result<()> {
    let store = super::open()?;
    let bell = args.follow.then(|| Doorbell::for_all(store.home())).transpose()?;
    if args.follow {
        output::end_with_reader();
    }
    let mut printed = HashSet::new();
    loop {
        // Requests are never spooled, so they need not wait for a backlog to be imported.
        super::reap(&store);
        let open = store.open_requests()?;
        if open.is_empty() && !args.json && !args.follow {
            output::say_none("no request is waiting");
        }
        let key = |event: &Event| (event.session.clone(), event.seq);
        for event in open.iter().filter(|event| !printed.contains(&key(event))) {
            if args.json { output::json(event) } else { output::styled(&describe(&store, event, true)?) }?;
        }
        printed = open.iter().map(key).collect();
        let Some(bell) = &bell else { return Ok(()) };
        bell.wait(HEARTBEAT);
    }
}

/// A request in full, and if `with_commands` the ways to answer it.
pub fn describe(store: &Store, event: &Event, with_commands: bool) -> Result<String> {
    let body = &event.content.body;
    let Some((request, _)) = body.request() else { return Ok(String::new()) };
    let (id, session) = (text::short_id(request), store.session(&event.session)?);
    let mut place = vec![format!("{} ({})", text::one_line(&session.title, 50), text::short_id(&session.id))];
    place.extend(render::subagent_name(&event.content).map(|name| format!("subagent {name}")));
    place.push(output::folder(session.project.as_ref().unwrap_or(&session.cwd)));
    let (what, answers) = match body {
        Body::PermissionRequest(asked) => {
            place.push(format!("{} left", render::span(asked.expires_at - clock::now())));
            let labels = asked.offers.iter().map(|offer| render::rule_label(&session, &offer.label));
            let offers = labels.enumerate().map(|(index, label)| match index {
                0 => format!("\nlive always {id}            for {label}"),
                _ => format!("\nlive always {id} --offer {}  for {label}", index + 1),
            });
            let scope = (!asked.offers.is_empty())
                .then(|| "\nA rule lasts for this session, unless you add --project or --everywhere.".to_owned());
            let level = asked.level.map(|level| {
                format!("\nlive trust {level} --session {}  passes {}", text::short_id(&session.id), level.passes())
            });
            (
                render::title(&session, body),
                format!(
                    "live allow {id}, or live deny {id} [REASON]{}",
                    offers.chain(scope).chain(level).collect::<String>()
                ),
            )
        }
        Body::Question { questions, .. } => {
            let form = |question| if typed::is_numbered(question) { " NUMBER|TEXT" } else { " TEXT" };
            ("Question".into(), format!("live answer {id}{}", questions.iter().map(form).collect::<String>()))
        }
        _ => ("Plan".into(), format!("live allow {id}, or live deny {id} COMMENT")),
    };
    // The bar sets what the agent wrote apart from our own lines, which it could otherwise imitate.
    let bar = paint(YELLOW, "  │ ");
    let shown = output::prefix_lines(&bar, &format!("{bar}↪ "), &render::request(&session, body));
    let (what, place) = (paint(BOLD, &text::one_line(&what, 80)), paint(DIM, &place.join(" · ").replace('\n', " ")));
    let head = output::prefix_lines("", "    ", &format!("{}  {what}  {place}", paint(YELLOW.bold(), id)));
    let commands = output::prefix_lines("  ", "      ", &paint(DIM, &answers)) + "\n";
    Ok(format!("{head}{shown}{}", if with_commands { &commands } else { "" }))
}
