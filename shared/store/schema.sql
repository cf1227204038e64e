-- A new log, in the newest format. `events` is the truth. The other tables index it, or hold what is not history.
-- Every process parses the statements when it opens the log, so comments stay outside them.

-- `title` is null until it is given, or taken from the first prompt. `command` is a JSON array. `attributes` is a JSON
-- object of all that no query searches by. The events up to `packed_seq` have been packed, as far as they can be.
CREATE TABLE sessions (
 number INTEGER PRIMARY KEY AUTOINCREMENT,
 id TEXT NOT NULL UNIQUE,
 title TEXT,
 agent TEXT NOT NULL,
 command TEXT NOT NULL,
 cwd TEXT NOT NULL,
 project TEXT,
 agent_pid INTEGER,
 handoff_from TEXT REFERENCES sessions (id) ON DELETE SET NULL,
 started_at INTEGER NOT NULL,
 updated_at INTEGER NOT NULL,
 ended_at INTEGER,
 exit_code INTEGER,
 last_seq INTEGER NOT NULL DEFAULT 0,
 model TEXT,
 input_tokens INTEGER NOT NULL DEFAULT 0,
 output_tokens INTEGER NOT NULL DEFAULT 0,
 seen_seq INTEGER NOT NULL DEFAULT 0,
 archived INTEGER NOT NULL DEFAULT 0,
 attributes TEXT NOT NULL DEFAULT '{}',
 packed_seq INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX handoffs ON sessions (handoff_from) WHERE handoff_from IS NOT NULL;
CREATE INDEX listed_sessions ON sessions (archived, ended_at);
CREATE INDEX running_sessions ON sessions (number) WHERE ended_at IS NULL;

-- `id` is the session's number times 2^32, plus `seq`: a session is one range, with no index to keep.
-- A row is one event with its JSON in `content`, or a run of events in `pack` (pack.rs) with their search `filter`
-- (in the `codec` crate). A pack has the `id` of its last event, and the time of its first. Its `content` is
-- empty, or `=` to say that it holds only plain terminal lines.
CREATE TABLE events (id INTEGER PRIMARY KEY, at INTEGER NOT NULL, content TEXT NOT NULL, filter BLOB, pack BLOB);

CREATE TABLE event_keys (
 session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
 key TEXT NOT NULL,
 PRIMARY KEY (session, key)
) WITHOUT ROWID;

-- `expires_at` is set once a request has been extended. Until then the time in its event holds.
CREATE TABLE requests (
 id TEXT PRIMARY KEY,
 session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
 call TEXT NOT NULL,
 event INTEGER NOT NULL,
 answer_event INTEGER,
 expires_at INTEGER
) WITHOUT ROWID;
CREATE INDEX requests_by_call ON requests (session, call);
CREATE INDEX open_requests ON requests (session) WHERE answer_event IS NULL;

-- `state` is queued, sent (to the agent, with no receipt yet) or closed.
CREATE TABLE messages (
 session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
 id TEXT NOT NULL,
 event INTEGER NOT NULL,
 state TEXT NOT NULL,
 PRIMARY KEY (session, id)
) WITHOUT ROWID;

-- `outcome` is null while an order waits, empty once it is done, and otherwise the error.
CREATE TABLE orders (
 id INTEGER PRIMARY KEY AUTOINCREMENT,
 session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
 content TEXT NOT NULL,
 outcome TEXT
);

-- A rule belongs to a session, to a project, or with neither holds everywhere. `used_at` is when it last settled a call.
CREATE TABLE rules (
 id TEXT PRIMARY KEY,
 session INTEGER REFERENCES sessions ON DELETE CASCADE,
 project TEXT,
 label TEXT NOT NULL,
 rule TEXT NOT NULL,
 made_by TEXT NOT NULL,
 made_at INTEGER NOT NULL,
 made_by_id TEXT NOT NULL DEFAULT '',
 used_at INTEGER
);

CREATE TABLE notes (
 session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
 name TEXT NOT NULL,
 value TEXT NOT NULL,
 PRIMARY KEY (session, name)
) WITHOUT ROWID;

-- Who may use the server. Only the digest of each secret is kept. `kind` is code, device, token or share. A share has
-- its `session`, and in `made_by` the device or token that made it. `push` is a device's Web Push subscription, and
-- `address` is the origin that the holder was given.
CREATE TABLE access (
 id TEXT PRIMARY KEY,
 digest BLOB NOT NULL UNIQUE,
 kind TEXT NOT NULL,
 role TEXT NOT NULL,
 name TEXT NOT NULL,
 session INTEGER REFERENCES sessions ON DELETE CASCADE,
 made_at INTEGER NOT NULL,
 expires_at INTEGER,
 used_at INTEGER,
 push TEXT,
 made_by TEXT REFERENCES access,
 address TEXT
);

-- Sessions that are deleted, but whose rows or attachments may not all be erased yet.
CREATE TABLE deletions (number INTEGER PRIMARY KEY, id TEXT NOT NULL);

-- The level chosen for a project, or under '' for everywhere. `file_level` is the level that the file of that scope gave then.
CREATE TABLE levels (project TEXT PRIMARY KEY, level TEXT NOT NULL, file_level TEXT) WITHOUT ROWID;
-- For a project's policy file: the digest of the accepted content, and the restrictions seen since.
CREATE TABLE policy_files (project TEXT PRIMARY KEY, accepted TEXT, restrictions TEXT NOT NULL) WITHOUT ROWID;
