-- Both are null in rows from format 1.
ALTER TABLE access ADD COLUMN made_by TEXT REFERENCES access; -- the device or token that made a share
ALTER TABLE access ADD COLUMN address TEXT; -- the origin that its holder was given
