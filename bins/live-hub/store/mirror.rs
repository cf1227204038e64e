//! Storing what a machine sends. Nothing that it says is trusted beyond its own sessions.

use anyhow::{Context, Result, ensure};
use live_link::protocol::{GAP, Held, MAX_BATCH, MAX_EVENT_BYTES, Mirrored};
use live_model::event::{Body, Content, Event, PermissionAnswer};
use live_model::refusal::Refusal;
use live_model::search::{normalise, searchable};
use live_model::session::State;
use live_model::text;
use serde_json::{Value, json};

use super::machines::Machine;
use super::{audit, erase};
use crate::db::{Sql, Tx};
use crate::topics;

const MAX_ID_BYTES: usize = 64;
const MAX_STAMP_BYTES: usize = 100;
const MAX_STATE_BYTES: usize = 1 << 20;
/// Each session counts as at least this much, which bounds their number.
const MIN_STATE_BYTES: usize = 32 << 10;
/// What an event's row takes beside its text.
const ROW_BYTES: usize = 100;
const MAX_AUDIT_CHARS: usize = 2000;

pub fn held(sql: &Sql, machine: &str) -> Result<Vec<Held>> {
    let rows = sql.all("SELECT id, last_seq, last_at, stamp FROM sessions WHERE machine = $1", &[&machine])?;
    Ok(rows.into_iter().map(|(id, last_seq, last_at, stamp)| Held { id, last_seq, last_at, stamp }).collect())
}

/// Stores one message of a link. Gives the id of each session that was refused, with the reason.
pub fn store(
    tx: &Tx,
    machine: &Machine,
    quota: i64,
    sessions: Vec<Mirrored>,
    deleted: &[String],
) -> Result<Vec<(String, String)>> {
    let events: usize = sessions.iter().map(|mirrored| mirrored.events.len()).sum();
    ensure!(
        events.max(sessions.len() + deleted.len()) <= MAX_BATCH,
        Refusal::TooLarge(format!("a message holds at most {MAX_BATCH} events, and as many sessions"))
    );
    let lock = || {
        let sql = "UPDATE machines SET version = version + 1 WHERE id = $1 AND link = $2 RETURNING bytes";
        let used: Option<i64> = tx.one(sql, &[&machine.id, &machine.link])?;
        anyhow::Ok(used.ok_or_else(|| Refusal::TooLate("this link is no longer the machine's".into()))?)
    };
    let mut used = lock()?;
    for id in deleted {
        erase::session(tx, &machine.id, id)?;
        used = lock()?;
    }
    let (mut added, mut refused) = (0, Vec::new());
    for mirrored in sessions {
        let id = text::one_line(&mirrored.session.id, MAX_ID_BYTES);
        match store_session(tx, machine, quota - used - added, mirrored)? {
            Ok(bytes) => added += bytes,
            Err(reason) => refused.push((id, reason.into())),
        }
    }
    if added != 0 {
        tx.run("UPDATE machines SET bytes = bytes + $2 WHERE id = $1", &[&machine.id, &added])?;
    }
    tx.wake(topics::inbox(&machine.member));
    Ok(refused)
}

fn is_id(id: &str) -> bool {
    (1..=MAX_ID_BYTES).contains(&id.len())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

/// Gives the bytes that it has added, or why it stored nothing.
fn store_session(tx: &Tx, machine: &Machine, room: i64, mirrored: Mirrored) -> Result<Result<i64, &'static str>> {
    let Mirrored { mut session, events, current, stamp } = mirrored;
    session.origin = None;
    let (id, summary, extras) = (&session.id, serde_json::to_string(&session)?, serde_json::to_string(&current)?);
    if !is_id(id)
        || summary.len() + extras.len() > MAX_STATE_BYTES
        || stamp.as_ref().is_some_and(|it| it.len() > MAX_STAMP_BYTES)
    {
        return Ok(Err("its id or its summary is not one that a hub takes"));
    }
    let sql = "SELECT number, machine, last_seq, state_bytes FROM sessions WHERE id = $1";
    let mut found = tx.one::<(i64, String, i64, i64)>(sql, &[id])?;
    if let Some((_, other, ..)) = found.take_if(|(_, holder, ..)| *holder != machine.id) {
        // A machine that has joined again takes its sessions over from its former self.
        let sql = "SELECT 1 FROM machines WHERE id = $1 AND member = $2 AND link IS NULL";
        if tx.one::<i64>(sql, &[&other, &machine.member])?.is_none() {
            return Ok(Err("another machine has a session with this id"));
        }
        erase::session(tx, &other, id)?;
    }
    let (held_seq, held_state_bytes) = found.as_ref().map_or((0, 0), |(_, _, seq, bytes)| (*seq, *bytes));
    if !events.iter().zip(held_seq + 1..).all(|(event, seq)| event.seq == seq) {
        return Ok(Err(GAP));
    }
    let rows = events.iter().map(|event| EventRow::of(&event.content)).collect::<Result<Vec<_>>>()?;
    let event_bytes = rows.iter().map(|row| row.content.len() + row.words.len() + ROW_BYTES).sum::<usize>() as i64;
    let state_bytes = MIN_STATE_BYTES.max(summary.len() + extras.len()) as i64;
    let added = event_bytes + state_bytes - held_state_bytes;
    if added > room.max(0) || rows.iter().any(|row| row.content.len() > MAX_EVENT_BYTES) {
        return Ok(Err(
            "this machine has filled its room on the hub; delete sessions, or raise `live-hub serve --quota`",
        ));
    }
    let number = match found {
        Some((number, ..)) => number,
        None => {
            let sql = "INSERT INTO sessions (id, machine, member) VALUES ($1, $2, $3) RETURNING number";
            tx.one(sql, &[id, &machine.id, &machine.member])?.context("the session was not stored")?
        }
    };
    for (event, row) in events.iter().zip(&rows) {
        let sql = "INSERT INTO events VALUES ($1, $2, $3, $4, $5, $6)";
        tx.run(sql, &[&number, &event.seq, &event.at, &row.kind, &row.words, &row.content])?;
        if let Some((request, _)) = event.content.body.request().filter(|(request, _)| is_id(request)) {
            tx.run(
                "INSERT INTO requests VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                &[&request, &number, &event.seq],
            )?;
        }
        if let Body::PermissionAnswer(answer) = &event.content.body {
            audit_answer(tx, machine, (id, number), event, answer)?;
        }
    }
    let waits = session.state == State::Blocked || session.needs.is_some();
    let tier: i64 = if session.state == State::Ended { 2 } else { (!waits).into() };
    let place = session.ended_at.unwrap_or(session.started_at).saturating_neg();
    let in_inbox = !current.open.is_empty() || session.is_in_need();
    let (last_seq, last_at) = (held_seq + events.len() as i64, events.last().map(|event| event.at));
    tx.run(
        "UPDATE sessions SET summary = $2, extras = $3, stamp = $4, last_seq = $5, last_at = coalesce($6, last_at), tier = $7,
            place = $8, ended_at = $9, archived = $10, in_inbox = $11, bytes = bytes + $12, state_bytes = $13,
            version = version + 1 WHERE number = $1",
        &[&number, &summary, &extras, &stamp, &last_seq, &last_at, &tier, &place, &session.ended_at, &session.archived, &in_inbox, &event_bytes, &state_bytes],
    )?;
    let shared_with: Vec<String> = tx.all("SELECT member FROM grants WHERE session = $1", &[&number])?;
    shared_with.iter().for_each(|member| tx.wake(topics::inbox(member)));
    tx.wake(topics::session(id));
    Ok(Ok(added))
}

struct EventRow {
    kind: String,
    words: String,
    content: String,
}

impl EventRow {
    fn of(content: &Content) -> Result<Self> {
        let json = serde_json::to_value(content)?;
        let (kind, words) =
            (json["kind"].as_str().unwrap_or_default().into(), normalise(&searchable(content.body.clone())));
        Ok(Self { kind, words, content: json.to_string() })
    }
}

/// Records what a person has answered, wherever they did so. What rules and time-outs settle is left to the session's log.
fn audit_answer(
    tx: &Tx,
    machine: &Machine,
    (session, number): (&str, i64),
    event: &Event,
    answer: &PermissionAnswer,
) -> Result<()> {
    if answer.by_id.is_empty() && answer.by != "terminal" {
        return Ok(());
    }
    let sql = "SELECT content FROM requests r JOIN events e ON e.session = r.session AND e.seq = r.seq WHERE r.id = $1 AND r.session = $2";
    let Some(request) = tx.one::<String>(sql, &[&answer.request, &number])? else { return Ok(()) };
    let request: Value = serde_json::from_str(&request)?;
    let short = |words: &str| text::one_line(words, MAX_AUDIT_CHARS);
    let tool = request["tool"].as_str().or(request["kind"].as_str());
    let entry = json!({
        "action": "answer", "answer": answer.answer, "by": short(&answer.by), "owner": machine.owner,
        "machine": machine.name, "machine_id": machine.id, "session": session, "request": answer.request,
        "tool": tool.map(short), "summary": request["summary"].as_str().map(short), "rule": answer.rule.as_deref().map(short),
    });
    let key = format!("{} {session} {} {}", machine.member, answer.request, event.at);
    audit::record_once(tx, &key, &machine.member, event.at, &entry)
}
