//! Reading sessions as one caller may. Every read of a session comes through [`Reader`], which checks who may see it.
//!
//! A session's row is read once, and bounds the events that are read with it. So the reads agree without a transaction.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use anyhow::{Context, Result};
use live_api::backend::{SessionQuery, Snapshot};
use live_link::protocol::Current;
use live_model::access::{Access, Role};
use live_model::event::{Body, Content, Event, Page};
use live_model::history::History;
use live_model::hub::Allow;
use live_model::origin::Origin;
use live_model::refusal::Refusal;
use live_model::search::{Hit, Words, searchable};
use live_model::session::{STREAMING, Session};

use super::{only, role_of, watchers};
use crate::db::{FromRow, Row, Sql, ToParam};

const MAX_PAGE_EVENTS: usize = 1000;
const MAX_PAGE_BYTES: usize = 4 << 20;
/// A page is read this many events at a time, which bounds the memory that large ones take.
const CHUNK_EVENTS: usize = 32;
const CHUNK_SESSIONS: usize = 51;
/// The database looks for this many of a search's words, and the rest are checked here.
const SEARCHED_WORDS: usize = 3;

/// The role of member `$1` in session `s`, or null.
const ROLE: &str = "CASE WHEN s.member = $1 THEN 2
    ELSE (SELECT max(role) FROM grants g WHERE g.session = s.number AND g.member IN ($1, '')) END";
const SHARED: &str = "SELECT session FROM grants WHERE member IN ($1, '')";

struct Stored {
    number: i64,
    version: i64,
    /// Where it is in the list.
    order: (i64, i64),
    session: Session,
    current: Current,
}

impl FromRow for Stored {
    fn from_row(row: &mut Row) -> Result<Self> {
        let (number, version, order) = (row.take()?, row.take()?, (row.take()?, row.take()?));
        let (mut session, current): (Session, Current) = (row.take_json()?, row.take_json()?);
        session.last_seq = row.take()?;
        let (machine, machine_id, owner) = (row.take()?, row.take()?, row.take()?);
        let (online, allow, role) = (row.take()?, row.take_json()?, role_of(row.take()?));
        let can_start = current.can_start && online && allow == Allow::All && role == Role::Owner;
        session.origin = Some(Origin { machine, machine_id, owner, online, allow, role, can_start });
        Ok(Self { number, version, order, session, current })
    }
}

pub struct Reader<'a> {
    sql: Sql,
    caller: &'a Access,
    member: &'a str,
    read: RefCell<HashMap<String, Rc<Stored>>>,
    watching: RefCell<HashMap<String, BTreeSet<String>>>,
}

impl<'a> Reader<'a> {
    pub fn new(sql: Sql, caller: &'a Access) -> Result<Self> {
        let member = &caller.member.as_ref().context("the caller is no member")?.id;
        Ok(Self { sql, caller, member, read: RefCell::default(), watching: RefCell::default() })
    }

    /// The sessions that the caller may see, by a condition whose own parameters start at `$3`.
    fn select(&self, condition: &str, params: &[&dyn ToParam]) -> Result<Vec<Rc<Stored>>> {
        let query = format!(
            "SELECT s.number, s.version, tier, place, summary, extras, last_seq, m.name, m.id, members.name,
                m.link IS NOT NULL, m.allow, {ROLE}
             FROM sessions s JOIN machines m ON m.id = s.machine JOIN members ON members.id = s.member
             WHERE {ROLE} IS NOT NULL AND ($2 IS NULL OR s.id = $2) AND {condition}"
        );
        let own: [&dyn ToParam; 2] = [&self.member, &self.caller.session];
        let remember = |mut stored: Stored| {
            if let Some(origin) = &mut stored.session.origin {
                origin.role = origin.role.min(self.caller.role);
            }
            Rc::clone(self.read.borrow_mut().entry(stored.session.id.clone()).or_insert_with(|| stored.into()))
        };
        Ok(self.sql.all(&query, &[&own, params].concat())?.into_iter().map(remember).collect())
    }

    /// The same from the caller's own and shared sessions, with no scan of anyone else's.
    fn select_listed(&self, condition: &str, rest: &str, params: &[&dyn ToParam]) -> Result<Vec<Rc<Stored>>> {
        let own =
            format!("SELECT number FROM (SELECT number FROM sessions s WHERE member = $1 AND {condition} {rest}) own");
        self.select(&format!("s.number IN ({own} UNION {SHARED}) AND {condition} {rest}"), params)
    }

    fn stored(&self, id: &str) -> Result<Rc<Stored>> {
        let known = self.read.borrow().get(id).cloned();
        known.map_or_else(|| only(self.select("s.id = $3", &[&id])?, "session", id), Ok)
    }

    fn inbox(&self) -> Result<Vec<Rc<Stored>>> {
        self.select_listed("in_inbox = 1", "", &[])
    }

    fn event(&self, stored: &Stored, seq: i64) -> Result<Option<Event>> {
        let found = self.events(&stored.session.id, Page::Before { seq: seq.saturating_add(1), count: 1 })?;
        Ok(found.into_iter().find(|event| event.seq == seq))
    }

    pub fn list(&self, query: &SessionQuery) -> Result<Vec<(Session, Option<Hit>)>> {
        let words = query.search.as_deref().map(Words::parse).transpose()?;
        let (least, most) = (query.archived, query.archived || words.is_some());
        let mut last = query.before.as_deref().map(|id| self.stored(id)).transpose()?;
        let mut found = Vec::new();
        while found.len() < query.limit {
            let ((tier, place), number) = last.map_or(((-1, 0), 0), |last| (last.order, last.number));
            let chunk = self.select_listed(
                "archived BETWEEN $3 AND $4 AND (tier, place, s.number) > ($5, $6, $7)",
                &format!("ORDER BY tier, place, s.number LIMIT {CHUNK_SESSIONS}"),
                &[&least, &most, &tier, &place, &number],
            )?;
            for stored in &chunk {
                let hit = words.as_ref().map(|words| self.search(stored, words)).transpose()?;
                found.extend(hit.map_or(Some(None), |hit| hit.map(Some)).map(|hit| (stored.session.clone(), hit)));
            }
            self.read.borrow_mut().clear();
            last = chunk.get(CHUNK_SESSIONS - 1).cloned();
            if last.is_none() {
                break;
            }
        }
        found.truncate(query.limit);
        Ok(found)
    }

    /// The session's first event that matches, or else its title if that does.
    fn search(&self, stored: &Stored, words: &Words) -> Result<Option<Hit>> {
        let pattern = |word: &str| format!("%{}%", word.replace('!', "!!").replace('%', "!%").replace('_', "!_"));
        let mut patterns = words.each().map(pattern);
        let [first, second, third]: [String; SEARCHED_WORDS] =
            std::array::from_fn(|_| patterns.next().unwrap_or("%".into()));
        let query = "SELECT seq, content FROM events WHERE session = $1 AND seq > $2
            AND words LIKE $3 ESCAPE '!' AND words LIKE $4 ESCAPE '!' AND words LIKE $5 ESCAPE '!' ORDER BY seq LIMIT 1";
        let mut seq = 0;
        while let Some((found, content)) =
            self.sql.one::<(i64, String)>(query, &[&stored.number, &seq, &first, &second, &third])?
        {
            seq = found;
            if let Some(hit) = words.hit(Some(seq), &searchable(serde_json::from_str::<Content>(&content)?.body)) {
                return Ok(Some(hit));
            }
        }
        Ok(words.hit(None, &stored.session.title))
    }
}

/// Every hub must give the same number for the same state, and JavaScript must hold it exactly.
fn version_of(state: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    state.hash(&mut hasher);
    hasher.finish() % (1 << 53)
}

impl History for Reader<'_> {
    fn is_masked(&self) -> bool {
        true
    }

    fn session(&self, id: &str) -> Result<Session> {
        Ok(self.stored(id)?.session.clone())
    }

    fn events_of_kind(&self, session: &str, page: Page, kind: Option<&str>) -> Result<Vec<Event>> {
        let stored = self.stored(session)?;
        let end = stored.session.last_seq + 1;
        let (mut after, mut before, order, count) = match page {
            Page::After(seq) => (seq.clamp(0, end), end, "ASC", MAX_PAGE_EVENTS),
            Page::Before { seq, count } => (0, seq.clamp(0, end), "DESC", count.min(MAX_PAGE_EVENTS)),
        };
        let query = format!(
            "SELECT seq, at, content FROM events WHERE session = $1 AND seq > $2 AND seq < $3 AND ($4 IS NULL OR kind = $4)
             ORDER BY seq {order} LIMIT $5"
        );
        let (mut events, mut bytes) = (Vec::new(), 0);
        while after + 1 < before && events.len() < count && bytes < MAX_PAGE_BYTES {
            let wanted = CHUNK_EVENTS.min(count - events.len()) as i64;
            let chunk: Vec<(i64, i64, String)> =
                self.sql.all(&query, &[&stored.number, &after, &before, &kind, &wanted])?;
            let Some((last, ..)) = chunk.last() else { break };
            *(if order == "ASC" { &mut after } else { &mut before }) = *last;
            for (seq, at, content) in chunk {
                if bytes < MAX_PAGE_BYTES {
                    events.push(Event { session: session.into(), seq, at, content: serde_json::from_str(&content)? });
                    bytes += content.len() + live_model::json::excess_bytes(content.as_bytes());
                }
            }
        }
        events.sort_by_key(|event| event.seq);
        Ok(events)
    }

    fn find_request(&self, prefix: &str) -> Result<Event> {
        let query = format!(
            "SELECT s.id, r.seq, s.member = $1 AND r.id = $3 AS own FROM requests r JOIN sessions s ON s.number = r.session
             WHERE r.id >= $3 AND r.id < $3 || '~' AND {ROLE} IS NOT NULL AND ($2 IS NULL OR s.id = $2) ORDER BY own DESC LIMIT 2"
        );
        let mut found: Vec<(String, i64, bool)> =
            self.sql.all(&query, &[&self.member, &self.caller.session, &prefix])?;
        // Another member's machine could copy a request's id, and must not get in the way of its answer.
        if found.first().is_some_and(|(.., own)| *own) {
            found.retain(|(.., own)| *own);
        }
        let (session, seq, _) = only(found, "request", prefix)?;
        Ok(self
            .event(&*self.stored(&session)?, seq)?
            .ok_or_else(|| Refusal::Unknown(format!("no request matches {prefix}")))?)
    }

    /// Only masking asks for these, and the machine has done that.
    fn requests_for_call(&self, _: &str, _: &str) -> Result<Vec<Event>> {
        Ok(Vec::new())
    }

    /// The reply so far is the only note that leaves a machine.
    fn note(&self, session: &str, name: &str) -> Result<Option<String>> {
        Ok(self.stored(session)?.current.streaming.clone().filter(|_| name == STREAMING))
    }

    fn notes(&self, session: &str, prefix: &str) -> Result<Vec<(String, String)>> {
        let streaming = self.note(session, STREAMING)?.filter(|_| STREAMING.starts_with(prefix));
        Ok(Vec::from_iter(streaming.map(|text| (STREAMING.into(), text))))
    }
}

impl Snapshot for Reader<'_> {
    fn history(&self) -> &dyn History {
        self
    }

    fn find_session(&self, prefix: &str) -> Result<Session> {
        // A whole id wins over another machine's id that starts with it.
        let mut found = self.select("s.id = $3", &[&prefix])?;
        if found.is_empty() {
            found = self.select("s.id >= $3 AND s.id < $3 || '~' ORDER BY s.id LIMIT 2", &[&prefix])?;
        }
        Ok(only(found, "session", prefix)?.session.clone())
    }

    fn open_requests(&self, _: &Access) -> Result<Vec<Event>> {
        let mut requests = Vec::new();
        for stored in self.inbox()?.iter().filter(|stored| stored.session.hub_role() > Some(Role::Viewer)) {
            requests.extend(self.open_requests_of(&stored.session.id)?);
        }
        requests.sort_by_key(|event| event.at);
        Ok(requests)
    }

    fn open_requests_of(&self, session: &str) -> Result<Vec<Event>> {
        let (stored, mut requests) = (self.stored(session)?, Vec::new());
        let open = stored.current.open.iter().copied().collect::<std::collections::BTreeMap<_, _>>();
        for (seq, expires_at) in open.into_iter().take(MAX_PAGE_EVENTS) {
            let Some(mut event) = self.event(&stored, seq)?.filter(|event| event.content.body.request().is_some())
            else {
                continue;
            };
            if let Body::PermissionRequest(asked) = &mut event.content.body {
                asked.expires_at = expires_at.unwrap_or(asked.expires_at);
            }
            requests.push(event);
        }
        Ok(requests)
    }

    fn sessions_in_need(&self, _: &Access) -> Result<Vec<Session>> {
        let sessions = self.inbox()?.into_iter().map(|stored| stored.session.clone());
        Ok(sessions.filter(|session| session.is_in_need() && session.hub_role() == Some(Role::Owner)).collect())
    }

    fn sent_message_ids(&self, session: &str) -> Result<Vec<String>> {
        Ok(self.stored(session)?.current.sent.clone())
    }

    fn hold_reason(&self, session: &str) -> Result<Option<String>> {
        Ok(self.stored(session)?.current.held.clone())
    }

    fn watching(&self, session: &str) -> Result<BTreeSet<String>> {
        let mut known = self.watching.borrow_mut();
        if !known.contains_key(session) {
            known.insert(session.into(), watchers::names(&self.sql, &self.stored(session)?.session.id)?);
        }
        Ok(known[session].clone())
    }

    fn session_version(&self, session: &str) -> Result<u64> {
        let stored = self.stored(session)?;
        let machine = stored.session.origin.as_ref().map(|origin| (origin.online, origin.allow as u8));
        Ok(version_of((stored.number, stored.version, machine, self.watching(session)?)))
    }

    fn version(&self, _: &Access) -> Result<u64> {
        let query = format!(
            "SELECT 1, count(*), CAST(sum(version) AS BIGINT), max(made_at) FROM machines WHERE member = $1
             UNION ALL SELECT 2, count(*), CAST(sum(s.version + s.number) AS BIGINT), count(m.link)
                FROM sessions s JOIN machines m ON m.id = s.machine WHERE s.number IN ({SHARED})
             UNION ALL SELECT 3, count(*), count(push), max(made_at) FROM access WHERE member = $1
             ORDER BY 1"
        );
        Ok(version_of(self.sql.all::<(i64, i64, Option<i64>, Option<i64>)>(&query, &[&self.member])?))
    }
}
