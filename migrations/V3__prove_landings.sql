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

-- Whether a change in the code puts the memory in question: it has a sign in the code, or its cited
-- code has changed and its outlook is unknown.
ALTER TABLE outlooks ADD COLUMN affected INTEGER NOT NULL DEFAULT 0;
UPDATE outlooks SET affected = 1
WHERE EXISTS (SELECT 1 FROM json_each(signs) WHERE json_extract(value, '$.path') IS NOT NULL)
   OR outlook = 'unknown' AND (memory_key, checkout) IN (SELECT memory_key, checkout FROM stale_marks);
DROP INDEX outlooks_with_signs;
CREATE INDEX outlooks_affected ON outlooks (checkout, outlook) WHERE affected;
DROP TABLE stale_marks;
-- A check by version 1 recorded no outlooks.
DELETE FROM full_checks WHERE checkout NOT IN (SELECT checkout FROM outlooks);

-- An outlook belongs to one checkout. This view takes the one that last checked every memory.
DROP VIEW current_memories;
CREATE VIEW current_memories AS
SELECT a.*,
       coalesce((SELECT outlook FROM outlooks JOIN memories AS m ON m.key = memory_key
                 LEFT JOIN full_checks USING (checkout) WHERE m.id = a.id
                 ORDER BY checked_at DESC, changed_at DESC, checkout LIMIT 1), 'unknown') AS outlook,
       (SELECT checkout FROM outlooks JOIN memories AS m ON m.key = memory_key
        LEFT JOIN full_checks USING (checkout) WHERE m.id = a.id
        ORDER BY checked_at DESC, changed_at DESC, checkout LIMIT 1) AS outlook_checkout
FROM all_memories AS a WHERE status IN ('active', 'draft');

-- Each memory's outlook: now, and as the last finished run reported it.
ALTER TABLE scores ADD COLUMN outlook TEXT NOT NULL DEFAULT 'unknown';
ALTER TABLE scores ADD COLUMN reported_outlook TEXT NOT NULL DEFAULT 'unknown';

-- NULL for a run by an earlier version.
ALTER TABLE runs ADD COLUMN outdated INTEGER;
ALTER TABLE runs ADD COLUMN doubtful INTEGER;
ALTER TABLE runs ADD COLUMN unaffected INTEGER;

DROP VIEW recompute_runs;
CREATE VIEW recompute_runs AS
SELECT id, checkout, commit_id, ran_at, finished, memories, supported, stale, contradicted,
       mean_decay, newly_stale, newly_expired, recovered, outdated, doubtful, unaffected
FROM runs;

-- What a reader last said of a sentence that `recheck` listed. It is advice, and local.
CREATE TABLE answers (
    -- A memory's id, or a document's path.
    subject     TEXT NOT NULL,
    -- A digest of its words.
    sentence    TEXT NOT NULL,
    verdict     TEXT NOT NULL,
    reader      TEXT NOT NULL,
    -- The code that the reader quoted, and its file. Both are empty if it could not tell.
    path        TEXT NOT NULL,
    quote       TEXT NOT NULL,
    -- For a document. A memory's correction is a proposal among its events.
    correction  TEXT,
    -- What was checked out, and a JSON array of the digests of the signs and changes that were found.
    commit_id   TEXT,
    seen        TEXT NOT NULL,
    answered_at TEXT NOT NULL,
    -- Whether a person has since called the sentence true.
    is_overruled INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (subject, sentence)
) STRICT, WITHOUT ROWID;

-- Drawn anew whenever a passage changes, so that a server knows if the vectors that it holds are current.
ALTER TABLE vector_model ADD COLUMN stamp INTEGER;
UPDATE vector_model SET stamp = random();
CREATE TRIGGER passage_added AFTER INSERT ON passages
BEGIN UPDATE vector_model SET stamp = random(); END;
CREATE TRIGGER passage_removed AFTER DELETE ON passages
BEGIN UPDATE vector_model SET stamp = random(); END;
