//! `live info`

use anyhow::Result;
use live_model::text;
use live_session::server::{self, Address, Server};
use live_store::{CONVERSATION, Gating};

use crate::output;
use crate::render::{self, DIM, paint};

/// Show what is known about one session
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  live info 9c41\n  live info 9c41 --json | jq .output_tokens")]
pub struct Args {
    /// The session, or a unique prefix of its id. By default, this project's
    id: Option<String>,
    /// Print it as one JSON object, as `live ls --json` does
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let store = super::open_to_show()?;
    let session = crate::which::session(&store, args.id.as_deref())?;
    if args.json {
        return output::json(&session);
    }
    let date = |at| render::local_time(at, "%Y-%m-%d %H:%M:%S %Z");
    let gating = match session.gating {
        Gating::Every => "every tool call waits for an answer",
        Gating::AgentRules => "only what the agent's own rules would ask",
        Gating::Off => "off",
    };
    let words = || session.command.iter().map(String::as_str);
    let tokens = format!("{} in, {} out", session.input_tokens, session.output_tokens);
    let page = |server: &Server| Address::widest(store.home(), server).page(Some(&session.id));
    let mut facts = vec![
        ("Session", Some(session.id.clone())),
        ("Title", Some(session.title.clone())),
        ("Page", server::running(store.home()).map(|server| page(&server))),
        ("State", Some(crate::standing::label(&session).1.into())),
        ("Detached", session.detached.then(|| way_back(&session))),
        ("Agent", Some(session.agent.clone())),
        ("Command", shlex::try_join(words()).ok()),
        ("Folder", Some(output::folder(&session.cwd))),
        ("Worktree of", session.worktree.as_ref().map(|worktree| output::folder(&worktree.main))),
        ("Branch", session.branch.clone().filter(|_| session.worktree.is_some())),
        ("Project", session.project.as_deref().filter(|project| *project != session.cwd).map(output::folder)),
        ("Approvals", Some(gating.into())),
        (
            "Trust",
            (session.wired_gating != Gating::Off)
                .then(|| format!("{}: passes {}", session.trust, session.trust.passes())),
        ),
        ("Calls", session.counts()),
        ("Mode", session.permission_mode.clone()),
        ("Model", session.model.clone()),
        ("Conversation", store.note(&session.id, CONVERSATION)?),
        ("Started", Some(date(session.started_at))),
        ("Ended", session.ended_at.map(date)),
        ("Reason", session.end_reason.clone()),
        (
            "Exit code",
            session.exit_code.map(|code| if session.stopped { format!("{code} (stopped)") } else { code.to_string() }),
        ),
        ("Events", Some(session.last_seq.to_string())),
        ("Tokens", (session.input_tokens != 0 || session.output_tokens != 0).then_some(tokens)),
    ];
    facts.extend(render::progress::meter(&session).into_iter().map(|(name, value)| (name, Some(value))));
    facts.push(("Tasks", render::progress::tasks(&session.tasks)));
    for event in store.open_requests_of(&session.id)? {
        let body = &event.content.body;
        facts.push((
            "Waiting",
            body.request().map(|(id, _)| [text::short_id(id), &render::headline(&session, body)].join(" ")),
        ));
    }
    for message in store.queued_messages(&session.id)? {
        facts.push(("Queued", Some(text::one_line(&message.signed(), 100))));
    }
    facts.push(("Held", live_session::keeper::hold_reason(&store, &session.id)?));
    facts.into_iter().filter_map(|(name, value)| Some((name, value?))).try_for_each(|(name, value)| {
        let margin = " ".repeat(14);
        // A link that is broken up cannot be clicked.
        let value = match name {
            "Page" => value + "\n",
            _ => output::prefix_lines(&margin, &margin, &text::visible(&value)).split_off(margin.len()),
        };
        output::styled(&format!("{}  {value}", paint(DIM, &format!("{name:12}"))))
    })
}

fn way_back(session: &live_store::Session) -> String {
    let command = if session.headless { "join" } else { "attach" };
    format!("it runs on; `live {command} {}` brings it here", text::short_id(&session.id))
}
