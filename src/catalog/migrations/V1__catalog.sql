-- The tables are private, and the views are public. `catalog init` adds the width of the vectors and
-- their index, which depend on the model.

CREATE TABLE model (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    identity text NOT NULL
);

CREATE TABLE repository_rows (
    id           integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name         text NOT NULL CHECK (name ~ '^[A-Za-z0-9._~:/-]{1,200}$'),
    -- The one role that may change its rows.
    publisher    text NOT NULL DEFAULT current_user,
    -- As in github.com/acme/shop.
    remote       text,
    commit_id    text CHECK (commit_id ~ '^[0-9a-f]{40,64}$'),
    committed_at timestamptz,
    -- The commits before it, newest first, so that a clone which lacks it can tell that it is behind.
    ancestors    text[] NOT NULL DEFAULT '{}',
    checked_at   timestamptz,
    memories     integer NOT NULL DEFAULT 0 CHECK (memories >= 0),
    word_count   bigint NOT NULL DEFAULT 0 CHECK (word_count >= 0)
);
CREATE UNIQUE INDEX repository_rows_by_name ON repository_rows (lower(name));

CREATE TABLE memory_rows (
    key                  bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    repository_id        integer NOT NULL REFERENCES repository_rows ON DELETE CASCADE,
    id                   text COLLATE "C" NOT NULL CHECK (id ~ '^mem_[0-9a-f]{32}$'),
    -- Of the statement, and of the whole row. They tell a publisher what it must send again.
    revision             text NOT NULL,
    digest               text NOT NULL,
    external_id          text,
    statement            text NOT NULL,
    kind                 text NOT NULL,
    severity             text NOT NULL,
    tags                 text[] NOT NULL,
    exempt               boolean NOT NULL,
    corroboration_status text NOT NULL,
    outlook              text NOT NULL,
    confidence           double precision NOT NULL,
    citations            jsonb NOT NULL CHECK (jsonb_typeof(citations) = 'array'),
    signs                jsonb NOT NULL CHECK (jsonb_typeof(signs) = 'array'),
    evidence             text NOT NULL,
    source               text,
    scope                text,
    author               text,
    created_at           timestamptz NOT NULL,
    updated_at           timestamptz NOT NULL,
    validated_at         timestamptz,
    vouched_at           timestamptz NOT NULL,
    valid_from           timestamptz NOT NULL,
    valid_until          timestamptz,
    words                tsvector NOT NULL,
    word_count           integer NOT NULL,
    UNIQUE (id, repository_id),
    UNIQUE (repository_id, key)
);
CREATE INDEX memory_rows_by_word ON memory_rows USING gin (words) WITH (fastupdate = off);
CREATE INDEX memory_rows_by_tag ON memory_rows USING gin (tags);

CREATE TABLE passage_rows (
    repository_id integer NOT NULL,
    memory_key    bigint NOT NULL,
    start_byte    integer NOT NULL CHECK (start_byte >= 0),
    end_byte      integer NOT NULL CHECK (end_byte >= start_byte),
    vector        halfvec NOT NULL,
    PRIMARY KEY (memory_key, start_byte),
    -- With both columns, a publisher cannot hang a passage on another repository's memory.
    FOREIGN KEY (repository_id, memory_key) REFERENCES memory_rows (repository_id, key) ON DELETE CASCADE
);

-- How many of a repository's memories hold each word. PostgreSQL's own ranking knows nothing of rarity.
CREATE TABLE word_rows (
    repository_id integer NOT NULL REFERENCES repository_rows ON DELETE CASCADE,
    word          text COLLATE "C" NOT NULL,
    memories      integer NOT NULL CHECK (memories > 0),
    PRIMARY KEY (repository_id, word)
);
CREATE INDEX word_rows_by_word ON word_rows (word) INCLUDE (memories);

-- Whoever may read a table reads all of it. Whoever may write to one writes only their own repositories' rows.
ALTER TABLE repository_rows ENABLE ROW LEVEL SECURITY;
CREATE POLICY reading ON repository_rows FOR SELECT USING (true);
CREATE POLICY publishing ON repository_rows USING (publisher = current_user);

ALTER TABLE memory_rows ENABLE ROW LEVEL SECURITY;
CREATE POLICY reading ON memory_rows FOR SELECT USING (true);
CREATE POLICY publishing ON memory_rows
    USING (repository_id IN (SELECT id FROM repository_rows WHERE publisher = current_user));

ALTER TABLE passage_rows ENABLE ROW LEVEL SECURITY;
CREATE POLICY reading ON passage_rows FOR SELECT USING (true);
CREATE POLICY publishing ON passage_rows
    USING (repository_id IN (SELECT id FROM repository_rows WHERE publisher = current_user));

ALTER TABLE word_rows ENABLE ROW LEVEL SECURITY;
CREATE POLICY reading ON word_rows FOR SELECT USING (true);
CREATE POLICY publishing ON word_rows
    USING (repository_id IN (SELECT id FROM repository_rows WHERE publisher = current_user));

CREATE VIEW repositories AS
SELECT name AS repository, publisher, remote, commit_id, committed_at, checked_at, memories
FROM repository_rows;

CREATE VIEW memories AS
SELECT r.name AS repository, m.id, external_id, statement, kind, severity, tags, corroboration_status,
       outlook, confidence, evidence, source, scope, author, created_at, updated_at, validated_at,
       valid_from, valid_until, r.commit_id, r.checked_at
FROM memory_rows AS m JOIN repository_rows AS r ON r.id = m.repository_id;

-- A publisher's malformed number becomes NULL, so that it cannot fail everyone's query.
CREATE FUNCTION line_in(text) RETURNS integer LANGUAGE sql IMMUTABLE
AS $$ SELECT CASE WHEN $1 ~ '^[0-9]{1,9}$' THEN $1::integer END $$;

CREATE VIEW citations AS
SELECT r.name AS repository, m.id AS memory_id, cited ->> 'path' AS path, line_in(cited ->> 'line') AS line,
       line_in(cited ->> 'end_line') AS end_line, cited ->> 'symbol' AS symbol, cited ->> 'state' AS state,
       cited ->> 'reason' AS reason
FROM memory_rows AS m JOIN repository_rows AS r ON r.id = m.repository_id, jsonb_array_elements(m.citations) AS cited;

CREATE VIEW signs AS
SELECT r.name AS repository, m.id AS memory_id, sign ->> 'kind' AS kind, sign ->> 'outlook' AS outlook,
       sign ->> 'text' AS text, sign ->> 'path' AS path, line_in(sign ->> 'line') AS line,
       sign ->> 'commit' AS commit_id, sign ->> 'subject' AS subject
FROM memory_rows AS m JOIN repository_rows AS r ON r.id = m.repository_id, jsonb_array_elements(m.signs) AS sign;
