//! Sessions: a summary of each log, kept current by the same transactions that append to it.

use std::path::PathBuf;

use anyhow::Result;
use rusqlite::{Params, Row, params};

use super::{Gating, Refusal, Session, State, Store, Tx, json_column};
use live_model::clock::{self, Millis};
use live_model::event::{Body, NewEvent};
use live_model::text;
use live_os::paths;

pub(super) const TITLE_CHARS: usize = 80;

pub struct NewSession {
    pub title: Option<String>,
    pub agent: String,
    pub command: Vec<String>,
    pub cwd: PathBuf,
    pub gating: Gating,
}

const SELECT: &str = "SELECT id, title, agent, command, cwd, project, gating, started_at, updated_at, ended_at,
    exit_code, last_seq, seen_seq, archived, model, permission_mode, input_tokens, output_tokens, agent_pid, working,
    EXISTS (SELECT 1 FROM requests INDEXED BY open_requests WHERE session = number AND answer_event IS NULL),
    handoff_from, (SELECT json_group_array(later.id) FROM sessions AS later WHERE later.handoff_from = sessions.id),
    EXISTS (SELECT 1 FROM notes WHERE notes.session = sessions.number AND notes.name = 'conversation'),
    EXISTS (SELECT 1 FROM notes WHERE notes.session = sessions.number AND notes.name = 'start' AND value ->> 'headless'),
    EXISTS (SELECT 1 FROM notes WHERE notes.session = sessions.number AND notes.name = 'gate_doubt')
    FROM sessions";

fn read(row: &Row) -> rusqlite::Result<Session> {
    let command: Vec<String> = json_column(row, 3)?;
    let wired_gating = json_column(row, 6)?;
    let gating = if row.get(25)? { Gating::Off } else { wired_gating };
    let ended_at: Option<Millis> = row.get(9)?;
    let state = match (ended_at, row.get(20)?, row.get(19)?) {
        (Some(_), _, _) => State::Ended,
        (None, true, _) => State::Blocked,
        (None, false, true) => State::Working,
        (None, false, false) => State::Idle,
    };
    Ok(Session {
        id: row.get(0)?,
        title: row.get::<_, Option<String>>(1)?.unwrap_or_else(|| text::one_line(&command.join(" "), TITLE_CHARS)),
        agent: row.get(2)?,
        command,
        cwd: row.get(4)?,
        project: row.get(5)?,
        state,
        gated: gating != Gating::Off,
        gating,
        wired_gating,
        started_at: row.get(7)?,
        updated_at: row.get(8)?,
        ended_at,
        exit_code: row.get(10)?,
        last_seq: row.get(11)?,
        seen_seq: row.get(12)?,
        archived: row.get(13)?,
        model: row.get(14)?,
        permission_mode: row.get(15)?,
        input_tokens: row.get(16)?,
        output_tokens: row.get(17)?,
        agent_pid: row.get(18)?,
        handoff_from: row.get(21)?,
        handoff_to: json_column(row, 22)?,
        resumable: row.get(23)?,
        headless: row.get(24)?,
    })
}

fn unknown(id: &str) -> anyhow::Error {
    Refusal::Unknown(format!("no session matches {id}")).into()
}

impl Store {
    pub fn session(&self, id: &str) -> Result<Session> {
        self.sessions_where("id = ?1", [id])?.pop().ok_or_else(|| unknown(id))
    }

    /// The session whose id starts with `prefix`.
    pub fn find_session(&self, prefix: &str) -> Result<Session> {
        self.session(&self.complete_id("sessions", "session", prefix)?)
    }

    /// The session, if it can still be steered.
    pub fn running_session(&self, id: &str) -> Result<Session> {
        let session = self.session(id)?;
        if session.state == State::Ended || !self.keeper_alive(id) {
            anyhow::bail!(Refusal::TooLate(format!("session {} has ended", text::short_id(id))));
        }
        Ok(session)
    }

    /// Sessions by a SQL condition on the `sessions` table, which may end in `ORDER BY` and `LIMIT`.
    pub fn sessions_where(&self, condition: &'static str, params: impl Params) -> Result<Vec<Session>> {
        self.all(&format!("{SELECT} WHERE {condition}"), params, read)
    }

    /// The number by which other tables refer to a session.
    pub fn session_number(&self, id: &str) -> Result<i64> {
        self.find_session_number(id)?.ok_or_else(|| unknown(id))
    }

    pub(super) fn find_session_number(&self, id: &str) -> Result<Option<i64>> {
        self.one("SELECT number FROM sessions WHERE id = ?1", [id], |row| row.get(0))
    }
}

impl Tx<'_> {
    /// Starts a session, or reopens an ended one of the same id. The caller holds its lock.
    pub fn start_session(&self, id: &str, new: &NewSession, project: Option<PathBuf>) -> Result<()> {
        let cwd = new.cwd.to_string_lossy();
        if self.session(id).is_ok() {
            // A spooled end must not close the new run.
            while !self.catch_up(id)? {}
            // Its last keeper may have died unnoticed.
            self.end_session(id, None)?;
        }
        self.run(
            "INSERT INTO sessions (id, title, agent, command, cwd, project, gating, started_at, updated_at)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?8)
             ON CONFLICT (id) DO UPDATE SET title = coalesce(?2, title), command = ?4, cwd = ?5, project = ?6,
                gating = ?7, agent_pid = NULL, ended_at = NULL, exit_code = NULL, archived = 0",
            params![
                id,
                new.title.as_deref().map(|title| text::one_line(title, TITLE_CHARS)).filter(|title| !title.is_empty()),
                new.agent,
                serde_json::to_string(&new.command)?,
                cwd,
                project.as_deref().map(|path| path.to_string_lossy()),
                serde_json::to_string(&new.gating)?,
                clock::now(),
            ],
        )?;
        self.expect_gate(id, new.gating)?;
        let gated = new.gating != Gating::Off;
        let body =
            Body::SessionStart { agent: new.agent.clone(), command: new.command.clone(), cwd: cwd.into(), gated };
        self.append(id, [NewEvent::new(body)])
    }

    /// Ends a session, unless it has ended, and closes whatever still waits on it.
    pub(crate) fn end_session(&self, id: &str, exit_code: Option<i32>) -> Result<()> {
        if self.session(id)?.state == State::Ended {
            return Ok(());
        }
        self.withdraw_requests(id, "the session ended", |_| true)?;
        self.fail_waiting_messages(id, "the session ended")?;
        self.fail_waiting_orders(id, "the session ended")?;
        self.keep_streamed_reply(id)?;
        self.forget_run_notes(id)?;
        self.append(id, [NewEvent::new(Body::SessionEnd { exit_code })])
    }

    pub fn rename_session(&self, id: &str, title: &str) -> Result<()> {
        let title = Some(text::one_line(title, TITLE_CHARS)).filter(|title| !title.is_empty());
        self.update_session(id, "title = ?2", title)
    }

    /// Titles a session by its first message, where that stands in for a prompt.
    pub fn name_untitled(&self, id: &str, text: &str) -> Result<()> {
        self.update_session(id, "title = coalesce(title, ?2)", text::one_line(text, TITLE_CHARS))
    }

    /// Records that session `id` carries on the work of `from`.
    pub fn link_handoff(&self, from: &str, id: &str) -> Result<()> {
        self.touch(from);
        self.update_session(id, "handoff_from = ?2", from)
    }

    pub fn archive_session(&self, id: &str, archived: bool) -> Result<()> {
        self.update_session(id, "archived = ?2", archived)
    }

    pub fn mark_seen(&self, id: &str, seq: i64) -> Result<()> {
        self.update_session(id, "seen_seq = max(seen_seq, min(?2, last_seq))", seq)
    }

    pub(super) fn update_session(&self, id: &str, assignment: &str, value: impl rusqlite::ToSql) -> Result<()> {
        self.touch(id);
        self.run(&format!("UPDATE sessions SET {assignment} WHERE id = ?1"), params![id, value]).map(drop)
    }
}

impl NewSession {
    pub fn project(&self) -> Option<PathBuf> {
        paths::project_of(&self.cwd)
    }
}
