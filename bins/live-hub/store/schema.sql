-- For SQLite and PostgreSQL alike. Flags are 0 or 1, and times are in milliseconds.

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- The hubs that are running, by their last heartbeat.
CREATE TABLE hubs (id TEXT PRIMARY KEY, seen_at BIGINT NOT NULL);

CREATE TABLE members (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    folded TEXT NOT NULL UNIQUE, -- the name in lower case
    admin BIGINT NOT NULL,
    joined BIGINT NOT NULL DEFAULT 0, -- whether an invitation has been used
    made_at BIGINT NOT NULL
);

-- Every write to a machine's sessions updates its row first, which puts those writes in order.
CREATE TABLE machines (
    id TEXT PRIMARY KEY,
    member TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
    name TEXT NOT NULL,
    made_at BIGINT NOT NULL,
    allow TEXT NOT NULL DEFAULT '"watch"',
    can_start BIGINT NOT NULL DEFAULT 0,
    hub TEXT, -- this and `link` are null while it is offline
    link TEXT,
    seen_at BIGINT, -- when its link last opened or closed
    bytes BIGINT NOT NULL DEFAULT 0,
    version BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX machines_of_member ON machines (member);
CREATE INDEX machines_of_hub ON machines (hub);

CREATE TABLE sessions (
    number SERIAL,
    id TEXT NOT NULL UNIQUE,
    machine TEXT NOT NULL REFERENCES machines ON DELETE CASCADE,
    member TEXT NOT NULL,
    last_seq BIGINT NOT NULL DEFAULT 0,
    last_at BIGINT NOT NULL DEFAULT 0,
    stamp TEXT,
    version BIGINT NOT NULL DEFAULT 0,
    bytes BIGINT NOT NULL DEFAULT 0, -- of its events
    state_bytes BIGINT NOT NULL DEFAULT 0, -- of this row
    tier BIGINT NOT NULL DEFAULT 0, -- 0 waits for a person, 1 runs, 2 has ended
    place BIGINT NOT NULL DEFAULT 0, -- within its tier, the lowest first
    ended_at BIGINT,
    archived BIGINT NOT NULL DEFAULT 0,
    in_inbox BIGINT NOT NULL DEFAULT 0,
    summary TEXT NOT NULL DEFAULT '',
    extras TEXT NOT NULL DEFAULT ''
);
CREATE INDEX listed_sessions ON sessions (member, tier, place);
CREATE INDEX inboxes ON sessions (member) WHERE in_inbox = 1;
CREATE INDEX sessions_of_machine ON sessions (machine);
CREATE INDEX ended_sessions ON sessions (ended_at);

-- It has no foreign key: a deleted session's events are erased in steps, so that no other machine has to wait.
CREATE TABLE events (
    session BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    at BIGINT NOT NULL,
    kind TEXT NOT NULL,
    words TEXT NOT NULL, -- what a search looks at
    content TEXT NOT NULL,
    PRIMARY KEY (session, seq)
);
CREATE TABLE erasures (session BIGINT PRIMARY KEY);

CREATE TABLE requests (
    id TEXT NOT NULL,
    session BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    PRIMARY KEY (id, session)
);
CREATE INDEX requests_of_session ON requests (session, seq);

-- The members with whom a session is shared.
CREATE TABLE grants (
    session BIGINT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    member TEXT NOT NULL, -- empty for the whole team
    role BIGINT NOT NULL, -- 0 viewer, 1 commenter
    PRIMARY KEY (session, member)
);
CREATE INDEX grants_to_member ON grants (member);

-- Only the digest of each secret is kept.
CREATE TABLE access (
    id TEXT PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL, -- code, device, token, share or machine
    member TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
    role BIGINT NOT NULL, -- as in `grants`, or 2 for the member
    name TEXT NOT NULL,
    session TEXT REFERENCES sessions (id) ON DELETE CASCADE, -- the one that a share is for
    made_by TEXT REFERENCES access ON DELETE CASCADE,
    address TEXT NOT NULL, -- the hub's origin, as its holder was given it
    made_at BIGINT NOT NULL,
    expires_at BIGINT,
    used_at BIGINT,
    push TEXT
);
CREATE INDEX access_of_member ON access (member);
CREATE INDEX access_by_maker ON access (made_by);
CREATE INDEX access_to_session ON access (session);

CREATE TABLE watchers (
    session TEXT NOT NULL,
    access TEXT NOT NULL,
    name TEXT NOT NULL,
    until BIGINT NOT NULL,
    on_screen_of TEXT, -- the session's machine, while its owner has the page on screen
    PRIMARY KEY (session, access)
);
CREATE INDEX screens ON watchers (on_screen_of);

-- A call on its way to a machine whose link another hub holds.
CREATE TABLE calls (
    id TEXT PRIMARY KEY,
    link TEXT NOT NULL,
    made_at BIGINT NOT NULL,
    taken BIGINT NOT NULL DEFAULT 0,
    status BIGINT,
    request BLOB NOT NULL,
    reply BLOB
);

CREATE TABLE audit (
    number SERIAL,
    key TEXT NOT NULL UNIQUE, -- makes a repeat harmless
    member TEXT NOT NULL, -- whom it concerns
    at BIGINT NOT NULL,
    entry TEXT NOT NULL
);
CREATE INDEX audit_of_member ON audit (member, number);
