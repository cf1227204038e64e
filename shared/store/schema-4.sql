-- Gates wait for this step, so it touches no event. Events are packed later, a few at a time.
ALTER TABLE events ADD COLUMN filter BLOB;
ALTER TABLE events ADD COLUMN pack BLOB;

-- Search no longer has an FTS5 index. SQLite is built without that module, which `DROP TABLE` would need.
PRAGMA writable_schema = ON;
DELETE FROM sqlite_schema WHERE name = 'search_index';
PRAGMA writable_schema = RESET;
DROP TABLE search_ranges;
DROP TABLE search_index_config;
DROP TABLE search_index_docsize;
DROP TABLE search_index_idx;
-- This one is large, so it too is erased later.
ALTER TABLE search_index_data RENAME TO old_search_index;

ALTER TABLE sessions DROP COLUMN indexed_seq;
ALTER TABLE sessions ADD COLUMN packed_seq INTEGER NOT NULL DEFAULT 0;
