-- $1 is the repository's id, and $2 a JSON array of entries, each with its `terms`.
INSERT INTO memory_rows (
    repository_id, id, revision, digest, external_id, statement, kind, severity, tags, exempt,
    corroboration_status, outlook, confidence, citations, signs, evidence, source, scope, author,
    created_at, updated_at, validated_at, vouched_at, valid_from, valid_until, word_count, words
)
SELECT $1, id, revision, digest, external_id, statement, kind, severity, tags, exempt,
       corroboration_status, outlook, confidence, citations, signs, evidence, source, scope, author,
       created_at, updated_at, validated_at, vouched_at, valid_from, valid_until, word_count,
       -- More than this might not fit a tsvector.
       to_tsvector('english', left(entry ->> 'terms', 200000))
FROM jsonb_array_elements($2) AS entry, jsonb_populate_record(NULL::memory_rows, entry)
ON CONFLICT (id, repository_id) DO UPDATE SET (
    revision, digest, external_id, statement, kind, severity, tags, exempt,
    corroboration_status, outlook, confidence, citations, signs, evidence, source, scope, author,
    created_at, updated_at, validated_at, vouched_at, valid_from, valid_until, word_count, words
) = (
    excluded.revision, excluded.digest, excluded.external_id, excluded.statement, excluded.kind,
    excluded.severity, excluded.tags, excluded.exempt, excluded.corroboration_status, excluded.outlook,
    excluded.confidence, excluded.citations, excluded.signs, excluded.evidence, excluded.source,
    excluded.scope, excluded.author, excluded.created_at, excluded.updated_at, excluded.validated_at,
    excluded.vouched_at, excluded.valid_from, excluded.valid_until, excluded.word_count, excluded.words
)
