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
-- Most rows say that there are none, and a hook must not have to read those.
CREATE INDEX inferred_grounds_with_lines ON inferred_grounds (memory_id) WHERE lines != '[]';

-- What `engmem suggest` is not to offer again. Local.
CREATE TABLE declined_suggestions (
    key         TEXT PRIMARY KEY,
    declined_at TEXT NOT NULL
) STRICT, WITHOUT ROWID;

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

-- A number that changes whenever a memory does, and not when a read records something. It is random,
-- so that a restored store differs too.
CREATE TABLE edition (number INTEGER NOT NULL) STRICT;
INSERT INTO edition VALUES (0);

-- Branches ------------------------------------------------------------------------------------

-- What this store knows of each event. The defaults are for the events of version 1.
ALTER TABLE events ADD COLUMN stage TEXT NOT NULL DEFAULT 'landed';
-- Whether it was made in this clone.
ALTER TABLE events ADD COLUMN own INTEGER NOT NULL DEFAULT 1;
-- The one branch on which an imported change counts until it is committed.
ALTER TABLE events ADD COLUMN tie TEXT;
-- Set while its time lies in the future: when that was noticed.
ALTER TABLE events ADD COLUMN ahead_since TEXT;
ALTER TABLE events ADD COLUMN counts_everywhere INTEGER
    GENERATED ALWAYS AS (tie IS NULL AND stage NOT IN ('proposed', 'withdrawn')) VIRTUAL;

CREATE INDEX events_by_time ON events (at);
CREATE INDEX events_ahead ON events (at) WHERE ahead_since IS NOT NULL;
CREATE INDEX events_written ON events (id) WHERE stage = 'written';
CREATE INDEX events_with_proposals ON events (memory_id) WHERE kind = 'proposal_made';
CREATE INDEX events_by_tie ON events (tie) WHERE tie IS NOT NULL;

-- A proposal must not keep its id from the event that lands under it.
DROP TRIGGER IF EXISTS events_are_never_deleted;
CREATE TRIGGER events_are_never_deleted BEFORE DELETE ON events
WHEN OLD.own OR OLD.stage != 'proposed'
BEGIN
    SELECT RAISE(ABORT, 'events are immutable');
END;

DROP VIEW IF EXISTS memory_events;
CREATE VIEW memory_events AS
SELECT id, memory_id, kind, at, arrived_at, actor_name, actor_email, actor_client,
       parents, shared, payload
FROM events WHERE counts_everywhere;

-- What git last said of a repository's branches, as JSON. The repository is '' for the one that
-- the store lies in, so that moving the clone changes nothing.
CREATE TABLE branch_states (
    repository TEXT PRIMARY KEY,
    state      TEXT NOT NULL
) STRICT;

-- Each file that the default branch's log holds or has held.
CREATE TABLE landed_files (
    repository TEXT NOT NULL,
    path       TEXT NOT NULL,
    event_id   TEXT,
    first_blob TEXT NOT NULL,
    -- NULL once it has been removed.
    blob       TEXT,
    -- 0 if a partial clone did not have it yet.
    is_read    INTEGER NOT NULL,
    -- Whether its removal withdrew its event.
    withdrawn  INTEGER NOT NULL,
    -- What is wrong with it, and the next step.
    fault      TEXT,
    hint       TEXT,
    PRIMARY KEY (repository, path)
) STRICT, WITHOUT ROWID;
CREATE INDEX landed_files_by_event ON landed_files (event_id);
CREATE INDEX landed_files_with_faults ON landed_files (repository) WHERE fault IS NOT NULL;

-- The events that count in a checkout and not everywhere.
CREATE TABLE holdings (
    checkout TEXT NOT NULL,
    -- The log's folder that holds the file, or '' for an event that is tied to the branch.
    folder   TEXT NOT NULL,
    event_id TEXT NOT NULL,
    PRIMARY KEY (checkout, folder, event_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX holdings_by_event ON holdings (event_id, checkout);

-- The tables above have what counts everywhere. A memory that a checkout sees otherwise has an
-- overlay: rows in the `proposed_` tables, which that checkout reads in place of its own.
CREATE TABLE overlays (
    -- From the same sequence as memories.key, since they share the text index.
    key       INTEGER PRIMARY KEY,
    checkout  TEXT NOT NULL,
    memory_id TEXT NOT NULL,
    -- 0 while the checkout is on another branch. The key then waits for its return.
    in_use    INTEGER NOT NULL,
    UNIQUE (memory_id, checkout)
) STRICT;
CREATE INDEX overlays_in_use ON overlays (checkout, memory_id) WHERE in_use;

-- Each memory that took a superseded one's place. There are several if clones did so apart.
CREATE TABLE successors (
    memory_id    TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    successor_id TEXT NOT NULL,
    PRIMARY KEY (memory_id, successor_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE proposed_memories AS SELECT *, key AS overlay FROM memories WHERE 0;
CREATE TABLE proposed_tags AS SELECT *, 0 AS overlay FROM tags WHERE 0;
CREATE TABLE proposed_pins AS SELECT *, 0 AS overlay FROM pins WHERE 0;
CREATE TABLE proposed_grounds AS SELECT *, 0 AS overlay FROM grounds WHERE 0;
CREATE TABLE proposed_links AS SELECT *, 0 AS overlay FROM links WHERE 0;
CREATE TABLE proposed_validations AS SELECT *, 0 AS overlay FROM validations WHERE 0;
CREATE TABLE proposed_rival_edits AS SELECT *, 0 AS overlay FROM rival_edits WHERE 0;
CREATE TABLE proposed_resolutions AS SELECT *, 0 AS overlay FROM resolutions WHERE 0;
CREATE TABLE proposed_successors AS SELECT *, 0 AS overlay FROM successors WHERE 0;
CREATE TABLE proposed_unapplied_events AS SELECT *, 0 AS overlay FROM unapplied_events WHERE 0;
CREATE INDEX proposed_memories_by_key ON proposed_memories (key);
CREATE INDEX proposed_memories_by_id ON proposed_memories (id);
CREATE INDEX proposed_tags_by_memory ON proposed_tags (memory_id);
CREATE INDEX proposed_pins_by_memory ON proposed_pins (memory_id);
CREATE INDEX proposed_grounds_by_memory ON proposed_grounds (memory_id);
CREATE INDEX proposed_links_by_memory ON proposed_links (memory_id);
CREATE INDEX proposed_links_by_target ON proposed_links (target_id);
CREATE INDEX proposed_validations_by_memory ON proposed_validations (memory_id);

-- The vectors of wordings that only an overlay has. They are few, and are all compared.
CREATE TABLE proposed_passages (
    memory_id  TEXT NOT NULL,
    revision   TEXT NOT NULL,
    start_byte INTEGER NOT NULL,
    end_byte   INTEGER NOT NULL,
    vector     BLOB NOT NULL,
    PRIMARY KEY (memory_id, revision, start_byte)
) STRICT;

DROP VIEW IF EXISTS memory_conflicts;
CREATE VIEW memory_conflicts AS
WITH RECURSIVE
    -- Clones that work apart can supersede memories in a ring, which leaves none of them in force.
    replaced (new_id, old_id) AS (
        SELECT l.memory_id, l.target_id FROM links AS l JOIN memories AS m ON m.id = l.memory_id
        WHERE l.type = 'supersedes' AND m.status = 'superseded'
    ),
    reach (start_id, next_id, end_id) AS (
        SELECT new_id, old_id, old_id FROM replaced
        UNION SELECT start_id, next_id, old_id FROM reach JOIN replaced ON new_id = end_id
    )
SELECT 'contradiction' AS kind, min(a.id, b.id) AS memory_id, max(a.id, b.id) AS other_id, 1 AS is_open,
       NULL AS kept, NULL AS reason, NULL AS resolved_at, NULL AS resolved_by
FROM links AS l JOIN current_memories AS a ON a.id = l.memory_id JOIN current_memories AS b ON b.id = l.target_id
WHERE l.type = 'contradicts'
UNION
SELECT 'rival_edit', memory_id, NULL, 1, NULL, NULL, NULL, NULL FROM rival_edits
UNION
SELECT 'rival_successors', a.successor_id, b.successor_id, 1, NULL, NULL, NULL, NULL
FROM successors AS a JOIN successors AS b ON b.memory_id = a.memory_id AND a.successor_id < b.successor_id
WHERE (SELECT count(*) FROM memories WHERE id IN (a.successor_id, b.successor_id) AND status = 'active') = 2
  AND NOT EXISTS (SELECT 1 FROM resolutions WHERE memory_id = a.successor_id AND other_id = b.successor_id)
UNION
SELECT 'cycle', min(start_id, next_id), max(start_id, next_id), 1, NULL, NULL, NULL, NULL
FROM reach WHERE start_id = end_id
UNION
SELECT iif(other_id IS NULL, 'rival_edit', 'contradiction'), coalesce(min(memory_id, other_id), memory_id),
       max(memory_id, other_id), 0, kept, reason, resolved_at, resolved_by
FROM resolutions;
