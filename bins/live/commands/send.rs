//! `live send`

use std::io::Read;

use anyhow::{Context, Result, anyhow, ensure};
use live_model::person::Person;
use live_model::text;
use live_os::env;
use live_session::gate::guard;
use live_store::{MAX_MESSAGE_BYTES, Message, Refusal};

use crate::which;

/// Send a message to a session's agent
#[derive(clap::Args)]
#[command(
    override_usage = "live send [ID] <TEXT>...",
    after_help = "Examples:
  live send 'run the tests before you commit'
  live send 9c41 run the tests before you commit
  cargo test 2>&1 | tail -n 40 | live send 9c41 -"
)]
pub struct Args {
    /// The session, or a unique prefix of its id. By default, this project's
    #[arg(required = true, allow_hyphen_values = true)]
    id: String,
    /// The message, or - to read it from stdin. After an ID, several words are joined with spaces
    #[arg(allow_hyphen_values = true)]
    text: Vec<String>,
}

pub fn run(Args { id, text }: Args) -> Result<()> {
    let store = super::open()?;
    // The first of several words is always the id, so that a mistyped id never sends to another session.
    let (session, text) = match &text[..] {
        [] => (which::running_before(&store, None, &id, "message")?, id),
        words => (store.find_session(&id).map_err(suggest_quotes)?, words.join(" ")),
    };
    let text = if text == "-" { read_stdin()? } else { text };
    // A gated agent must not speak in its owner's name.
    let by_owner = guard::require_outside_gated_session(&store, "live send").is_ok();
    let from = if by_owner { Person::owner(env::owner_name()) } else { Person::agent(env::owner_name()) };
    store.send(&session.id, Message { id: text::new_id(), from, text })
}

fn suggest_quotes(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref() {
        Some(Refusal::Unknown(_)) => anyhow!("{error}; with no id, put the message in quotes"),
        _ => error,
    }
}

fn read_stdin() -> Result<String> {
    /// A byte order mark and a last CRLF, which are not part of the message.
    const SLACK: usize = 5;
    let (mut bytes, most) = (Vec::new(), MAX_MESSAGE_BYTES + SLACK);
    std::io::stdin().take(most as u64 + 1).read_to_end(&mut bytes).context("cannot read stdin")?;
    ensure!(bytes.len() <= most, "a message holds at most {MAX_MESSAGE_BYTES} bytes; stdin has more");
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).context("stdin is not UTF-8 text")?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").trim_end_matches('\n').into())
}
