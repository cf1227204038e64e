//! `live emit`

use std::io::{BufRead, BufReader};

use anyhow::{Context, Result, bail, ensure};
use live_model::event::{Body, Content, NewEvent};
use live_model::{json, text};
use live_os::{checkpoint, env, lines};
use live_store::{Change, Store};

/// Lines that are ready together are stored together, up to this many bytes.
const BATCH_BYTES: usize = 256 * 1024;

/// Add the JSON Lines on stdin to the current session, as events
///
/// The kinds are prompt, reply, thinking, output, notice, tool_call, tool_result, file_diff, model, usage and
/// turn_end. A bad line is reported with its number and left out; the other lines are stored, and the status is 1.
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  echo '{"kind": "notice", "text": "deploy started"}' | live emit
  live-tail-rollout rollout.jsonl | live emit"#)]
pub struct Args {}

pub fn run(_: Args) -> Result<u8> {
    let session = env::session().context("live emit works inside a session, and LIVE_SESSION is not set")?;
    let store = super::open()?;
    let session = store.running_session(&store.find_session(&session)?.id)?.id;
    let mut input = BufReader::with_capacity(BATCH_BYTES, std::io::stdin());
    let (mut batch, mut status) = (Vec::new(), 0);
    for number in 1_u64.. {
        if !input.buffer().contains(&b'\n') {
            // The next read may block, so store the batch first.
            record(&store, &session, std::mem::take(&mut batch))?;
            if input.fill_buf().context("cannot read stdin")?.is_empty() {
                break;
            }
        }
        match lines::read_line(&mut input).map_err(Into::into).and_then(|line| parse(&line.unwrap_or_default())) {
            Ok(event) => batch.extend(event.map(Change::Event)),
            Err(error) => {
                live_os::program::print_error(&error.context(format!("line {number}")));
                status = 1;
            }
        }
    }
    Ok(status)
}

/// A script that marks its turns gets a checkpoint around each, as an agent does.
fn record(store: &Store, session: &str, batch: Vec<Change>) -> Result<()> {
    let opens_turn = |change: &Change| match change {
        Change::Event(event) if event.content.subagent.is_none() => match event.content.body {
            Body::Prompt { .. } => Some(true),
            Body::TurnEnd => Some(false),
            _ => None,
        },
        _ => None,
    };
    let marks = Vec::from_iter(batch.iter().filter_map(opens_turn));
    if marks.contains(&false) {
        checkpoint::before_turn_end(store.home(), session);
    }
    store.record(session, batch)?;
    if marks.last() == Some(&true) {
        checkpoint::before_turn(store.home(), session);
    }
    Ok(())
}

fn parse(line: &[u8]) -> Result<Option<NewEvent>> {
    let line = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line);
    if line.trim_ascii().is_empty() {
        return Ok(None);
    }
    let value = json::parse(line.trim_ascii_end())
        .map_err(|error| anyhow::anyhow!("not JSON: {}", error.to_string().replace(" line 1 column ", " column ")))?;
    let kind = value["kind"].as_str().context("an event is a JSON object with a \"kind\"")?;
    const KINDS: [&str; 13] = [
        "prompt",
        "reply",
        "thinking",
        "output",
        "notice",
        "tool_call",
        "tool_result",
        "file_diff",
        "model",
        "usage",
        "turn_end",
        "subagent_start",
        "subagent_end",
    ];
    ensure!(
        KINDS.contains(&kind),
        "cannot add a {:?} event; the kinds are {}",
        text::one_line(kind, 40),
        KINDS.join(", ")
    );
    let Content { body, before, subagent, task, .. } = serde_json::from_value(value)?;
    let event = match body {
        // Use the same keys as the recorders, so that a call has one event of each kind whoever reports it.
        Body::SubagentStart { .. } | Body::SubagentEnd { .. } if subagent.is_none() => {
            bail!("the start or end of a subagent needs its id in \"subagent\"")
        }
        Body::SubagentStart { call, name } => {
            live_model::subagent::start("", call.as_deref(), &name, &task.unwrap_or_default())
        }
        Body::ToolResult { call, text, unfinished: true, .. } => live_model::call::unfinished(&call, &text),
        Body::ToolResult { call, ok, text, .. } => live_model::call::result(&call, ok, &text),
        Body::FileDiff { call, path, diff } => live_model::call::file_diff(&call, &path, diff),
        Body::ToolCall { ref call, .. } => {
            let key = format!("call:{call}");
            NewEvent::new(body).once(key)
        }
        Body::Usage { input_tokens, output_tokens } if input_tokens < 0 || output_tokens < 0 => {
            bail!("a number of tokens cannot be negative")
        }
        body => NewEvent::new(body),
    };
    Ok(Some(event.before(before).subagent(subagent)))
}
