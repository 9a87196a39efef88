-- Brings the word counts of repository $1 up to date, and writes only those that differ.
WITH counted AS (
    SELECT lexeme COLLATE "C" AS word, count(*)::integer AS memories
    FROM memory_rows, unnest(words) WHERE repository_id = $1 GROUP BY 1
), known AS (
    SELECT word, memories FROM word_rows WHERE repository_id = $1
), removed AS (
    DELETE FROM word_rows
    WHERE repository_id = $1 AND word = ANY (ARRAY(SELECT word FROM known EXCEPT SELECT word FROM counted))
)
INSERT INTO word_rows (repository_id, word, memories)
SELECT $1, word, memories FROM (TABLE counted EXCEPT TABLE known) AS changed
ON CONFLICT (repository_id, word) DO UPDATE SET memories = excluded.memories
