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

-- The newest grounds that a memory's events record: one row for each term that a line bears out.
CREATE TABLE grounds (
    memory_id TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    position  INTEGER NOT NULL,
    term      TEXT NOT NULL,
    path      TEXT NOT NULL,
    line      INTEGER NOT NULL,
    code      TEXT NOT NULL,
    commit_id TEXT,
    PRIMARY KEY (memory_id, position, term)
) STRICT, WITHOUT ROWID;
CREATE INDEX grounds_by_path ON grounds (path);
CREATE INDEX grounds_by_term ON grounds (term);

-- For a memory whose events record no grounds: what its pins and history give, as JSON. Local.
CREATE TABLE inferred_grounds (
    memory_id TEXT PRIMARY KEY REFERENCES memories (id) ON DELETE CASCADE,
    lines     TEXT NOT NULL
) STRICT;

-- What each checkout last made of a memory. Local.
CREATE TABLE outlooks (
    memory_key INTEGER NOT NULL REFERENCES memories (key) ON DELETE CASCADE,
    checkout   TEXT NOT NULL,
    outlook    TEXT NOT NULL,
    -- Why it could not be called unaffected.
    reason     TEXT,
    -- JSON.
    signs      TEXT NOT NULL,
    changed_at TEXT NOT NULL,
    PRIMARY KEY (memory_key, checkout)
) STRICT, WITHOUT ROWID;
CREATE INDEX outlooks_with_signs ON outlooks (checkout, outlook) WHERE signs != '[]';

CREATE VIEW memory_grounds AS
SELECT memory_id, path, line, code, term, commit_id FROM grounds
UNION ALL
SELECT memory_id, json_extract(ground.value, '$.path'), json_extract(ground.value, '$.line'),
       trim(json_extract(ground.value, '$.text'), ' ' || char(9)), term.value, json_extract(ground.value, '$.commit')
FROM inferred_grounds, json_each(lines) AS ground, json_each(ground.value, '$.states') AS term;

CREATE VIEW memory_outlooks AS
SELECT id AS memory_id, checkout, outlook, iif(outlook = 'unknown', reason, NULL) AS reason, changed_at
FROM outlooks JOIN memories ON key = memory_key;

CREATE VIEW memory_signs AS
SELECT m.id AS memory_id, checkout, json_extract(value, '$.kind') AS kind,
       json_extract(value, '$.outlook') AS outlook, json_extract(value, '$.text') AS text,
       json_extract(value, '$.path') AS path, json_extract(value, '$.line') AS line,
       json_extract(value, '$.commit') AS commit_id, json_extract(value, '$.subject') AS subject
FROM outlooks JOIN memories AS m ON m.key = memory_key, json_each(signs);
