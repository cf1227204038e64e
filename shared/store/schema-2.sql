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
