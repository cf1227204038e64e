//! Starting, ending and reading one session.

use std::path::PathBuf;

use anyhow::Result;
use live_model::event::{Body, NewEvent, Outcome};
use live_model::summary::title;
use live_model::{clock, subagent, text};
use live_os::paths::Project;
use rusqlite::{Params, Row, params};

use super::rows::{self, Scan};
use super::summary::{self, COLUMN_COUNT, COLUMNS, unknown_session};
use super::writer::Writer;
use super::{Gating, Need, Order, Refusal, Session, State, Store, Tx, json_column};

/// Death by SIGHUP, SIGINT, SIGPIPE or SIGTERM.
const STOP_CODES: [i32; 4] = [129, 130, 141, 143];

pub struct NewSession {
    pub title: Option<String>,
    pub agent: String,
    pub command: Vec<String>,
    pub cwd: PathBuf,
    pub gating: Gating,
    /// Whether a message is a prompt to the agent, so that the first one can title the session.
    pub takes_prompts: bool,
}

/// What this machine knows about a session beside its summary.
const LOCAL_COLUMNS: &str = "id, updated_at, seen_seq, archived, agent_pid,
    (SELECT json_group_array(later.id) FROM sessions AS later WHERE later.handoff_from = sessions.id)";

fn read(row: &Row) -> rusqlite::Result<Session> {
    Ok(Session {
        updated_at: row.get(COLUMN_COUNT + 1)?,
        seen_seq: row.get(COLUMN_COUNT + 2)?,
        archived: row.get(COLUMN_COUNT + 3)?,
        agent_pid: row.get(COLUMN_COUNT + 4)?,
        handoff_to: json_column(row, COLUMN_COUNT + 5)?,
        ..summary::read(row)?.into_session(row.get(COLUMN_COUNT)?)
    })
}

impl Store {
    pub fn session(&self, id: &str) -> Result<Session> {
        let session = self.sessions_where("id = ?1", [id])?.pop().ok_or_else(|| unknown_session(id))?;
        Ok(Session { losing_events: self.is_losing_events(id), ..session })
    }

    /// The session as its events give it, without the [`LOCAL_COLUMNS`]. A write reads the same, so for a
    /// short-lived process this is one statement less to prepare.
    pub fn logged_session(&self, id: &str) -> Result<Session> {
        Ok(self.summary(id)?.into_session(id.into()))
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
    pub(super) fn sessions_where(&self, condition: &'static str, params: impl Params) -> Result<Vec<Session>> {
        self.all(&format!("SELECT {COLUMNS}, {LOCAL_COLUMNS} FROM sessions WHERE {condition}"), params, read)
    }

    /// The number by which other tables refer to a session.
    pub(super) fn session_number(&self, id: &str) -> Result<i64> {
        self.find_session_number(id)?.ok_or_else(|| unknown_session(id))
    }

    pub(super) fn find_session_number(&self, id: &str) -> Result<Option<i64>> {
        self.one("SELECT number FROM sessions WHERE id = ?1", [id], |row| row.get(0))
    }
}

impl Tx<'_> {
    /// Starts a session, or reopens an ended one of the same id. The caller holds its lock.
    pub fn start_session(&self, id: &str, new: &NewSession, project: Option<Project>) -> Result<()> {
        if self.find_session_number(id)?.is_some() {
            // A spooled end must not close the new run.
            while !self.catch_up(id)? {}
            // Its last keeper may have died unnoticed.
            self.end_session(id, None)?;
        }
        // A new row is the summary of no events.
        self.run(
            "INSERT INTO sessions (id, agent, command, cwd, started_at, updated_at) VALUES (?1, '', '[]', '', 0, ?2)
             ON CONFLICT (id) DO UPDATE SET agent_pid = NULL, archived = 0",
            params![id, clock::now()],
        )?;
        self.write_to(id, |writer| {
            writer.append(&NewEvent::new(Body::SessionStart {
                agent: new.agent.clone(),
                command: new.command.clone(),
                cwd: new.cwd.to_string_lossy().into(),
                gated: new.gating != Gating::Off,
            }))?;
            let attributes = writer.attributes();
            attributes.title = new.title.as_deref().and_then(title).or(attributes.title.take());
            attributes.project = project.as_ref().map(|project| project.root.to_string_lossy().into());
            attributes.branch = project.as_ref().and_then(Project::branch);
            attributes.worktree = project.and_then(|project| project.worktree);
            attributes.wired_gating = new.gating;
            attributes.takes_prompts = new.takes_prompts;
            Ok(())
        })
    }

    pub(super) fn end_session(&self, id: &str, exit_code: Option<i32>) -> Result<()> {
        self.write_to(id, |writer| writer.end(exit_code))
    }

    /// A blank title makes the session untitled again.
    pub fn rename_session(&self, id: &str, new_title: &str) -> Result<()> {
        self.set_attributes(id, |attributes| attributes.title = title(new_title))
    }

    /// Records that session `id` continues the work of `from`.
    pub fn link_handoff(&self, from: &str, id: &str) -> Result<()> {
        self.touch(from);
        self.set_attributes(id, |attributes| attributes.handoff_from = Some(from.into()))
    }

    pub fn archive_session(&self, id: &str, archived: bool) -> Result<()> {
        self.set_local_column(id, "archived = ?2", archived)
    }

    pub fn mark_seen(&self, id: &str, seq: i64) -> Result<()> {
        self.set_local_column(id, "seen_seq = max(seen_seq, min(?2, last_seq))", seq)
    }

    /// Only for columns that are not part of the summary.
    pub(super) fn set_local_column(&self, id: &str, assignment: &str, value: impl rusqlite::ToSql) -> Result<()> {
        self.touch(id);
        self.run(&format!("UPDATE sessions SET {assignment} WHERE id = ?1"), params![id, value]).map(drop)
    }
}

impl Writer<'_> {
    /// Ends the session, unless it has ended, and closes whatever still waits on it.
    pub fn end(&mut self, exit_code: Option<i32>) -> Result<()> {
        const REASON: &str = "the session ended";
        if self.has_ended() {
            return Ok(());
        }
        let (tx, session) = (self.tx, self.session);
        let is_ordered = tx.waiting_orders(session)?.iter().any(|(_, order)| *order == Order::Stop);
        let crashed = !is_ordered && self.is_crash(exit_code);
        let is_signalled = exit_code.is_some_and(|code| STOP_CODES.contains(&code));
        self.attributes().stopped = is_ordered || is_signalled;
        self.withdraw_requests(REASON, |_| true)?;
        for id in self.attributes().subagents.clone().keys() {
            self.append(&subagent::end(id, Outcome::Stopped, Some(REASON)))?;
        }
        for message in [tx.sent_messages(session)?, tx.queued_messages(session)?].concat() {
            self.append(&message.failed(REASON))?;
        }
        tx.close_waiting_orders(session, REASON)?;
        tx.streamed_reply(session)?.map_or(Ok(()), |reply| self.append(&reply))?;
        tx.forget_run_notes(session)?;
        // Agents name a conversation when they start, but save it only with its first turn.
        if self.attributes().resumable && !self.has_had_turn()? {
            self.attributes().resumable = false;
        }
        let mut end = NewEvent::new(Body::SessionEnd { exit_code });
        let (passed, asked) = (self.attributes().passed, self.attributes().asked);
        (end.content.passed, end.content.asked) = (passed + asked > 0).then_some((passed, asked)).unzip();
        self.append(&if crashed { end.needs(Need::Crash) } else { end })
    }

    fn has_had_turn(&self) -> Result<bool> {
        let mut found = false;
        self.tx.scan(Scan::of(rows::ids_after(self.tx.session_number(self.session)?, 0)), &mut |stored| {
            found = matches!(stored.form.kind(), "prompt" | "message_delivered" | "reply" | "tool_call");
            Ok(!found)
        })?;
        Ok(found)
    }

    /// Whether an end with this status is one that nobody asked for.
    fn is_crash(&mut self, exit_code: Option<i32>) -> bool {
        let keeper_died = !self.tx.keeper_alive(self.session);
        let attributes = self.attributes();
        match exit_code {
            // A plain command may fail in the ordinary way, as a shell does after a failed last command.
            Some(code) => code != 0 && !STOP_CODES.contains(&code) && (attributes.takes_prompts || code > 128),
            // The keeper of drop-in hooks never learns the status.
            None => keeper_died || attributes.working,
        }
    }
}

impl NewSession {
    pub fn project(&self) -> Option<Project> {
        Project::of(&self.cwd)
    }
}
