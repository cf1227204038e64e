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

-- Set once a request has been extended. Until then the time in its event holds.
ALTER TABLE requests ADD COLUMN expires_at INTEGER;
