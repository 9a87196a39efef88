PRAGMA user_version = 3;

-- Whether the team's own copy of the default branch holds the file or has held it, and not only a
-- local copy or a fork's. The next look at the branches sets it for the files that are known already.
ALTER TABLE landed_files ADD COLUMN teams INTEGER NOT NULL DEFAULT 0;

DROP INDEX events_written;
CREATE INDEX events_unlanded ON events (id, stage) WHERE stage IN ('written', 'committed');

-- The commits that were checked out when backups were made. They tell a backup of this repository
-- from one of another that once lay in the same folder. Local.
CREATE TABLE backup_commits (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- A `restated` event records that copies took the place of some events before those left this
-- machine. Of the originals, the view keeps only those with a wording that no copy has.
CREATE INDEX events_restated ON events (memory_id) WHERE kind = 'restated' AND NOT shared;

DROP VIEW memory_events;
CREATE VIEW memory_events AS
WITH worded AS NOT MATERIALIZED (
    SELECT *,
           coalesce(json_extract(payload, '$.statement'), json_extract(payload, '$.set.statement')) AS wording,
           id IN (SELECT original.value FROM events AS record, json_each(record.payload, '$.originals') AS original
                  WHERE record.kind = 'restated' AND NOT record.shared) AS is_original
    FROM events WHERE counts_everywhere AND (kind != 'restated' OR shared)
)
SELECT id, memory_id, kind, at, arrived_at, actor_name, actor_email, actor_client,
       parents, shared AND NOT is_original AS shared, payload
FROM worded AS event
WHERE NOT is_original OR wording NOT IN (
    SELECT wording FROM worded
    WHERE memory_id = event.memory_id AND NOT is_original AND wording IS NOT NULL
);
