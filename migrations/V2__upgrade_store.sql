PRAGMA user_version = 2;

-- SQLite before 3.38 cannot parse `->>`, and then refuses the whole schema.
DROP VIEW IF EXISTS trajectories;
CREATE VIEW trajectories AS
SELECT id, checkout, client, intent, json_extract(scope, '$.allowed') AS scope, outcome, started_at,
       expires_at, finished_at,
       json_extract(effects, '$.changed_files') AS changed_files,
       json_extract(effects, '$.changed_lines') AS changed_lines,
       json_extract(effects, '$.out_of_scope') AS out_of_scope,
       json_extract(effects, '$.made_stale') AS made_stale,
       (SELECT json_group_array(memory_id) FROM intent_notes WHERE intent_id = i.id) AS notes, reason
FROM intents AS i;

-- The share of its citations that were broken, so that the queue can be ordered by decay unchecked.
ALTER TABLE stale_marks ADD COLUMN broken_share REAL NOT NULL DEFAULT 1;
