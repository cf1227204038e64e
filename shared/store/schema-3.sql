-- The attributes that no query searches by share one JSON column, so a new attribute needs no new column.
ALTER TABLE sessions ADD COLUMN attributes TEXT NOT NULL DEFAULT '{}';
CREATE TEMP VIEW noted AS SELECT number, last_seq,
    json(iif(EXISTS (SELECT 1 FROM notes WHERE session = number AND name = 'conversation'), 'true', 'false')) AS resumable,
    json(iif(EXISTS (SELECT 1 FROM notes WHERE session = number AND name = 'start' AND value ->> 'headless'),
        'true', 'false')) AS headless
    FROM sessions;
UPDATE sessions SET attributes = json_object(
    'working', json(iif(working, 'true', 'false')), 'wired_gating', json(gating), 'gate_doubt', json(gate_doubt),
    'permission_mode', permission_mode, 'takes_prompts', json(iif(takes_prompts, 'true', 'false')),
    'resumable', json(resumable), 'headless', json(headless))
    FROM noted WHERE noted.number = sessions.number;
ALTER TABLE sessions DROP COLUMN working;
ALTER TABLE sessions DROP COLUMN gating;
ALTER TABLE sessions DROP COLUMN gate_doubt;
ALTER TABLE sessions DROP COLUMN permission_mode;
ALTER TABLE sessions DROP COLUMN takes_prompts;

-- Earlier formats had `resumable` and `headless` only as notes. Each session's last event gets them in its `update`.
UPDATE events SET content = json_set(content, '$.update.resumable', json(resumable), '$.update.headless', json(headless))
    FROM noted WHERE events.id = (number << 32) + last_seq AND 'true' IN (resumable, headless);
DROP VIEW noted;

-- Ended sessions are listed by their end, so one that was resumed comes first again.
DROP INDEX listed_sessions;
CREATE INDEX listed_sessions ON sessions (archived, ended_at);

-- When the rule last settled a call.
ALTER TABLE rules ADD COLUMN used_at INTEGER;

-- Set once a request has been extended. Until then the time in its event holds.
ALTER TABLE requests ADD COLUMN expires_at INTEGER;

-- The level chosen for a project, or under '' for everywhere. `file_level` is the level that the file of that scope gave then.
CREATE TABLE levels (project TEXT PRIMARY KEY, level TEXT NOT NULL, file_level TEXT) WITHOUT ROWID;
-- For a project's policy file: the digest of the accepted content, and the restrictions seen since.
CREATE TABLE policy_files (project TEXT PRIMARY KEY, accepted TEXT, restrictions TEXT NOT NULL) WITHOUT ROWID;

-- The counts that the fold would give.
UPDATE sessions SET attributes = json_set(attributes, '$.passed', counted.passed, '$.asked', counted.asked)
    FROM (SELECT session, sum(by_rule AND allows) AS passed, sum(NOT by_rule) AS asked FROM (
        SELECT requests.session, answer.content ->> 'by' IS 'rule' AND answer.content ->> 'by_id' IS NULL AS by_rule,
            answer.content ->> 'answer' IN ('allow', 'always') AS allows
        FROM requests JOIN events AS request ON request.id = event LEFT JOIN events AS answer ON answer.id = answer_event
        WHERE request.content ->> 'kind' = 'permission_request') GROUP BY session) AS counted
    WHERE counted.session = sessions.number;
