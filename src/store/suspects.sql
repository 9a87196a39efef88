-- ?1 is JSON with the id and outlook of each affected memory, or NULL; ?2 the checkout; ?3 a day;
-- ?4 JSON with the ids of the memories whose successors are gone; ?5 the same for those with proposals,
-- and ?6 for those in conflicts.
WITH reasons (id, is_in_use, outlook) AS (
    SELECT id, 0, outlook FROM outlooks CROSS JOIN main.memories ON key = memory_key
    WHERE ?1 IS NULL AND checkout = ?2 AND affected
    UNION ALL
    SELECT value ->> 0, 0, value ->> 1 FROM json_each(?1)
    UNION ALL
    SELECT id, 0, NULL FROM main.memories INDEXED BY memories_to_review
    WHERE status = 'draft' OR max_age_days IS NOT NULL OR doubted
    UNION ALL
    SELECT memory_id, 0, NULL FROM overlays WHERE checkout = ?2 AND in_use
    UNION ALL
    SELECT memory_id, 1, NULL FROM retrievals WHERE day >= ?3
    UNION ALL
    SELECT value, 0, NULL FROM json_each(?4)
    UNION ALL
    SELECT value, 0, NULL FROM json_each(?5)
    UNION ALL
    SELECT value, 0, NULL FROM json_each(?6)
)
SELECT key, id, status = 'draft', doubted, is_in_use, severity, max_age_days, created_at, vouched_at,
       outlook, has_lost_successor, id IN (SELECT value FROM json_each(?5)), is_in_conflict
FROM (
    SELECT id, max(is_in_use) AS is_in_use, max(outlook) AS outlook,
           id IN (SELECT value FROM json_each(?4)) AS has_lost_successor,
           id IN (SELECT value FROM json_each(?6)) AS is_in_conflict
    FROM reasons GROUP BY id
)
CROSS JOIN memories AS m USING (id)
