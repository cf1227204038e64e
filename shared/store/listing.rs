//! Lists of sessions.

use anyhow::Result;
use live_model::clock::Millis;
use rusqlite::params;

use super::{Hit, Session, State, Store};

/// A session that has crashed needs a person only while it is among this many that ended last.
const RECENT_SESSIONS: i64 = 50;
const STAMP: &str = "concat_ws('.', last_seq, updated_at, seen_seq, archived)";

impl Store {
    /// Newest first.
    pub fn all_sessions(&self) -> Result<Vec<Session>> {
        self.sessions_where("TRUE ORDER BY number DESC", [])
    }

    /// Newest first.
    pub fn running_sessions(&self) -> Result<Vec<Session>> {
        self.sessions_where("ended_at IS NULL ORDER BY number DESC", [])
    }

    /// The running sessions that record this process of this agent.
    pub fn sessions_of_process(&self, agent: &str, pid: i32) -> Result<Vec<Session>> {
        self.sessions_where("ended_at IS NULL AND agent_pid = ?1 AND agent = ?2", params![pid, agent])
    }

    pub fn sessions_ended_before(&self, time: Millis) -> Result<Vec<Session>> {
        self.sessions_where("ended_at < ?1", [time])
    }

    /// The newest session whose note `name` has this value.
    pub fn session_with_note(&self, name: &str, value: &str) -> Result<Option<Session>> {
        let condition = "number IN (SELECT session FROM notes WHERE name = ?1 AND value = ?2) ORDER BY number";
        Ok(self.sessions_where(condition, [name, value])?.pop())
    }

    /// Every folder in which a session was started.
    pub fn session_folders(&self) -> Result<Vec<String>> {
        self.all("SELECT DISTINCT cwd FROM sessions", [], |row| row.get(0))
    }

    /// Up to `limit` of the sessions that follow the session `before`. Those that wait for a person come first, then
    /// the others that run, and then the rest, the last to end first. `archived` picks either the archived ones or
    /// the others, but a search that is not limited to the archive covers both.
    pub fn list_sessions(
        &self,
        archived: bool,
        before: Option<&str>,
        query: Option<&str>,
        limit: usize,
    ) -> Result<Vec<(Session, Option<Hit>)>> {
        let search = query.map(|query| self.search(query)).transpose()?;
        let sessions = self.snapshot(|store| {
            let mut running = store.running_sessions()?;
            running.sort_by_key(|session| session.state != State::Blocked && session.needs.is_none());
            let mut last_ended = (Millis::MAX, i64::MAX);
            if let Some(id) = before {
                running = running.into_iter().skip_while(|session| session.id != id).skip(1).collect();
                last_ended = (store.session(id)?.ended_at.unwrap_or(Millis::MAX), store.session_number(id)?);
            }
            running.retain(|session| session.archived == archived || (search.is_some() && !archived));
            let (ended_at, number) = last_ended;
            running.extend(match search {
                None => store.sessions_where(
                    "archived = ?1 AND (ended_at, number) < (?2, ?3) ORDER BY ended_at DESC, number DESC LIMIT ?4",
                    (archived, ended_at, number, limit as i64),
                )?,
                Some(_) => store.sessions_where(
                    "archived >= ?1 AND (ended_at, number) < (?2, ?3) ORDER BY ended_at DESC, number DESC",
                    (archived, ended_at, number),
                )?,
            });
            Ok(running)
        })?;
        let Some(search) = search else {
            return Ok(sessions.into_iter().take(limit).map(|session| (session, None)).collect());
        };
        let mut found = Vec::new();
        search.each(&sessions, &mut |session, hit| {
            found.extend(hit.filter(|_| found.len() < limit).map(|hit| (session.clone(), Some(hit))));
            Ok(found.len() < limit)
        })?;
        Ok(found)
    }

    /// Each session's id, with a text that differs after any change to a session that has ended.
    pub fn session_stamps(&self) -> Result<Vec<(String, String)>> {
        self.all(&format!("SELECT id, {STAMP} FROM sessions ORDER BY number DESC"), [], |row| row.try_into())
    }

    /// `None` if there is no such session.
    pub fn session_stamp(&self, id: &str) -> Result<Option<String>> {
        self.one(&format!("SELECT {STAMP} FROM sessions WHERE id = ?1"), [id], |row| row.get(0))
    }

    /// Sessions are numbered in the order in which they first start. With no sessions it is 0.
    pub fn newest_session_number(&self) -> Result<i64> {
        Ok(self.one("SELECT coalesce(max(number), 0) FROM sessions", [], |row| row.get(0))?.unwrap_or(0))
    }

    /// The sessions that are running, have a number above `than`, or are listed in `also`.
    pub fn sessions_running_or_newer(&self, than: i64, also: &[&str]) -> Result<Vec<Session>> {
        self.sessions_where(
            "number IN (SELECT number FROM sessions WHERE ended_at IS NULL UNION SELECT number FROM sessions
             WHERE number > ?1 UNION SELECT number FROM sessions JOIN json_each(?2) ON sessions.id = value)",
            params![than, serde_json::to_string(also)?],
        )
    }

    /// The sessions that need a person and have no open request: those that run, and crashes that the owner has not seen.
    pub fn sessions_in_need(&self) -> Result<Vec<Session>> {
        let mut sessions = self.sessions_where(
            "number IN (SELECT number FROM sessions WHERE ended_at IS NULL UNION SELECT * FROM (
                SELECT number FROM sessions WHERE archived = 0 ORDER BY ended_at DESC LIMIT ?1))",
            [RECENT_SESSIONS],
        )?;
        sessions.retain(Session::is_in_need);
        Ok(sessions)
    }
}
