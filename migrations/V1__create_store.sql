-- Times are RFC 3339 in UTC with milliseconds, so they sort as text and suit SQLite's date
-- functions. Word columns (kind, status, state) have no CHECK: later versions may add words.

PRAGMA user_version = 1;

-- History: the truth --------------------------------------------------------------------------

CREATE TABLE events (
    -- The order of arrival here. It means nothing in any other store.
    seq          INTEGER PRIMARY KEY,
    id           TEXT NOT NULL UNIQUE,
    format       INTEGER NOT NULL,
    memory_id    TEXT NOT NULL,
    -- JSON arrays of event ids.
    parents      TEXT NOT NULL,
    follows      TEXT NOT NULL,
    shared       INTEGER NOT NULL CHECK (shared IN (0, 1)),
    kind         TEXT NOT NULL,
    at           TEXT NOT NULL,
    arrived_at   TEXT NOT NULL,
    actor_name   TEXT NOT NULL,
    actor_email  TEXT,
    actor_client TEXT,
    -- JSON. NULL once the memory is forgotten.
    payload      TEXT
) STRICT;

CREATE INDEX events_by_memory ON events (memory_id);

CREATE TRIGGER events_are_never_deleted BEFORE DELETE ON events
BEGIN
    SELECT RAISE(ABORT, 'events are immutable');
END;

CREATE TRIGGER events_are_never_rewritten
BEFORE UPDATE OF seq, id, format, memory_id, parents, follows, shared, kind, at, arrived_at,
                 actor_name, actor_email, actor_client ON events
BEGIN
    SELECT RAISE(ABORT, 'events are immutable');
END;

CREATE TRIGGER payloads_are_blanked_only_by_a_tombstone BEFORE UPDATE OF payload ON events
WHEN NEW.payload IS NOT NULL
  OR NOT EXISTS (SELECT 1 FROM events WHERE memory_id = OLD.memory_id AND kind = 'forgotten')
BEGIN
    SELECT RAISE(ABORT, 'events are immutable');
END;

-- Derived from the events, by `apply` alone ---------------------------------------------------

CREATE TABLE memories (
    -- Local, for the text and vector indexes to point at. Never reused.
    key          INTEGER PRIMARY KEY AUTOINCREMENT,
    id           TEXT NOT NULL UNIQUE,
    status       TEXT NOT NULL,
    kind         TEXT NOT NULL,
    valid_from   TEXT NOT NULL,
    -- Exclusive. NULL while the statement still holds.
    valid_until  TEXT,
    severity     TEXT NOT NULL,
    private      INTEGER NOT NULL CHECK (private IN (0, 1)),
    exempt       INTEGER NOT NULL CHECK (exempt IN (0, 1)),
    -- Set for a volatile claim.
    max_age_days INTEGER,
    -- An audit has asked for it to be checked.
    doubted      INTEGER NOT NULL CHECK (doubted IN (0, 1)),
    created_at   TEXT NOT NULL,
    updated_at   TEXT NOT NULL,
    -- The last validation of this revision.
    validated_at TEXT,
    -- The later of that and the writing of this revision. Decay counts from here.
    vouched_at   TEXT NOT NULL,
    revision     TEXT NOT NULL,
    external_id  TEXT,
    created_by   TEXT NOT NULL,
    evidence     TEXT NOT NULL,
    origin       TEXT,
    source       TEXT,
    scope        TEXT,
    observed_at  TEXT,
    -- Last, so that a filter never reads a long statement's overflow pages.
    statement    TEXT NOT NULL
) STRICT;

-- Lets a search test thousands of matches against the default filter without reading their rows.
CREATE INDEX memories_in_force ON memories (key, status, kind, valid_from, valid_until, created_at);
-- The few that may need a person whatever the checkout, so that an inbox need not read the rest.
CREATE INDEX memories_to_review
    ON memories (status, valid_from, valid_until, created_at, severity, vouched_at, max_age_days, doubted)
    WHERE status = 'draft' OR max_age_days IS NOT NULL OR doubted;
CREATE INDEX memories_by_age ON memories (created_at);
CREATE INDEX memories_by_revision ON memories (revision);
CREATE INDEX memories_by_external_id ON memories (external_id) WHERE external_id IS NOT NULL;

CREATE TABLE tags (
    memory_id TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    tag       TEXT NOT NULL,
    PRIMARY KEY (memory_id, tag)
) STRICT, WITHOUT ROWID;

CREATE INDEX tags_by_name ON tags (tag);

-- A citation is the pins that share a citation_id. It holds if any of them does.
CREATE TABLE pins (
    memory_id   TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    id          TEXT NOT NULL,
    citation_id TEXT NOT NULL,
    -- Orders a memory's citations, and each citation's pins from the oldest.
    position    INTEGER NOT NULL,
    -- Relative to the checkout, with forward slashes.
    path        TEXT NOT NULL,
    -- From 1 and inclusive. Both NULL for a whole file or folder.
    line        INTEGER CHECK (line >= 1),
    end_line    INTEGER CHECK (end_line >= line),
    symbol      TEXT,
    commit_id   TEXT,
    file_digest TEXT,
    -- The cited lines, with secrets masked.
    snippet     TEXT,
    -- The start of its longest line, by which the code is recognised in another file.
    landmark    TEXT,
    PRIMARY KEY (memory_id, id)
) STRICT;

CREATE INDEX pins_by_path ON pins (path);
CREATE INDEX pins_by_landmark ON pins (landmark) WHERE landmark IS NOT NULL;

CREATE TABLE links (
    memory_id TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    type      TEXT NOT NULL,
    -- No foreign key: the target may not have arrived, or may be forgotten.
    target_id TEXT NOT NULL,
    PRIMARY KEY (memory_id, type, target_id)
) STRICT, WITHOUT ROWID;

CREATE INDEX links_by_target ON links (target_id, type);
CREATE INDEX links_by_type ON links (type);

CREATE TABLE validations (
    memory_id    TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    event_id     TEXT NOT NULL,
    revision     TEXT NOT NULL,
    validated_at TEXT NOT NULL,
    validated_by TEXT NOT NULL,
    note         TEXT,
    PRIMARY KEY (memory_id, event_id)
) STRICT, WITHOUT ROWID;

-- Each side of edits that were made apart and disagree.
CREATE TABLE rival_edits (
    memory_id TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    field     TEXT NOT NULL,
    event_id  TEXT NOT NULL,
    -- JSON.
    value     TEXT NOT NULL,
    PRIMARY KEY (memory_id, field, event_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE resolutions (
    memory_id   TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    event_id    TEXT NOT NULL,
    -- NULL for rival edits of this one memory.
    other_id    TEXT,
    -- A memory's id or an edit's. NULL if both sides stand.
    kept        TEXT,
    reason      TEXT NOT NULL,
    resolved_at TEXT NOT NULL,
    resolved_by TEXT NOT NULL,
    PRIMARY KEY (memory_id, event_id)
) STRICT, WITHOUT ROWID;

-- Events that wait for a parent, or that only a newer engmem understands.
CREATE TABLE unapplied_events (
    memory_id TEXT NOT NULL,
    event_id  TEXT NOT NULL,
    reason    TEXT NOT NULL CHECK (reason IN ('held', 'unknown')),
    PRIMARY KEY (memory_id, event_id)
) STRICT, WITHOUT ROWID;

-- The rowid is memories.key. It holds terms made in Rust, since a tokenizer of our own would not
-- exist in a stock shell. `labels` are the tags, cited paths and external id.
CREATE VIRTUAL TABLE memory_text USING fts5 (
    statement, labels, tokenize = 'porter unicode61 remove_diacritics 2'
);

-- Local to this machine -----------------------------------------------------------------------

-- The model that made every vector here. Vectors of two models never mix.
CREATE TABLE vector_model (
    only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
    identity TEXT NOT NULL,
    -- The model of `staged_passages`, during a change of model.
    next     TEXT
) STRICT;

CREATE TABLE passages (
    id         INTEGER PRIMARY KEY,
    memory_key INTEGER NOT NULL REFERENCES memories (key) ON DELETE CASCADE,
    start_byte INTEGER NOT NULL,
    end_byte   INTEGER NOT NULL CHECK (end_byte >= start_byte),
    -- One signed byte for each dimension, as sqlite-vec's vec_int8() reads it. Only the direction counts.
    vector     BLOB NOT NULL
) STRICT;

CREATE INDEX passages_by_memory ON passages (memory_key);

-- One bit for each number of each vector: passage `id` is in block id / 64, at place id % 64.
CREATE TABLE passage_signs (
    block INTEGER PRIMARY KEY,
    signs BLOB NOT NULL
) STRICT;

-- The next model's vectors. They replace `passages` all at once, when they are complete.
CREATE TABLE staged_passages (
    memory_key INTEGER NOT NULL REFERENCES memories (key) ON DELETE CASCADE,
    start_byte INTEGER NOT NULL,
    end_byte   INTEGER NOT NULL,
    vector     BLOB NOT NULL,
    PRIMARY KEY (memory_key, start_byte)
) STRICT;

CREATE TABLE awaiting_vectors (
    memory_key INTEGER PRIMARY KEY REFERENCES memories (key) ON DELETE CASCADE
) STRICT;

CREATE TABLE retrievals (
    memory_id TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    day       TEXT NOT NULL,
    PRIMARY KEY (memory_id, day)
) STRICT, WITHOUT ROWID;

-- The last check of each pin in each checkout. A read never takes a state from here.
CREATE TABLE verdicts (
    memory_id     TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    -- The checkout's folder.
    checkout      TEXT NOT NULL,
    pin_id        TEXT NOT NULL,
    commit_id     TEXT,
    checked_at    TEXT NOT NULL,
    state         TEXT NOT NULL,
    -- Where the code was found, or else where it was pinned.
    path          TEXT NOT NULL,
    line          INTEGER,
    end_line      INTEGER,
    reason        TEXT,
    file_digest   TEXT,
    -- If the repository was searched: a digest of its content, and the file that was found.
    searched_tree TEXT,
    search_led_to TEXT,
    -- A digest of the day and the finding. A check with the same one is not written again.
    summary       TEXT NOT NULL,
    PRIMARY KEY (memory_id, checkout, pin_id)
) STRICT, WITHOUT ROWID;

CREATE INDEX verdicts_by_path ON verdicts (path);

-- The memories that had a changed or missing citation when each checkout last looked at them.
CREATE TABLE stale_marks (
    checkout   TEXT NOT NULL,
    memory_key INTEGER NOT NULL REFERENCES memories (key) ON DELETE CASCADE,
    PRIMARY KEY (memory_key, checkout)
) STRICT, WITHOUT ROWID;

-- When each checkout last checked every memory.
CREATE TABLE full_checks (
    checkout   TEXT PRIMARY KEY,
    checked_at TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE runs (
    id            INTEGER PRIMARY KEY,
    checkout      TEXT NOT NULL,
    commit_id     TEXT,
    ran_at        TEXT NOT NULL,
    -- 0 while it runs, and for good if it was killed. The counts are NULL until then.
    finished      INTEGER NOT NULL DEFAULT 0 CHECK (finished IN (0, 1)),
    memories      INTEGER,
    supported     INTEGER,
    stale         INTEGER,
    contradicted  INTEGER,
    mean_decay    REAL,
    newly_stale   INTEGER,
    newly_expired INTEGER,
    recovered     INTEGER
) STRICT;

-- As `recompute` last worked them out in each checkout. A read takes only the churn from here.
CREATE TABLE scores (
    memory_id          TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    checkout           TEXT NOT NULL,
    run                INTEGER NOT NULL REFERENCES runs (id),
    corroboration      TEXT NOT NULL,
    confidence         REAL NOT NULL,
    -- 'stale', 'expired' or 'sound': now, and as the last finished run reported it.
    condition          TEXT NOT NULL,
    reported_condition TEXT NOT NULL,
    decay              REAL NOT NULL CHECK (decay BETWEEN 0 AND 1),
    half_life_days     REAL NOT NULL,
    vouched_at         TEXT NOT NULL,
    validation_days    INTEGER NOT NULL,
    retrieval_days     INTEGER NOT NULL,
    -- To the cited files, since vouched_at.
    commits            INTEGER NOT NULL,
    churn_read_at      TEXT,
    contradicted       INTEGER NOT NULL CHECK (contradicted IN (0, 1)),
    broken_share       REAL NOT NULL,
    PRIMARY KEY (memory_id, checkout)
) STRICT, WITHOUT ROWID;

-- The folders of each checkout's log that held nothing new, and their times then.
CREATE TABLE log_folders (
    checkout TEXT NOT NULL,
    folder   TEXT NOT NULL,
    stamp    TEXT NOT NULL,
    PRIMARY KEY (checkout, folder)
) STRICT, WITHOUT ROWID;

-- Agents' controlled changes.
CREATE TABLE intents (
    id          TEXT PRIMARY KEY,
    checkout    TEXT NOT NULL,
    client      TEXT NOT NULL,
    started_at  TEXT NOT NULL,
    expires_at  TEXT NOT NULL,
    finished_at TEXT,
    -- 'open' stays when an intent expires: that depends on the time of asking.
    outcome     TEXT NOT NULL,
    intent      TEXT NOT NULL,
    reason      TEXT,
    -- JSON.
    scope       TEXT NOT NULL,
    effects     TEXT NOT NULL,
    -- JSON: digests of the working tree at the start. NULL once they are not needed.
    baseline    TEXT
) STRICT;

CREATE INDEX intents_by_age ON intents (started_at);

CREATE TABLE intent_notes (
    intent_id TEXT NOT NULL REFERENCES intents (id),
    memory_id TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    PRIMARY KEY (intent_id, memory_id)
) STRICT, WITHOUT ROWID;

CREATE INDEX intent_notes_by_memory ON intent_notes (memory_id);

-- Views: the public face ----------------------------------------------------------------------

CREATE VIEW all_memories AS
SELECT id, external_id, statement, kind, status, severity,
       (SELECT json_group_array(tag) FROM tags WHERE memory_id = m.id) AS tags,
       private, exempt, evidence, origin, source, scope, observed_at,
       valid_from, valid_until, max_age_days, revision,
       created_at, created_by, updated_at, validated_at, vouched_at
FROM memories AS m;

CREATE VIEW current_memories AS
SELECT * FROM all_memories WHERE status IN ('active', 'draft');

CREATE VIEW memory_tags AS
SELECT memory_id, tag FROM tags;

-- Each citation as it was last pinned. SQLite takes the bare columns from the row with the max().
CREATE VIEW memory_citations AS
SELECT memory_id, citation_id, path, line, end_line, symbol, commit_id AS pinned_commit, snippet, pins
FROM (SELECT *, max(position), count(*) AS pins FROM pins GROUP BY memory_id, citation_id);

-- Each citation's last verdict in each checkout, from its best pin.
CREATE VIEW citation_verdicts AS
SELECT memory_id, citation_id, checkout, commit_id, checked_at, state,
       state IN ('intact', 'moved') AS valid, path, line, end_line, reason AS mismatch_reason
FROM (
    SELECT v.*, p.citation_id, min(instr('intact moved unchecked changed missing', v.state))
    FROM verdicts AS v JOIN pins AS p ON p.memory_id = v.memory_id AND p.id = v.pin_id
    GROUP BY v.memory_id, p.citation_id, v.checkout
);

CREATE VIEW memory_links AS
SELECT memory_id, type, target_id FROM links WHERE target_id IN (SELECT id FROM memories);

CREATE VIEW memory_validations AS
SELECT v.memory_id, v.validated_at, v.validated_by, v.note, v.revision,
       v.revision = m.revision AS is_current_revision
FROM validations AS v JOIN memories AS m ON m.id = v.memory_id;

CREATE VIEW memory_retrievals AS
SELECT memory_id, day FROM retrievals;

CREATE VIEW memory_events AS
SELECT id, memory_id, kind, at, arrived_at, actor_name, actor_email, actor_client,
       parents, shared, payload
FROM events;

CREATE VIEW memory_validity AS
SELECT id AS memory_id, status, valid_from, valid_until,
       (SELECT min(l.memory_id) FROM links AS l
        WHERE m.status = 'superseded' AND l.target_id = m.id AND l.type = 'supersedes') AS superseded_by,
       strftime('%Y-%m-%dT%H:%M:%fZ', vouched_at, max_age_days || ' days') AS expires_at
FROM memories AS m;

CREATE VIEW memory_scores AS
SELECT memory_id, s.checkout, commit_id, ran_at AS computed_at, corroboration AS corroboration_status,
       confidence, decay, half_life_days, vouched_at, validation_days, retrieval_days, commits,
       churn_read_at, s.contradicted, broken_share
FROM scores AS s JOIN runs AS r ON r.id = s.run;

CREATE VIEW recompute_runs AS
SELECT id, checkout, commit_id, ran_at, finished, memories, supported, stale, contradicted,
       mean_decay, newly_stale, newly_expired, recovered
FROM runs;

CREATE VIEW trajectories AS
SELECT id, checkout, client, intent, scope ->> 'allowed' AS scope, outcome, started_at, expires_at,
       finished_at, effects ->> 'changed_files' AS changed_files, effects ->> 'changed_lines' AS changed_lines,
       effects ->> 'out_of_scope' AS out_of_scope, effects ->> 'made_stale' AS made_stale,
       (SELECT json_group_array(memory_id) FROM intent_notes WHERE intent_id = i.id) AS notes, reason
FROM intents AS i;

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
SELECT 'cycle', min(start_id, next_id), max(start_id, next_id), 1, NULL, NULL, NULL, NULL
FROM reach WHERE start_id = end_id
UNION
SELECT iif(other_id IS NULL, 'rival_edit', 'contradiction'), coalesce(min(memory_id, other_id), memory_id),
       max(memory_id, other_id), 0, kept, reason, resolved_at, resolved_by
FROM resolutions;
