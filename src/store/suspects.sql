-- ?1 is JSON with triples of an id, its broken share and its outlook, or NULL; ?2 the checkout; ?3 a day.
WITH reasons (key, broken_share, is_in_use, outlook) AS (
    SELECT memory_key, broken_share, 0, NULL FROM stale_marks WHERE ?1 IS NULL AND checkout = ?2
    UNION ALL
    SELECT memory_key, 0, 0, outlook FROM outlooks WHERE ?1 IS NULL AND checkout = ?2 AND signs != '[]'
    UNION ALL
    SELECT m.key, value ->> 1, 0, value ->> 2 FROM json_each(?1) CROSS JOIN memories AS m ON m.id = value ->> 0
    UNION ALL
    SELECT key, 0, 0, NULL FROM memories INDEXED BY memories_to_review
    WHERE status = 'draft' OR max_age_days IS NOT NULL OR doubted
    UNION ALL
    SELECT key, 0, 1, NULL FROM retrievals CROSS JOIN memories ON id = memory_id WHERE day >= ?3
)
SELECT key, id, status = 'draft', doubted, is_in_use, severity, max_age_days, created_at, vouched_at,
       broken_share, coalesce(outlook, 'unknown')
FROM (
    SELECT key, max(broken_share) AS broken_share, max(is_in_use) AS is_in_use, max(outlook) AS outlook
    FROM reasons GROUP BY key
)
CROSS JOIN memories AS m USING (key)
