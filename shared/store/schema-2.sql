-- Both are null in rows from format 1.
ALTER TABLE access ADD COLUMN made_by TEXT REFERENCES access; -- the device or token that made a share
ALTER TABLE access ADD COLUMN address TEXT; -- the origin that its holder was given

-- People are known by id. Format 1 knew a guest by name, so of several links with one name the one that lasts longest is taken.
CREATE TEMP VIEW commenters AS
    SELECT id, session, name, max(coalesce(expires_at, 9223372036854775807)) FROM access
    WHERE role = '"commenter"' GROUP BY session, name;
ALTER TABLE rules ADD COLUMN made_by_id TEXT NOT NULL DEFAULT '';
UPDATE rules SET made_by_id = 'owner' WHERE project IS NOT NULL;
UPDATE rules SET made_by_id = commenters.id FROM commenters
    WHERE commenters.session = rules.session AND name = rules.made_by;
UPDATE events SET content = json_set(content, '$.from_id', commenters.id) FROM messages JOIN commenters USING (session)
    WHERE events.id = messages.event AND state != 'closed' AND name = content ->> 'from';
DROP VIEW commenters;

-- The summary changes only by events. Format 1 changed these columns directly, so each session's last event gets their
-- values as its `update`. No event is added, and no `seq` moves.
ALTER TABLE sessions ADD COLUMN gate_doubt TEXT NOT NULL DEFAULT 'null'; -- JSON, like `gating`
ALTER TABLE sessions ADD COLUMN takes_prompts INTEGER NOT NULL DEFAULT 0;
UPDATE sessions SET gate_doubt = json_quote(value) FROM notes WHERE session = number AND name = 'gate_doubt';
DELETE FROM notes WHERE name = 'gate_doubt';
UPDATE sessions SET started_at = coalesce((SELECT at FROM events WHERE events.id = (number << 32) + 1), started_at);
UPDATE events SET content = json_set(content, '$.update', (
    SELECT json_object(
        'title', title, 'project', project, 'working', json(iif(working, 'true', 'false')),
        'wired_gating', json(gating), 'gate_doubt', json(gate_doubt),
        'permission_mode', permission_mode, 'handoff_from', handoff_from)
    FROM sessions WHERE number = events.id >> 32) -> '$')
WHERE id IN (SELECT (number << 32) + last_seq FROM sessions);

ALTER TABLE search_stretches RENAME TO search_ranges;
UPDATE notes SET name = 'cursor:' || substr(name, length('codex.rollout:') + 1) WHERE name GLOB 'codex.rollout:*';
